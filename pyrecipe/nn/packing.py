"""Turns each kind of input that a layer takes into real tokens only, and its results back."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence

from pyrecipe.ops.modes import is_observed, is_transformed
from pyrecipe.ops.pack import pack_order

# Not `view`: nn.GRU's output is no view, and autograd limits what may be done to one in place.
reshaped: Callable[[Tensor, tuple[int, ...]], Tensor] = torch.ops.aten._unsafe_view.default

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
    resets: Tensor | None = None  # For each token, whether the states are zero before it.
    is_empty: Tensor | None = None  # For each sequence, whether its one token is only a filler.
    is_buffer: bool = False  # If so, rows may be unused and `batch_sizes` may be on the device.
    path: str | None = None  # On a GPU, if it has been chosen already.
    is_step: bool = False  # If so, the input has no dimension of time, as for a cell.


def checked_resets(resets: Sequences | None, tokens: Tensor, dims: int) -> Tensor | None:
    """Returns a mask with the first `dims` dimensions of `tokens`, on their device."""
    if resets is None:
        return None
    mask = resets.data if isinstance(resets, (PackedSequence, PackedBuffer)) else resets
    if not isinstance(mask, Tensor) or mask.dtype != torch.bool:
        found = mask.dtype if isinstance(mask, Tensor) else type(mask).__name__
        raise TypeError(f"resets must be a tensor of torch.bool, not {found}")
    if mask.shape != tokens.shape[:dims]:
        raise ValueError(
            f"resets must have shape {list(tokens.shape[:dims])}, not {list(mask.shape)}"
        )
    return mask.to(tokens.device)


def from_buffer(buffer: PackedBuffer, resets: Sequences | None = None) -> Packing:
    return Packing(
        *buffer,
        buffer.batch_sizes.numel(),
        None,
        None,
        lambda rows: buffer._replace(data=rows),
        checked_resets(resets, buffer.data, 1),
        is_buffer=True,
    )


def from_packed(packed: PackedSequence, resets: Sequences | None = None) -> Packing:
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
    elif isinstance(resets, PackedSequence) and not _are_packed_alike(packed, resets):
        raise ValueError("resets must be packed with the input's lengths")
    return Packing(
        packed.data,
        batch_sizes,
        batch,
        batch_sizes.numel(),
        order,
        packed.unsorted_indices,
        lambda rows: PackedSequence(rows, *packed[1:]),
        checked_resets(resets, packed.data, 1),
    )


def _are_packed_alike(first: PackedSequence, second: PackedSequence) -> bool:
    if not torch.equal(first.batch_sizes, second.batch_sizes):
        return False
    unsorted = torch.arange(int(first.batch_sizes[0]), device="cpu")
    one, other = (
        unsorted if p.sorted_indices is None else p.sorted_indices for p in (first, second)
    )
    return not (one.is_cpu and other.is_cpu) or torch.equal(one, other)  # A GPU would have to wait.


def from_step(tokens: Tensor, resets: Tensor | None = None) -> Packing:
    resets = checked_resets(resets, tokens, 1)
    return Packing(
        tokens, None, tokens.shape[0], 1, None, None, lambda rows: rows, resets, is_step=True
    )


def from_padded(
    padded: Tensor,
    batch_first: bool,
    lengths: Lengths | None = None,
    resets: Sequences | None = None,
    path: str | None = None,
) -> Packing:
    shape, mask = padded.shape, checked_resets(resets, padded, 2)
    steps, batch = (shape[1], shape[0]) if batch_first else (shape[0], shape[1])
    if steps == 0:
        raise RuntimeError("Expected sequence length to be larger than 0 in RNN")
    if lengths is not None:
        return _drop_padding(padded, mask, _checked_lengths(lengths, batch), steps, batch_first)

    def restore(rows: Tensor) -> Tensor:
        output = reshaped(rows, (steps, batch, rows.shape[1]))
        if not batch_first:
            return output
        return output.transpose(0, 1) if is_observed() else output.transpose_(0, 1)

    tokens = (padded.transpose(0, 1) if batch_first else padded).flatten(0, 1)
    if mask is not None:
        mask = (mask.t() if batch_first else mask).flatten()
    return Packing(tokens, None, batch, steps, None, None, restore, mask, None, False, path)


def _checked_lengths(lengths: Lengths, batch: int) -> Tensor:
    listed = torch.as_tensor(lengths, device="cpu")
    if listed.dim() > 1 or listed.numel() != batch:
        raise ValueError(f"got lengths of shape {list(listed.shape)} for a batch of {batch}")
    if batch and (listed.is_floating_point() or listed.dtype == torch.bool):
        raise TypeError(f"lengths must be integers, not {listed.dtype}")
    return listed.long().reshape(batch)


def _drop_padding(
    padded: Tensor, resets: Tensor | None, lengths: Tensor, steps: int, batch_first: bool
) -> Packing:
    batch, inner = padded.shape[not batch_first], padded.shape[1]
    batch_sizes, *indices = pack_order(lengths, steps, batch_first)
    positions, order, inverse = (index.to(padded.device, non_blocking=True) for index in indices)

    def real(tensor: Tensor) -> Tensor:
        if tensor.is_contiguous():
            return tensor.flatten(0, 1).index_select(0, positions)
        return tensor[positions // inner, positions % inner]  # `flatten` would copy the padding.

    tokens, is_empty, is_filler = real(padded), None, None
    # An empty sequence runs on one token of zeros, so that no shape depends on how many there are.
    if is_observed() or not lengths.all():
        is_empty = (lengths == 0).to(padded.device, non_blocking=True)
        is_filler = is_empty[positions // inner if batch_first else positions % inner][:, None]
        tokens = tokens.masked_fill(is_filler if tokens.dim() > 1 else is_filler[:, 0], 0)

    def restore(rows: Tensor) -> Tensor:
        zeros = rows.new_zeros(steps * batch, rows.shape[1])
        rows = rows if is_filler is None else rows.masked_fill(is_filler, 0)
        # In place, except where vmap would have to run that one sample at a time.
        spread = zeros.index_copy if is_transformed() else zeros.index_copy_
        return reshaped(spread(0, positions, rows), (*padded.shape[:2], rows.shape[1]))

    resets = None if resets is None else real(resets)
    return Packing(tokens, batch_sizes, batch, steps, order, inverse, restore, resets, is_empty)
