"""Gradient clipping by norm and by value."""

import math
from collections.abc import Iterable

import torch
from torch import Tensor
from torch.nn import utils

from pyrecipe import ops
from pyrecipe.ops.clip_reference import clip_scale
from pyrecipe.ops.devices import find_update_backend
from pyrecipe.ops.sparse import sparse_gradient
from pyrecipe.ops.tensor_lists import are_like
from pyrecipe.optim.shards import is_sharded

# Parameters, each with its gradient.
_Gradients = list[tuple[Tensor, Tensor]]


@torch.no_grad()
def clip_grad_norm_(
    parameters: Tensor | Iterable[Tensor],
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """`torch.nn.utils.clip_grad_norm_`, for sparse gradients too. Returns the norm as it was."""
    dense, sparse = _dense_and_sparse(parameters)
    max_norm, norm_type = float(max_norm), float(norm_type)
    if norm_type <= 0 and sparse:
        raise ValueError(f"sparse gradients need a positive norm_type, not {norm_type}")
    grads, tables = [grad for _, grad in dense], [grad for _, grad in sparse]
    if norm_type == 2 and not error_if_nonfinite and _can_fuse(grads, tables):
        rows, values = [t._indices()[0] for t in tables], [t._values() for t in tables]
        norm: Tensor
        norm, scale = ops.clip_norm_(grads, rows, values, [len(t) for t in tables], max_norm)
    else:
        entries = grads + [_summed(table)[1] for table in tables]
        entries = [entry for entry in entries if entry.numel()]
        norm = utils.get_total_norm(entries, norm_type, error_if_nonfinite, foreach)
        utils.clip_grads_with_norm_([owner for owner, _ in dense], max_norm, norm, foreach)
        scale = clip_scale(norm, max_norm)
    # On the CPU, looking costs nothing and saves a pass.
    if sparse and not (scale.is_cpu and scale == 1):
        _scale_sparse(sparse, scale)
    return norm


@torch.no_grad()
def clip_grad_value_(
    parameters: Tensor | Iterable[Tensor], clip_value: float, foreach: bool | None = None
) -> None:
    """`torch.nn.utils.clip_grad_value_`, for sparse gradients too.

    A row that a sparse gradient lists more than once is clamped as its sum.
    """
    dense, sparse = _dense_and_sparse(parameters)
    limit = float(clip_value)
    if sparse and not limit >= 0:  # It would change the rows that are not listed.
        raise ValueError(f"sparse gradients need a clip_value of 0 or more, not {limit}")
    if dense:
        # Not every version of torch has the foreach form of clamping for sharded tensors.
        foreach = False if any(is_sharded(grad) for _, grad in dense) else foreach
        utils.clip_grad_value_([owner for owner, _ in dense], limit, foreach)
    for owner, grad in sparse:
        indices, values = _summed(grad)
        owner.grad = sparse_gradient(indices, values.clamp(-limit, limit), grad.shape)


def _dense_and_sparse(parameters: Tensor | Iterable[Tensor]) -> tuple[_Gradients, _Gradients]:
    dense: _Gradients = []
    sparse: _Gradients = []
    for parameter in [parameters] if isinstance(parameters, Tensor) else parameters:
        if (grad := parameter.grad) is not None:
            (sparse if grad.is_sparse else dense).append((parameter, grad))
    return dense, sparse


def _can_fuse(dense: list[Tensor], sparse: list[Tensor]) -> bool:
    """Whether one call of our kernels can take all of these gradients."""
    grads = dense + sparse
    return (
        len(set(map(type, grads))) == 1
        and are_like(grads, grads[0])
        and not is_sharded(grads[0])
        and all(grad.sparse_dim() == 1 for grad in sparse)
        and find_update_backend(grads[0]) is not None
    )


def _scale_sparse(sparse: _Gradients, scale: Tensor) -> None:
    # Not in place: autograd may give two sparse gradients the same values.
    values = [grad._values() for _, grad in sparse]
    if all(own.device == scale.device for own in values):
        scaled = list(torch._foreach_mul(values, scale))
    else:
        scaled = [own * scale.to(own.device) for own in values]
    for (owner, grad), own in zip(sparse, scaled, strict=True):
        owner.grad = sparse_gradient(grad._indices(), own, grad.shape)


def _summed(grad: Tensor) -> tuple[Tensor, Tensor]:
    """Returns a sparse gradient's indices and values, with each row's whole sum in one place."""
    backend = find_update_backend(grad)
    if backend is None or grad.sparse_dim() != 1:
        grad = grad.coalesce()
        return grad.indices(), grad.values()
    height, *shape = grad.shape
    rows = grad._values().reshape(grad._nnz(), math.prod(shape))
    ids, sums = backend.sum_by_token(rows, grad._indices()[0], height, grad.dtype)
    return ids[None], sums.view(len(ids), *shape)
