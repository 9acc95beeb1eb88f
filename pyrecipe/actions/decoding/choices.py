"""Marks the events that a cook may leave out, or do in place of another."""

import re
from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from operator import itemgetter
from typing import Protocol

_MAY = r"(?:you (?:can|may|could|might)\b(?!['\u2019]t| (?:tell|see|smell|hear)\b)|feel free to\b)"
_ALTERNATIVE = re.compile(
    r"(?:^|(?<=[;(.]) ?)(?:alternately(?=,| you\b)|or(?: else)?\b|as an alternative\b"
    r"|if you (?:do not|don['\u2019]?t) (?:have|own) an? "
    rf"|instead,? {_MAY}|{_MAY}(?=[^.;]{{0,80}} instead\b(?! of)))"
    r"|\balternatively\b(?! with\b)"
)
_AFTER_OR: tuple[str, ...] = (
    "",
    "else ",
    "just ",
    "simply ",
    "you can ",
    "let ",
    "let it ",
    "let them ",
)
_AFTER_OR += "if you prefer, ", "if you like, ", "if desired, "
_OR = tuple(f"{word} {rest}" for word in (" or", " or,") for rest in _AFTER_OR)
_WISH = r"if you(?:['\u2019]d| would| so)? (?:like|wish|want|desire|prefer|choose|fancy)\b"
_OPTIONAL = re.compile(
    r"\b(?:optionally|if (?:so )?(?:desired|liked|wished|wanted|preferred)"
    r"|(?P<of_food>optional|(?<=.)if using(?! \w))"
    rf"|^{_WISH}|{_WISH}(?! (?!and\b|then\b|before\b)[a-z]))"
    rf"|(?:^|[,;:(\u2014] ?|\b(?:and|then|but) )(?P<may>{_MAY})"
)
# Every cue has one of these, and most sentences have none.
_MAY_REPLACE = "alternat", "instead", "if you d", ";or", "; or", "(or", "( or", ".or", ". or"
_MAY_SKIP = "if ", "you ", "optional", "feel free"
_LIST = re.compile(r"(?:,| and) \w")
_SCOPE_END = re.compile(r"\([^()]{0,200}\)|(?P<end>[;)!?]|\. )")
_START = itemgetter(0)


class Choice(Protocol):
    """What this module reads and sets of an event."""

    negated: bool
    optional: bool
    alternative: bool


Verbs = Sequence[tuple[int, int, Choice]]  # Events that are words of the text, after their offsets.


def mark_choices(text: str, verbs: Verbs) -> None:
    """Sets `optional` and `alternative` on the verbs of lower-case `text`."""
    if text.startswith("or") or any(map(text.__contains__, _MAY_REPLACE)):
        for event in _governed(text, verbs, [cue.end() for cue in _ALTERNATIVE.finditer(text)]):
            event.alternative = True
    if " or" in text:
        _mark_after_or(text, verbs)
    if any(map(text.__contains__, _MAY_SKIP)):
        _mark_optional(text, verbs)


def _mark_after_or(text: str, verbs: Verbs) -> None:
    """Marks a verb that follows another with "or" as its alternative."""
    goes_on = False  # "Serve at once, or cool and freeze", unlike "grill or fry and serve".
    for (_, end, _), (start, _, event) in pairwise(verbs):
        if text.endswith(_OR, 0, start) and not event.negated:
            event.alternative, goes_on = True, text[end:start] != " or "
        elif goes_on := goes_on and text[end:start] == " and ":
            event.alternative = True


def _mark_optional(text: str, verbs: Verbs) -> None:
    """Marks the verbs after a cue that opens a clause, or the one before a cue that closes it."""
    openings, marked = [], []
    for cue in _OPTIONAL.finditer(text):
        if text.endswith((" or ", " or, "), 0, cue.start()):
            continue  # It opens an alternative.
        count = bisect(verbs, cue.start(), key=_START)
        if cue["may"] or not count or text.endswith(("then ", "and ", "; ", ". "), 0, cue.start()):
            openings.append(cue.end())
            continue
        _, end, event = verbs[count - 1]
        # In "add the flour and nuts (optional)", only the nuts are.
        if not (cue["of_food"] and _LIST.search(text, end, cue.start())):
            marked.append(event)
    for event in marked + _governed(text, verbs, openings):
        event.optional = not event.alternative


def _governed(text: str, verbs: Verbs, cues: list[int]) -> list[Choice]:
    """Returns the events from each cue's end to a semicolon, a full stop or its bracket's end."""
    events, done = [], -1
    for cue in cues:
        if cue > done:
            # A cue such as "(optional)" may stand in brackets of its own.
            marks = _SCOPE_END.finditer(text, cue + text.startswith((")", ". "), cue))
            done = next((mark.start() for mark in marks if mark["end"]), len(text))
            first, last = (bisect(verbs, at - 1, key=_START) for at in (cue, done))
            events += [event for _, _, event in verbs[first:last]]
    return events
