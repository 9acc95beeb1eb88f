"""Runs a stack's single step on the CPU as cells, which a loop of such calls runs fastest."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from pyrecipe.ops.recurrent_cell import direct_step


def single_step(
    cell: str,
    weights: Sequence[Sequence[Tensor]],
    input: Tensor,
    states: Sequence[Tensor],
    dropout: float,
) -> Sequence[Tensor] | None:
    """Returns the output and then each last state, or None for tensors that need the usual path.

    The layers have one direction, and `input` has one step of time or no such dimension.
    """
    if len(weights) == 1:
        return direct_step(cell, input, states, weights[0], is_layer=True)
    if any(state.shape[:1] != (len(weights),) for state in states):
        return None
    lasts: list[Sequence[Tensor]] = []
    for own, *initial in zip(weights, *[state.split(1) for state in states], strict=True):
        if lasts and dropout:
            input = functional.dropout(input, dropout)
        if (found := direct_step(cell, input, initial, own, is_layer=True)) is None:
            return None
        input = found[0]
        lasts.append(found[1:])
    return [input, *map(torch.cat, zip(*lasts, strict=True))]
