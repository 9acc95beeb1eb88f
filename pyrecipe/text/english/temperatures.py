"""Finds the temperatures and heat settings in a sentence, as text and in degrees Celsius."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pyrecipe.text.english.numbers import value_of

# As British cookery books convert them.
_GAS_MARKS = {0.25: 110, 0.5: 120, 1: 140, 2: 150, 3: 160, 4: 180, 5: 190, 6: 200, 7: 220}
_GAS_MARKS |= {8: 230, 9: 240, 10: 260}
_HOTTEST_CELSIUS = 260  # Of a home oven, so that a higher number with no scale is Fahrenheit.


class Temperature(NamedTuple):
    start: int
    end: int
    celsius: int | None  # None for "medium heat", or for degrees that could be on either scale.


_DEGREES = r"(?:[°º˚⁰]|degrees?\b|degs?\b(?:\.(?= ?[cf]\b))?)"
_SCALE = r"(?:celsius|centigrade|fahrenheit|[cf](?![a-z]))"
_READING = (
    rf"(?:(?P<number>(?:(?<![\w°])[-\u2212])?\d{{1,3}}(?:\.\d)?)"
    rf"(?:(?: ?{_DEGREES})? ?(?:[-\u2010-\u2015]|to|or) ?\d{{2,3}})?"
    rf"(?: ?{_DEGREES}(?: ?(?P<scale>{_SCALE}))?| ?(?P<sign>[℃℉])"
    rf"|(?<=\d\d) ?(?P<letter>{_SCALE}))"
    r"|(?:gas(?: mark)?|regulo) ?(?P<gas>[¼½]|1/[24]|10|[1-9])(?!\d))"
)
_LEVEL = r"(?:very )?(?:low|medium|med|high|moderate|gentle|slow|lowest|highest|maximum)"
_LEVELS = rf"{_LEVEL}(?:(?:[-/ ]|[- ]to[- ]| or ){_LEVEL}){{0,2}}"
_FIRST = re.compile(
    rf"(?<![\w./])(?=[-\u2212\dbghlmqrsv])(?:{_READING}"
    rf"|{_LEVELS}[- ](?:heat|flame|fire|oven|temperature|setting|power)\b"
    r"|(?:very |moderately )?(?:hot|quick|brisk) (?:oven|fire)\b|(?<=at )room temperature"
    rf"|(?:(?<=\bon )|(?<=\bto )){_LEVELS}(?=$|[,.;)]| (?:for|and|until|then)\b| \d)"
    r"|(?:(?<=oven to )|(?<=bake at ))(?P<bare>[1-5]\d[05])(?=$|[,.;)]| (?:for|and|until)\b))"
)
# The same temperature in other words: "200°C (180°C fan, gas 6)".
_SAME = re.compile(rf"(?: fan)?[ ,/(]{{1,3}}(?:(?:or|about|around|fan) |~)?{_READING}(?: fan\b)?")
_ANGLE = re.compile(r"\b(?:rotat\w+|angle|turn(?!.*\b(?:oven|heat|up|down|to)\b))")
# Every phrase has one of these near its start. They are far quicker to find than the phrases.
_ANCHOR = re.compile(
    r"[°º˚⁰℃℉]| (?:low|med|high)|deg|gas|regulo|temperature|bake at|heat|flame|fire|oven"
    r"|setting|power|c(?:(?<=\d\dc)|(?<=\d\d c))|f(?:(?<=\d\df)|(?<=\d\d f))"
)
_LONGEST_START = 30  # characters before the anchor


def find_temperatures(text: str) -> Iterator[Temperature]:
    """Yields the temperatures in lower-case `text`. Those that restate one are part of it."""
    if not (anchor := _ANCHOR.search(text)):
        return
    at = max(anchor.start() - _LONGEST_START, 0)
    while first := _FIRST.search(text, at):
        readings, start, at = [first], first.start(), first.end()
        while same := _SAME.match(text, at):
            readings.append(same)
            at = same.end()
        if text.count("(", start, at) > text.count(")", start, at):
            at = text.find(")", at, at + 20) + 1 or at
        if first["bare"]:
            yield Temperature(start, at, _without_scale(int(first["bare"])))
        elif not _is_other_measure(text, readings):
            yield Temperature(start, at, _celsius(readings))


def _degrees(reading: re.Match[str]) -> float:
    return float(reading["number"].replace("\u2212", "-"))


def _scale(reading: re.Match[str]) -> str:
    name = reading["scale"] or reading["letter"] or reading["sign"] or ""
    return {"℃": "c", "℉": "f"}.get(name, name[:1])


def _is_other_measure(text: str, readings: list[re.Match[str]]) -> bool:
    """Whether it is an angle, or cups: "rotate 90 degrees", "12 c water"."""
    first = readings[0]
    if len(readings) > 1 or not first["number"]:
        return False
    if first["letter"] == "c":
        return _degrees(first) in range(20)
    return not _scale(first) and bool(
        _ANGLE.search(text, max(first.start() - 30, 0), first.end() + 8)
    )


def _celsius(readings: list[re.Match[str]]) -> int | None:
    """Prefers the writer's own figure in Celsius. Of a range, it takes the first number."""
    degrees = {_scale(each): _degrees(each) for each in reversed(readings) if each["number"]}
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
