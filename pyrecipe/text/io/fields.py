"""Typed access to one JSON object, with errors that name its place and the key at fault."""

import math
import re
import reprlib
from collections.abc import Mapping, Sequence
from typing import cast

from pyrecipe.errors import InputError

MAX_TEXT = 100_000  # characters in one sentence, step or other string

SURROGATE = re.compile("[\ud800-\udfff]")

# The value of a key that appears twice: a fault only if the key is read.
REPEATED = ...


class Fields:
    """An object's values by key, in any letter case. A null counts as a missing key."""

    def __init__(self, value: object, place: str) -> None:
        self.place = place
        if not isinstance(value, (dict, Mapping)):  # the second test is slow
            raise self.error(f"expected an object, found {show(value)}")
        self.keys = tuple(map(str, value))
        self.values: dict[str, object] = {}
        for key, item in value.items():
            name = str(key).strip().lower()
            self.values[name] = REPEATED if name in self.values else item

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def get(self, key: str) -> object:
        value = self.values.get(key)
        if value is REPEATED:
            raise self.error(f"the key {show(key)} appears twice")
        return value

    def peek(self, key: str) -> object:
        """Returns the value of a key as it was spelled, without refusing a repeated one."""
        return self.values.get(key.strip().lower())

    def given(self) -> list[str]:
        """Returns the keys that have a value, as they were spelled."""
        return [key for key in self.keys if self.peek(key) is not None]

    def string(self, key: str) -> str | None:
        value = self.get(key)
        if value is None or (type(value) is str and len(value) <= MAX_TEXT and value.isascii()):
            return value
        return self._checked(value, repr(key))

    def name(self, key: str) -> str | None:
        """Reads an identifier, which databases and spreadsheets often export as a number."""
        value = self.get(key)
        if isinstance(value, float) and math.isfinite(value):
            return str(int(value) if value.is_integer() else value)  # data frames write 7 as 7.0
        return str(value) if type(value) is int else (self.string(key) or "").strip() or None

    def sequence(self, key: str) -> Sequence[object] | None:
        value = self.get(key)
        if value is None or isinstance(value, list | tuple):
            return value
        raise self.error(f"{key!r} must be a list, found {show(value)}")

    def strings(self, key: str) -> tuple[str, ...] | None:
        """Reads a list of strings, stripped, without the blank ones."""
        items = self.sequence(key)
        if items is None:
            return None
        try:  # All at once is quicker, and a fault is rare.
            is_plain = len(text := "".join(cast(list[str], items))) <= MAX_TEXT and text.isascii()
        except TypeError:
            is_plain = False
        for item in () if is_plain else items:
            self._checked(item, f"each item of {key!r}")
        return tuple(filter(None, map(str.strip, cast(list[str], items))))

    def nested(self, key: str) -> "Fields":
        """Returns the object under `key`, empty if there is none."""
        value = self.get(key)
        return Fields({} if value is None else value, f"{self.place}: in {key!r}")

    def _checked(self, value: object, what: str) -> str:
        if not isinstance(value, str):
            raise self.error(f"{what} must be a string, found {show(value)}")
        if len(value) > MAX_TEXT:
            raise self.error(f"{what} must be at most {MAX_TEXT:,} characters long")
        if not value.isascii() and (half := SURROGATE.search(value)):
            raise self.error(f"{what} must be valid Unicode, found the lone surrogate {half[0]!a}")
        return value


def show(value: object) -> str:
    """Formats a value as part of a one-line message: short, whatever its size or depth."""
    shown = reprlib.repr(value)
    return shown if len(shown) <= 100 else f"{shown[:97]}..."
