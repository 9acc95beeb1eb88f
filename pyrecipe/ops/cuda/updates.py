"""Token sums and RMSprop on CUDA. `UpdateBackend` documents the functions that it lists."""

from functools import partial

import torch
from torch import Tensor

from pyrecipe.ops.backend import RmspropSettings, address
from pyrecipe.ops.checks import expect
from pyrecipe.ops.cuda import first_use, runtime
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


class _Scalar:
    """A number on the CPU goes by value, and one on the device is read there."""

    def __init__(self, name: str, number: Tensor, weight: Tensor) -> None:
        self.number = number.double().reshape(())
        if runtime.is_on_device(number):
            expect(name, self.number, (), weight, torch.float64)
            self.fields = self.number.data_ptr(), 0.0
        else:
            self.fields = 0, float(number)


def rmsprop(
    grad: Tensor,
    weight: Tensor,
    mean_square: Tensor,
    mean: Tensor | None,
    velocity: Tensor | None,
    lr: Tensor,
    settings: RmspropSettings,
) -> None:
    rate, tensors = _Scalar("lr", lr, weight), (weight, mean_square, mean, velocity)
    update = (
        runtime.format_code(weight.device, weight.dtype),
        *map(address, tensors),
        rate.fields,
        settings,
    )
    runtime.call("rmsprop", weight.device, update, grad.data_ptr(), weight.numel())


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
    update = (
        runtime.format_code(weight.device, weight.dtype),
        weight.data_ptr(),
        mean_square.data_ptr(),
        0,
        0,
        rate.fields,
        settings,
    )
    runtime.call(
        "rmsprop_rows", weight.device, update, tokens.fields, row_steps.data_ptr(), now.fields
    )


def work_on(device: torch.device, dtype: torch.dtype) -> bool:
    """Whether these kernels exist for a device and type, and have passed their check there."""
    if dtype not in runtime.FORMATS or not first_use.has_kernels(device):
        return False
    format, trial = runtime.FORMATS[dtype], partial(_trial, device, dtype)
    kernel = f"{format} token sum or RMSprop"
    return first_use.passes(device, kernel, trial, first_use.TOLERANCES[format])


def _trial(device: torch.device, dtype: torch.dtype) -> list[tuple[Tensor, Tensor]]:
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
    rmsprop(columns.t().contiguous(), weight, mean_square, None, None, lr, settings)
    return [(columns.t(), summed), (weight, exact[0])]
