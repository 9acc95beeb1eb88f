"""Calls the compiled kernels on torch's current stream, and describes tensors to them.

Tuples spell the structures of csrc/cuda's headers, field by field.
"""

import ctypes
from functools import cache
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops import modes
from pyrecipe.ops.cuda.build import CudaUnavailable, kernels_for

FORMATS = {torch.float32: "float32", torch.float16: "float16", torch.bfloat16: "bfloat16"}


def call(name: str, device: torch.device, *arguments: Any, uses_blas: bool = False) -> Any:
    """Calls a function of the module with its queue, and with cuBLAS if it `uses_blas`."""
    function, index = getattr(kernels_for(device), name), device.index or 0
    if torch.cuda.current_device() != index:
        with torch.cuda.device(index):
            return call(name, device, *arguments, uses_blas=uses_blas)
    queue = index, modes.current_stream(index)
    if uses_blas:
        return function(queue, (gemm_address(), torch.cuda.current_blas_handle()), *arguments)
    return function(queue, *arguments)


@cache
def gemm_address() -> int:
    """Finds cublasGemmEx among the libraries that torch is linked to."""
    try:
        function = ctypes.CDLL(torch._C.__file__).cublasGemmEx
    except AttributeError:
        raise CudaUnavailable("this build of torch does not share its cuBLAS") from None
    return ctypes.cast(function, ctypes.c_void_p).value or 0


@cache
def capability(device: torch.device) -> int:
    """Returns the compute capability as one number: 90 for 9.0."""
    major, minor = torch.cuda.get_device_capability(device)
    return 10 * major + minor


@cache
def format_code(device: torch.device, format: str | torch.dtype) -> Any:
    """Returns the module's `Format` that has this name, or that stores this type."""
    if isinstance(format, torch.dtype) and format not in FORMATS:
        raise RuntimeError(f"pyrecipe has no cuda kernels for {format}")
    return getattr(
        kernels_for(device).Format, format if isinstance(format, str) else FORMATS[format]
    )


def matrix(tensor: Tensor) -> tuple[Any, ...]:
    """Describes a matrix as an `AnyMatrix`."""
    return tensor.data_ptr(), format_code(tensor.device, tensor.dtype), *tensor.stride()


def is_on_device(tensor: Tensor) -> bool:
    """Whether only a kernel can read `tensor`. The emulator's tests say so of CPU tensors."""
    return not tensor.is_cpu
