"""Finds how long a sentence says that something takes, as text and in seconds."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pyrecipe.text.english.numbers import AND_A_PART, NUMBER, value_of

# By the start of the unit's name.
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "mo": 2_592_000}
_SECONDS["y"] = 31_536_000
_OVERNIGHT = 8 * 3600, 12 * 3600


class Duration(NamedTuple):
    """A bound is None where the text gives none: "at least an hour", "a few minutes"."""

    start: int
    end: int
    min_seconds: int | None
    max_seconds: int | None


_NAMES = r"(?:min(?:ute)?|hour|hr|sec(?:ond)?|day|week|month|year)s?"
_UNIT = rf"(?:{_NAMES}|(?<=\d)[hms]|(?<=\d )h)(?![a-z])"
_MORE = r"(?:(?:(?:or )?more|or so|\+|additional|extra|further|full|good|whole) )?"
_CLAUSE_END = r"(?=$|[,.;)](?!\d)| (?:more|longer|until|till|to|and)\b)"
_COUNT = rf"(?:{NUMBER}(?: (?:of )?an?)?|(?:a )?couple(?: of)?|another|an?)"
_TO = r" ?(?:[-\u2010-\u2015~]|to|or|-to-|- to) ?"
_NO_MORE = r"(?:up to|at most|(?:a )?maximum(?: of)?|not? (?:more|longer) than)"
_AMOUNT = re.compile(
    rf"(?P<count>{_COUNT})[ -]?{_MORE}(?P<unit>{_UNIT})(?P<part>{AND_A_PART}(?! {_UNIT}))?"
    r"(?P<minutes>(?<=h)[0-5]\d(?!\d)(?: ?m(?:in(?:ute)?s?)?\b)?"
    r"|(?:(?<=[hr])|(?<=rs)) [0-5]\d(?=$|[,.;)](?!\d)| (?:at|until|or until)\b))?"
)
_PHRASE = re.compile(
    rf"(?<![\w/.])(?<!\d[,:])(?:(?P<overnight>over[ -]?night|all night)"
    rf"|(?P<vague>(?:a few|few|several|some) {_MORE}{_UNIT})"
    rf"|(?:between (?P<from>{NUMBER}) and |(?P<low>{NUMBER})(?!-(?!to)[a-z])"
    rf"(?:{_TO}(?![1-7]/)|,? (?:and|or|but) {_NO_MORE} ))?"
    rf"(?P<amount>{_COUNT}[ -]?{_MORE}{_UNIT}))"
)
_SMALLER_UNIT = re.compile(r"\.?(?:,? and |, | )?")
_EXTRA = re.compile(r" (?:more|longer|less|if)\b")
_OTHER_BOUND = re.compile(
    rf"\.?(?:,? (?:or|and|but) (?:for |even |preferably |ideally )*"
    rf"(?:{_NO_MORE} |(?P<lower>at least ))?|{_TO}|,? up to )"
)
_OR_NUMBER = re.compile(rf" or ({NUMBER}){_CLAUSE_END}")
_NOT_MORE = re.compile(r"(?:\b(?:not|never)|n['\u2019]t) [^,;]+ (?P<words>(?:more|longer) than) $")
_AT_LEAST = re.compile(
    r"\b(?:at least|(?:a )?minimum(?: of)?|not? (?:less|fewer) than"
    r"|(?<!no )(?<!not )(?:more|longer) than|(?<=for )over)(?: for)? $"
)
_AT_MOST = re.compile(rf"\b(?:{_NO_MORE}|less than|under) $")
_OR_LONGER = re.compile(rf",? (?:or (?:more|longer)\b|(?:at least|minimum){_CLAUSE_END})")
_OR_LESS = re.compile(rf",? (?:or less|at (?:the )?most|max(?:imum)?){_CLAUSE_END}")
_OPEN_ENDED = re.compile(r"\+|or more")  # "20+ minutes"
_EACH = re.compile(
    r" (?:(?:per|a|(?:on |for )?(?:each|every|both)|to the) (?:[\d.]+ ?)?"
    r"(?:side|batch|pound|lb|k?g|kilo(?:gram)?|gram|inch)s?|at a time)\b"
)
# These make it a moment or a frequency: "after 5 minutes", "an hour before serving".
_MOMENT_BEFORE = re.compile(
    r"\b(?:every|after|each|per|once|twice|times|within|at|in"
    r"|(?:in|during) the (?:last|final|first))"
    r"(?: about| around| approximately| roughly| another| an? (?:further|additional)| just| only"
    r"| at least| the first)* $"
    r"|(?<!for )\bthe $"  # "the 5-minute rice"
)
_MOMENT_AFTER = re.compile(
    r" (?:ahead|in advance|beforehand|later|earlier|ago|old|into|intervals?|from the end|to go"
    r"|remain(?:s|ing)?|(?:are |is )?left|ha(?:s|ve) (?:passed|elapsed))\b|-old"
)
_BEFORE = re.compile(r" (?:before|prior|after)\b")
_LASTING = re.compile(
    r"\b(?:for|let|leave|allow|rest|stand|sit|cool|chill|wait)\b"
    # With no object in between: "simmer 5 minutes before adding", but "boil it an hour before".
    r"|\b(?:simmer|bake|cook|boil|fry|saut[eé]|roast|grill|steam|stir|knead|beat|marinate|soak"
    r"|steep|refrigerate|freeze)(?: about| another)? $"
)
_ORDINAL = re.compile(r"(?:a|another) second (?!or\b|more\b|longer\b|to\b|and\b|until\b)")
_BARE_LETTER = re.compile(r"[^a-z]+[ms]")  # Only "for" tells "30s" and "2m" from other things.
_FOR = re.compile(r"\bfor (?:about |~|at least |up to )?$")
# Every phrase has one of these. Finding them is far quicker than trying each word as a number.
_ANCHOR = re.compile(rf"(?:{_NAMES}|night|h(?<=\dh)|h(?<=\d h)|m(?<=\dm)|s(?<=\ds))(?![a-z])")
_DIGIT = re.compile(r"\d")  # With none, a phrase has one of these, which are quicker still.
_STEMS = "min", "hour", "hr", "sec", "day", "week", "month", "year", "night"
_LONGEST_PHRASE = 50  # characters before its unit
_REACH = 40  # characters before a phrase in which a word can govern it


def find_durations(text: str) -> Iterator[Duration]:
    """Yields the durations in lower-case `text`, but not its moments or frequencies."""
    if not (any(map(text.__contains__, _STEMS)) or _DIGIT.search(text)):
        return
    at = 0
    while phrase := _next_phrase(text, at):
        start, (at, least, most) = phrase.start(), _bounds(text, phrase)
        if (link := _OTHER_BOUND.match(text, at)) and (other := _PHRASE.match(text, link.end())):
            end, lower, higher = _bounds(text, other)
            if link["lower"] and least and lower and lower < least:
                at, least = end, lower
            elif least and most and higher and higher > most:
                at, most = end, higher
        if not _is_moment(text, start, at):
            duration = _qualified(text, Duration(start, at, least, most))
            at = duration.end
            yield duration


def _qualified(text: str, duration: Duration) -> Duration:
    """Takes in the words around a duration that open a bound, or say what it is for."""
    start, end, least, most = duration
    is_range, reach = least != most, max(start - _REACH, 0)
    if _OPEN_ENDED.search(text, start, end):
        most = None
    if bound := _NOT_MORE.search(text, reach, start):
        start, least = bound.start("words"), None
    elif bound := _AT_LEAST.search(text, reach, start):
        start, most = bound.start(), most if is_range else None
    elif bound := _AT_MOST.search(text, reach, start):
        start, least = bound.start(), None
    if longer := _OR_LONGER.match(text, end):
        end, most = longer.end(), None
    elif less := _OR_LESS.match(text, end):
        end, least = less.end(), least if is_range else None
    elif each := _EACH.match(text, end):
        end = each.end()
    return Duration(start, end, least, most)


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
    least = value_of(low) * unit if low else most
    if unit > 1 and gap and (rest := _PHRASE.match(text, gap.end())) and rest["amount"]:
        smaller = _AMOUNT.match(text, rest.start("amount"))
        more, its_unit = _seconds(smaller) if smaller else (unit, unit)
        # "1 hour 15 minutes" and "1 hour and 15 to 20 minutes", but not "10 minutes more".
        if smaller and more < unit and not (gap[0] == ", " and _EXTRA.match(text, smaller.end())):
            fewer = min(value_of(rest["low"]) * its_unit, more) if rest["low"] else more
            least, most, end = least if low else most + fewer, most + more, smaller.end()
    if not low and (other := _OR_NUMBER.match(text, end)):  # "a minute or two"
        most, end = max(most, value_of(other[1]) * unit), other.end()
    # The first number may have a smaller unit that goes unsaid: "45 to 1 hour".
    return end, round(least if least <= most else min(least / 60, most)), round(most)


def _seconds(amount: re.Match[str]) -> tuple[float, int]:
    """Returns the seconds in an amount, and in its unit."""
    name, words = amount["unit"], amount["count"]
    unit = _SECONDS.get(name[:2]) or _SECONDS[name[0]]
    count = 2 if "couple" in words else 1 if words in ("a", "an", "another") else value_of(words)
    minutes = value_of(amount["minutes"] or "")
    return (count + value_of(amount["part"] or "")) * unit + 60 * minutes, unit


def _is_moment(text: str, start: int, end: int) -> bool:
    reach = max(start - _REACH, 0)
    if _MOMENT_BEFORE.search(text, reach, start) or _MOMENT_AFTER.match(text, end):
        return True
    if _ORDINAL.match(text, start):  # "a second bowl"
        return True
    if _BARE_LETTER.fullmatch(text, start, end) and not _FOR.search(text, reach, start):
        return True
    return bool(_BEFORE.match(text, end)) and not _LASTING.search(text, reach, start)
