"""One step of a cell or a layer, with as little work on the host as a loop of small steps needs."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops import modes
from pyrecipe.ops.checks import all_fit, fits
from pyrecipe.ops.cpu import step
from pyrecipe.ops.cpu.dtypes import DTYPES
from pyrecipe.ops.deferred_gradients import handle_for, pending_rows
from pyrecipe.ops.recurrent import recomputed_gradients, recurrent
from pyrecipe.runtime.cells import Cell, cell_named


def recurrent_cell(
    cell: str, input: Tensor, states: Sequence[Tensor], weights: Sequence[Tensor]
) -> Sequence[Tensor]:
    """Returns the next states, [batch, H] each. All the tensors have one type.

    `cell`, `states` and one direction's `weights` are as `recurrent` has them.
    """
    return direct_step(cell, input, states, weights) or _by_operator(cell, input, states, weights)


def direct_step(
    name: str,
    input: Tensor,
    states: Sequence[Tensor],
    weights: Sequence[Tensor],
    is_layer: bool = False,
) -> Sequence[Tensor] | None:
    """Takes the step if the kernels can read every tensor as it is, and otherwise returns None.

    With `is_layer` the tensors have a layer's shapes, which spares the caller a view of each. The
    input may then have one step of time, states are [1, batch, H], and an output precedes them.
    """
    if modes.is_observed() or not 2 <= input.dim() <= 2 + is_layer or weights[1].dim() != 2:
        return None
    cell, dtype, width, hidden = cell_named(name), input.dtype, input.shape[-1], weights[1].shape[1]
    batch = width and hidden and input.numel() // width
    shape = (1, batch, hidden) if is_layer else (batch, hidden)
    if not (
        batch
        and dtype in DTYPES
        and len(weights) in (2, 4)
        and len(states) in (0, cell.states)
        and all_fit(weights, cell.weight_shapes(width, hidden, 0), dtype)
        and _each_fits([input, *states], [input.shape, shape, shape], dtype)
    ):
        return None
    return _run(cell, input, states or [input.new_zeros(shape)] * cell.states, weights)


def _run(
    cell: Cell, input: Tensor, states: Sequence[Tensor], weights: Sequence[Tensor]
) -> Sequence[Tensor]:
    if torch.is_grad_enabled() and not torch.is_inference_mode_enabled():
        for weight in weights:
            if weight.requires_grad:
                return _APPLY(cell, handle_for(weights), input, *states, *weights)
        if input.requires_grad or any(state.requires_grad for state in states):
            return _APPLY(cell, None, input, *states, *weights)
    return step.forward(cell, input, states, weights, False)[0]


def _each_fits(
    tensors: Sequence[Tensor | None], shapes: Sequence[tuple[int, ...]], dtype: torch.dtype
) -> bool:
    for tensor, shape in zip(tensors, shapes, strict=False):
        if tensor is not None and not fits(tensor, shape, dtype):
            return False
    return True


def _by_operator(
    cell: str,
    input: Tensor,
    states: Sequence[Tensor],
    weights: Sequence[Tensor],
    is_layer: bool = False,
) -> list[Tensor]:
    """Returns what `direct_step` does, for any tensors."""
    if is_layer:
        rows = input.flatten(0, -2)
        output, last = recurrent(cell, rows, [weights], states, None, len(rows))
        return [output.unflatten(0, input.shape[:-1]), *last]
    initial = [state.unsqueeze(0) for state in states]
    output, last = recurrent(cell, input, [weights], initial, None, input.shape[0])
    return [output, *[state.squeeze(0) for state in last[1:]]]


class _Step(torch.autograd.Function):
    """Takes the cell, the weights' handle, the input, each state and each weight."""

    @staticmethod
    def forward(ctx: Any, cell: Cell, handle: Tensor | None, *tensors: Tensor) -> Any:
        end = 1 + cell.states
        results, saved = step.forward(cell, tensors[0], tensors[1:end], tensors[end:], True)
        ctx.save_for_backward(saved, *tensors)
        ctx.cell, ctx.handle = cell, handle
        ctx.set_materialize_grads(False)
        return tuple(results)

    @staticmethod
    def backward(ctx: Any, *d_results: Any) -> tuple[Tensor | None, ...]:
        if modes.is_compiled_autograd():
            found = torch.compiler.disable(_recomputed)(ctx, ctx.saved_tensors[1:], d_results)
            return None, None if ctx.handle is None else torch.zeros_like(ctx.handle), *found
        (saved, *tensors), cell, wanted = ctx.saved_tensors, ctx.cell, ctx.needs_input_grad[2:]
        end = 1 + cell.states
        input, h, weights = tensors[0], tensors[1], tensors[end:]
        if not _is_direct(cell, saved, input, h, weights, d_results):
            return None, None, *_recomputed(ctx, tensors, d_results)
        d_gates, d_input, d_states = step.backward(
            cell, weights, saved, input if wanted[0] else None, h, d_results, any(wanted[1:end])
        )
        if ctx.handle is not None and (pending := pending_rows(ctx.handle, cell)):
            pending.add(d_gates, input, h)
        return None, None, d_input, *d_states, *[None] * len(weights)


def _recomputed(
    ctx: Any, tensors: Sequence[Tensor], d_results: Sequence[Tensor | None]
) -> list[Tensor | None]:
    """Returns all of a step's gradients, the weights' too, by running it again as a layer."""
    name, end = ctx.cell.name, 1 + ctx.cell.states

    def run(own: Sequence[Tensor]) -> list[Tensor]:
        return _by_operator(name, own[0], own[1:end], own[end:], is_layer=own[1].dim() == 3)

    return recomputed_gradients(run, tensors, ctx.needs_input_grad[2:], d_results)


def _is_direct(
    cell: Cell,
    saved: Tensor,
    input: Tensor,
    h: Tensor,
    weights: Sequence[Tensor],
    d_results: Sequence[Tensor | None],
) -> bool:
    """Whether the kernels can take the step back. Hooks and sharding may have changed a tensor."""
    if modes.needs_reference_backward(*d_results) or modes.is_observed():
        return False
    of_input, of_state, dtype = input.shape, h.shape, h.dtype
    (batch, hidden), width = of_state[-2:], of_input[-1]
    results = [(*of_input[:-1], hidden)] * (len(d_results) - cell.states) + [of_state] * 2
    return (
        modes.current_backward_pass() >= 0
        and dtype in DTYPES
        and input.numel() == batch * width
        and h.numel() == batch * hidden
        and all_fit([saved], [(batch, cell.saved * hidden)], dtype)
        and all_fit(weights[:2], cell.weight_shapes(width, hidden, 0), dtype)
        and _each_fits([input, *d_results], [of_input, *results], dtype)
    )


# Function.apply only prepares for torch.func, which never gets here.
_APPLY: Callable[..., Sequence[Tensor]] = super(torch.autograd.Function, _Step).apply
