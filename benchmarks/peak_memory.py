"""The most memory that training takes: the process's on a CPU, and torch's allocator's on a GPU."""

import gc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import torch

from benchmarks.paper_step import VOCABULARY, training_step
from benchmarks.variants import Variant
from benchmarks.workload import batches


def peak_memory(variant: Variant, size: int, corpus: Path | None, device: torch.device) -> int:
    if device.type == "cpu":
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(_process_peak, variant, size, corpus, device).result()
    gc.collect()
    torch.cuda.reset_peak_memory_stats(device)
    before = torch.cuda.memory_allocated(device)
    _train(variant, size, corpus, device)
    return torch.cuda.max_memory_allocated(device) - before


def _train(variant: Variant, size: int, corpus: Path | None, device: torch.device) -> None:
    step = training_step(variant, "RMSprop", VOCABULARY, device)
    for batch in (batches(size, VOCABULARY, corpus, device) * 2)[:2]:
        step(batch)


def _process_peak(variant: Variant, size: int, corpus: Path | None, device: torch.device) -> int:
    _train(variant, size, corpus, device)
    # Not `getrusage`, whose peak starts at the parent's.
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])
