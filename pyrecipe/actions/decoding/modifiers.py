"""Gives each event its duration, temperature and end condition.

A phrase belongs to the last main verb before it, or else to the first verb after it. A participle
that accompanies another verb is no main verb: in "cook, stirring, for 5 minutes" the cooking lasts.
"""

import re
from bisect import bisect, bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import itemgetter
from typing import Any, Protocol

from pyrecipe.actions.decoding.choices import Choice, mark_choices
from pyrecipe.text.english.durations import Duration, find_durations
from pyrecipe.text.english.temperatures import find_temperatures
from pyrecipe.text.label_keys import TEMPERATURE_TYPE, TIME_TYPE

_UNTIL = re.compile(r"(?:untill?|t(?<!\wt)ill?) ")
_CLAUSE_END = re.compile(
    r"[;:!?]|\.(?!\d)| [-\u2013\u2014]+ |\u2014|,? (?:and |but )?then\b|,? before\b"
    r"|, (?:and )?(?:but|which|as|so|if|when|while|at which|depending|this|it|you)\b"
    r"|, (?!(?:start|beginn|bubbl|pip|smok|sizzl|fall)ing)\w+ing\b"
)
_LOOSE_END = re.compile(
    r"(?:[\s,(~]|\b(?:and|or|for|about|around|approx\w*|roughly|usually|typically|another"
    r"|an? (?:further|additional)|let(?: it| them)?|\w+ly(?<=ally))\b)+$"
)
_JOINS_A_CLAUSE = re.compile(r"(?:,|\band|\bor|\bthen)(?: \w+ly| let(?: it| them)?)? $")
_PARTICIPLE = re.compile(r"\w*[aeiouy]\w*ing\b")
_ACCOMPANIES = re.compile(
    r"(?:[,(]|ing (?:and|or)|\b(?:while|whilst|without|by|before|after))(?: ?\w+ly)? ?$"
)
_OPENS_A_CLAUSE = re.compile(r"(?:\band|\bthen|;),? (?:over|on|in|at|for)(?: an?| the)? $")
_LEADS_TO_A_VERB = re.compile(r"(?: oven)?,? (?:\w+ly )?")
_SPACE = re.compile(r"\s+")
_REACH = 30  # characters before a verb in which a word can govern it
_MOST_PARTICIPLES = 4  # between a verb and its phrase
_START = itemgetter(0)


class Modified(Choice, Protocol):
    """What this module reads and sets of an event."""

    span: list[int] | None
    changes: dict[str, list[str]]
    duration: dict[str, Any] | None
    temperature: dict[str, Any] | None
    until: str | None


Verb = tuple[int, int, Modified]  # An event that is a word of the text, after its offsets.


def add_modifiers(text: str, events: Sequence[Modified]) -> list[dict[str, Any]]:
    """Completes a sentence's events, which are in the order of the text.

    Returns the times and temperatures that it found, as entities.
    """
    verbs = [(event.span[0], event.span[1], event) for event in events if event.span]
    if not verbs:
        return []
    lower, places = _normalized(text)
    if len(lower) != len(text):
        verbs = [(bisect_left(places, a), bisect_left(places, b), event) for a, b, event in verbs]
    entities: list[dict[str, Any]] = []
    durations = list(find_durations(lower))
    conditions = list(_conditions(lower, verbs, durations)) if "til" in lower else []
    for start, end, least, most in durations:
        entities.append({"span": [places[start], places[end]], "type": TIME_TYPE})
        event, words = _owner(lower, verbs, start, end), text[places[start] : places[end]]
        if event.duration is None:
            event.duration = {"text": words, "min_seconds": least, "max_seconds": most}
    for start, end, celsius in find_temperatures(lower):
        entities.append({"span": [places[start], places[end]], "type": TEMPERATURE_TYPE})
        event = _owner(lower, verbs, start, end)
        earlier = bisect(conditions, start, key=_START)
        is_setting = not earlier or conditions[earlier - 1][1] <= start
        # A number says more than "a moderate oven" before it.
        known = event.temperature
        if is_setting and (not known or (known["celsius"] is None and celsius is not None)):
            event.temperature = {"text": text[places[start] : places[end]], "celsius": celsius}
    for start, end in conditions:
        event = _owner(lower, verbs, start, end)
        event.until = event.until or text[places[start] : places[end]]
    if " or " in lower:
        _share(lower, verbs)
    mark_choices(lower, verbs)
    return entities


def _normalized(text: str) -> tuple[str, Sequence[int]]:
    """Returns the text in lower case with single spaces, and each offset's place in `text`."""
    lower = text.lower()
    if len(lower) != len(text):  # "İ" has two characters in lower case.
        lower = "".join(character.lower()[0] for character in text)
    if lower.isprintable() and "  " not in lower:  # No other space is printable.
        return lower, range(len(text) + 1)
    dropped = {at for run in _SPACE.finditer(lower) for at in range(run.start() + 1, run.end())}
    return _SPACE.sub(" ", lower), [at for at in range(len(text) + 1) if at not in dropped]


def _share(text: str, verbs: list[Verb]) -> None:
    """Gives both verbs of "grill or broil for 5 minutes" what follows the second."""
    for (_, end, first), (start, _, second) in reversed([*pairwise(verbs)]):
        if text[end:start] == " or ":
            first.duration = first.duration or (second.duration and dict(second.duration))
            first.temperature = first.temperature or (
                second.temperature and dict(second.temperature)
            )
            first.until = first.until or second.until


def _owner(text: str, verbs: list[Verb], place: int, end: int) -> Modified:
    count = bisect(verbs, place, key=_START) or 1
    if count < len(verbs) and _opens_the_clause_of(verbs[count], text, place, end):
        return verbs[count][2]
    if count == 1 or "ing" not in text:
        return verbs[count - 1][2]
    earlier = verbs[max(count - _MOST_PARTICIPLES - 1, 0) : count]
    main = len(earlier) - 1
    while main and _is_accompanying(text, *earlier[main][:2]):
        main -= 1
    # Only heating and cooling are sure to last: "add the flour, stirring until smooth".
    lasts = any(state.startswith(("temperature", "cooked")) for state in earlier[main][2].changes)
    return earlier[main if lasts or "," in text[earlier[-1][1] : place] else -1][2]


def _opens_the_clause_of(verb: Verb, text: str, start: int, end: int) -> bool:
    """Whether a phrase stands before its verb: "drain it, and over low heat, melt the butter"."""
    return bool(
        _LEADS_TO_A_VERB.fullmatch(text, end, verb[0])
        and _OPENS_A_CLAUSE.search(text, max(start - _REACH, 0), start)
        and not _PARTICIPLE.match(text, *verb[:2])
    )


def _is_accompanying(text: str, start: int, end: int) -> bool:
    """Whether a verb is a participle beside another, unlike "bring" or "keep baking"."""
    return bool(
        _PARTICIPLE.match(text, start, end)
        and _ACCOMPANIES.search(text, max(start - _REACH, 0), start)
    )


def _conditions(
    text: str, verbs: list[Verb], durations: list[Duration]
) -> Iterator[tuple[int, int]]:
    """Yields the span of what follows each "until", up to its clause's end or an estimated time."""
    words = list(_UNTIL.finditer(text))
    stops = [len(text), *(word.start() for word in words), *(each.start for each in durations)]
    later = verbs[bisect(verbs, words[0].start(), key=_START) :] if words else []
    stops += [at for at, _, _ in later if _JOINS_A_CLAUSE.search(text, max(at - _REACH, 0), at)]
    stops.sort()
    for word in words:
        start, end = word.end(), stops[bisect(stops, word.start())]
        if clause := _CLAUSE_END.search(text, start, end):
            end = clause.start()
        if (bracket := text.rfind("(", start, end)) > text.rfind(")", start, end):
            end = bracket
        elif text.count(")", start, end) > text.count("(", start, end):
            end = text.rfind(")", start, end)
        reach = max(end - 2 * _REACH, start)
        if text[end - 1] in " ,(~" and (loose := _LOOSE_END.search(text, reach, end)):
            end = loose.start()
        if end > start:
            yield start, end
