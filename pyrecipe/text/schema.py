"""The two kinds of record, and their validation."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from numbers import Real
from typing import Any, NamedTuple, cast

from pyrecipe.text.io.fields import SURROGATE, Fields, show
from pyrecipe.text.label_keys import (
    KINDS,
    LABEL_KEYS,
    could_be_labels,
    near_miss_in_recipe,
    nearest_label_key,
)
from pyrecipe.text.sentences import split_sentences

SPLITS = ("train", "dev", "test")

Labels = tuple[str, ...]
Span = tuple[int, int]


class Link(NamedTuple):
    """From an action to one of its arguments."""

    action: Span
    role: str
    argument: Span


class Change(NamedTuple):
    """A state, with the action that causes it."""

    action: Span
    state: str


class Entity(NamedTuple):
    """A span of any type, in characters."""

    start: int
    end: int
    type: str


def trimmed(entities: Iterable[Entity], text: str) -> tuple[Entity, ...]:
    """Returns the distinct entities in order, without the white space at their ends."""
    kept = set()
    for start, end, name in entities:
        if words := text[start:end].strip():
            first = text.index(words[0], start)
            kept.add(Entity(first, first + len(words), name))
    return tuple(sorted(kept))


@dataclass(frozen=True, slots=True)
class Sentence:
    """One sentence. Labels that are `None` are unknown; an empty tuple means none."""

    text: str
    actions: Labels | None = None
    states: Labels | None = None
    actions_among: Labels | None = None
    states_among: Labels | None = None
    action_spans: tuple[Span, ...] | None = None
    food_spans: tuple[Span, ...] | None = None
    tool_spans: tuple[Span, ...] | None = None
    links: tuple[Link, ...] | None = None
    recipe: str | None = None
    split: str | None = None
    source: str = ""  # the file; empty for a record made in memory
    place: str = ""  # "file:line" or "record 3", for messages
    keys: tuple[str, ...] = ()  # as the record spelled them, for messages
    near_miss: tuple[str, str] | None = None  # a misspelled label key, and the key that was meant
    blank: tuple[str, ...] | None = None  # in a table's row, the label keys whose cells are blank
    changes: tuple[Change, ...] = ()  # from `events`: which action causes which of the `states`
    entities: tuple[Entity, ...] | None = None
    entities_among: Labels | None = None  # the types that were judged, if not all were
    doubts: tuple[str, ...] = field(default=(), compare=False)  # each starts with its place


class Kind(StrEnum):
    """What a block of a recipe's source is. Only furniture is left out of the recipe."""

    TITLE = "title"
    INGREDIENT = "ingredient"
    STEP = "step"
    SECTION = "section"  # a heading
    NOTE = "note"
    YIELD = "yield"
    TIME = "time"
    FURNITURE = "furniture"


class SourceLine(NamedTuple):
    """What became of one block of the source, and in a few words why."""

    kind: Kind
    text: str
    line: int = 0  # in the file; 0 if the format does not say
    reason: str = ""


class RecipeSection(NamedTuple):
    """A named run of steps, such as "For the icing"."""

    name: str
    start: int  # the index of its first step


@dataclass(frozen=True, slots=True)
class Recipe:
    """A recipe. It has no labels."""

    title: str = ""
    ingredients: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    split: str | None = None
    source: str = ""
    place: str = ""
    near_miss: tuple[str, str] | None = None  # as for a sentence
    notes: tuple[str, ...] = ()
    sections: tuple[RecipeSection, ...] = ()
    yields: tuple[str, ...] = ()
    times: tuple[str, ...] = ()
    # Every block of the source, in order. Empty for a record, which is taken as written.
    lines: tuple[SourceLine, ...] = field(default=(), compare=False, repr=False)
    doubts: tuple[str, ...] = field(default=(), compare=False)  # each starts with its place

    def sentences(self) -> list[Sentence]:
        """Splits the steps into sentences, with a digest of the content as their `recipe`."""
        content = json.dumps([self.title, self.ingredients, self.steps])
        digest = hashlib.blake2b(content.encode(), digest_size=8).hexdigest()
        return [
            Sentence(text, recipe=digest, split=self.split, source=self.source, place=self.place)
            for step in self.steps
            for text in split_sentences(step)
        ]


Record = Sentence | Recipe


def as_record(value: object, place: str, source: str = "") -> Record:
    """Returns the record that a dictionary describes. A `Sentence` or `Recipe` passes through."""
    if isinstance(value, Record):
        return value
    fields = Fields(value, place)
    text, steps = fields.string("text"), fields.strings("steps")
    if text is not None and steps is not None:
        raise fields.error("a record is a sentence ('text') or a recipe ('steps'), not both")
    if text is not None:
        return read_sentence(text, fields, source, fields.keys)
    if steps is not None:
        return _recipe(steps, fields, source)
    given = show(fields.given())
    raise fields.error(
        f"a sentence needs 'text' and a recipe needs 'steps'; found values for {given}"
    )


def read_split(fields: Fields) -> str | None:
    if "split" not in fields.values:
        return None
    split = (fields.string("split") or "").strip().lower()
    if split and split not in SPLITS:
        raise fields.error(f"'split' must be train, dev or test, found {show(split)}")
    return split or None


def read_sentence(
    text: str,
    fields: Fields,
    source: str,
    keys: tuple[str, ...],
    blank: tuple[str, ...] | None = None,
) -> Sentence:
    """Returns a sentence with the labels in `fields`. `keys` are as the source spelled them."""
    labels: dict[str, Any] = {}
    for key in filter(fields.values.__contains__, LABEL_KEYS):
        labels[key] = _read_labels(fields, key, text)
    return Sentence(
        text,
        **labels,
        recipe=fields.name("recipe"),
        split=read_split(fields),
        source=source,
        place=fields.place,
        keys=keys,
        near_miss=_near_miss(text, fields),
        blank=blank,
        changes=tuple(_changes(fields, len(text))) if labels.get("states") else (),
    )


def _changes(fields: Fields, length: int) -> Iterator[Change]:
    """Reads `events` as `predict` writes them. A record may use that key for something else."""
    events = fields.values.get("events")
    for event in events if isinstance(events, list | tuple) else ():
        match event:
            case {"span": [*span], "changes": dict() | list() | tuple() as states} if states:
                action = _span(span, fields, "events", length)
                yield from (Change(action, state) for state in states if isinstance(state, str))


def _near_miss(text: str, fields: Fields) -> tuple[str, str] | None:
    for key in fields.keys:
        meant = nearest_label_key(key)
        if meant and fields.get(meant) is None and could_be_labels(fields.peek(key), meant, text):
            return key, meant
    return None


def _recipe(steps: tuple[str, ...], fields: Fields, source: str) -> Recipe:
    for key in KINDS:
        if fields.get(key) is not None:
            raise fields.error(f"a recipe has no labels; give {key!r} on sentence records")
    return Recipe(
        title=fields.name("title") or "",
        ingredients=fields.strings("ingredients") or (),
        steps=steps,
        split=read_split(fields),
        source=source,
        place=fields.place,
        near_miss=near_miss_in_recipe({key: fields.peek(key) for key in fields.keys}, steps),
    )


def _read_labels(fields: Fields, key: str, text: str) -> tuple[object, ...] | None:
    if key == "links":
        return _links(fields, len(text))
    if key == "entities":
        return _entities(fields, text)
    if key.endswith("spans"):
        return _spans(fields, key, len(text))
    labels = fields.strings(key)
    return None if labels is None else tuple(dict.fromkeys(labels))


def _spans(fields: Fields, key: str, length: int) -> tuple[Span, ...] | None:
    spans = fields.sequence(key)
    return None if spans is None else tuple(_span(span, fields, key, length) for span in spans)


def _links(fields: Fields, length: int) -> tuple[Link, ...] | None:
    def checked(link: object) -> Link:
        match link:
            case {"action": action, "role": str(role), "argument": argument} if role:
                ends = [_span(span, fields, "links", length) for span in (action, argument)]
                return Link(ends[0], role, ends[1])
        raise fields.error(
            f"each item of 'links' must have 'action', 'role' and 'argument'; found {show(link)}"
        )

    links = fields.sequence("links")
    return None if links is None else tuple(map(checked, links))


def _entities(fields: Fields, text: str) -> tuple[Entity, ...] | None:
    def checked(entity: object) -> Entity:
        match entity:
            # The others are how spaCy, doccano and Hugging Face's corpora write them.
            case (
                {"span": [start, end], "type": str(name)}
                | [start, end, str(name)]
                | {"start": start, "end": end, "label": str(name)}
                | {"start": start, "end": end, "type": str(name)}
                | {"start_offset": start, "end_offset": end, "label": str(name)}
            ) if name.strip() and not SURROGATE.search(name):
                return Entity(*_span([start, end], fields, "entities", len(text)), name.strip())
        raise fields.error(
            f"each item of 'entities' must have 'span', which is [start, end], and 'type'; "
            f"found {show(entity)}"
        )

    entities = fields.sequence("entities")
    return None if entities is None else trimmed(map(checked, entities), text)


def _span(span: object, fields: Fields, key: str, length: int) -> Span:
    match span:
        # Data frames write whole numbers as 7.0, and hold NumPy's.
        case [int() | float() | Real() as start, int() | float() | Real() as end]:
            first, last = cast(float, start), cast(float, end)
            if 0 <= first < last <= length and first % 1 == last % 1 == 0:
                return int(first), int(last)
    raise fields.error(
        f"each span of {key!r} must be [start, end] with 0 <= start < end <= {length}, "
        f"the length of 'text'; found {show(span)}"
    )
