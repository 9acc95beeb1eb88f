"""A recurrent layer's passes on the CPU. `LayerBackend` documents `forward` and `backward`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops.backend import Gradients, Layer, Weights, address
from pyrecipe.ops.checks import check_batch_sizes, check_ids
from pyrecipe.ops.cpu import bfloat16, dtypes
from pyrecipe.ops.cpu.dtypes import kernels_for

DTYPES = dtypes.DTYPES


def _kernels(layer: Layer) -> Any:
    dtype = layer.directions[0].weight_hh.dtype
    rounds = dtype is torch.float32 and bfloat16.is_used(layer)
    return layer.cell.kernels.bfloat16 if rounds else layer.cell.kernels_for(dtype)


def _matrices(weights: Weights) -> tuple[tuple[int, int, int], tuple[int, int, int]]:
    """Returns the addresses of W_ih, W_hh and W_hr, and the layer's three sizes."""
    weight_ih, weight_hh, _, _, weight_hr = weights
    addresses = weight_ih.data_ptr(), weight_hh.data_ptr(), address(weight_hr)
    return addresses, (weight_ih.shape[1], weights.hidden, weights.projected)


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
    kernels, stride = _kernels(layer), output.shape[1]
    for index, weights in enumerate(layer.directions):
        inputs, ids = layer.input, None
        if takes_ids:
            inputs, ids = table_rows(weights.weight_ih.t(), inputs, output.dtype)
        arrays = (
            *map(address, (inputs, ids, layer.resets, weights.bias_ih, weights.bias_hh)),
            *state_addresses(initial, index),
            output.data_ptr() + (index and stride // 2 * output.itemsize),
            stride,
            *state_addresses(last, index),
            _address_of(saved, index),
        )
        kernels.forward(*_matrices(weights), arrays, (*steps, index == 1), torch.get_num_threads())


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
        d_input = gradients.input
        if index and d_input is not None:
            d_input = torch.empty_like(d_input)
        _kernels(layer).backward(
            *_matrices(weights),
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
