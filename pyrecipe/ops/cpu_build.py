"""Finds the build of the CPU kernels that suits this processor."""

import os
import platform
import warnings
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import ModuleType

import torch  # Loaded first, so that the kernels bind to its OpenMP library and share its threads.

from pyrecipe.errors import PyrecipeError

CHOICE_VARIABLE = "PYRECIPE_CPU"
BASELINE = "neon" if platform.machine() in ("aarch64", "arm64") else "sse2"


@dataclass(frozen=True)
class CpuBuild:
    module: ModuleType
    instruction_set: str
    reason: str
    runnable: tuple[str, ...]
    # MKL, torch's BLAS on x86, runs its slower code on AMD processors: see docs/kernels.md.
    uses_own_matmul: bool


@cache
def cpu_build() -> CpuBuild:
    try:
        baseline = import_module("pyrecipe.ops._cpu_baseline")
    except ModuleNotFoundError:
        raise PyrecipeError(
            "the kernels are not compiled in this copy of pyrecipe: run `pip install -e .` in it, "
            "or run Python from another folder to use the installed copy"
        ) from None
    runnable = (*baseline.wider_sets, BASELINE)
    asked = os.environ.get(CHOICE_VARIABLE, "").lower()
    if asked and asked not in runnable:
        raise PyrecipeError(
            f"{CHOICE_VARIABLE}={asked}, but this processor runs only {', '.join(runnable)}"
        )
    name = asked or runnable[0]
    module = baseline if name == BASELINE else import_module(f"pyrecipe.ops._cpu_{name}")
    if not module.has_threads:
        warnings.warn(
            "pyrecipe was built without OpenMP and runs on one thread; install OpenMP for your "
            "compiler, then install pyrecipe again",
            stacklevel=1,
        )
    reason = f"set by {CHOICE_VARIABLE}" if asked else "the widest that this processor runs"
    own_matmul = baseline.is_amd and name != BASELINE and torch.backends.mkl.is_available()
    return CpuBuild(module, name, reason, runnable, own_matmul and module.has_threads)
