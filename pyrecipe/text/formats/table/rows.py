"""Reads a table's rows: a recipe a row, a step a row, or a labelled sentence a row."""

import ast
import csv
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from pyrecipe.errors import InputError, NoRecipe
from pyrecipe.text.formats.table.header import Header, find_header, with_near_misses
from pyrecipe.text.io.fields import Fields, show
from pyrecipe.text.io.lines import MAX_LINE, Line, Stream, parse_json, too_long
from pyrecipe.text.label_keys import BETWEEN_LABELS, KINDS, LABEL_KEYS, near_miss_in_recipe
from pyrecipe.text.layout.cleanup import MAX_BARE_STEPS, declared, make_recipe, split_ingredients
from pyrecipe.text.schema import Kind, Recipe, Record, Sentence, SourceLine, as_record, read_split

_LIST = re.compile(r"""(?:\[|c\()\s*+(?:["']|\]$)""")  # as JSON, Python or R writes one
# Autocorrection turns a lone hyphen into a dash.
_NO_LABELS = ("none", "-", "\N{EN DASH}", "\N{EM DASH}")
_NOT_LABELLED = re.compile(r"\?+|to[ -]?do|tb[acd]", re.IGNORECASE)
# How people, spreadsheets, pandas and databases write a missing value, or a formula's error.
_MISSING_LABELS = re.compile(
    r"#?n/?a|<na>|nan|null|\\N|#(?:value!|ref!|name\?|div/0!|error!)", re.IGNORECASE
)
_FENCE = ["```"]  # ends a table that was pasted from a chat
_NO_VALUE = ("NA", "N/A", "NaN", "nan", "NULL", "null", "character(0)")

# The place of a row, and the cells for each key.
Row = tuple[str, dict[str, list[str]]]


def read(stream: Stream) -> Iterator[Record]:
    lines = stream.lines()
    header = find_header(line for _, line in lines)
    if header is None:
        cause = "no header names a column of directions, instructions, steps, method or text"
        raise NoRecipe(stream.source, cause)
    rows = _rows(lines, with_near_misses(header), stream.source)
    if "text" in header.columns:
        return (_sentence(row, header, stream.source) for row in rows)
    return (recipe for recipe in _recipes(rows, stream.source) if recipe.steps)


def _rows(lines: Iterator[Line], header: Header, source: str) -> Iterator[Row]:
    start = size = 0

    def texts() -> Iterator[str]:
        nonlocal start, size
        for number, line in lines:
            start, size = start or number, size + len(line) + 1
            if size > MAX_LINE:
                raise too_long(f"{source}:{start}", "the row", MAX_LINE)
            yield f"{line.rstrip(' ')}\n"

    # Strictly, or a quote that is never closed would swallow the rows after it.
    reader = csv.reader(texts(), delimiter=header.separator, skipinitialspace=True, strict=True)
    width = len(header.cells)
    try:
        for cells in reader:
            place, start, size = f"{source}:{start}", 0, 0
            if any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{place}: the row has {len(cells)} cells and the header {width}; put quotes "
                    f"around a cell that holds {header.separator!r}"
                )
            if cells not in (header.cells, _FENCE) and any(map(str.strip, cells)):
                cells += [""] * (width - len(cells))
                yield place, {key: _values(cells, at) for key, at in header.columns.items()}
    except csv.Error as error:
        cause = "a quote is never closed" if "end of data" in str(error) else repr(str(error))[1:-1]
        raise InputError(f"{source}:{start}: not valid CSV: {cause}") from None


def _values(cells: list[str], positions: list[int]) -> list[str]:
    values = (cells[position].strip() for position in positions)
    return [value for value in values if value and value not in _NO_VALUE]


def _sentence(row: Row, header: Header, source: str) -> Record:
    place, cells = row
    for key in cells.keys() & KINDS:
        cells[key] = [cell for cell in cells[key] if not _MISSING_LABELS.fullmatch(cell)]
    value: dict[str, object] = {}
    for key, values in cells.items():
        cell = "\n".join(values)
        if key not in LABEL_KEYS:
            value["recipe" if key in ("title", "id") else key] = cell
        elif key.endswith(("spans", "links")):
            line = int(place.rpartition(":")[2])
            value[key] = parse_json(cell, source, line) if cell else None
        else:
            value[key] = _labels(cell, place) if cell or not key.endswith("among") else None
    sentence = as_record(value, place, source)
    assert isinstance(sentence, Sentence)
    blank = tuple(key for key in KINDS if cells.get(key) == [])
    return replace(sentence, blank=blank, keys=tuple(filter(None, header.cells)))


def _labels(cell: str, place: str) -> list[str] | None:
    if _NOT_LABELLED.fullmatch(cell):
        return None
    if cell.lower() in _NO_LABELS:
        return []
    return _list(cell, place) or BETWEEN_LABELS.split(cell.strip("[]"))


@dataclass
class _Draft:
    """A recipe that the next row may carry on."""

    place: str
    name: list[str]
    title: str
    split: str | None
    ingredients: list[str] = field(default_factory=list)
    steps: list[str] = field(default_factory=list)
    size: int = 0
    near_miss: tuple[str, str] | None = None

    def finish(self, source: str) -> Recipe:
        lines = [
            SourceLine(Kind.TITLE, self.title),
            *declared(Kind.INGREDIENT, self.ingredients),
            *declared(Kind.STEP, self.steps),
        ]
        return replace(make_recipe(lines, self.place, source, self.split), near_miss=self.near_miss)


def _recipes(rows: Iterator[Row], source: str) -> Iterator[Recipe]:
    draft, listed = None, None
    for place, cells in rows:
        title = " ".join(cells.get("title", [])[:1])
        name = [*cells.get("id", []), *cells.get("title", [])]
        if draft and not _carries_on(draft, name, cells):
            yield draft.finish(source)
            draft = None
        if draft is None:
            split = read_split(Fields({"split": "".join(cells.get("split", []))}, place))
            draft, listed = _Draft(place, name, title, split), None
        if listed != (listed := cells.get("ingredients", [])):  # not repeated beside each step
            for cell in listed:
                items = _list(cell, place)
                draft.ingredients += split_ingredients(cell) if items is None else items
        is_whole = False
        for cell in cells["steps"]:
            items = _list(cell, place)
            draft.steps += cell.split("|") if items is None else items
            is_whole = items is not None
        draft.near_miss = draft.near_miss or near_miss_in_recipe(cells, cells["steps"])
        draft.size += sum(len(cell) for values in cells.values() for cell in values)
        if is_whole or draft.size > MAX_LINE:
            yield draft.finish(source)
            draft = None
    if draft:
        yield draft.finish(source)


def _carries_on(draft: _Draft, name: list[str], cells: dict[str, list[str]]) -> bool:
    """Whether a row is one more step, under a title that is repeated or left blank."""
    if len(cells["steps"]) > 1 or any("\n" in cell or _LIST.match(cell) for cell in cells["steps"]):
        return False
    if "title" in cells or "id" in cells:
        return name in ([], draft.name) and bool(draft.name)
    return not cells.get("ingredients") and len(draft.steps) < MAX_BARE_STEPS


def _list(cell: str, place: str) -> list[str] | None:
    """Parses a cell that holds a list of strings. Returns None for any other cell."""
    if not _LIST.match(cell):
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
