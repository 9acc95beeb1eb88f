"""Scores for foods, tools and links. A phrase counts only if all of its tokens are right."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from pyrecipe.actions.data.examples import Example
from pyrecipe.actions.data.span_tags import DETAIL, FOOD, NONE, TOOL, SpanLabels
from pyrecipe.actions.decoding.labels import Decoded

# What each score needs to have been judged.
_NEEDS = {"foods": {FOOD}, "tools": {TOOL}, "arguments": {FOOD, TOOL, DETAIL}, "links": {DETAIL}}


class SpanScorer:
    """Running totals of right, extra and missing phrases, for each score."""

    def __init__(self) -> None:
        self.counts = defaultdict[str, Counter[str]](Counter)

    def add(self, examples: Sequence[Example], decoded: Decoded) -> None:
        for row, example in enumerate(examples):
            if not (example.spans and (predicted := decoded.span_labels(row))):
                continue
            for name, needs in _NEEDS.items():
                if needs.issubset(example.spans.judged):
                    given, found = set(_items(name, example.spans)), set(_items(name, predicted))
                    right, extra, missing = map(len, (given & found, found - given, given - found))
                    self.counts[name].update(sentences=1, right=right, extra=extra, missing=missing)


def _items(name: str, spans: SpanLabels) -> Iterator[tuple[object, ...]]:
    """Yields what the score `name` compares, for each phrase that it counts."""
    for start, end, kind, role, verb in spans.phrases:
        if name in ("foods", "tools"):
            if kind in _NEEDS[name]:
                yield start, end
        elif role or verb != NONE:
            if name == "links":
                yield start, end, verb, role
            elif kind in (FOOD, TOOL):
                yield start, end, verb, kind
