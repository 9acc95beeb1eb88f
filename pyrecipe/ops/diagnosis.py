"""Which kernels are in use, and why."""

import platform
from importlib.metadata import version

import torch

from pyrecipe.ops.cpu_build import CHOICE_VARIABLE, cpu_build
from pyrecipe.ops.tan_loss import has_triton


def diagnose() -> list[tuple[str, str]]:
    """Pairs of a subject and its finding."""
    return [
        ("python", f"{platform.python_version()} on {platform.system()} {platform.machine()}"),
        ("torch", torch.__version__),
        *_cpu_findings(),
        ("cuda kernels", "none: the GRU layers run on the CPU only"),
        ("tan loss", _tan_loss_finding()),
    ]


def _cpu_findings() -> list[tuple[str, str]]:
    build = cpu_build()
    if build.module.has_threads:
        threads = f"{torch.get_num_threads()}, shared with torch (torch.set_num_threads)"
    else:
        threads = "1: built without OpenMP; install it for your compiler and reinstall pyrecipe"
    if build.uses_own_matmul:
        products = "pyrecipe's own: torch's BLAS does not reach AVX-512 speed on AMD"
    else:
        products = "torch.mm"
    return [
        ("cpu kernels", f"{build.instruction_set}: {build.reason}"),
        ("also available", f"{', '.join(build.runnable)} (choose with {CHOICE_VARIABLE})"),
        ("compiler", build.module.compiler),
        ("threads", threads),
        ("large products", products),
    ]


def _tan_loss_finding() -> str:
    if has_triton():
        return f"torch operations on the CPU; Triton {version('triton')} on CUDA"
    return "torch operations; Triton, which fuses it on CUDA only, is not installed"
