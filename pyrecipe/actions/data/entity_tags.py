"""Encodes entities as tags on tokens, and decodes them.

Each type has four tags of its own, as in BIOES, and each tag is a yes or a no. So entities of
different types may overlap, and a record may judge only some of the types.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrecipe.actions.data.span_tags import UNKNOWN, Integers
from pyrecipe.text import Entity, token_spans

BEGIN, INSIDE, END, SINGLE = range(4)
TAGS_PER_TYPE = 4

MAX_LENGTH = 200  # tokens in a predicted entity, which bounds the time for any logits


class EntityLabels(NamedTuple):
    """A sentence's entities. `among` holds the types that were judged, if not all were."""

    text: str
    entities: tuple[Entity, ...]
    among: tuple[str, ...] | None = None

    def judges(self, name: str) -> bool:
        return self.among is None or name in self.among

    def overlaps(self) -> int:
        """Counts the entities that overlap the one before."""
        return sum(later.start < earlier.end for earlier, later in pairwise(self.entities))

    def misaligned(self) -> list[Entity]:
        """Returns the entities that start or end within a token, where none is predicted."""
        spans = token_spans(self.text)
        starts, ends = {start for start, _ in spans}, {end for _, end in spans}
        return [each for each in self.entities if each.start not in starts or each.end not in ends]


class Entities(NamedTuple):
    """The entities of many sentences laid end to end, in order."""

    starts: Integers  # in tokens
    ends: Integers
    types: Integers


def to_entity_tags(
    labels: EntityLabels | None, length: int, types: Sequence[str]
) -> NDArray[np.int8]:
    """Returns a sentence's [tokens, 4 * types] targets, each 0, 1 or UNKNOWN.

    An entity that starts or ends within a token takes in all of that token.
    """
    tags = np.full((length, len(types), TAGS_PER_TYPE), UNKNOWN, np.int8)
    if labels is not None:
        tags[:, list(map(labels.judges, types))] = 0
        spans = token_spans(labels.text)
        starts, ends = [start for start, _ in spans], [end for _, end in spans]
        for start, end, name in labels.entities:
            own = tags[bisect_right(ends, start) : bisect_left(starts, end), types.index(name)]
            if len(own) > 1:
                own[0, BEGIN] = own[1:-1, INSIDE] = own[-1, END] = 1
            else:
                own[:, SINGLE] = 1
    return tags.reshape(length, -1)


def from_entity_tags(
    logits: NDArray[np.float32], sentences: Integers, threshold: float, may_overlap: bool
) -> Entities:
    """Decodes the tokens' `logits` into entities. `sentences` says which each token is in.

    A span is as likely as the least likely of its tags. Those above `threshold` are taken, the
    likeliest first, unless they overlap one that was taken. With `may_overlap`, only one of the
    same type counts.
    """
    least = math.log(threshold / (1 - threshold)) if threshold else -math.inf
    by_type = logits.reshape(len(logits), -1, TAGS_PER_TYPE)
    columns = zip(*_candidates(by_type, sentences, least), strict=True)
    starts, ends, types, scores = map(np.concatenate, columns)
    order = np.argsort(-scores, kind="stable")
    lanes = types[order] * len(logits) * may_overlap
    firsts, lasts = (starts[order] + lanes).tolist(), (ends[order] + lanes).tolist()
    is_taken, kept = bytearray(max(lasts, default=0)), []
    for index, first, last in zip(order.tolist(), firsts, lasts, strict=True):
        if is_taken.find(1, first, last) < 0:
            is_taken[first:last] = b"\1" * (last - first)
            kept.append(index)
    chosen = np.array(kept, np.int64)
    chosen = chosen[np.lexsort((types[chosen], ends[chosen], starts[chosen]))]
    return Entities(starts[chosen], ends[chosen], types[chosen])


def _candidates(
    logits: NDArray[np.float32], sentences: Integers, least: float
) -> Iterator[tuple[Integers, Integers, Integers, NDArray[np.float32]]]:
    """Yields the starts, ends, types and scores of the spans above `least`, by their length."""
    starts, types = np.nonzero(logits[:, :, SINGLE] > least)
    yield starts, starts + 1, types, logits[starts, types, SINGLE]
    goes_on = np.append(sentences[1:] == sentences[:-1], False)
    starts, types = np.nonzero(logits[:, :, BEGIN] > least)
    scores = logits[starts, types, BEGIN]
    for length in range(2, MAX_LENGTH + 1):
        is_open = (scores > least) & goes_on[starts + length - 2]
        if not is_open.any():
            return
        starts, types, scores = starts[is_open], types[is_open], scores[is_open]
        last = logits[starts + length - 1, types]
        closed = np.minimum(scores, last[:, END])
        ends_here = closed > least
        yield starts[ends_here], starts[ends_here] + length, types[ends_here], closed[ends_here]
        scores = np.minimum(scores, last[:, INSIDE])
