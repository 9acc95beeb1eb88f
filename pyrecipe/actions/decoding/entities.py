"""Builds each sentence's `entities`: the learned ones, and a recipe model's own."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, repeat
from operator import itemgetter
from typing import Any

import numpy as np

from pyrecipe.actions.data.span_tags import Integers
from pyrecipe.actions.decoding.labels import Decoded
from pyrecipe.text import Entity
from pyrecipe.text.label_keys import RECIPE_TYPES

EntityRecord = dict[str, Any]  # as `predict` writes it: a span and a type

_SPAN = itemgetter("span")


def learned_entities(
    spans: Integers, decoded: Decoded, names: Sequence[str]
) -> Iterator[Sequence[EntityRecord]]:
    """Returns those of each sentence. `spans` are the tokens', and `names` the types'."""
    if decoded.all_entities is None:
        return repeat((), decoded.count)
    starts, ends, types = decoded.all_entities
    offsets = np.stack([spans[starts, 0], spans[ends - 1, 1]], axis=1).tolist()
    pairs = zip(offsets, types.tolist(), strict=True)
    records = [{"span": span, "type": names[index]} for span, index in pairs]
    edges = decoded.rows[starts].searchsorted(np.arange(decoded.count + 1)).tolist()
    return (records[start:end] for start, end in pairwise(edges))


def entities_in(prediction: Mapping[str, Any]) -> list[Entity]:
    """Returns a record's entities. One in another language has none."""
    return [Entity._make((*each["span"], each["type"])) for each in prediction.get("entities", ())]


def with_learned(own: list[EntityRecord], learned: Sequence[EntityRecord]) -> list[EntityRecord]:
    """Returns a sentence's entities in order. A `learned` one replaces those of the recipe model's
    `own` that have its type and overlap it."""
    if learned:
        taken = {
            (e["type"], at)
            for e in learned
            if e["type"] in RECIPE_TYPES
            for at in range(*e["span"])
        }
        own = [e for e in own if not any((e["type"], at) in taken for at in range(*e["span"]))]
        own += learned
    own.sort(key=_SPAN)
    return own
