"""The most memory that training takes, measured in a process that does nothing else."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import torch

from benchmarks.paper_step import VOCABULARY, training_step
from benchmarks.workload import batches


def peak_memory(side: str, size: int, corpus: Path | None, device: torch.device) -> int:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_train, side, size, corpus, device).result()


def _train(side: str, size: int, corpus: Path | None, device: torch.device) -> int:
    step = training_step(side, "RMSprop", VOCABULARY, device)
    for batch in (batches(size, VOCABULARY, corpus, device) * 2)[:2]:
        step(batch)
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device)
    # Not `getrusage`, whose peak starts at the parent's.
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])
