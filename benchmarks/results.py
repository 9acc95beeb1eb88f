"""What a run measured, and the arithmetic floor of the machine that it ran on."""

import platform
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from cpuinfo import get_cpu_info

from pyrecipe.ops.backend import backend_for
from pyrecipe.ops.cpu_build import cpu_build

OURS = "pyrecipe"


@dataclass(frozen=True)
class Entry:
    work: str  # One table.
    case: str  # One row of it.
    side: str  # Ours, or a peer.
    variant: str = ""  # A side counts with its best.


@dataclass(frozen=True)
class Result:
    entry: Entry
    value: float
    unit: str  # "s" or "bytes".
    flops: float = 0


@dataclass(frozen=True)
class Run:
    device: str
    setting: str
    peak_flops: float
    results: list[Result]

    @classmethod
    def describe(cls, results: list[Result], device: torch.device, corpus: Path | None) -> "Run":
        if device.type == "cuda":
            hardware = torch.cuda.get_device_name(device)
        else:
            processor = get_cpu_info().get("brand_raw", platform.machine())
            hardware = (
                f"{processor}, {torch.get_num_threads()} threads, {cpu_build().instruction_set}"
            )
        sentences = f"sentences of {corpus.name}" if corpus else "drawn sentences"
        setting = f"{hardware}; torch {torch.__version__}; {sentences}"
        return cls(device.type, setting, peak_flops(device), results)


def peak_flops(device: torch.device) -> float:
    """The best rate of a large product, by torch or by us: the faster sets the floor."""
    size = 8192 if device.type == "cuda" else 2304
    left, right, out = (torch.randn(size, size, device=device) for _ in range(3))
    times = []
    for multiply in [torch.mm, backend_for(out).matmul] * 10:
        start = time.perf_counter()
        multiply(left, right, out=out)
        out[0, 0].item()  # Waits for a GPU.
        times.append(time.perf_counter() - start)
    return 2 * size**3 / min(times)
