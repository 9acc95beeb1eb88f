"""Finds the real tokens of a padded batch, in the order in which the kernels take them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Lengths = NDArray[np.integer] | Sequence[int]


class PackOrder(NamedTuple):
    """Tokens step by step, longest sequence first, as in a PackedSequence."""

    batch_sizes: Indices
    order: Indices  # The caller's index of each sequence that is not empty.
    positions: tuple[Indices, Indices]  # Each token's step and sequence.


def pack_order(lengths: Lengths, steps: int, batch: int) -> PackOrder:
    """Checks the lengths of a batch that is padded to `steps`, and returns its tokens' order."""
    listed = np.asarray(lengths)
    if listed.ndim > 1 or listed.size != batch:
        raise ValueError(f"got lengths of shape {list(listed.shape)} for a batch of {batch}")
    if batch and listed.dtype.kind not in "iu":
        raise TypeError(f"lengths must be integers, not {listed.dtype}")
    if batch and not 0 <= int(listed.min()) <= int(listed.max()) <= steps:
        raise ValueError(f"lengths must be from 0 to the input's {steps} steps")
    listed = listed.astype(np.int64).reshape(batch)
    order = np.argsort(-listed, kind="stable")[: np.count_nonzero(listed)]
    is_real = np.arange(listed.max(initial=0))[:, None] < listed[order]
    step, rank = is_real.nonzero()
    return PackOrder(is_real.sum(1), order, (step, order[rank]))
