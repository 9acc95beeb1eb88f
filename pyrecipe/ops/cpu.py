"""The CPU back end: hands tensors to csrc/cpu as addresses. `Backend` documents each function."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from pyrecipe.ops.backend import GRAD_COLUMNS, Gradients, Recurrence, RmspropSettings, address
from pyrecipe.ops.checks import check_batch_sizes, check_ids
from pyrecipe.ops.cpu_build import cpu_build

DTYPES: tuple[torch.dtype, ...] = (torch.float32, torch.float64)


class Direction(NamedTuple):
    """One layer's weights for one direction. Its tensors are contiguous."""

    kernels: Any
    weight_ih: Any  # What `kernels.gru_forward` takes: an address, or packed weights.
    weight_hh: Any
    bias_ih: Tensor | None
    bias_hh: Tensor | None
    table: Tensor | None  # [vocabulary, 3H] with any strides, if the input is ids.
    owners: tuple[Tensor, ...] = ()  # Of the addresses.


def _kernels(tensor: Tensor) -> Any:
    module = cpu_build().module
    return module.float32 if tensor.dtype == torch.float32 else module.float64


def _prepare_steps(recurrence: Recurrence, *results: Tensor) -> tuple[int, int, int, bool]:
    """Check the steps, and clear the rows of `results` that they leave unused."""
    _, batch_sizes, batch, reverse = recurrence
    rows = results[0].shape[0]
    tokens = check_batch_sizes(batch_sizes, batch, rows)
    for result in results if tokens < rows else ():
        result[tokens:].zero_()
    return batch_sizes.data_ptr(), batch_sizes.numel(), batch, reverse


def gru_forward(
    recurrence: Recurrence,
    input: Tensor,
    weight_in: Tensor,
    bias_ih: Tensor | None,
    bias_hh: Tensor | None,
    initial: Tensor | None,
    output: Tensor,
    last: Tensor,
    saved: Tensor | None,
) -> None:
    steps = _prepare_steps(recurrence, output, *([] if saved is None else [saved]))
    is_dense, kernels = input.is_floating_point(), _kernels(output)
    weight_ih = weight_in.t().contiguous() if is_dense else None
    weights = address(weight_ih), recurrence.weight_hh.data_ptr()
    direction = Direction(kernels, *weights, bias_ih, bias_hh, None if is_dense else weight_in)
    states = address(initial), last.data_ptr()
    run_direction(direction, input, output, 0, output.shape[1], *states, address(saved), steps)


def run_direction(
    direction: Direction,
    input: Tensor,
    output: Tensor,
    first_column: int,
    hidden: int,
    initial_at: int,
    last_at: int,
    saved_at: int,
    steps: tuple[int, int, int, bool],
) -> None:
    """Calls the forward kernel, which writes `hidden` columns of `output`. Nothing is checked."""
    kernels, weight_ih, weight_hh, bias_ih, bias_hh, table, _ = direction
    inputs, ids = (input, None) if table is None else table_rows(table, input, output.dtype)
    arrays = (
        inputs.data_ptr(),
        address(ids),
        address(bias_ih),
        address(bias_hh),
        initial_at,
        output.data_ptr() + first_column * output.itemsize,
        output.shape[1],
        last_at,
        saved_at,
    )
    threads = torch.get_num_threads()
    kernels.gru_forward(weight_ih, weight_hh, inputs.shape[1], hidden, arrays, steps, threads)


def table_rows(table: Tensor, ids: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """A contiguous table of this type, and checked ids that pick the same rows from it."""
    check_ids(ids, table.shape[0])
    if table.dtype == dtype and table.is_contiguous():
        return table, ids
    used, positions = ids.unique(return_inverse=True)
    if table.dtype != dtype:
        return table[used].to(dtype).contiguous(), positions
    rows = table.new_empty(used.numel(), table.shape[1])
    _kernels(table).gather_rows(
        table.data_ptr(),
        *table.stride(),
        used.data_ptr(),
        *rows.shape,
        rows.data_ptr(),
        torch.get_num_threads(),
    )
    return rows, positions


def gru_backward(
    recurrence: Recurrence,
    d_output: Tensor | None,
    d_last: Tensor | None,
    saved: Tensor,
    input: Tensor,
    weight_in: Tensor,
    stateless_tokens: int,
    gradients: Gradients,
) -> Tensor:
    (rows, _), hidden = saved.shape, recurrence.weight_hh.shape[1]
    d_gates = saved.new_empty(rows, GRAD_COLUMNS * hidden)
    steps = _prepare_steps(recurrence, d_gates)
    d_state = gradients.initial
    if d_state is None:
        d_state = saved.new_empty(recurrence.batch, hidden)
    d_state = d_state.zero_() if d_last is None else d_state.copy_(d_last)
    weight_ih = None if gradients.input is None else weight_in.t().contiguous()
    tensors = d_output, saved, input, weight_ih, recurrence.weight_hh, d_gates, d_state
    sizes = rows, weight_in.shape[0], hidden, stateless_tokens
    _kernels(saved).gru_backward(
        *map(address, tensors + gradients[:5]),
        *sizes,
        gradients.initial is not None,
        steps,
        torch.get_num_threads(),
    )
    return d_gates


def matmul(left: Tensor, right: Tensor, out: Tensor) -> None:
    """The product that `gru_backward` uses, by itself. `out` is contiguous."""
    _kernels(out).matmul(
        left.data_ptr(),
        *left.stride(),
        right.data_ptr(),
        *right.stride(),
        out.data_ptr(),
        *out.shape,
        left.shape[1],
        torch.get_num_threads(),
    )


def sum_by_token(
    rows: Tensor, ids: Tensor, vocabulary: int, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    check_ids(ids, vocabulary)
    # Not `is_contiguous`, which ignores a single row's stride: torch's sparse kernels do not.
    if rows.stride() == (rows.shape[1], 1) and bool((ids[1:] > ids[:-1]).all()):
        return ids.contiguous(), rows.to(dtype)
    if rows.stride(1) != 1:
        rows = rows.contiguous()
    distinct, groups = ids.unique(return_inverse=True)
    sums = rows.new_empty(distinct.numel(), rows.shape[1])
    _kernels(rows).sum_by_group(
        rows.data_ptr(),
        rows.stride(0),
        groups.data_ptr(),
        *rows.shape,
        sums.data_ptr(),
        distinct.numel(),
        torch.get_num_threads(),
    )
    return distinct, sums.to(dtype)


def sum_into_columns(rows: Tensor, ids: Tensor, out: Tensor) -> None:
    ids, rows = sum_by_token(rows, ids, out.shape[1], out.dtype)
    if out.dtype not in DTYPES:
        out.zero_().index_copy_(1, ids, rows.t())
        return
    _kernels(rows).scatter_columns(
        rows.data_ptr(),
        ids.data_ptr(),
        *rows.shape,
        out.data_ptr(),
        out.shape[1],
        torch.get_num_threads(),
    )


def rmsprop(
    grad: Tensor,
    weight: Tensor,
    mean_square: Tensor,
    mean: Tensor | None,
    velocity: Tensor | None,
    lr: Tensor,
    settings: RmspropSettings,
) -> None:
    tensors = grad, weight, mean_square, mean, velocity
    _kernels(weight).rmsprop(
        *map(address, tensors), weight.numel(), float(lr), settings, torch.get_num_threads()
    )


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
    rows, grad = sum_by_token(grad, rows, len(weight), grad.dtype)
    tensors = grad, rows, weight, mean_square, row_steps
    _kernels(weight).rmsprop_rows(
        *map(address, tensors), *grad.shape, int(step), float(lr), settings, torch.get_num_threads()
    )
