"""Gives the weights of a cell in a loop one gradient for all its steps.

A gradient for each step would write and add whole matrices to account for a few rows. Instead each
step leaves its rows with an autograd node that all the steps share, which multiplies them at once.
"""

from collections.abc import Sequence
from typing import Any
from weakref import WeakValueDictionary

import torch
from torch import Tensor

from pyrecipe.ops import modes
from pyrecipe.ops.cpu import step
from pyrecipe.runtime.cells import Cell

_MOST_ROWS = 512  # Enough for a product at full speed. More would only hold memory.

# Only graphs keep a handle alive, and it keeps the weights whose identities are in its key.
_HANDLES: WeakValueDictionary[tuple[Any, ...], Tensor] = WeakValueDictionary()


class PendingRows:
    """What the steps have left so far in one backward pass."""

    def __init__(self, cell: Cell, wanted: Sequence[bool]) -> None:
        self.cell, self.wanted = cell, wanted
        self.steps: list[tuple[Tensor, Tensor, Tensor]] = []
        self.rows = 0
        self.sums: list[Tensor | None] = []

    def add(self, d_gates: Tensor, input: Tensor, h: Tensor) -> None:
        self.steps.append((d_gates, input.flatten(0, -2), h.flatten(0, -2)))
        self.rows += d_gates.shape[0]
        if self.rows >= _MOST_ROWS:
            self.total()

    def total(self) -> list[Tensor | None]:
        """Returns the weights' gradients for all the rows so far."""
        if self.steps:
            d_gates, input, h = (
                torch.cat(each).contiguous() for each in zip(*self.steps, strict=True)
            )
            found = step.weight_gradients(self.cell, d_gates, input, h, self.wanted)
            for new, old in zip(found, self.sums, strict=False):
                if new is not None and old is not None:
                    new.add_(old)
            self.steps, self.rows, self.sums = [], 0, found
        return self.sums


class _Shared(torch.autograd.Function):
    """The node. Steps take its empty result as an input, so that it runs after them all."""

    @staticmethod
    def forward(ctx: Any, *weights: Tensor) -> Tensor:
        ctx.weights, ctx.pending = weights, {}
        ctx.set_materialize_grads(False)
        return weights[0].new_empty(0)

    @staticmethod
    def backward(ctx: Any, _: Any) -> tuple[Tensor | None, ...]:
        pending = ctx.pending.pop(modes.current_backward_pass(), None) if ctx.pending else None
        if pending:
            return tuple(pending.total())
        if modes.is_compiled_autograd():
            wanted = zip(ctx.weights, ctx.needs_input_grad, strict=True)
            return tuple(torch.zeros_like(w) if is_wanted else None for w, is_wanted in wanted)
        return (None,) * len(ctx.weights)


def handle_for(weights: Sequence[Tensor]) -> Tensor:
    """Returns the result of the node that gives these weights their gradients."""
    key = tuple([(id(w), w._version, w.data_ptr(), w.requires_grad) for w in weights])
    handle = _HANDLES.get(key)
    if handle is None:
        handle = _HANDLES[key] = _APPLY(*weights)
        # As a parameter's own node does: FSDP expects gradients before those of a module's inputs.
        modes.run_when_ready(handle.grad_fn)
    return handle


def pending_rows(handle: Tensor, cell: Cell) -> PendingRows | None:
    """Returns where a step is to leave its rows, or None if this pass needs none."""
    node: Any = handle.grad_fn
    current = modes.current_backward_pass()
    if current not in node.pending and modes.will_run(node):
        node.pending[current] = PendingRows(cell, node.needs_input_grad)
    return node.pending.get(current)  # type: ignore[no-any-return]


# Function.apply only prepares for torch.func, which never gets here.
_APPLY: Any = super(torch.autograd.Function, _Shared).apply
