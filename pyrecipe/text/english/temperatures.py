"""Finds the temperatures and heat settings in a sentence, as text and in degrees Celsius."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pyrecipe.text.english.numbers import value_of

# As British cookery books convert them.
_GAS_MARKS = {0.25: 110, 0.5: 120, 1: 140, 2: 150, 3: 160, 4: 180, 5: 190, 6: 200, 7: 220}
_GAS_MARKS |= {8: 230, 9: 240, 10: 260}
_HOTTEST_CELSIUS = 260  # Of a home oven, so that a higher number with no scale is Fahrenheit.
_MOST_CUPS = 20


class Temperature(NamedTuple):
    start: int
    end: int
    celsius: int | None  # None for "medium heat", or for degrees that could be on either scale.


_DEGREES = r"(?:[°º˚⁰]|[o*'\u2019](?=[cf]\b)|-?degrees?\b|degs?\b(?:\.(?= ?[cf]\b))?)"
_SCALE = r"(?:celsius|centigrade|fahrenheit|[cf](?![a-z]))"
_READING = (
    r"(?:(?P<between>between )?"
    r"(?P<number>(?:(?<![\w°])[-\u2212]|minus )?\d{1,4}(?:[.,]\d\d?)?)"
    rf"(?:(?: ?{_DEGREES})? ?(?:[-\u2010-\u2015]|to|or|(?(between)and|(?!))) ?"
    r"(?P<second>-?\d{1,4}(?:\.\d)?))?"
    rf"(?: ?{_DEGREES}(?: ?(?P<scale>{_SCALE}))?| ?(?P<sign>[℃℉])| ?(?P<letter>{_SCALE}))"
    r"|(?:gas(?: mark)?|regulo|(?:(?<=oven to )|(?<=at ))mark) ?"
    r"(?P<gas>[¼½]|1/[24]|10|[1-9]|(?:one|two|three|four|five|six|seven|eight|nine)\b)(?!\d))"
)
_LEVEL = r"(?:very )?(?:low|medium|med|high|moderate|gentle|slow|lowest|highest|maximum)"
_LEVELS = rf"{_LEVEL}(?:(?:[-/ ]|[- ]to[- ]| or ){_LEVEL}){{0,2}}"
_FIRST = re.compile(
    rf"(?<![\w./])(?<!\d,)(?=[-\u2212\dbghlmqrsv])(?:{_READING}"
    rf"|{_LEVELS}[- ](?:heat|flame|fire|oven|temperature|setting|power)\b"
    r"|(?:very |moderately )?(?:hot|quick|brisk) (?:oven|fire)\b|(?<=at )room temperature"
    rf"|(?:(?<=\bon )|(?<=\bto )){_LEVELS}(?=$|[,.;)]| (?:for|and|until|then)\b| \d)"
    r"|(?P<bare>(?:(?<=oven to )|(?<=\bat )|(?<=heated to )|(?<=heat to ))[1-5]\d[05]"
    r"(?=$|[,.;)](?!\d)| (?:for|and|until)\b)|[1-5]\d[05](?= oven\b)))"
)
# The same temperature in other words: "200°C (180°C fan, gas 6)".
_OVEN = r"(?:fan(?:[- ](?:forced|assisted))?|conventional|convection)"
_SAME = re.compile(
    rf"(?: {_OVEN})?(?:[ ,/(]{{1,3}}(?:(?:or|about|around|{_OVEN}) |~)?"
    r"|(?P<range> ?[-\u2013] ?| to ))"
    rf"{_READING}(?: {_OVEN}\b)?"
)
_CHANGE = r"\b(?:reduc|lower|decreas|drop|increas|rais|turn)[^,;]*"
_CHANGED_FROM = re.compile(rf"{_CHANGE} from $")
_CHANGED_BY = re.compile(r"\bby (?:about |another )?$")
_DIFFERENCE = re.compile(r" (?:lower|higher|hotter|cooler|less|more)\b")
_SETS = re.compile(r"\b(?:at|below|above|under|(?:chill|cool)[^,;]* to) $")
_ANGLES = 30, 45, 60, 90, 120, 180, 360
_ANGLE_BEFORE = re.compile(
    r"\b(?:rotat|turn|spin)(?!.*\b(?:oven|heat|up|down|to|at)\b)|\b(?:cut|slic)[^,;]* at $|\bangle"
)
_ANGLE_AFTER = re.compile(r" (?:angle|turn|(?:anti|counter)?-?clockwise)")
# Every phrase has one of these near its start. They are far quicker to find than the phrases.
_ANCHOR_WORDS = (
    *(" low", " med", " high", " mark", "deg", "gas", "regulo", "temperature", "heat", "flame"),
    *("fire", "oven", "setting", "power", "celsius", "centigrade", "fahrenheit"),
)
_ANCHOR = re.compile("|".join([r"[°º˚⁰℃℉]|at \d|[0-9][ o*'\u2019]?[cf](?![a-z])", *_ANCHOR_WORDS]))
_FIGURE = re.compile(r"[\d°º˚⁰℃℉]")  # With none, only the words need be looked for.
_REACH = 50  # characters before a phrase in which a word can govern it
_LONGEST_START = 30  # characters before the anchor


def find_temperatures(text: str) -> Iterator[Temperature]:
    """Yields the temperatures in lower-case `text`. Those that restate one are part of it."""
    may_have_one = _FIGURE.search(text) or any(map(text.__contains__, _ANCHOR_WORDS))
    if not (may_have_one and (anchor := _ANCHOR.search(text))):
        return
    at = max(anchor.start() - _LONGEST_START, 0)
    while first := _FIRST.search(text, at):
        start, reach = first.start(), max(first.start() - _REACH, 0)
        readings, at = _restated(text, first)
        if (
            _CHANGED_FROM.search(text, reach, start)
            and (to := text.find(" to ", start, at + 9)) > 0
        ):
            at = to  # Only the new temperature counts.
        elif first["bare"]:
            yield Temperature(start, at, _without_scale(int(first["bare"])))
        elif not _is_other_measure(text, readings):
            is_change = _CHANGED_BY.search(text, reach, start) or _DIFFERENCE.match(text, at)
            has_fan = "fan" in text[max(start - 4, 0) : at]
            yield Temperature(start, at, None if is_change else _celsius(readings, has_fan))


def _restated(text: str, first: re.Match[str]) -> tuple[list[re.Match[str]], int]:
    """Returns a reading with those that restate it or end its range, and where they end."""
    readings, end = [first], first.end()
    while (same := _SAME.match(text, end)) and not _is_cups(text, same):
        if same["range"] and not first["number"]:
            break
        readings.append(same)
        end = same.end()
    if text.count("(", first.start(), end) > text.count(")", first.start(), end):
        end = text.find(")", end, end + 20) + 1 or end
    return readings, end


def _degrees(reading: re.Match[str]) -> float:
    return float(reading["number"].replace("\u2212", "-").replace("minus ", "-").replace(",", "."))


def _scale(reading: re.Match[str]) -> str:
    name = reading["scale"] or reading["letter"] or reading["sign"] or ""
    return {"℃": "c", "℉": "f"}.get(name, name[:1])


def _is_other_measure(text: str, readings: list[re.Match[str]]) -> bool:
    """Whether it is an angle, or cups: "rotate 90 degrees", "12 c water"."""
    first = readings[0]
    if len(readings) > 1 or not first["number"]:
        return False
    start, reach = first.start(), max(first.start() - _REACH, 0)
    if _is_cups(text, first):
        return not _SETS.search(text, reach, start)
    if _scale(first) or _degrees(first) not in _ANGLES:
        return False
    return bool(_ANGLE_BEFORE.search(text, reach, start) or _ANGLE_AFTER.match(text, first.end()))


def _is_cups(text: str, reading: re.Match[str]) -> bool:
    """Whether it may be cups, unlike the second reading of "40 F (4 C)"."""
    is_small = reading["letter"] in ("c", "f") and 0 <= _degrees(reading) < _MOST_CUPS
    return is_small and not (reading.re is _SAME and text[reading.start("number") - 1] in "(/")


def _celsius(readings: list[re.Match[str]], has_fan: bool) -> int | None:
    """Prefers the writer's own figure in Celsius. Of a range, it takes the first number, and
    beside a fan oven's the conventional one."""
    numbers = [each for each in readings if each["number"]]
    best_last = sorted(numbers, key=_degrees) if has_fan else reversed(numbers)
    degrees = {_scale(each): _degrees(each) for each in best_last}
    if "c" in degrees:
        return round(degrees["c"])
    if "f" in degrees:
        return _from_fahrenheit(degrees["f"])
    if marks := [each["gas"] for each in readings if each["gas"]]:
        return _GAS_MARKS[value_of(marks[0])]
    return _without_scale(degrees[""]) if degrees else None


def _from_fahrenheit(degrees: float) -> int:
    return round((degrees - 32) / 1.8)


def _without_scale(degrees: float) -> int | None:
    return _from_fahrenheit(degrees) if degrees > _HOTTEST_CELSIUS else None
