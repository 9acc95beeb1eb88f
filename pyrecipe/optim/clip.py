"""Gradient clipping by norm."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn.utils import get_total_norm

from pyrecipe.ops.devices import find_update_backend
from pyrecipe.ops.sparse import sparse_gradient


@torch.no_grad()
def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """`torch.nn.utils.clip_grad_norm_`, for sparse gradients too. Returns the norm as it was."""
    listed = [parameters] if isinstance(parameters, Tensor) else parameters
    owners, grads = [], []
    for parameter in listed:
        if parameter.grad is not None:
            owners.append(parameter)
            grads.append(parameter.grad)
    if float(norm_type) <= 0 and any(grad.is_sparse for grad in grads):
        raise ValueError(f"sparse gradients need a positive norm_type, not {norm_type}")
    entries = [_distinct_entries(grad) for grad in grads]
    norm = get_total_norm([e for e in entries if e.numel()], norm_type, error_if_nonfinite, foreach)
    scale = (max_norm / (norm + 1e-6)).clamp(max=1.0)
    if scale.is_cpu and scale == 1:  # On the CPU, looking costs nothing and saves a pass.
        return norm
    for parameter, grad in zip(owners, grads, strict=True):
        if grad.is_sparse:
            # Not in place: autograd may give two sparse gradients the same values.
            values = grad._values() * scale.to(grad.device)
            parameter.grad = sparse_gradient(grad._indices(), values, grad.shape)
        else:
            grad.mul_(scale.to(grad.device))
    return norm


def _distinct_entries(grad: Tensor) -> Tensor:
    """A sparse gradient may list a row more than once; its norm is that of the sums."""
    if not grad.is_sparse:
        return grad
    backend = find_update_backend(grad)
    if backend is None or grad.sparse_dim() != 1:
        return grad.coalesce().values()
    rows = grad._values().reshape(grad._nnz(), math.prod(grad.shape[1:]))
    return backend.sum_by_token(rows, grad._indices()[0], grad.shape[0], grad.dtype)[1]
