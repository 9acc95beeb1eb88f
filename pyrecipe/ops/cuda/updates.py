"""Token sums, clipping and RMSprop on CUDA. `UpdateBackend` documents all but `work_on`."""

from functools import partial

import torch
from torch import Tensor

from pyrecipe.ops.backend import RmspropSettings, RmspropTable, RmspropTensors, SparseRows, address
from pyrecipe.ops.checks import expect
from pyrecipe.ops.clip_reference import clip_norm_reference_
from pyrecipe.ops.cuda import first_use, runtime
from pyrecipe.ops.cuda.build import kernels_for
from pyrecipe.ops.rmsprop_reference import rmsprop_reference_


class _TokenRows:
    """Keeps the sorted ids alive for as long as their addresses are in use."""

    def __init__(self, rows: Tensor, ids: Tensor, vocabulary: int) -> None:
        self.ids, self.order = ids.contiguous().sort(stable=True)
        addresses = self.ids.data_ptr(), self.order.data_ptr()
        self.fields = runtime.matrix(rows), *addresses, *rows.shape, vocabulary


def sum_by_token(
    rows: Tensor, ids: Tensor, vocabulary: int, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    tokens, sums = _TokenRows(rows, ids, vocabulary), rows.new_empty(rows.shape, dtype=dtype)
    runtime.call("sum_by_token", rows.device, tokens.fields, runtime.matrix(sums), False)
    return tokens.ids, sums


def sum_into_columns(rows: Tensor, ids: Tensor, out: Tensor) -> None:
    tokens = _TokenRows(rows, ids, out.shape[1])
    runtime.call("sum_by_token", rows.device, tokens.fields, runtime.matrix(out.zero_().t()), True)


def clip_norm(
    dense: list[Tensor], sparse: list[SparseRows], max_norm: float
) -> tuple[Tensor, Tensor]:
    like = dense[0] if dense else sparse[0].values
    device, count = like.device, sum(len(grad.ids) for grad in sparse)
    ids = order = None
    if count:  # One sort serves all the sparse gradients.
        ids, order = torch.cat([grad.ids for grad in sparse]).sort(stable=True)
    table = [(grad.data_ptr(), grad.numel()) for grad in dense]
    size = kernels_for(device).clip_workspace_floats(table, count)
    workspace = like.new_empty(size, dtype=torch.float32)
    norm, scale = like.new_empty(()), like.new_empty(())
    runtime.call(
        "clip_norm",
        device,
        runtime.format_code(device, like.dtype),
        table,
        [(grad.values.data_ptr(), *grad.values.shape) for grad in sparse],
        (address(ids), address(order), count),
        max_norm,
        *map(address, (workspace, norm, scale)),
    )
    return norm, scale


class _Scalar:
    """A number on the CPU goes by value, and one on the device is read there."""

    def __init__(self, name: str, number: Tensor, weight: Tensor) -> None:
        if runtime.is_on_device(number):
            is_double = number.dtype is not torch.float32
            self.number = (number.double() if is_double else number).reshape(())
            expect(name, self.number, (), weight, self.number.dtype)
            self.fields = self.number.data_ptr(), is_double, 0.0
        else:
            self.fields = 0, False, float(number)


def rmsprop(table: RmspropTable, lr: Tensor, settings: RmspropSettings) -> None:
    weight, steps = table.tensors.weights[0], table.tensors.steps
    rate = _Scalar("lr", lr, weight)
    update = runtime.format_code(weight.device, weight.dtype), rate.fields, settings
    steps_on_device = bool(steps) and runtime.is_on_device(steps[0])
    runtime.call("rmsprop", weight.device, update, table.columns, steps_on_device)


def rmsprop_rows(
    grad: Tensor,
    rows: Tensor,
    weight: Tensor,
    mean_square: Tensor,
    row_steps: Tensor,
    step: Tensor,
    lr: Tensor,
    settings: RmspropSettings,
) -> None:
    rate, now = _Scalar("lr", lr, weight), _Scalar("step", step, weight)
    tokens = _TokenRows(grad, rows, len(weight))
    update = runtime.format_code(weight.device, weight.dtype), rate.fields, settings
    state = weight.data_ptr(), mean_square.data_ptr()
    runtime.call(
        "rmsprop_rows",
        weight.device,
        update,
        *state,
        tokens.fields,
        row_steps.data_ptr(),
        now.fields,
    )


def work_on(device: torch.device, dtype: torch.dtype) -> bool:
    """Whether these kernels exist for a device and type, and have passed their check there."""
    if dtype not in runtime.FORMATS or not first_use.has_kernels(device):
        return False
    format, trial = runtime.FORMATS[dtype], partial(_trial, device, dtype)
    kernel = f"{format} token sum, clipping or RMSprop"
    return first_use.passes(device, kernel, trial, first_use.TOLERANCES[format])


def _trial(device: torch.device, dtype: torch.dtype) -> list[tuple[Tensor, Tensor]]:
    return _update_trial(device, dtype) + _clip_trial(device, dtype)


def _update_trial(device: torch.device, dtype: torch.dtype) -> list[tuple[Tensor, Tensor]]:
    draw, settings = first_use.exact_numbers(device), RmspropSettings(0.5, 1e-3, 0.0, 0.0, False)
    exact = draw(9, 1100), draw(9, 1100).square(), draw(6, 1100)
    weight, mean_square, grad = (tensor.to(dtype) for tensor in exact)
    rows = torch.tensor([7, 2, 7, 0, 7, 2], device=device)
    step = lr = torch.ones((), device="cpu")
    summed = torch.zeros_like(exact[0]).index_add_(0, rows, exact[2])
    for _ in range(2):
        rmsprop_reference_(exact[0], summed, exact[1], None, None, lr, *settings)
    columns = weight.new_empty(1100, 9)
    sum_into_columns(grad, rows, columns)
    rmsprop_rows(grad, rows, weight, mean_square, rows.new_zeros(9), step, lr, settings)
    # Each row is a parameter of its own, which takes two blocks.
    steps = torch.arange(9, dtype=torch.float32, device=device)
    counted, grads = steps + 1, columns.t().contiguous()
    tensors = RmspropTensors([*weight], [*grads], [*mean_square], [], [], [*steps])
    rmsprop(RmspropTable(tensors), lr, settings)
    return [(columns.t(), summed), (weight, exact[0]), (steps, counted)]


def _clip_trial(device: torch.device, dtype: torch.dtype) -> list[tuple[Tensor, Tensor]]:
    draw = first_use.exact_numbers(device)
    dense, values = [draw(4500), draw(3), draw(700)], [draw(1, 1100).repeat(3, 1), draw(2, 1500)]
    # An id repeats within one gradient, where its rows add up, and in another, where they do not.
    ids = [torch.tensor(own, device=device) for own in ([2, 0, 2], [3, 2])]
    ours = [grad.to(dtype) for grad in dense]
    sparse = [SparseRows(own, rows.to(dtype), 4) for own, rows in zip(ids, values, strict=True)]
    found = [*clip_norm(ours, sparse, 16.0), *ours]
    exact = [*clip_norm_reference_(dense, ids, values, [4, 4], 16.0), *dense]
    return list(zip(found, exact, strict=True))
