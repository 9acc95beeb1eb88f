"""Finds the build of the CPU kernels that suits this processor.

The kernels and torch each need `libgomp.so.1`, so they share whichever copy is loaded first.
"""

import os
import platform
import warnings
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType

from pyrecipe.errors import PyrecipeError

CHOICE_VARIABLE = "PYRECIPE_CPU"
BASELINE = "neon" if platform.machine() in ("aarch64", "arm64") else "sse2"


@dataclass(frozen=True)
class CpuBuild:
    module: ModuleType
    instruction_set: str
    reason: str
    runnable: tuple[str, ...]


@cache
def cpu_build() -> CpuBuild:
    try:
        baseline = import_module("_pyrecipe_cpu_baseline")
    except ModuleNotFoundError:
        raise PyrecipeError(
            "pyrecipe's kernels are not compiled: run `pip install .` in its checkout"
        ) from None
    runnable = (*baseline.wider_sets, BASELINE)
    asked = os.environ.get(CHOICE_VARIABLE, "").lower()
    if asked and asked not in runnable:
        raise PyrecipeError(
            f"{CHOICE_VARIABLE}={asked}, but this processor runs only {', '.join(runnable)}"
        )
    name = asked or runnable[0]
    module = baseline if name == BASELINE else import_module(f"_pyrecipe_cpu_{name}")
    if not module.has_threads:
        warnings.warn(
            "pyrecipe was built without OpenMP and runs on one thread; install OpenMP for your "
            "compiler, then install pyrecipe again",
            stacklevel=1,
        )
    reason = f"set by {CHOICE_VARIABLE}" if asked else "the widest that this processor runs"
    return CpuBuild(module, name, reason, runnable)
