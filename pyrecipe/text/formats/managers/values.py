"""Reads the values of an export, whatever types a damaged one has."""

import math
from collections.abc import Iterable, Mapping

Object = Mapping[str, object]


def objects(value: object) -> list[Object]:
    return [item for item in as_list(value) if isinstance(item, Mapping)]


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [] if value is None else [value]


def text(value: object) -> str:
    """Returns a string or a number as text, and an object as its name."""
    if isinstance(value, Mapping):
        value = value.get("name")
    if type(value) is float or (type(value) is int and value.bit_length() < 64):
        return f"{value:.10g}"
    return value.strip() if isinstance(value, str) else ""


def amount(value: object) -> str:
    """Returns a quantity as people write it: 2 for "2.0000", and nothing for 0."""
    try:
        number = round(float(text(value)), 3)
    except ValueError:
        return text(value)
    return text(number) if number and math.isfinite(number) else ""


def ingredient(words: Iterable[str], *remarks: str) -> str:
    """Returns a line such as "2 cups flour, sifted"."""
    return ", ".join(filter(None, [" ".join(filter(None, words)), *remarks]))


def heading(value: object) -> list[str]:
    """Returns the line that names a group of ingredients, if it has a name."""
    name = text(value).rstrip(":")
    return [f"{name}:"] if name else []


def in_order(items: list[Object], key: str) -> list[Object]:
    def number(item: Object) -> float:
        value = item.get(key)
        return value if isinstance(value, int | float) else 0

    return sorted(items, key=number)
