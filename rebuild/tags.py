"""The tags that the teacher gives each token: being a verb, the span tags, and a verb's states."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pyrecipe.actions.data.span_tags import UNKNOWN, align_spans, to_tags
from pyrecipe.text import Sentence, token_spans
from rebuild.markup import STATES

STATE_NAMES = list(STATES.values())
VERB, SPANS, CHANGES = 0, slice(1, -len(STATES)), slice(-len(STATES), None)  # The columns.


def width(roles: Sequence[str]) -> int:
    return 1 + to_tags(None, 0, roles).shape[1] + len(STATES)


def roles_of(sentences: Sequence[Sentence]) -> list[str]:
    return sorted({link.role for sentence in sentences for link in sentence.links or ()})


def known_tags(sentence: Sentence, roles: Sequence[str]) -> NDArray[np.int8]:
    """Returns the [tokens, tags] that a sentence's labels settle: 0, 1 or UNKNOWN.

    States are settled only on verbs, since they are never read anywhere else.
    """
    ends = [end for _, end in token_spans(sentence.text)]
    tags = np.full((len(ends), width(roles)), UNKNOWN, np.int8)
    if sentence.action_spans is None:
        return tags
    verbs = sorted({bisect_right(ends, start) for start, _ in sentence.action_spans})
    tags[:, VERB] = np.isin(np.arange(len(ends)), verbs)
    tags[:, SPANS] = to_tags(align_spans(sentence, verbs), len(ends), roles)
    changes = tags[:, CHANGES]
    for state in sentence.states_among or ():
        changes[verbs, STATE_NAMES.index(state)] = 0
    for (start, _), state in sentence.changes:
        changes[bisect_right(ends, start), STATE_NAMES.index(state)] = 1
    return tags
