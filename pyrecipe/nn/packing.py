"""Turns each kind of input that a GRU takes into real tokens only, and its results back."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence

from pyrecipe.ops.modes import is_observed, is_transformed
from pyrecipe.ops.pack import pack_order

# Not `view`: nn.GRU's output is no view, and autograd limits what may be done to one in place.
_reshaped: Callable[[Tensor, tuple[int, ...]], Tensor] = torch.ops.aten._unsafe_view.default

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
    batch_sizes: Tensor | None  # None if every step has the whole batch.
    batch: int
    steps: int
    order: Tensor | None  # The caller's index of each sorted sequence, if they differ.
    inverse_order: Tensor | None
    restore: Callable[[Tensor], Sequences]  # Gives rows the input's layout.
    is_buffer: bool = False  # If so, rows may be unused and `batch_sizes` may be on the device.
    path: str | None = None  # On a GPU, if it has been chosen already.


def from_buffer(buffer: PackedBuffer) -> Packing:
    steps = buffer.batch_sizes.numel()
    return Packing(*buffer, steps, None, None, lambda rows: buffer._replace(data=rows), True)


def from_packed(packed: PackedSequence) -> Packing:
    batch_sizes = packed.batch_sizes
    if batch_sizes.dim() != 1 or batch_sizes.numel() == 0:
        raise ValueError("a PackedSequence needs one batch size for each of at least one step")
    batch, order = int(batch_sizes[0]), packed.sorted_indices
    if torch.compiler.is_compiling():  # The sizes have no values yet; the operator checks them.
        if order is not None:
            torch._check(batch == order.numel())
    # An expanded tensor can be too long to add up; its copy then fails at once.
    elif (tokens := int(batch_sizes.contiguous().sum())) != len(packed.data):
        raise ValueError(f"batch_sizes add up to {tokens}, but there are {len(packed.data)} tokens")
    elif order is not None and order.numel() != batch:
        raise ValueError("a PackedSequence needs one sorted index for each sequence")
    return Packing(
        packed.data,
        batch_sizes,
        batch,
        batch_sizes.numel(),
        order,
        packed.unsorted_indices,
        lambda rows: PackedSequence(rows, *packed[1:]),
    )


def from_step(tokens: Tensor) -> Packing:
    return Packing(tokens, None, tokens.shape[0], 1, None, None, lambda rows: rows)


def from_padded(
    padded: Tensor, lengths: Lengths | None, batch_first: bool, path: str | None = None
) -> Packing:
    shape = padded.shape
    steps, batch = (shape[1], shape[0]) if batch_first else (shape[0], shape[1])
    if steps == 0:
        raise RuntimeError("Expected sequence length to be larger than 0 in GRU")
    if lengths is not None:
        return _drop_padding(padded, lengths, steps, batch, batch_first)

    def restore(rows: Tensor) -> Tensor:
        output = _reshaped(rows, (steps, batch, rows.shape[1]))
        if not batch_first:
            return output
        return output.transpose(0, 1) if is_observed() else output.transpose_(0, 1)

    tokens = (padded.transpose(0, 1) if batch_first else padded).flatten(0, 1)
    return Packing(tokens, None, batch, steps, None, None, restore, False, path)


def _drop_padding(
    padded: Tensor, lengths: Lengths, steps: int, batch: int, batch_first: bool
) -> Packing:
    listed = torch.as_tensor(lengths, device="cpu")
    if listed.dim() > 1 or listed.numel() != batch:
        raise ValueError(f"got lengths of shape {list(listed.shape)} for a batch of {batch}")
    if batch and (listed.is_floating_point() or listed.dtype == torch.bool):
        raise TypeError(f"lengths must be integers, not {listed.dtype}")
    batch_sizes, *indices = pack_order(listed.long().reshape(batch), steps, batch_first)
    positions, order, inverse = (index.to(padded.device, non_blocking=True) for index in indices)

    def restore(rows: Tensor) -> Tensor:
        zeros = rows.new_zeros(steps * batch, rows.shape[1])
        # In place, except where vmap would have to run that one sample at a time.
        spread = zeros.index_copy if is_transformed() else zeros.index_copy_
        return _reshaped(spread(0, positions, rows), (*padded.shape[:2], rows.shape[1]))

    # Not through `flatten`, which would copy all the padding of an input that is not contiguous.
    inner = padded.shape[1]
    if padded.is_contiguous():
        tokens = padded.flatten(0, 1).index_select(0, positions)
    else:
        tokens = padded[positions // inner, positions % inner]
    return Packing(tokens, batch_sizes, batch, steps, order, inverse, restore)
