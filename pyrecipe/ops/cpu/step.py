"""A cell's passes for one step on the CPU. Every tensor has been checked with `fits`."""

from collections.abc import Sequence

import torch
from torch import Tensor

from pyrecipe.ops.backend import address, contiguous
from pyrecipe.ops.cpu.recurrent import state_addresses
from pyrecipe.runtime.cells import Cell


def forward(
    cell: Cell, input: Tensor, states: Sequence[Tensor], weights: Sequence[Tensor], keep: bool
) -> tuple[list[Tensor], Tensor | None]:
    """Returns the results, and what backward needs if `keep`. The weights are contiguous.

    The results are the next states. If those are a layer's, with three dimensions, its output
    comes before them.
    """
    input, states = input.contiguous(), [state.contiguous() for state in states]
    shape, (*leading, width) = states[0].shape, input.shape
    batch, hidden = shape[-2], shape[-1]
    results = [input.new_empty(*shape) for _ in states]
    saved = input.new_empty(batch, cell.saved * hidden) if keep else None
    weight_ih, weight_hh, *biases = map(Tensor.data_ptr, weights)
    given = input.data_ptr(), 0, 0, *(biases or (0, 0)), *state_addresses(states, 0)
    last = state_addresses(results, 0)
    if len(shape) == 3:
        results.insert(0, input.new_empty(*leading, hidden))
    cell.kernels_for(input.dtype).forward(
        (weight_ih, weight_hh, 0),
        (width, hidden, 0),
        (*given, results[0].data_ptr(), hidden, *last, address(saved)),
        (0, 1, batch, False),
        torch.get_num_threads(),
    )
    return results, saved


def backward(
    cell: Cell,
    weights: Sequence[Tensor],
    saved: Tensor,
    input: Tensor | None,
    h: Tensor,
    d_results: Sequence[Tensor | None],
    wants_states: bool,
) -> tuple[Tensor, Tensor | None, list[Tensor]]:
    """Returns the gradients of the gates, the input if it is given, and the states."""
    batch, width, hidden = saved.shape[0], weights[0].shape[1], weights[1].shape[1]
    d_gates = saved.new_empty(batch, cell.grads * hidden)
    d_input = None if input is None else saved.new_empty(*input.shape)
    d_output = contiguous(d_results[0]) if len(d_results) > cell.states else None
    d_states = [
        saved.new_zeros(*h.shape)
        if given is None
        else given.clone(memory_format=torch.contiguous_format)
        for given in d_results[-cell.states :]
    ]
    cell.kernels_for(saved.dtype).step_backward(
        (weights[0].data_ptr(), weights[1].data_ptr(), 0),
        (width, hidden, 0),
        saved.data_ptr(),
        address(d_output),
        *state_addresses(d_states, 0),
        d_gates.data_ptr(),
        address(d_input),
        batch,
        wants_states,
        torch.get_num_threads(),
    )
    return d_gates, d_input, d_states


def weight_gradients(
    cell: Cell, d_gates: Tensor, input: Tensor, h: Tensor, wanted: Sequence[bool]
) -> list[Tensor | None]:
    """Returns each weight's gradient, given contiguous rows from any number of steps."""
    sizes = input.shape[1], h.shape[1], 0
    shapes = zip(cell.weight_shapes(*sizes), wanted, strict=False)
    found = [input.new_empty(shape) if is_wanted else None for shape, is_wanted in shapes]
    cell.kernels_for(input.dtype).weight_gradients(
        sizes,
        *map(address, (d_gates, input, h, *found, None, None)[:7]),
        len(input),
        torch.get_num_threads(),
    )
    return found
