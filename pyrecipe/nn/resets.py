"""Gives resets to kernels that have none, by cutting each sequence at them."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from pyrecipe.nn.packing import Packing
from pyrecipe.nn.sequence_layer import States
from pyrecipe.ops.pack import pack_order

Recur = Callable[[Packing, Tensor, States], tuple[Tensor, States]]


def recur_between_resets(
    recur: Recur, packing: Packing, rows: Tensor, states: States
) -> tuple[Tensor, States]:
    """Runs `recur` on the pieces as one packed batch. On a GPU this waits to read the resets."""
    assert packing.resets is not None
    batch, sizes = packing.batch, packing.batch_sizes
    if not batch:
        return recur(packing._replace(resets=None), rows, states)
    with torch.device("cpu"):
        sizes = torch.full((packing.steps,), batch) if sizes is None else sizes.cpu()
        # Sequence by sequence, each token's step and row.
        sequence, step = (torch.arange(batch)[:, None] < sizes).nonzero(as_tuple=True)
        source = _first_rows(sizes)[step] + sequence
        is_reset = packing.resets.cpu()[source]
        starts = is_reset | (step == 0)
        piece, first = starts.cumsum(0) - 1, starts.nonzero()[:, 0]
        lengths = piece.bincount()
        piece_sizes, _, order, rank = pack_order(lengths, int(lengths.max()), False)
        target = _first_rows(piece_sizes)[torch.arange(len(piece)) - first[piece]] + rank[piece]
        final = rank[piece[sequence.bincount().cumsum(0) - 1]]
        owner, is_zeroed = sequence[first[order]], is_reset[first[order]]
    gathered, restored, owner, is_zeroed, final = (
        index.to(rows.device, non_blocking=True)
        for index in (source[target.argsort()], target[source.argsort()], owner, is_zeroed, final)
    )
    tokens = rows.index_select(0, gathered)
    initial = [s.index_select(1, owner).masked_fill(is_zeroed[:, None], 0) for s in states]
    pieces = Packing(tokens, piece_sizes, len(order), len(piece_sizes), None, None, packing.restore)
    output, last = recur(pieces, tokens, initial)
    output = functional.pad(output.index_select(0, restored), (0, 0, 0, len(rows) - len(tokens)))
    return output, [state.index_select(1, final) for state in last]


def _first_rows(batch_sizes: Tensor) -> Tensor:
    return batch_sizes.cumsum(0) - batch_sizes
