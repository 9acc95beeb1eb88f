"""Predicts recipes' flow graphs: where each ingredient enters, and which events each one follows.

docs/flow.md describes the model. rebuild/flow trains it.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, count, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from pyrecipe.actions.data.array_batch import Packing
from pyrecipe.actions.data.span_tags import Integers
from pyrecipe.actions.decoding.labels import Decoded
from pyrecipe.actions.layers import Floats, Linear, gru
from pyrecipe.actions.tracking.flow_features import FlowInput, Layout, encode_recipes
from pyrecipe.runtime import Layer
from pyrecipe.runtime.build import cpu_build

BUNDLED = Path(__file__).with_name("flow.safetensors")
# From the event whose clause names an ingredient to the one with which it enters: in "peel and
# chop the onion", that is -1.
OWNER_OFFSETS = 0, -1, -2, 1
_LEAST_LOGIT = -2.0  # of a name that the ingredient list may still confirm


class Entry(NamedTuple):
    """The name of an ingredient that may enter a recipe."""

    sentence: str
    start: int
    end: int
    logit: float  # that it does; the ingredient list settles a doubtful one


class Flow(NamedTuple):
    """A recipe's graph, with an item for each verb that is not negated."""

    after: list[list[int]]
    food_after: list[list[int]]  # those of `after` from which more than a tool is taken over
    entries: list[Sequence[Entry]]


class FlowModel:
    """The flow network of a safetensors file, on NumPy arrays and the CPU kernels."""

    def __init__(self, path: Path) -> None:
        with safe_open(path, "np") as file:
            self.vocabulary = dict(zip(file.metadata()["words"].split(" "), count(), strict=False))
            names = file.keys()
            weights = {name: file.get_tensor(name).astype(np.float32) for name in names}
        self._words, self._traits = weights["words.weight"], weights["traits"]
        self._decoder = weights["decoder"]
        self._tokens, self._events = gru(weights, "tokens", 1), gru(weights, "events", 1)
        self._tags, self._gates, self._sides = (
            Linear(weights, name, 1) for name in ("tags", "gates", "sides")
        )

    def flows(
        self, texts: Sequence[str], spans: Integers, decoded: Decoded, layout: Layout
    ) -> Iterator[Flow]:
        """Yields each recipe's graph. `spans` are those of the tokens, from `index_texts`."""
        verbs = decoded.all_verbs.tokens[~decoded.all_verbs.negated]
        if not len(verbs) or decoded.all_phrases is None:
            yield from (Flow([], [], []) for _ in layout.sentence_counts)
            return
        batch = encode_recipes(decoded.encoded, decoded.all_phrases, verbs, layout, self.vocabulary)
        tags, after, food_after = self.run(batch)
        starts, ends, owners = _names(tags, batch, decoded.rows)
        entries: list[Sequence[Entry]] = [()] * len(verbs)
        logits = np.maximum(tags[starts, 0], tags[ends - 1, 0])
        columns = owners, decoded.rows[starts], spans[starts, 0], spans[ends - 1, 1], logits
        for owner, row, *rest in zip(*(each.tolist() for each in columns), strict=True):
            entries[owner] = (*entries[owner], Entry(texts[row], *rest))
        for first, last in pairwise(accumulate(batch.event_counts.tolist(), initial=0)):
            yield Flow(after[first:last], food_after[first:last], entries[first:last])

    def run(self, batch: FlowInput) -> tuple[Floats, list[list[int]], list[list[int]]]:
        """Returns each token's logits, and each event's parents: all, and those that give food."""
        packing, kernels = Packing(batch.lengths), cpu_build().module
        rows = self._words.take(batch.words[packing.tokens], axis=0)
        rows += self._traits.take(batch.traits[packing.tokens], axis=0)
        tokens = _recur(self._tokens, rows, packing)
        local = tokens.take(batch.verbs, axis=0)
        local = np.hstack([local, kernels.max_by_group(local, tokens, batch.clauses)])
        packing = Packing(batch.event_counts)
        context = _recur(self._events, local.take(packing.tokens, axis=0), packing)
        after, food_after = kernels.decode_flow(
            self._decoder,
            self._sides(np.hstack([local, context])),
            batch.event_counts,
            batch.sentences,
            batch.steps,
            batch.clauses[batch.cues],
            batch.cue_words,
            self._gates(tokens.take(batch.cues, axis=0)),
        )
        return self._tags(tokens), after, food_after


@cache
def bundled_flow_model() -> FlowModel:
    return FlowModel(BUNDLED)


def _recur(layer: Layer, packed: Floats, packing: Packing) -> Floats:
    """Runs a layer on packed rows, and returns its output with the sequences laid end to end."""
    return layer.packed(packed, packing.batch_sizes)[0].take(packing.slots, axis=0)


def _names(tags: Floats, batch: FlowInput, rows: Integers) -> tuple[Integers, Integers, Integers]:
    """Returns the first token, the end and the event of each entering ingredient's name."""
    is_sure = tags[:, 0] > 0
    is_doubtful = (tags[:, 0] > _LEAST_LOGIT) & ~(np.roll(is_sure, 1) | np.roll(is_sure, -1))
    is_inside = (is_sure | is_doubtful) & (batch.clauses >= 0)
    is_inside[batch.verbs] = False
    inside = np.flatnonzero(is_inside)
    follows = (np.diff(inside, prepend=-2) == 1) & (np.diff(rows[inside], prepend=-1) == 0)
    begins = ~follows | (tags[inside, 1] > 0)
    starts, ends = inside[begins], inside[np.roll(begins, -1)] + 1
    clauses = batch.clauses[starts]
    owners = clauses + np.array(OWNER_OFFSETS)[tags[ends - 1, 2:].argmax(1)]
    edges = batch.event_counts.cumsum()
    recipes = edges.searchsorted(clauses, "right")
    return starts, ends, owners.clip((edges - batch.event_counts)[recipes], edges[recipes] - 1)
