"""Finds the CUDA kernels, and says why when they cannot run."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

import torch

from pyrecipe.errors import PyrecipeError

MODULE = "_pyrecipe_cuda"
OLDEST_CAPABILITY = 75
_INSTALL = "pip install --no-cache-dir --force-reinstall --no-deps ."
NOT_BUILT = (
    "pyrecipe was built without its CUDA kernels; put nvcc (CUDA 12 or later) on PATH and run "
    f"`PYRECIPE_CUDA=ON {_INSTALL}` in its checkout"
)


class CudaUnavailable(PyrecipeError, RuntimeError):
    """The CUDA kernels cannot be used on a device. The message names the fix."""


def built_module() -> ModuleType | None:
    return import_module(MODULE) if find_spec(MODULE) else None


def version_text(version: int) -> str:
    return f"{version // 1000}.{version % 1000 // 10}"


def mismatch(architectures: str, toolkit: int, driver: int, capability: int) -> str | None:
    """Says why a build cannot run on a GPU, and the fix. Versions are CUDA's: 12040 for 12.4."""
    if capability < OLDEST_CAPABILITY:
        return f"the kernels need compute capability 7.5 or later, not {capability / 10}"
    if driver // 1000 < toolkit // 1000:
        return (
            f"the kernels were built with CUDA {version_text(toolkit)}, but the driver stops at "
            f"{version_text(driver)}; update it, or run `{_INSTALL}` with an nvcc that it supports"
        )
    # Machine code runs on any driver of its major version, but PTX needs one as new as nvcc.
    reads_ptx = driver >= toolkit
    if any(_runs_on(name, capability, reads_ptx) for name in architectures.split()):
        return None
    cause = f"this GPU is sm_{capability}"
    if not reads_ptx:
        cause += f", whose driver cannot compile the PTX of CUDA {version_text(toolkit)}"
    return (
        f"the kernels were built for {architectures}, and {cause}; run "
        f"`CUDAARCHS={capability} {_INSTALL}` in pyrecipe's checkout"
    )


def _runs_on(architecture: str, capability: int, reads_ptx: bool) -> bool:
    """Whether code for one of CMake's architectures runs on a GPU.

    "80-real" is machine code, "80-virtual" PTX, and "80" both.
    """
    name, _, kind = architecture.partition("-")
    number = name.rstrip("af")
    if not number.isdigit():  # "native" or "all": only a launch can tell.
        return True
    has_code, has_ptx = kind != "virtual", kind != "real" and reads_ptx
    if name.endswith("a"):
        return int(number) == capability and (has_code or has_ptx)
    if int(number) // 10 == capability // 10:
        return int(number) <= capability and (has_code or has_ptx)
    return int(number) < capability and has_ptx and name == number


@cache
def kernels_for(device: torch.device) -> ModuleType:
    """Returns the compiled module, or raises `CudaUnavailable` if it cannot run on `device`."""
    module = built_module()
    if module is None:
        raise CudaUnavailable(NOT_BUILT)
    major, minor = torch.cuda.get_device_capability(device)
    versions = module.toolkit_version, module.driver_version()
    if problem := mismatch(module.architectures, *versions, 10 * major + minor):
        raise CudaUnavailable(problem)
    return module
