"""RMSprop's update of a list of parameters, or of some rows of one, as in-place operators."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import increment_version

from pyrecipe.ops.backend import RmspropSettings, RmspropTable, RmspropTensors
from pyrecipe.ops.checks import check_storage, expect
from pyrecipe.ops.devices import update_backend
from pyrecipe.ops.library import define
from pyrecipe.ops.tensor_lists import ListCheck, are_like, has_repeats, have_storage, write_back


def _update(*arguments: Any) -> None:
    given, (lr, *settings) = RmspropTensors(*arguments[:6]), arguments[6:]
    if not given.weights:
        return
    like, check = given.weights[0], ListCheck(given.weights)
    check_storage(lr)
    flat = RmspropTensors(
        check.contiguous("each parameter", given.weights),
        check.contiguous("the gradient", given.grads),
        check.contiguous("the optimizer's state", given.mean_squares),
        given.means and check.contiguous("the optimizer's state", given.means),
        given.velocities and check.contiguous("the optimizer's state", given.velocities),
        given.steps and _countable(given.steps, given.weights),
    )
    table = RmspropTable(flat)
    is_copied = flat.weights is not given.weights
    starts = list(map(Tensor.data_ptr, given.weights)) if is_copied else table.weight_addresses
    if has_repeats(starts):  # Each of the updates must see the one before.
        for index in range(len(given.weights)):
            _update(*(column[index : index + 1] for column in given), lr, *settings)
        return
    update_backend(like).rmsprop(table, lr, RmspropSettings(*settings))
    for name in "weights", "mean_squares", "means", "velocities":
        write_back(getattr(given, name), getattr(flat, name))
    if flat.steps:
        increment_version(flat.steps)
    elif given.steps:
        torch._foreach_add_(given.steps, 1)


def _countable(steps: list[Tensor], weights: list[Tensor]) -> list[Tensor]:
    """Returns `steps` if the kernel can count in all of them, and otherwise none."""
    first, count = steps[0], len(weights)
    if len(steps) != count:
        raise RuntimeError(f"the step must be given {count} times, not {len(steps)}")
    if (
        first.dtype in (torch.float32, torch.float64)
        and (first.is_cpu or first.device == weights[0].device)
        and are_like(steps, first)
        and set(map(Tensor.numel, steps)) == {1}
        and have_storage(steps, [first.element_size()] * count)
    ):
        return steps
    check_storage(*steps)
    return []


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

# Each list has a tensor for each parameter, and all but `steps` have one type and device. The last
# three lists may be empty. Each of `steps` is raised by 1.
rmsprop_ = define(
    "rmsprop_(Tensor(a!)[] weights, Tensor[] grads, Tensor(b!)[] mean_squares, Tensor(c!)[] means, "
    f"Tensor(d!)[] velocities, Tensor(e!)[] steps, {_SETTINGS}) -> ()",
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
