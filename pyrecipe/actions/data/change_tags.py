"""Encodes the states that each verb causes as tags on its token."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from pyrecipe.actions.data.span_tags import UNKNOWN
from pyrecipe.text import Sentence, token_spans

Changes = tuple[tuple[int, str], ...]  # The position of a verb, and a state that it causes.


def align_changes(sentence: Sentence) -> Changes:
    """Returns the changes of a sentence's events, as far as its `states` still list them.

    A location is left out. It is learned from the word for the place, of which there are many.
    """
    if not (sentence.changes and sentence.states):
        return ()
    ends = [end for _, end in token_spans(sentence.text)]
    changes = {
        (bisect_right(ends, start), state)
        for (start, _), state in sentence.changes
        if state in sentence.states and not state.startswith("location:")
    }
    return tuple(sorted(change for change in changes if change[0] < len(ends)))


def to_change_tags(
    changes: Changes,
    given: Collection[str],
    judges: Callable[[str], bool],
    length: int,
    states: Sequence[str],
) -> NDArray[np.int8]:
    """Returns a sentence's [tokens, states] targets, each 0, 1 or UNKNOWN.

    Where a `given` state has no verb, the sentence's loss picks the token.
    """
    placed = {state for _, state in changes}
    is_known = [judges(state) and (state in placed or state not in given) for state in states]
    tags = np.tile(np.where(is_known, 0, UNKNOWN).astype(np.int8), (length, 1))
    for position, state in changes:
        if state in states:
            tags[position, states.index(state)] = 1
    return tags
