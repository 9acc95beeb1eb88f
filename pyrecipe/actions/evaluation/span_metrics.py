"""Scores for foods, tools and links. A phrase counts only if all of its tokens are right."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from pyrecipe.actions.data.examples import Example
from pyrecipe.actions.data.span_tags import DETAIL, FOOD, NONE, TOOL, Markup, verb_of
from pyrecipe.actions.decoding.labels import Readings

# What each score needs to have been judged.
_NEEDS = {"foods": {FOOD}, "tools": {TOOL}, "arguments": {FOOD, TOOL, DETAIL}, "links": {DETAIL}}


class PhraseScorer:
    def __init__(self) -> None:
        self.counts = defaultdict[str, Counter[str]](Counter)

    def add(self, examples: Sequence[Example], readings: Readings, roles: Sequence[str]) -> None:
        if not any(example.markup for example in examples):
            return
        for example, verbs, markup in zip(
            examples, readings.verbs, readings.markups(roles), strict=True
        ):
            for name, needs in _NEEDS.items():
                if example.markup and needs.issubset(example.markup.judged):
                    given = set(_items(name, example.markup, example.positions))
                    found = set(_items(name, markup, [v.position for v in verbs if not v.negated]))
                    right, extra, missing = map(len, (given & found, found - given, given - found))
                    self.counts[name].update(sentences=1, right=right, extra=extra, missing=missing)


def _items(name: str, markup: Markup, verbs: Sequence[int]) -> Iterator[tuple[object, ...]]:
    for phrase in markup.phrases:
        start, end, kind, role, step = phrase
        if name in ("foods", "tools"):
            if kind in _NEEDS[name]:
                yield start, end
        elif role or step:
            verb = verb_of(phrase, verbs) if step else NONE
            if name == "links":
                yield start, end, verb, role
            elif kind in (FOOD, TOOL):
                yield start, end, verb, kind
