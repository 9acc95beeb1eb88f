"""Gives each event its duration, temperature and end condition, and marks those that are choices.

A phrase belongs to the last main verb before it, or else to the first verb after it. A participle
that accompanies another verb is no main verb: in "cook, stirring, for 5 minutes" the cooking lasts.
"""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any, Protocol

from pyrecipe.text.english.durations import Duration, find_durations
from pyrecipe.text.english.temperatures import find_temperatures
from pyrecipe.text.label_keys import TEMPERATURE_TYPE, TIME_TYPE

_UNTIL = re.compile(r"(?:untill?|t(?<!\wt)ill?) ")
_CLAUSE_END = re.compile(
    r"[;:!?]|\.(?!\d)| [-\u2013\u2014]+ |\u2014|,? (?:and |but )?then\b|,? before\b"
    r"|, (?:and )?(?:but|which|as|so|if|when|while|at which|depending|this|it|you|\w+ing)\b"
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
_ALTERNATIVE = re.compile(
    r"(?:^|[;(] ?)(?:alternat(?:iv)?ely|or(?: else)?|as an alternative)\b|\balternatively\b"
)
_AFTER_OR = "", "else ", "just ", "simply ", "you can ", "let ", "let it ", "let them "
_OR = tuple(f"{word} {rest}" for word in (" or", " or,") for rest in _AFTER_OR)
_OPTIONAL = re.compile(
    r"\b(?:optional(?:ly)?|if (?:so )?(?:desired|liked|wished|wanted|preferred)"
    r"|(?<=.)if using(?! \w)"
    r"|if you(?:'d| would| so)? (?:like|wish|want|desire|prefer|choose|fancy)\b(?! [a-z]))"
    r"|(?:^|[,;:(\u2014] ?|\b(?:and|then|but) )(?P<may>you (?:can|may|could|might)|feel free to)\b"
)
_REACH = 30  # characters before a verb in which a word can govern it
_MOST_PARTICIPLES = 4  # between a verb and its phrase
_START = itemgetter(0)


class Modified(Protocol):
    """What this module reads and sets of an event."""

    span: list[int] | None
    changes: dict[str, list[str]]
    duration: dict[str, Any] | None
    temperature: dict[str, Any] | None
    until: str | None
    optional: bool
    alternative: bool


Verb = tuple[int, int, Modified]  # An event that is a word of the text, after its offsets.


def add_modifiers(text: str, events: Sequence[Modified]) -> list[dict[str, Any]]:
    """Completes a sentence's events, which are in the order of the text.

    Returns the times and temperatures that it found, as entities.
    """
    verbs = [(event.span[0], event.span[1], event) for event in events if event.span]
    entities: list[dict[str, Any]] = []
    if not verbs:
        return entities
    lower = text.lower()
    if len(lower) != len(text):  # "İ" has two characters in lower case.
        lower = "".join(character.lower()[0] for character in text)
    lower = lower.replace("\xa0", " ")
    durations = list(find_durations(lower))
    conditions = list(_conditions(lower, verbs, durations)) if "til" in lower else []
    for start, end, least, most in durations:
        entities.append({"span": [start, end], "type": TIME_TYPE})
        event = _owner(lower, verbs, start)
        if event.duration is None:
            event.duration = {"text": text[start:end], "min_seconds": least, "max_seconds": most}
    for start, end, celsius in find_temperatures(lower):
        entities.append({"span": [start, end], "type": TEMPERATURE_TYPE})
        event = _owner(lower, verbs, start)
        earlier = bisect(conditions, start, key=_START)
        is_setting = not earlier or conditions[earlier - 1][1] <= start
        # A number says more than "a moderate oven" before it.
        known = event.temperature
        if is_setting and (not known or (known["celsius"] is None and celsius is not None)):
            event.temperature = {"text": text[start:end], "celsius": celsius}
    for start, end in conditions:
        event = _owner(lower, verbs, start)
        event.until = event.until or text[start:end]
    if "or " in lower or "or," in lower or "alternat" in lower:
        _mark_alternatives(lower, verbs)
    if "if " in lower or "you " in lower or "optional" in lower or "feel free" in lower:
        _mark_optional(lower, verbs)
    return entities


def _owner(text: str, verbs: list[Verb], place: int) -> Modified:
    count = bisect(verbs, place, key=_START) or 1
    if count == 1 or "ing" not in text:
        return verbs[count - 1][2]
    earlier = verbs[max(count - _MOST_PARTICIPLES - 1, 0) : count]
    main = len(earlier) - 1
    while main and _is_accompanying(text, *earlier[main][:2]):
        main -= 1
    # Only heating and cooling are sure to last: "add the flour, stirring until smooth".
    lasts = any(state.startswith(("temperature", "cooked")) for state in earlier[main][2].changes)
    return earlier[main if lasts or "," in text[earlier[-1][1] : place] else -1][2]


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


def _mark_alternatives(text: str, verbs: list[Verb]) -> None:
    """Marks the verbs after "alternatively", and one that follows another with "or"."""
    cue = _ALTERNATIVE.search(text) if _may_open_alternative(text) else None
    for index, (start, _, event) in enumerate(verbs):
        follows_or = index > 0 and text.endswith(_OR, 0, start)
        event.alternative = follows_or or (cue is not None and cue.end() <= start)


def _may_open_alternative(text: str) -> bool:
    return text.startswith("or") or "alternat" in text or "; or" in text or "(or" in text


def _mark_optional(text: str, verbs: list[Verb]) -> None:
    """Marks the verbs after a cue that opens a clause, or the one before a cue that closes it."""
    after = len(verbs)  # The verbs from here on are optional.
    for cue in _OPTIONAL.finditer(text):
        count = bisect(verbs, cue.start(), key=_START)
        if cue["may"] or not count or text.endswith(("then ", "and ", "; "), 0, cue.start()):
            after = min(after, count)
        else:
            verbs[count - 1][2].optional = True
    for index, (_, _, event) in enumerate(verbs):
        event.optional = (event.optional or index >= after) and not event.alternative
