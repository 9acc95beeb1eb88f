"""One step of a cell, with as little work on the host as a loop of small steps needs."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops import modes
from pyrecipe.ops.cells import Cell, cell_named
from pyrecipe.ops.checks import all_fit, fits
from pyrecipe.ops.cpu import step
from pyrecipe.ops.cpu_build import DTYPES
from pyrecipe.ops.deferred_gradients import handle_for, pending_rows
from pyrecipe.ops.recurrent import recomputed_gradients, recurrent


def recurrent_cell(
    cell: str, input: Tensor, states: Sequence[Tensor], weights: Sequence[Tensor]
) -> Sequence[Tensor]:
    """Returns the next states, [batch, H] each. All the tensors have one type.

    `cell`, `states` and one direction's `weights` are as `recurrent` has them.
    """
    return direct_step(cell, input, states, weights) or _as_layer(cell, input, states, weights)


def direct_step(
    name: str, input: Tensor, states: Sequence[Tensor], weights: Sequence[Tensor]
) -> Sequence[Tensor] | None:
    """Takes the step if the kernels can read every tensor as it is, and otherwise returns None."""
    if modes.is_observed() or input.dim() != 2 or weights[1].dim() != 2:
        return None
    cell, dtype, (batch, width) = cell_named(name), input.dtype, input.shape
    shape = batch, weights[1].shape[1]
    if not (
        dtype in DTYPES
        and batch * width * shape[1]
        and len(weights) in (2, 4)
        and len(states) in (0, cell.states)
        and all_fit(weights, cell.weight_shapes(width, shape[1], 0), dtype)
        and _rows_fit(input, states, width, shape, dtype)
    ):
        return None
    states = states or [input.new_zeros(shape)] * cell.states
    if torch.is_grad_enabled() and not torch.is_inference_mode_enabled():
        if any([weight.requires_grad for weight in weights]):  # noqa: C419  A list is faster.
            return _APPLY(cell, handle_for(weights), input, *states, *weights)  # type: ignore[no-any-return]
        if input.requires_grad or any(state.requires_grad for state in states):
            return _APPLY(cell, None, input, *states, *weights)  # type: ignore[no-any-return]
    return step.forward(cell, input, states, weights, False)[0]


def _rows_fit(
    input: Tensor, states: Sequence[Tensor], width: int, shape: tuple[int, int], dtype: torch.dtype
) -> bool:
    return fits(input, (shape[0], width), dtype) and all([fits(s, shape, dtype) for s in states])  # noqa: C419


def _as_layer(
    cell: str, input: Tensor, states: Sequence[Tensor], weights: Sequence[Tensor]
) -> list[Tensor]:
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
            cell, weights, saved, d_results, wanted[0], any(wanted[1:end])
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
        return _as_layer(name, own[0], own[1:end], own[end:])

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
    (batch, hidden), width, dtype = h.shape, input.shape[1], h.dtype
    states = [given for given in d_results if given is not None]
    return (
        modes.current_backward_pass() >= 0
        and dtype in DTYPES
        and all_fit([saved], [(batch, cell.saved * hidden)], dtype)
        and all_fit(weights[:2], cell.weight_shapes(width, hidden, 0), dtype)
        and _rows_fit(input, states, width, (batch, hidden), dtype)
    )


# Function.apply only prepares for torch.func, which never gets here.
_APPLY: Any = super(torch.autograd.Function, _Step).apply
