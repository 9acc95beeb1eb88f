"""The words that people are shown for a record's values."""

import re
from collections.abc import Iterable
from functools import lru_cache

from pyrecipe.cli.output import Record
from pyrecipe.terminal import printable

_LINE_BREAK_OR_TAB = re.compile("[\t-\r\x85\u2028\u2029]+")
_PLAIN_DIMENSIONS = {"cookedness", "temperature", "shape", "cleanliness", "composition"}
_RENAMED = {
    "composition:composed": "combined",
    "shape:deformed": "reshaped",
    "shape:hit": "beaten",
    "temperature:room": "room temperature",
}
_SURFACES = {"board", "counter", "grill", "plate", "platter", "rack", "sheet", "stove", "surface"}
_MOST_NAMES = 4  # in a list; late in a recipe, an event works on every ingredient


def one_line(text: str) -> str:
    return text if text.isprintable() else printable(_LINE_BREAK_OR_TAB.sub(" ", text))


def not_read(record: Record) -> str:
    """Why the labels are unknown; empty if they are known."""
    match record.get("language"):
        case None:
            return ""
        case "und":
            return "not read: not in English"
        case language:
            return f"not read: not in English ({language})"


@lru_cache(1024)
def state_words(state: str) -> str:
    """As a cook says it: "in pan" for "location:pan". A user's own label stays whole."""
    dimension, _, value = state.partition(":")
    if value and dimension == "location":
        return f"{'on' if value in _SURFACES else 'in'} {value}"
    return _RENAMED.get(state, value if value and dimension in _PLAIN_DIMENSIONS else state)


def describe(states: Iterable[str]) -> str:
    return ", ".join(map(state_words, _place_last(states)))


def changes(event: Record) -> dict[str, str]:
    """Each state that it causes, in words that say whose it is where that is in doubt."""
    obvious = (event["foods"] or event["tools"], event.get("ingredients"))
    words = {}
    for state in _place_last(event["changes"]):
        bearers = event["changes"][state]
        whose = f" ({_a_few(bearers)})" if bearers and bearers not in obvious else ""
        words[state] = state_words(state) + whose
    return words


def unnamed_ingredients(event: Record) -> str:
    """What it works on without saying so: the flour and the water of "knead the dough"."""
    said = " ".join(event["foods"]).lower()
    return _a_few([name for name in event.get("ingredients", ()) if not _is_named(name, said)])


def unexplained_states(record: Record) -> list[str]:
    """The sentence's states that none of its events causes."""
    caused = {state for event in record.get("events", ()) for state in event["changes"]}
    return [state for state in record["states"] or () if state not in caused]


def _a_few(names: list[str]) -> str:
    if len(names) <= _MOST_NAMES:
        return ", ".join(names)
    shown = _MOST_NAMES - 1
    return f"{', '.join(names[:shown])} and {len(names) - shown} more"


def _place_last(states: Iterable[str]) -> list[str]:
    return sorted(states, key=lambda state: state.startswith("location:"))


def _is_named(name: str, said: str) -> bool:
    return name.lower().rpartition(" ")[2].removesuffix("s") in said  # "the oil" names olive oil
