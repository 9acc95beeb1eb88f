"""One step of a cell."""

from collections.abc import Sequence

from torch import Tensor

from pyrecipe.ops.recurrent import recurrent


def recurrent_cell(
    cell: str, input: Tensor, states: Sequence[Tensor], weights: Sequence[Tensor]
) -> list[Tensor]:
    """Returns the next states, [batch, H] each. All the tensors have one type."""
    initial = [state.unsqueeze(0) for state in states]
    output, last = recurrent(cell, input, [weights], initial, None, input.shape[0])
    return [output, *[state.squeeze(0) for state in last[1:]]]
