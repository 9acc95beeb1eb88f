"""Reads Bosselut et al.'s cooking data: one recipe a file, keyed by step number."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from pyrecipe.text.io.fields import Fields, show
from pyrecipe.text.schema import Sentence, read_split

_BRACKETS = {"-lrb-": "(", "-rrb-": ")"}
_NO_CHANGE = "<no_change>"


def is_bosselut(value: object) -> bool:
    return isinstance(value, Mapping) and isinstance(value.get("text"), Mapping)


def bosselut_sentences(value: object, place: str, source: str) -> Iterator[Sentence]:
    """Yields one labelled sentence for each step."""
    fields = Fields(value, place)
    text, verbs, events = (fields.nested(key) for key in ("text", "verb", "events"))
    if fields.get("verb") is None:
        raise fields.error(f"Bosselut et al.'s layout needs 'verb'; found {show([*fields.keys])}")
    for step in text.keys:
        if not (step.isdecimal() and len(step) < 10):
            raise text.error(f"keys must be step numbers, found {show(step)}")
    recipe, split = fields.name("id") or Path(source).stem, read_split(fields)
    for step in sorted(text.keys, key=int):
        changes = events.nested(step)
        states = {
            f"{dimension}:{state}"
            for dimension in map(str.lower, changes.keys)
            for state in _labels(changes, dimension)
        }
        yield Sentence(
            " ".join(_BRACKETS.get(token.lower(), token) for token in text.strings(step) or ()),
            actions=tuple(sorted(_labels(verbs, step))),
            states=tuple(sorted(states)),
            recipe=recipe,
            split=split,
            source=source,
            place=f"{place}: step {step}",
            keys=fields.keys,
        )


def _labels(fields: Fields, key: str) -> set[str]:
    return {label for label in fields.strings(key) or () if label.lower() != _NO_CHANGE}
