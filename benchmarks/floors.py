"""The least time that some arithmetic or memory traffic can take here, from measured rates."""

import time
from collections.abc import Callable
from functools import cache, partial

import torch

from benchmarks.variants import tf32_matmul
from pyrecipe.ops.cpu import recurrent as cpu


def finish(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize(device)


def _best_time(call: Callable[[], object], device: torch.device) -> float:
    times: list[float] = []
    # A shared machine's speed drifts, so a CPU gets long enough to show its best.
    while len(times) < 15 or (device.type == "cpu" and sum(times) < 2):
        finish(device)
        start = time.perf_counter()
        call()
        finish(device)
        times.append(time.perf_counter() - start)
    return min(times)


@cache
def peak_flops(device: torch.device, dtype: torch.dtype) -> float:
    """The best rate of a large product, by torch or by us: the faster sets the floor."""
    size = 8192 if device.type == "cuda" else 1536
    left, right, out = (torch.randn(size, size, device=device, dtype=dtype) for _ in range(3))
    products = [torch.mm, cpu.matmul] if device.type == "cpu" else [torch.mm]
    calls = [partial(mm, left, right, out=out) for mm in products]
    with tf32_matmul(device.type == "cuda"):  # As a GRU's products have by default.
        return 2 * size**3 / min(_best_time(call, device) for call in calls)


@cache
def peak_bandwidth(device: torch.device) -> float:
    """Bytes read and written in a second, updating an array that is far larger than the caches."""
    array, *others = (torch.ones(2**26, device=device) for _ in range(3))
    return max(
        2 * array.nbytes / _best_time(partial(array.add_, 1), device),
        4 * array.nbytes / _best_time(partial(array.addcmul_, *others), device),
    )
