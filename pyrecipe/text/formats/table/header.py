"""Finds a table's header, its separator, and what each column holds."""

import csv
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pyrecipe.text.english.word_lists import WordLists
from pyrecipe.text.label_keys import nearest_label_key

MAX_PREAMBLE = 50  # lines above the header

_SEPARATORS = ",;\t|"
_NOT_NAME = re.compile(r"\([^()]*+\)|[\W_]")
_KEY_OF_NAME = WordLists(Path(__file__).with_suffix(".toml")).group_of("columns")
_NUMBERED = re.compile(r"(step|direction|instruction|ingredient)s?\d+")
_OTHER_KEYS = re.compile(r"\w+_(?:among|spans)|links")


@dataclass(frozen=True)
class Header:
    """`columns` maps a record's keys to the positions of their cells."""

    separator: str
    cells: list[str]
    columns: dict[str, list[int]]


def find_header(lines: Iterable[str], least: int = 1) -> Header | None:
    """Finds the first line that names a column of steps or sentences, among `least` known ones.

    Reads `lines` no further than the header.
    """
    for _, line in zip(range(MAX_PREAMBLE), lines, strict=False):
        found = [header for mark in _SEPARATORS if (header := _header(line, mark))]
        best = max(found, key=lambda header: len(header.columns), default=None)
        if best and len(best.columns) >= least:
            return best
    return None


def with_near_misses(header: Header) -> Header:
    """Adds the unread columns that are named nearly as labels are, so that they get reported."""
    read = {position for positions in header.columns.values() for position in positions}
    near = {
        cell: [position]
        for position, cell in enumerate(header.cells)
        if position not in read and nearest_label_key(cell)
    }
    return replace(header, columns=header.columns | near)


def has_header(text: str) -> bool:
    """Whether text of no known format is a table."""
    header = find_header(text.split("\n"), least=2)
    # Markdown draws its tables with bars at each end.
    return header is not None and not (header.separator == "|" and not header.cells[0])


def _header(line: str, separator: str) -> Header | None:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return None
    columns = _columns(cells)
    return Header(separator, cells, columns) if columns.keys() & {"steps", "text"} else None


def _columns(cells: Sequence[str]) -> dict[str, list[int]]:
    names = [_NOT_NAME.sub("", cell).lower() for cell in cells]
    columns: dict[str, list[int]] = {}
    for name, key in _KEY_OF_NAME.items():
        if name in names and key not in columns:
            columns[key] = [position for position, other in enumerate(names) if other == name]
    numbered: dict[str, list[int]] = {}
    for position, (cell, name) in enumerate(zip(cells, names, strict=True)):
        if match := _NUMBERED.fullmatch(name):
            key = "ingredients" if match[1] == "ingredient" else "steps"
            numbered.setdefault(key, []).append(position)
        elif _OTHER_KEYS.fullmatch(key := cell.strip().lower().replace(" ", "_")):
            columns[key] = [position]
    return _settled(numbered | columns)


def _settled(columns: dict[str, list[int]]) -> dict[str, list[int]]:
    """Leaves either 'text', for a table of sentences, or 'steps', for one of recipes."""
    step, description = columns.pop("step", None), columns.pop("description", None)
    text, steps = columns.pop("text", None), columns.pop("steps", None)
    is_labelled = bool(columns.keys() & {"actions", "states"})
    has_recipes = steps or "ingredients" in columns or (step and "title" in columns)
    words = (text or steps if is_labelled else steps or text) or (step and (description or step))
    if words:
        columns["text" if is_labelled or (text and not has_recipes) else "steps"] = words
    return columns
