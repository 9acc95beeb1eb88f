"""Reports which kernels are in use, and why."""

import platform
import warnings
from importlib.metadata import version

import torch

from pyrecipe.errors import KernelFallback
from pyrecipe.ops.cpu import bfloat16
from pyrecipe.ops.cuda import build as cuda_build
from pyrecipe.ops.cuda import first_use, paths, runtime
from pyrecipe.ops.cuda.rule import Call
from pyrecipe.ops.tan_loss import TRITON_PROBLEM
from pyrecipe.runtime.build import CHOICE_VARIABLE, cpu_build

_TRIED_SHAPE = 64, 20, 20, 2  # Units, sequences, steps and directions.


def diagnose() -> list[tuple[str, str]]:
    """Returns pairs of a subject and its finding."""
    return [
        ("python", f"{platform.python_version()} on {platform.system()} {platform.machine()}"),
        ("torch", torch.__version__),
        *_cpu_findings(),
        *_cuda_findings(),
        ("tan loss", _tan_loss_finding()),
    ]


def _cpu_findings() -> list[tuple[str, str]]:
    build = cpu_build()
    if build.module.has_threads:
        threads = f"{torch.get_num_threads()}, shared with torch (torch.set_num_threads)"
    else:
        threads = "1: built without OpenMP; install it for your compiler and reinstall pyrecipe"
    return [
        ("cpu kernels", f"{build.instruction_set}: {build.reason}"),
        ("also available", f"{', '.join(build.runnable)} (choose with {CHOICE_VARIABLE})"),
        ("cpu bfloat16", _bfloat16_finding()),
        ("compiler", build.module.compiler),
        ("threads", threads),
    ]


def _bfloat16_finding() -> str:
    if obstacle := bfloat16.obstacle():
        return f"computed in float32: {obstacle}"
    return "AVX512-BF16 products, in calls that are large enough to gain"


def _cuda_findings() -> list[tuple[str, str]]:
    module = cuda_build.built_module()
    if module is None:
        return [("cuda kernels", f"none: {cuda_build.NOT_BUILT}")]
    toolkit = cuda_build.version_text(module.toolkit_version)
    findings = [("cuda kernels", f"built with CUDA {toolkit} for {module.architectures}")]
    if torch.version.cuda is None:
        return [*findings, ("gpu", "none: this torch is for the CPU only; install a CUDA build")]
    if not torch.cuda.is_available():
        return [*findings, ("gpu", "none that torch can see; check the driver with nvidia-smi")]
    devices = [torch.device("cuda", index) for index in range(torch.cuda.device_count())]
    return findings + [(str(device), _device_finding(device)) for device in devices]


def _device_finding(device: torch.device) -> str:
    """Checks each of the GRU's paths on a layer that all of them take."""
    name = torch.cuda.get_device_name(device)
    try:
        cuda_build.kernels_for(device)
    except cuda_build.CudaUnavailable as error:
        return f"{name}: runs torch's own kernels: {error}"
    formats = dict.fromkeys(paths.format_of(device, dtype) for dtype in runtime.FORMATS)
    calls = [Call(format, *_TRIED_SHAPE, takes_ids=True) for format in formats]
    with warnings.catch_warnings(action="ignore", category=KernelFallback):
        working = {path for call in calls for path in paths.working_paths(device, call)}
    failed = [
        f"the {kernel} kernel {cause}"
        for (on, kernel), cause in first_use.failures.items()
        if on == device
    ]
    checked = f"checked against the reference: {', '.join(sorted(working)) or 'none'}"
    return "; ".join([f"{name}: {checked}", *failed])


def _tan_loss_finding() -> str:
    if not TRITON_PROBLEM:
        return f"torch operations on the CPU; Triton {version('triton')} on CUDA"
    return f"torch operations; it is fused on CUDA only, and {TRITON_PROBLEM}"
