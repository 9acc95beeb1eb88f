"""Reads one cell of a table."""

import ast
import json
import re
import warnings
from typing import NamedTuple

from pyrecipe.errors import InputError
from pyrecipe.text.io.fields import show

_LIST = re.compile(r"""(?:\[|c\()\s*+(?:["']|\]$)""")  # as JSON, Python or R writes one
_NO_VALUE = ("NA", "N/A", "NaN", "nan", "NULL", "null", "character(0)")
_SENTENCES = re.compile(r"[^\W\d]{2}[.!]\s++[A-Z\d]|\S\s?[\n|]\s*+\S|[\"'], ?[\"']")
_PROSE = re.compile(r"[^\W\d]{2}[.!。](?:\s|$|[\"'])|(?:\b[^\W\d]++\W++(?:\d++\W++)?){3}[^\W\d]")
_DURATION = re.compile(r"(?:[\d\W]++(?:(?:min|h|sec)[a-z]*+|to|and))++\.?", re.IGNORECASE)
_OBJECTS = re.compile(r"""\[\s*+\{\s*+["']""")
_LONGEST_LABEL = 6  # words
_SHOWN = 2_000  # characters of a cell that show what it holds


class Row(NamedTuple):
    place: str
    line: int
    cells: dict[str, list[str]]  # those that have a value, by what their columns hold
    all_cells: list[str]


def value_of(cell: str) -> str:
    value = cell.strip()
    return "" if value in _NO_VALUE else value


def is_prose(cell: str) -> bool:
    """Whether a cell has a full stop or four words, unlike "Grill" and "10 min"."""
    return is_list(cell) or bool(_PROSE.search(cell, 0, _SHOWN) and not _DURATION.fullmatch(cell))


def is_sentence(cell: str) -> bool:
    """Whether prose has a full stop or some length, unlike "Cook on the stove top"."""
    is_long = cell.count(" ", 0, _SHOWN) >= _LONGEST_LABEL or has_sentences(cell)
    return is_prose(cell) and (is_long or is_list(cell) or cell.endswith((".", "!")))


def has_sentences(cell: str) -> bool:
    """Whether a cell holds more than one sentence, line or item."""
    return _SENTENCES.search(cell, 0, _SHOWN) is not None


def is_list(cell: str) -> bool:
    return _LIST.match(cell) is not None


def has_objects(cell: str) -> bool:
    """Whether a cell holds a list of objects, as a data frame that was made from JSON has."""
    return _OBJECTS.match(cell) is not None


def list_in(cell: str, place: str) -> list[str] | None:
    """Parses a cell that holds a list of strings. Returns None for any other cell."""
    if not is_list(cell):
        return None
    try:
        try:
            items = json.loads(cell, strict=False)
        except ValueError:
            with warnings.catch_warnings(action="ignore"):  # of unknown escapes
                items = ast.literal_eval(f"[{cell[2:-1]}]" if cell[0] == "c" else cell)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        items = None
    if not (isinstance(items, list) and all(isinstance(item, str) for item in items)):
        raise InputError(f"{place}: a cell starts as a list of strings, but is none: {show(cell)}")
    return items
