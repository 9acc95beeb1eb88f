"""What a run measured, and on what."""

import json
import platform
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from cpuinfo import get_cpu_info

from benchmarks.floors import peak_bandwidth, peak_flops
from benchmarks.variants import PRECISIONS
from pyrecipe.runtime.build import cpu_build

OURS = "pyrecipe"
WHOLE_MODELS = "Training step of whole models under accelerate() (float32)"


@dataclass(frozen=True)
class Result:
    work: str  # One table.
    case: str  # One row of it.
    side: str  # Ours, or a peer.
    variant: str
    value: float
    unit: str  # "s" or "bytes".
    floor: float = 0

    def append_to(self, path: Path) -> None:
        """At once, so that a crash or a time limit loses nothing earlier."""
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as file:
            print(json.dumps(asdict(self)), file=file)

    @classmethod
    def all_in(cls, path: Path) -> list["Result"]:
        return [cls(**json.loads(line)) for line in path.read_text("utf-8").splitlines()]


@dataclass(frozen=True)
class Run:
    device: str
    setting: str
    rates: str
    results: list[Result]

    @classmethod
    def describe(cls, results: list[Result], device: torch.device, corpus: Path | None) -> "Run":
        if device.type == "cuda":
            hardware = (
                f"{torch.cuda.get_device_name(device)}, cuDNN {torch.backends.cudnn.version()}"
            )
        else:
            processor = get_cpu_info().get("brand_raw", platform.machine())
            hardware = (
                f"{processor}, {torch.get_num_threads()} threads, {cpu_build().instruction_set}"
            )
        sentences = f"sentences of {corpus.name}" if corpus else "drawn sentences"
        rates = [
            f"{peak_flops(device, dtypes[0]) / 1e9:,.0f} GFLOP/s in {precision}"
            for precision, dtypes in PRECISIONS[device.type].items()
        ]
        rates.append(f"{peak_bandwidth(device) / 1e9:,.0f} GB/s")
        setting = f"{hardware}; torch {torch.__version__}; {sentences}"
        return cls(device.type, setting, ", ".join(rates), results)
