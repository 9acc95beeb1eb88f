"""Finds a table's header and its separator, by comparing the lines that could be one."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pyrecipe.text.english.word_lists import WordLists
from pyrecipe.text.formats.table.cells import is_prose
from pyrecipe.text.io.fields import MAX_TEXT

MAX_PREAMBLE = 50  # lines above the header

_SEPARATORS = ",;\t|"
_LONGEST_NAME = 100  # characters
_NOT_NAME = re.compile(r"\([^()]*+\)|[\W_]")
_KEY_OF_NAME = WordLists(Path(__file__).with_suffix(".toml")).group_of("columns")
_PREFERENCE = {name: rank for rank, name in enumerate(_KEY_OF_NAME)}
_NUMBERED = re.compile(r"(step|direction|instruction|ingredient)s?\d+")
_OTHER_KEYS = re.compile(r"\w+_(?:among|spans)|links|entities")
_WITH_WORDS = {"steps", "numbered steps", "text", "step"}
# A quick first test, since every row is tried.
_MAY_NAME_WORDS = re.compile(
    rf"\W{{0,9}}+(?:{'|'.join({n[:3] for n, k in _KEY_OF_NAME.items() if k in _WITH_WORDS})})",
    re.IGNORECASE,
)
# A row of data may well have a cell that says "Notes" or "Time", but not these.
_TELLING = {*_WITH_WORDS, "title", "id", "ingredients", "numbered ingredients", "actions", "states"}


@dataclass(frozen=True)
class Header:
    """`named` maps what columns may hold, going by their names, to their positions.

    The positions are in the order of the names' preference.
    """

    separator: str
    cells: list[str]
    named: dict[str, list[int]]

    @property
    def strength(self) -> int:
        """How many kinds of column it names that make it a header."""
        return len(self.named.keys() & _TELLING) + (len(self.named.get("numbered steps", ())) > 1)

    def name(self, position: int) -> str:
        return _name(self.cells[position])


def find_header(lines: Sequence[str]) -> tuple[int, Header] | None:
    """Returns the header among the first `lines` of a table, after its index.

    A title such as "Cooking instructions" names a column of steps too, so the first line that
    names two kinds of column, or is a row of names above some steps, is preferred.
    """
    weak = []
    for index, header in _candidates(lines):
        if header.strength > 1 or _is_above_steps(header, lines[index + 1 :]):
            return index, header
        weak.append((index, header))
    # Of a title and the header below it, the header has more cells.
    return max(weak, key=lambda each: _rank(each[1], lines[each[0] + 1 :]), default=None)


def has_header(text: str) -> bool:
    """Whether text of no known format is a table."""
    found = (header for _, header in _candidates(text.split("\n")) if header.strength > 1)
    header = next((header for header in found if header.named.keys() & _WITH_WORDS), None)
    # Markdown draws its tables with bars at each end.
    return header is not None and not (header.separator == "|" and not header.cells[0])


def next_header(cells: list[str], header: Header) -> Header | None:
    """Returns the header that a row is, if it starts a table with other columns."""
    if not any(map(_MAY_NAME_WORDS.match, cells)) or cells == header.cells or _has_data(cells):
        return None
    found = _as_header(cells, header.separator)
    return found if found and found.strength > 1 else None


def _as_header(cells: list[str], separator: str) -> Header | None:
    """Returns the header that a row would be, if it names columns of recipes or sentences."""
    named: dict[str, list[int]] = {}
    names = [_name(cell) for cell in cells]
    for position in sorted(range(len(cells)), key=lambda at: _PREFERENCE.get(names[at], 0)):
        if key := _key(cells[position], names[position]):
            named.setdefault(key, []).append(position)
    # Beside these, the steps may be under any name.
    is_of_recipes = "title" in named and bool(named.keys() & {"ingredients", "actions"})
    return Header(separator, cells, named) if named.keys() & _WITH_WORDS or is_of_recipes else None


def _candidates(lines: Sequence[str]) -> Iterator[tuple[int, Header]]:
    for index, line in enumerate(lines[:MAX_PREAMBLE]):
        found = [h for mark in _SEPARATORS if (h := _as_header(_cells(line, mark), mark))]
        if found:
            yield index, max(found, key=lambda header: (header.strength, len(header.named)))


def _is_above_steps(header: Header, below: Sequence[str]) -> bool:
    row = _cells(next(filter(str.strip, below), ""), header.separator)
    steps = [cell for at in header.named.get("steps", []) for cell in row[at : at + 1]]
    return _rank(header, below)[0] > 1 and any(map(is_prose, steps))


def _rank(header: Header, below: Sequence[str]) -> tuple[int, bool]:
    names = [cell for cell in header.cells if cell.strip()]
    return 0 if _has_data(names) else len(names), any(map(str.strip, below))


def _has_data(cells: list[str]) -> bool:
    """A row of data can have a cell that says "Method", beside a sentence or a number."""
    return any((cell.endswith((".", "]")) and len(cell) > 10) or cell.isdecimal() for cell in cells)


def _cells(line: str, separator: str) -> list[str]:
    if len(line) > MAX_TEXT:
        return []
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _name(cell: str) -> str:
    return _NOT_NAME.sub("", cell).lower() if len(cell) <= _LONGEST_NAME else ""


def _key(cell: str, name: str) -> str | None:
    if numbered := _NUMBERED.fullmatch(name):
        return "numbered ingredients" if numbered[1] == "ingredient" else "numbered steps"
    if name and _OTHER_KEYS.fullmatch(key := cell.strip().lower().replace(" ", "_")):
        return key
    return _KEY_OF_NAME.get(name)
