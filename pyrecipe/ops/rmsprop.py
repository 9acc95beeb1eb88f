"""RMSprop's update of one parameter, or of some of its rows, as in-place operators."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import increment_version

from pyrecipe.ops.backend import RmspropSettings, contiguous
from pyrecipe.ops.checks import check_storage, expect
from pyrecipe.ops.devices import update_backend
from pyrecipe.ops.library import define


def _update(
    weight: Tensor,
    grad: Tensor,
    mean_square: Tensor,
    mean: Tensor | None,
    velocity: Tensor | None,
    lr: Tensor,
    *settings: Any,
) -> None:
    expect("the gradient", grad, weight.shape, weight)
    written = weight, mean_square, mean, velocity
    for tensor in written:
        expect("the optimizer's state", tensor, weight.shape, weight)
    check_storage(grad, lr, *written)
    # The kernel walks memory in order, so tensors with other strides go through a copy.
    flat = weight.contiguous(), mean_square.contiguous(), contiguous(mean), contiguous(velocity)
    update_backend(weight).rmsprop(grad.contiguous(), *flat, lr, RmspropSettings(*settings))
    for tensor, updated in zip(written, flat, strict=True):
        if tensor is not None and updated is not None and tensor is not updated:
            tensor.copy_(updated)
    increment_version([tensor for tensor in written if tensor is not None])


def _update_rows(
    weight: Tensor,
    rows: Tensor,
    grad: Tensor,
    mean_square: Tensor,
    row_steps: Tensor,
    step: Tensor,
    lr: Tensor,
    *settings: Any,
) -> None:
    count, shape = rows.numel(), weight.shape
    expect("rows", rows, (count,), weight, torch.int64)
    expect("the gradient", grad, (count, *shape[1:]), weight)
    expect("the mean square", mean_square, shape, weight)
    expect("row_steps", row_steps, shape[:1], weight, torch.int64)
    if not (weight.is_contiguous() and mean_square.is_contiguous() and row_steps.is_contiguous()):
        raise RuntimeError("rmsprop_rows_ updates contiguous tensors only")
    check_storage(weight, rows, grad, mean_square, row_steps, step, lr)
    if count and rows.untyped_storage() is row_steps.untyped_storage():
        rows = rows.clone()  # Or the kernel would change them after their check.
    grad = grad.reshape(count, math.prod(shape[1:]))
    update_backend(weight).rmsprop_rows(
        grad, rows, weight, mean_square, row_steps, step, lr, RmspropSettings(*settings)
    )
    increment_version([weight, mean_square, row_steps])


_SETTINGS = "Tensor lr, float alpha, float eps, float weight_decay, float momentum, bool maximize"

rmsprop_ = define(
    "rmsprop_(Tensor(a!) weight, Tensor grad, Tensor(b!) mean_square, Tensor(c!)? mean, "
    f"Tensor(d!)? velocity, {_SETTINGS}) -> ()",
    _update,
    lambda *_: None,
)

# `grad` has a row for each of `rows`, which may repeat. `row_steps` holds the step at which each
# row was last updated, and `step` counts this one. Weight decay and momentum must be zero.
rmsprop_rows_ = define(
    "rmsprop_rows_(Tensor(a!) weight, Tensor rows, Tensor grad, Tensor(b!) mean_square, "
    f"Tensor(c!) row_steps, Tensor step, {_SETTINGS}) -> ()",
    _update_rows,
    lambda *_: None,
)
