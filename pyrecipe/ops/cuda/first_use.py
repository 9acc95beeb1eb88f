"""Checks each CUDA kernel against its reference on each device, before its first real use.

The kernels have run on an emulator but not yet on a GPU. One that fails is named in a warning, and
its callers take another way.
"""

import warnings
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch
from torch import Tensor

from pyrecipe.errors import KernelFallback
from pyrecipe.ops.cuda.build import CudaUnavailable, kernels_for

T = TypeVar("T")

# The largest error that rounding explains, against a result's largest value.
TOLERANCES = {"float32": 1e-4, "tf32": 1e-2, "float16": 1e-2, "bfloat16": 6e-2}

# Returns pairs of a kernel's result and the reference's.
Trial = Callable[[], list[tuple[Tensor, Tensor]]]

_passed: set[tuple[torch.device, str, Hashable]] = set()
failures: dict[tuple[torch.device, str], str] = {}  # The cause, by device and kernel.


@cache
def has_kernels(device: torch.device) -> bool:
    """Whether the compiled module can run on `device`. Warns once if it cannot."""
    try:
        kernels_for(device)
    except CudaUnavailable as error:
        warnings.warn(KernelFallback(f"{device} runs torch's own kernels: {error}"), stacklevel=1)
        return False
    return True


def passes(
    device: torch.device, kernel: str, trial: Trial, tolerance: float, variant: Hashable = None
) -> bool:
    """Whether `kernel` may be used. Runs `trial` once for each `variant`, until one fails."""
    if (device, kernel) in failures:
        return False
    if (device, kernel, variant) in _passed:
        return True
    if torch.cuda.is_current_stream_capturing():
        raise CudaUnavailable(
            f"the {kernel} kernel is checked at its first use, which a CUDA graph cannot record; "
            "run the same step once before capturing it"
        )
    if (cause := run_apart(lambda: _fault(trial, tolerance))) is None:
        _passed.add((device, kernel, variant))
        return True
    note_failure(device, kernel, cause)
    return False


def note_failure(device: torch.device, kernel: str, cause: str) -> None:
    """Takes `kernel` out of use on `device`, with a warning the first time."""
    if (device, kernel) in failures:
        return
    failures[device, kernel] = cause
    message = (
        f"pyrecipe's {kernel} kernel {cause} on {device}, so a slower way is taken; please report "
        "this with the output of `pyrecipe doctor`"
    )
    warnings.warn(KernelFallback(message), stacklevel=1)


def run_apart(work: Callable[[], T]) -> T:
    """Runs `work` on a new thread, which has none of the caller's modes, hooks or streams."""

    def on_one_thread() -> T:
        # The caller may be autograd's thread for this device, which would never get to the work.
        with torch.autograd.set_multithreading_enabled(False):
            return work()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(on_one_thread).result()


def exact_numbers(device: torch.device) -> Callable[..., Tensor]:
    """Returns a function that draws float64 numbers which every format holds exactly.

    It leaves torch's random state alone.
    """
    random = torch.Generator().manual_seed(0)

    def draw(*shape: int, scale: float = 1) -> Tensor:
        numbers = torch.randint(-64, 65, shape, generator=random, dtype=torch.int8, device="cpu")
        return numbers.to(device).double() * (scale / 64)

    return draw


def _fault(trial: Trial, tolerance: float) -> str | None:
    try:
        errors = [
            (found.detach() - exact.detach()).abs().max() / exact.detach().abs().max()
            for found, exact in trial()
        ]
        error = float(torch.stack(errors).max())
    except torch.OutOfMemoryError:
        raise  # It says nothing of the kernel.
    except Exception as failure:  # Triton's compiler has errors of its own.
        return f"fails ({str(failure).strip().partition(chr(10))[0]})"
    return None if error < tolerance else f"differs from its reference (by {error:.2g})"
