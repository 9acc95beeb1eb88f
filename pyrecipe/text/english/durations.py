"""Finds how long a sentence says that something takes, as text and in seconds."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pyrecipe.text.english.numbers import AND_A_PART, NUMBER, value_of

# By the start of the unit's name.
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_592_000}
_OVERNIGHT = 8 * 3600, 12 * 3600


class Duration(NamedTuple):
    """A bound is None where the text gives none: "at least an hour", "a few minutes"."""

    start: int
    end: int
    min_seconds: int | None
    max_seconds: int | None


_UNIT = r"(?:(?:second|sec|minute|min|hour|hr|day|week|month)s?|(?<=\d)h|(?<=\d )h)(?![a-z])"
_MORE = r"(?:(?:more|additional|extra|further|full|good|whole) )?"
_COUNT = rf"(?:{NUMBER}(?: (?:of )?an?)?|(?:a )?couple(?: of)?|another|an?)"
_TO = r" ?(?:[-\u2010-\u2015~]|to|or|-to-|- to) ?"
_AMOUNT = re.compile(
    rf"(?P<count>{_COUNT})[ -]?{_MORE}(?P<unit>{_UNIT})(?P<part>{AND_A_PART}(?! {_UNIT}))?"
    r"(?:(?<=h)(?P<minutes>[0-5]\d)(?![\d]| ?min))?"
)
_PHRASE = re.compile(
    rf"(?<![\w/.])(?:(?P<overnight>over[ -]?night|all night)"
    rf"|(?P<vague>(?:a few|few|several|some) {_MORE}{_UNIT})"
    rf"|(?:between (?P<from>{NUMBER}) and |(?P<low>{NUMBER})(?!-(?!to)[a-z]){_TO}(?![1-7]/))?"
    rf"(?P<amount>{_COUNT}[ -]?{_MORE}{_UNIT}))"
)
_SMALLER_UNIT = re.compile(r"\.?(?:,? and |, | )?")
_UPPER_BOUND = re.compile(
    rf"\.?(?:{_TO}|,? (?:or|and|but) (?:for |even |preferably |ideally )*(?:up to )?|,? up to )"
)
_OR_NUMBER = re.compile(rf" or ({NUMBER})(?=$|[,.;)]| (?:more|longer|until|till|to|and)\b)")
_AT_LEAST = re.compile(r"\b(?:at least|(?:a )?minimum(?: of)?|no less than)(?: for)? $")
_AT_MOST = re.compile(
    r"\b(?:up to|at most|(?:a )?maximum(?: of)?|not? (?:more|longer) than|less than|under) $"
)
_OR_LONGER = re.compile(r",? (?:or (?:more|longer)|at least(?=$|[,.;)]))\b")
_EACH = re.compile(r" (?:per|a|(?:on |for )?each|to the) (?:side|batch|pound|lb|kg|kilo)\b")
# These make it a moment or a frequency: "after 5 minutes", "an hour before serving".
_MOMENT_BEFORE = re.compile(
    r"\b(?:every|after|each|per|once|twice|times|within|at|in"
    r"|(?:in|during) the (?:last|final|first))"
    r"(?: about| around| approximately)? $"
)
_MOMENT_AFTER = re.compile(r" (?:ahead|in advance|later|earlier|ago|old|into|intervals?)\b|-old")
_BEFORE = re.compile(r" (?:before|prior)\b")
_LASTING = re.compile(r"\b(?:for|let|leave|allow|rest|stand|sit|cool|chill|wait)\b")
_ORDINAL = re.compile(r"(?:a|another) second (?!or\b|more\b|longer\b|to\b|and\b|until\b)")
# Every phrase has one of these. Finding them is far quicker than trying each word as a number.
_ANCHOR = re.compile(
    r"(?:min(?:ute)?|hour|hr|sec(?:ond)?|day|week|month|night|h(?<=\dh)|h(?<=\d h))s?(?![a-z])"
)
_LONGEST_PHRASE = 50  # characters before its unit
_REACH = 40  # characters before a phrase in which a word can govern it


def find_durations(text: str) -> Iterator[Duration]:
    """Yields the durations in lower-case `text`, but not its moments or frequencies."""
    at = 0
    while phrase := _next_phrase(text, at):
        start, (at, least, most) = phrase.start(), _bounds(text, phrase)
        if (link := _UPPER_BOUND.match(text, at)) and (upper := _PHRASE.match(text, link.end())):
            end, _, higher = _bounds(text, upper)
            if least and higher and higher > least:
                at, most = end, higher
        if _is_moment(text, start, at):
            continue
        is_range, reach = least != most, max(start - _REACH, 0)
        if bound := _AT_LEAST.search(text, reach, start):
            start, most = bound.start(), most if is_range else None
        elif bound := _AT_MOST.search(text, reach, start):
            start, least = bound.start(), None
        if longer := _OR_LONGER.match(text, at):
            at, most = longer.end(), None
        elif each := _EACH.match(text, at):
            at = each.end()
        yield Duration(start, at, least, most)


def _next_phrase(text: str, at: int) -> re.Match[str] | None:
    for anchor in _ANCHOR.finditer(text, at):
        first = max(anchor.start() - _LONGEST_PHRASE, at)
        first = max(first, text.rfind(" for ", first, anchor.start()))
        if phrase := _PHRASE.search(text, first, anchor.end() + 1):
            return phrase
    return None


def _bounds(text: str, phrase: re.Match[str]) -> tuple[int, int | None, int | None]:
    """Returns where a phrase ends, and its least and most seconds."""
    if phrase["overnight"]:
        return phrase.end(), *_OVERNIGHT
    amount = None if phrase["vague"] else _AMOUNT.match(text, phrase.start("amount"))
    if amount is None:
        return phrase.end(), None, None
    (most, unit), end = _seconds(amount), amount.end()
    low = phrase["from"] or phrase["low"]
    gap = _SMALLER_UNIT.match(text, end)
    if gap and (rest := _AMOUNT.match(text, gap.end())) and (more := _seconds(rest)[0]) < unit:
        most, end = most + more, rest.end()  # "1 hour 15 minutes"
    least = value_of(low) * unit if low else most
    if not low and (other := _OR_NUMBER.match(text, end)):  # "a minute or two"
        most, end = max(most, value_of(other[1]) * unit), other.end()
    # The first number may have a smaller unit that goes unsaid: "45 to 1 hour".
    return end, round(least if least <= most else min(least / 60, most)), round(most)


def _seconds(amount: re.Match[str]) -> tuple[float, int]:
    """Returns the seconds in an amount, and in its unit."""
    name, words = amount["unit"], amount["count"]
    unit = _SECONDS.get(name[:2]) or _SECONDS[name[0]]
    count = 2 if "couple" in words else 1 if words in ("a", "an", "another") else value_of(words)
    return (count + value_of(amount["part"] or "")) * unit + 60 * int(amount["minutes"] or 0), unit


def _is_moment(text: str, start: int, end: int) -> bool:
    reach = max(start - _REACH, 0)
    if _MOMENT_BEFORE.search(text, reach, start) or _MOMENT_AFTER.match(text, end):
        return True
    if _ORDINAL.match(text, start):  # "a second bowl"
        return True
    return bool(_BEFORE.match(text, end)) and not _LASTING.search(text, reach, start)
