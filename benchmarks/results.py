"""What a run measured, and on what."""

import json
import platform
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

import torch
from cpuinfo import get_cpu_info

from pyrecipe.ops.cpu_build import cpu_build

OURS = "pyrecipe"


@dataclass(frozen=True)
class Result:
    work: str  # One table.
    case: str  # One row of it.
    side: str  # Ours, or a peer.
    variant: str
    value: float
    unit: str  # "s" or "bytes".
    precision: str
    flops: float = 0
    traffic: float = 0
    peak_flops: float = 0  # As probed in the same process.
    peak_bandwidth: float = 0

    def append_to(self, path: Path) -> None:
        """At once, so that a crash or a time limit loses nothing earlier."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            print(json.dumps(asdict(self)), file=file)


@dataclass(frozen=True)
class Run:
    device: str
    setting: str
    results: list[Result]

    @classmethod
    def read(cls, path: Path, device: torch.device, corpus: Path | None) -> "Run":
        lines = path.read_text(encoding="utf-8").splitlines()
        sentences = f"sentences of {corpus.name}" if corpus else "drawn sentences"
        results = [Result(**json.loads(line)) for line in lines]
        return cls(device.type, f"{machine(device)}; {sentences}", results)

    # A machine's speed drifts, so a timed call may beat the probe. The best of all sets the floor.
    def peak_flops(self, precision: str) -> float:
        alike = [result for result in self.results if result.precision == precision]
        return max(max(result.peak_flops, result.flops / result.value) for result in alike)

    def peak_bandwidth(self) -> float:
        return max(max(r.peak_bandwidth, r.traffic / r.value) for r in self.results)

    def floor(self, result: Result) -> float:
        arithmetic = result.flops and result.flops / self.peak_flops(result.precision)
        return max(arithmetic, result.traffic and result.traffic / self.peak_bandwidth())


@cache
def machine(device: torch.device) -> str:
    if device.type == "cuda":
        hardware = f"{torch.cuda.get_device_name(device)}, cuDNN {torch.backends.cudnn.version()}"
    else:
        processor = get_cpu_info().get("brand_raw", platform.machine())
        hardware = f"{processor}, {torch.get_num_threads()} threads, {cpu_build().instruction_set}"
    return f"{hardware}; torch {torch.__version__}"
