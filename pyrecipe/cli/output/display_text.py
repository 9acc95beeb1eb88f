"""Turns a record's values into the text that people are shown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pyrecipe.cli.output import Record
from pyrecipe.terminal import printable
from pyrecipe.text.label_keys import RECIPE_TYPES

_LINE_BREAK_OR_TAB = re.compile("[\t-\r\x85\u2028\u2029]+")
_PLAIN_DIMENSIONS = {"cookedness", "temperature", "shape", "cleanliness", "composition"}
_RENAMED = {
    "composition:composed": "combined",
    "shape:deformed": "reshaped",
    "shape:hit": "beaten",
    "temperature:room": "room temperature",
}
_SURFACES = {"board", "counter", "grill", "plate", "platter", "rack", "sheet", "stove", "surface"}
_MAX_NAMES = 4  # in a list; late in a recipe, an event works on every ingredient


class Marked(NamedTuple):
    """A stretch of a sentence."""

    text: str
    kind: str = ""  # "action", "negated", "food", "tool", "entity", or "" for plain text
    type: str = ""  # of an entity


def one_line(text: str) -> str:
    """Returns the text on one line, and safe to print."""
    return text if text.isprintable() else printable(_LINE_BREAK_OR_TAB.sub(" ", text))


def not_read(record: Record) -> str:
    """Returns a note on why the sentence has no labels; empty if it has them."""
    match record.get("language"):
        case None:
            return ""
        case "und":
            return "not read: not in English"
        case language:
            return f"not read: not in English ({language})"


@lru_cache(1024)
def state_text(state: str) -> str:
    """Returns a state in plain words: "in pan" for "location:pan".

    A user's own label stays whole.
    """
    dimension, _, value = state.partition(":")
    if value and dimension == "location":
        return f"{'on' if value in _SURFACES else 'in'} {value}"
    return _RENAMED.get(state, value if value and dimension in _PLAIN_DIMENSIONS else state)


def describe(states: Iterable[str]) -> str:
    """Describes several states in plain words."""
    return ", ".join(map(state_text, _location_last(states)))


def changes(event: Record) -> dict[str, str]:
    """Describes each state that an event causes, with its bearers where they are in doubt."""
    obvious = (event["foods"] or event["tools"], event.get("ingredients"))
    words = {}
    for state in _location_last(event["changes"]):
        bearers = event["changes"][state]
        whose = f" ({_abbreviated(bearers)})" if bearers and bearers not in obvious else ""
        words[state] = state_text(state) + whose
    return words


def modifiers(event: Record) -> dict[str, str]:
    """Returns an event's duration, temperature and end condition, in the words of the text."""
    texts = {key: event[key]["text"] for key in ("duration", "temperature") if event[key]}
    return texts | {"until": event["until"]} if event["until"] else texts


def unnamed_ingredients(event: Record) -> str:
    """Returns the ingredients that an event works on but does not name, as in "knead the dough"."""
    said = " ".join(event["foods"]).lower()
    return _abbreviated(
        [name for name in event.get("ingredients", ()) if not _is_named(name, said)]
    )


def unexplained_states(record: Record) -> list[str]:
    """Returns the sentence's states that none of its events causes."""
    caused = {state for event in record.get("events", ()) for state in event["changes"]}
    return [state for state in record["states"] or () if state not in caused]


def other_entities(record: Record) -> list[Record]:
    """Returns the entities that a record does not also have as foods, tools or modifiers."""
    shown = RECIPE_TYPES if "food_spans" in record else ()
    return [entity for entity in record.get("entities", ()) if entity["type"] not in shown]


def entities_by_type(record: Record) -> dict[str, str]:
    """Lists the words of the `other_entities` of each type."""
    return _by_type(record, other_entities(record))


def unmarked_entities(record: Record) -> dict[str, str]:
    """Lists by type the words of the `other_entities` that `marked_spans` does not mark."""
    if not (entities := other_entities(record)):
        return {}
    marked, at = set(), 0
    for span in marked_spans(record):
        marked.add((at, at := at + len(span.text), span.type))
    return _by_type(record, [e for e in entities if (*e["span"], e["type"]) not in marked])


def _by_type(record: Record, entities: Iterable[Record]) -> dict[str, str]:
    words: dict[str, list[str]] = {}
    for entity in entities:
        words.setdefault(entity["type"], []).append(record["text"][slice(*entity["span"])])
    return {name: ", ".join(each) for name, each in words.items()}


def choices(event: Record) -> list[str]:
    """Returns those of "optional" and "alternative" that an event is."""
    return [key for key in ("optional", "alternative") if event[key]]


def names(ingredients: Iterable[Record]) -> list[str]:
    """Returns the ingredients' names, each once."""
    return list(dict.fromkeys([ingredient["name"] for ingredient in ingredients]))


def unused(recipe: Sequence[Record]) -> list[str]:
    """Names the listed ingredients that no step uses, as "more salt" if another line is used."""
    listed = names(recipe[-1].get("unused", ()))
    used = {name for record in recipe for name in record.get("ingredients", ())} if listed else ()
    return [f"more {name}" if name in used else name for name in listed]


def final_states(recipe: Iterable[Record]) -> dict[tuple[str, ...], list[str]]:
    """Returns each set of states that a recipe leaves ingredients in, with those ingredients."""
    latest: dict[str, list[str]] = {}
    for record in recipe:
        latest |= record.get("ingredients", {})
    groups: dict[tuple[str, ...], list[str]] = {}
    for name, states in latest.items():
        groups.setdefault(tuple(_location_last(states)), []).append(name)
    return groups


def time_text(seconds: float) -> str:
    """Returns a length of time in its two largest units, rounded down: "1 h 25 min"."""
    days, rest = divmod(int(seconds), 86400)
    parts = [(days, "day" if days == 1 else "days"), (rest // 3600, "h"), (rest // 60 % 60, "min")]
    shown = parts[:2] if days else parts[1:]
    return " ".join(f"{count} {unit}" for count, unit in shown if count) or f"{rest} s"


def marked_spans(record: Record) -> Iterator[Marked]:
    """Yields the whole text in spans. Of two marks that overlap, the first is kept."""
    marks: list[tuple[int, int, str, str]] = [
        (event["span"][0], event["span"][1], "negated" if event["negated"] else "action", "")
        for event in record.get("events", ())
        if event["span"]
    ]
    for kind in ("food", "tool"):
        marks += [(start, end, kind, "") for start, end in record.get(f"{kind}_spans", ())]
    if record["actions"] is None:
        entities = record.get("entities", ())
        marks += [(e["span"][0], e["span"][1], "entity", e["type"]) for e in entities]
    text, done = record["text"], 0
    for start, end, kind, name in sorted(marks):
        if start > done:
            yield Marked(text[done:start])
        if start >= done:
            yield Marked(text[start:end], kind, name)
            done = end
    if done < len(text):
        yield Marked(text[done:])


def _abbreviated(names: list[str]) -> str:
    if len(names) <= _MAX_NAMES:
        return ", ".join(names)
    shown = _MAX_NAMES - 1
    return f"{', '.join(names[:shown])} and {len(names) - shown} more"


def _location_last(states: Iterable[str]) -> list[str]:
    return sorted(states, key=lambda state: state.startswith("location:"))


def _is_named(name: str, said: str) -> bool:
    return name.lower().rpartition(" ")[2].removesuffix("s") in said  # "the oil" names olive oil
