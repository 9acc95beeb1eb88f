"""Which kernels are in use, and why."""

import platform
from importlib.metadata import version

import torch

from pyrecipe.ops import cuda_build
from pyrecipe.ops.cpu_build import CHOICE_VARIABLE, cpu_build
from pyrecipe.ops.tan_loss import TRITON_PROBLEM


def diagnose() -> list[tuple[str, str]]:
    """Pairs of a subject and its finding."""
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
        ("compiler", build.module.compiler),
        ("threads", threads),
    ]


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
    from pyrecipe.ops import cuda, first_use

    name = torch.cuda.get_device_name(device)
    try:
        plan = cuda.plan(device, "float16", True, 1600, 64, 1, cuda_build.allows_persistent())
        first_use.verify_gru(device, "float16", plan.persistent, 1600)
    except RuntimeError as error:
        return f"{name}: {error}"
    on_chip = f"{plan.resident_spans / plan.spans:.0%} of the weights on chip"
    path = f"the persistent path, with {on_chip}" if plan.persistent else "the general path"
    return f"{name}: checked against the reference; 1600 units in float16 take {path}"


def _tan_loss_finding() -> str:
    if not TRITON_PROBLEM:
        return f"torch operations on the CPU; Triton {version('triton')} on CUDA"
    return f"torch operations; it is fused on CUDA only, and {TRITON_PROBLEM}"
