"""Finds the back end for a tensor's device and type."""

from torch import Tensor

from pyrecipe.ops.backend import LayerBackend, UpdateBackend
from pyrecipe.ops.cpu import recurrent as cpu_layer
from pyrecipe.ops.cpu import updates as cpu_updates
from pyrecipe.ops.cuda import gru as cuda_gru
from pyrecipe.ops.cuda import updates as cuda_updates


def on_gpu(tensor: Tensor) -> bool:
    """Whether the CUDA back end serves `tensor`. The emulator's tests say so of CPU tensors."""
    return tensor.is_cuda


def layer_backend(tensor: Tensor) -> LayerBackend:
    if not (tensor.is_cpu or on_gpu(tensor)):
        raise RuntimeError(f"pyrecipe has no kernels for {tensor.device.type}; use the CPU or CUDA")
    backend: LayerBackend = cuda_gru if on_gpu(tensor) else cpu_layer
    if tensor.dtype not in backend.DTYPES:
        raise RuntimeError(f"pyrecipe has no {tensor.device.type} kernels for {tensor.dtype}")
    return backend


def find_update_backend(tensor: Tensor) -> UpdateBackend | None:
    """Returns None where there are no kernels for `tensor`, or they have failed their check."""
    if on_gpu(tensor):
        return cuda_updates if cuda_updates.work_on(tensor.device, tensor.dtype) else None
    return cpu_updates if tensor.is_cpu and tensor.dtype in cpu_layer.DTYPES else None


def update_backend(tensor: Tensor) -> UpdateBackend:
    if (backend := find_update_backend(tensor)) is None:
        raise RuntimeError(f"pyrecipe has no {tensor.device.type} kernels for {tensor.dtype}")
    return backend
