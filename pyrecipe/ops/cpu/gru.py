"""A GRU layer's passes on the CPU. `GruBackend` documents `forward` and `backward`."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from pyrecipe.ops.backend import GRAD_COLUMNS, Gradients, Layer, address
from pyrecipe.ops.checks import check_batch_sizes, check_ids
from pyrecipe.ops.cpu import build
from pyrecipe.ops.cpu.build import kernels_for

DTYPES = build.DTYPES


class Direction(NamedTuple):
    """One layer's weights for one direction. Its tensors are contiguous."""

    kernels: Any
    weight_ih: Any  # What `kernels.gru_forward` takes: an address, or packed weights.
    weight_hh: Any
    bias_ih: Tensor | None
    bias_hh: Tensor | None
    table: Tensor | None  # [vocabulary, 3H] with any strides, if the input is ids.
    owners: tuple[Tensor, ...] = ()  # Of the addresses.


def _checked_steps(layer: Layer, *results: Tensor | None) -> tuple[int, int, int]:
    """Checks the steps, and clears the rows of `results` that they leave unused."""
    rows, batch_sizes = layer.input.shape[0], layer.batch_sizes
    tokens = rows if batch_sizes is None else check_batch_sizes(batch_sizes, layer.batch, rows)
    for result in results if tokens < rows else ():
        if result is not None:
            result[..., tokens:, :].zero_()
    return address(batch_sizes), layer.steps, layer.batch


def _address_of(tensor: Tensor | None, index: int) -> int:
    """Returns the address of `tensor[index]`, without the cost of making that view."""
    return 0 if tensor is None else tensor.data_ptr() + index * tensor.stride(0) * tensor.itemsize


def forward(
    layer: Layer, initial: Tensor | None, output: Tensor, last: Tensor, saved: Tensor | None
) -> None:
    steps, kernels = _checked_steps(layer, output, saved), kernels_for(output)
    input, hidden = layer.input, last.shape[2]
    for index, (weight_ih, weight_hh, *biases) in enumerate(layer.directions):
        table = None if input.is_floating_point() else weight_ih.t()
        direction = Direction(
            kernels, weight_ih.data_ptr(), weight_hh.data_ptr(), biases[0], biases[1], table
        )
        states = _address_of(initial, index), _address_of(last, index), _address_of(saved, index)
        run_direction(
            direction, input, output, index * hidden, hidden, *states, (*steps, index == 1)
        )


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
    """Returns a contiguous table of this type, and checked ids that pick the same rows from it."""
    check_ids(ids, table.shape[0])
    if table.dtype == dtype and table.is_contiguous():
        return table, ids
    used, positions = ids.unique(return_inverse=True)
    if table.dtype != dtype:
        return table[used].to(dtype).contiguous(), positions
    rows = table.new_empty(used.numel(), table.shape[1])
    kernels_for(table).gather_rows(
        table.data_ptr(),
        *table.stride(),
        used.data_ptr(),
        *rows.shape,
        rows.data_ptr(),
        torch.get_num_threads(),
    )
    return rows, positions


def backward(
    layer: Layer,
    d_output: Tensor | None,
    d_last: Tensor | None,
    saved: Tensor,
    had_initial: bool,
    gradients: Gradients,
) -> Tensor:
    (directions, rows, _), hidden = saved.shape, layer.directions[0].weight_hh.shape[1]
    d_gates = saved.new_empty(directions, rows, GRAD_COLUMNS * hidden)
    steps, d_state = _checked_steps(layer, d_gates), gradients.initial
    if d_state is None:
        d_state = saved.new_empty(directions, layer.batch, hidden)
    d_state = d_state.zero_() if d_last is None else d_state.copy_(d_last)
    for index, (weight_ih, weight_hh, _, _) in enumerate(layer.directions):
        d_input = gradients.input
        if index and d_input is not None:
            d_input = torch.empty_like(d_input)
        kernels_for(saved).gru_backward(
            0 if d_output is None else d_output.data_ptr() + index * hidden * saved.itemsize,
            _address_of(saved, index),
            *map(address, (layer.input, weight_ih, weight_hh)),
            _address_of(d_gates, index),
            _address_of(d_state, index),
            *map(address, (d_input, *gradients.directions[index])),
            rows,
            weight_ih.shape[1],
            hidden,
            directions * hidden,
            # Zero states add nothing to W_hh's gradient, and going forwards they come first.
            0 if had_initial or index else layer.batch,
            gradients.initial is not None,
            (*steps, index == 1),
            torch.get_num_threads(),
        )
        if index and gradients.input is not None and d_input is not None:
            gradients.input.add_(d_input)
    return d_gates


def matmul(left: Tensor, right: Tensor, out: Tensor) -> None:
    """Runs the product that `backward` uses, by itself. `out` is contiguous."""
    kernels_for(out).matmul(
        left.data_ptr(),
        *left.stride(),
        right.data_ptr(),
        *right.stride(),
        out.data_ptr(),
        *out.shape,
        left.shape[1],
        torch.get_num_threads(),
    )
