"""Turns each kind of input that a GRU takes into real tokens only, and its results back."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence

Lengths = Tensor | Sequence[int]


class PackedBuffer(NamedTuple):
    """A sorted PackedSequence whose shapes say nothing of its lengths, as a CUDA graph needs.

    `batch_sizes` may be on the device and may end in zeros. Rows of `data` past their sum are
    unused, but must be finite values or valid ids. Their outputs and gradients are zero.
    """

    data: Tensor
    batch_sizes: Tensor
    batch: int


Sequences = Tensor | PackedSequence | PackedBuffer


class Packing(NamedTuple):
    """Tokens step by step, longest sequence first."""

    tokens: Tensor
    batch_sizes: Tensor
    batch: int
    order: Tensor | None  # The caller's index of each sorted sequence, if they differ.
    inverse_order: Tensor | None
    restore: Callable[[Tensor], Sequences]  # Gives rows the input's layout.


def from_buffer(buffer: PackedBuffer) -> Packing:
    return Packing(*buffer, None, None, lambda rows: buffer._replace(data=rows))


def from_packed(packed: PackedSequence) -> Packing:
    batch_sizes = packed.batch_sizes
    if batch_sizes.dim() != 1 or batch_sizes.numel() == 0:
        raise ValueError("a PackedSequence needs one batch size for each of at least one step")
    tokens, rows = int(batch_sizes.sum()), len(packed.data)
    if tokens != rows:
        raise ValueError(f"batch_sizes add up to {tokens}, but there are {rows} tokens")
    return Packing(
        packed.data,
        batch_sizes,
        int(batch_sizes[0]),
        packed.sorted_indices,
        packed.unsorted_indices,
        lambda rows: PackedSequence(rows, *packed[1:]),
    )


def from_padded(padded: Tensor, lengths: Lengths | None, batch_first: bool) -> Packing:
    steps, batch = padded.shape[1::-1] if batch_first else padded.shape[:2]
    if steps == 0:
        raise RuntimeError("Expected sequence length to be larger than 0 in GRU")
    if lengths is not None:
        return _drop_padding(padded, _checked(lengths, steps, batch), steps, batch_first)

    def swap(tensor: Tensor) -> Tensor:
        return tensor.transpose(0, 1) if batch_first else tensor

    return Packing(
        swap(padded).flatten(0, 1),
        torch.full((steps,), batch, device="cpu"),
        batch,
        None,
        None,
        lambda rows: swap(rows.unflatten(0, (steps, batch))),
    )


def _checked(given: Lengths, steps: int, batch: int) -> Tensor:
    lengths: Tensor = torch.as_tensor(given, device="cpu").reshape(-1)
    if len(lengths) != batch:
        raise ValueError(f"got {len(lengths)} lengths for a batch of {batch}")
    if batch and (lengths.is_floating_point() or lengths.dtype == torch.bool):
        raise TypeError(f"lengths must be integers, not {lengths.dtype}")
    wrong = lengths[(lengths < 1) | (lengths > steps)]
    if len(wrong):
        raise ValueError(
            f"lengths must be from 1 to the input's {steps} steps, not {int(wrong[0])}"
        )
    return lengths.long()


def _drop_padding(padded: Tensor, lengths: Tensor, steps: int, batch_first: bool) -> Packing:
    batch = len(lengths)
    lengths, order = lengths.sort(descending=True, stable=True)
    is_real = torch.arange(steps, device="cpu")[:, None] < lengths
    step, rank = is_real.nonzero(as_tuple=True)
    positions = order[rank] * steps + step if batch_first else step * batch + order[rank]
    positions = positions.to(padded.device, non_blocking=True)

    def restore(rows: Tensor) -> Tensor:
        spread = rows.new_zeros(steps * batch, rows.shape[1]).index_copy_(0, positions, rows)
        return spread.view(*padded.shape[:2], rows.shape[1])

    return Packing(
        padded.flatten(0, 1).index_select(0, positions),
        is_real.sum(1),
        batch,
        order.to(padded.device, non_blocking=True),
        order.argsort().to(padded.device, non_blocking=True),
        restore,
    )
