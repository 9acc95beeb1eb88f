"""A recurrent layer's passes on the CPU. `LayerBackend` documents `forward` and `backward`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pyrecipe.ops import cpu_build
from pyrecipe.ops.backend import Gradients, Layer, Weights, address
from pyrecipe.ops.cells import Cell
from pyrecipe.ops.checks import check_batch_sizes, check_ids
from pyrecipe.ops.cpu import bfloat16
from pyrecipe.ops.cpu_build import kernels_for

DTYPES = cpu_build.DTYPES


class Direction(NamedTuple):
    """One layer's weights for one direction, as the forward kernel takes them."""

    kernels: Any
    weights: Any  # The addresses of W_ih, W_hh and W_hr, or those weights packed.
    sizes: tuple[int, int, int]  # Of the input, the cell and the projection.
    biases: tuple[int, int]  # Addresses.
    table: Tensor | None  # [vocabulary, gates * H] with any strides, if the input is ids.
    owners: object  # Of the addresses.


def direction_of(cell: Cell, weights: Weights, takes_ids: bool, rounds: bool = False) -> Direction:
    """Points to checked weights where they lie. If `rounds`, float32 products are in bfloat16."""
    weight_ih, weight_hh, bias_ih, bias_hh, weight_hr = weights
    dtype = weight_hh.dtype
    return Direction(
        cell.kernels.bfloat16 if rounds and dtype is torch.float32 else cell.kernels_for(dtype),
        (weight_ih.data_ptr(), weight_hh.data_ptr(), address(weight_hr)),
        (weight_ih.shape[1], weights.hidden, weights.projected),
        (address(bias_ih), address(bias_hh)),
        weight_ih.t() if takes_ids else None,
        weights,
    )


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
    if tensor is None:
        return 0
    return tensor.data_ptr() + (index and index * tensor.stride(0) * tensor.itemsize)


def state_addresses(states: Sequence[Tensor], index: int) -> tuple[int, int]:
    """Returns the addresses of h and c for one layer and direction, with 0 for what is absent."""
    if not states:
        return 0, 0
    if not index:
        return states[0].data_ptr(), states[1].data_ptr() if len(states) > 1 else 0
    return _address_of(states[0], index), _address_of(states[1], index) if len(states) > 1 else 0


def forward(
    layer: Layer,
    initial: Sequence[Tensor],
    output: Tensor,
    last: Sequence[Tensor],
    saved: Tensor | None,
) -> None:
    steps, takes_ids = _checked_steps(layer, output, saved), not layer.input.is_floating_point()
    for index, weights in enumerate(layer.directions):
        run_direction(
            direction_of(layer.cell, weights, takes_ids, bfloat16.is_used(layer)),
            layer.input,
            layer.resets,
            output,
            state_addresses(initial, index),
            state_addresses(last, index),
            _address_of(saved, index),
            (*steps, index == 1),
        )


def run_direction(
    direction: Direction,
    input: Tensor,
    resets: Tensor | None,
    output: Tensor,
    initial_at: tuple[int, int],
    last_at: tuple[int, int],
    saved_at: int,
    steps: tuple[int, int, int, bool],
) -> None:
    """Calls the forward kernel, which writes its direction's columns. Nothing is checked."""
    kernels, weights, sizes, biases, table, _ = direction
    inputs, ids = (input, None) if table is None else table_rows(table, input, output.dtype)
    stride, is_reverse = output.shape[1], steps[3]
    output_at = output.data_ptr() + (stride // 2 * output.itemsize if is_reverse else 0)
    given = inputs.data_ptr(), address(ids), address(resets), *biases, *initial_at
    arrays = *given, output_at, stride, *last_at, saved_at
    kernels.forward(weights, sizes, arrays, steps, torch.get_num_threads())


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
    d_last: Sequence[Tensor | None],
    saved: Tensor,
    had_initial: bool,
    gradients: Gradients,
) -> Tensor:
    (directions, rows, _), cell, first = saved.shape, layer.cell, layer.directions[0]
    hidden, projected = first.hidden, first.projected
    d_gates = saved.new_empty(directions, rows, cell.grads * hidden)
    steps, width = _checked_steps(layer, d_gates), projected or hidden
    d_states = gradients.initial or [
        saved.new_empty(directions, layer.batch, size)
        for size in cell.state_sizes(hidden, projected)
    ]
    for d_state, given in zip(d_states, d_last, strict=True):
        d_state.zero_() if given is None else d_state.copy_(given)
    for index, weights in enumerate(layer.directions):
        d_input, direction = (
            gradients.input,
            direction_of(cell, weights, False, bfloat16.is_used(layer)),
        )
        if index and d_input is not None:
            d_input = torch.empty_like(d_input)
        direction.kernels.backward(
            direction.weights,
            direction.sizes,
            layer.input.data_ptr(),
            address(layer.resets),
            _address_of(saved, index),
            0 if d_output is None else d_output.data_ptr() + index * width * saved.itemsize,
            directions * width,
            *state_addresses(d_states, index),
            _address_of(d_gates, index),
            *map(address, (d_input, *gradients.directions[index])),
            rows,
            # Zero states add nothing to W_hh's gradient, and going forwards they come first.
            0 if had_initial or index else layer.batch,
            bool(gradients.initial),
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
