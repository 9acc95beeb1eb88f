"""Decides which verbs cause each of a sentence's states, from the network's logits for them."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from pyrecipe.actions.data.span_tags import Integers
from pyrecipe.actions.decoding.scores import sigmoid
from pyrecipe.actions.layers import Floats

Flags = NDArray[np.bool_]


def assign_changes(logits: Floats, rows: Integers, is_label: Flags, threshold: float) -> Flags:
    """Flags the [verbs, states] that are caused. `rows` has each verb's sentence, in order.

    A state that `is_label` of a sentence goes to every verb that is above the threshold for it, and
    otherwise to the likeliest.
    """
    if not len(rows):
        return np.zeros(logits.shape, np.bool_)
    opens = np.diff(rows, prepend=-1) != 0
    best = np.maximum.reduceat(logits, np.flatnonzero(opens))[opens.cumsum() - 1]
    is_likely: Flags = (sigmoid(logits) > threshold) | (logits == best)
    return is_likely & is_label[rows]


def states_of(caused: Flags, names: Sequence[str]) -> list[tuple[str, ...]]:
    """Returns the `names` that are flagged in each row."""
    keys = np.ascontiguousarray(caused).view(f"V{len(names)}").ravel().tolist()
    states = {key: tuple(compress(names, key)) for key in set(keys)}
    return list(map(states.__getitem__, keys))
