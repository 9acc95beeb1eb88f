"""Times the paths of a call at its first use, for `torch.backends.cudnn.benchmark`."""

import math
from collections.abc import Callable, Hashable
from time import perf_counter

import torch

from pyrecipe.ops.cuda import first_use, paths
from pyrecipe.ops.cuda.rule import REFERENCE, Call

_REPEATS = 3

_fastest: dict[Hashable, str] = {}


def is_enabled() -> bool:
    """Whether the user has asked for timing, and not also for results that repeat."""
    cudnn = torch.backends.cudnn
    return bool(cudnn.benchmark) and not (
        cudnn.deterministic or torch.are_deterministic_algorithms_enabled()
    )


def known_path(device: torch.device, call: Call, model: Hashable) -> str | None:
    """Returns the path that was the fastest for a call like this one, if they were timed."""
    return _fastest.get(_key(device, call, model))


def time_paths(
    device: torch.device, call: Call, model: Hashable, run: Callable[[str], object]
) -> str:
    """Returns the path on which `run` is the fastest, and remembers it.

    `model` is whatever else than `call` decides the time. `run` is called on a new thread.
    """
    candidates = list(paths.working_paths(device, call)) or [REFERENCE]

    def seconds(path: str) -> float:
        times = []
        try:
            for _ in range(1 + _REPEATS):
                torch.cuda.synchronize(device)
                start = perf_counter()
                run(path)
                torch.cuda.synchronize(device)
                times.append(perf_counter() - start)
        except torch.OutOfMemoryError:
            return math.inf
        return min(times[1:])

    path = candidates[0]
    if len(candidates) > 1:
        path = first_use.run_apart(lambda: min(candidates, key=seconds))
    _fastest[_key(device, call, model)] = path
    return path


def _key(device: torch.device, call: Call, model: Hashable) -> Hashable:
    # Lengths vary from batch to batch, and those within a factor of two rank the paths alike.
    return device, call._replace(steps=call.steps.bit_length()), model
