"""Gathers a table's rows into recipes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING
from unicodedata import normalize

from pyrecipe.text.formats.strings import shown_texts
from pyrecipe.text.formats.table.cells import (
    Row,
    has_objects,
    has_sentences,
    is_list,
    is_prose,
    is_sentence,
    list_in,
    value_of,
)
from pyrecipe.text.formats.table.columns import Columns
from pyrecipe.text.io.fields import MAX_TEXT, Fields, show
from pyrecipe.text.io.lines import MAX_LINE
from pyrecipe.text.label_keys import near_miss_in_recipe
from pyrecipe.text.layout.cleanup import MAX_BARE_STEPS, declared, make_recipe, split_ingredients
from pyrecipe.text.layout.line_patterns import tells_the_cook
from pyrecipe.text.schema import Kind, Recipe, SourceLine, read_split

if TYPE_CHECKING:
    from pyrecipe.text.formats.schema_org.values import ValueReader

# What stays on a recipe beside its steps, and whether a cell needs its column's name to be clear.
_DETAILS = {
    "description": (Kind.NOTE, False),
    "notes": (Kind.NOTE, False),
    "yields": (Kind.YIELD, False),
    "times": (Kind.TIME, True),
}
_WORD = re.compile(r"[^\W\d_]+")
_STEP_NUMBER = re.compile(r"\D{0,5}(\d{1,6})(?:\.0|[.):])?")


def row_recipes(rows: Iterable[Row], columns: Columns, source: str) -> Iterator[Recipe]:
    names = [show(columns.header.cells[at]) for at in columns.doubted]
    for recipe in _recipes(rows, columns, source):
        if recipe.steps:
            cause = "reads as steps, but was left out; if it has some, name it Steps"
            doubts = tuple(f"{recipe.place}: the column {name} {cause}" for name in names)
            yield replace(recipe, doubts=recipe.doubts + doubts) if doubts else recipe
            names = []


def _recipes(rows: Iterable[Row], columns: Columns, source: str) -> Iterator[Recipe]:
    draft = None
    for row in rows:
        if draft and not draft.is_carried_on_by(row):
            yield draft.finish(source)
            draft = None
        draft = draft or _Draft(row, columns)
        draft.add(row)
        if draft.is_complete:
            yield draft.finish(source)
            draft = None
    if draft:
        yield draft.finish(source)


class _Draft:
    """A recipe that the next row may carry on."""

    def __init__(self, first: Row, columns: Columns) -> None:
        self.is_complete = False
        self._first, self._columns = first, columns
        self._name = _name(first)
        self._last: dict[str, list[str]] = {}  # the cells of the row before
        self._rows: list[tuple[int | None, list[SourceLine]]] = []
        self._numbers: set[int | None] = set()
        self._details: set[str] = set()
        self._size = 0
        self._near_miss: tuple[str, str] | None = None

    def is_carried_on_by(self, row: Row) -> bool:
        """Whether a row is more of this recipe, under a title that is repeated or left blank."""
        cells, name = row.cells, _name(row)
        is_titled = "title" in cells or "id" in cells
        if is_titled and not (self._name and name in ([], self._name)):
            return False
        if (number := _number(row)) is not None and not self._repeats_steps(row):
            # Numbers start again with a new recipe, or with a new part of this one.
            is_new_part = cells.get("section") != self._last.get("section")
            return number not in self._numbers or is_new_part or (is_titled and not name)
        if is_titled and (not name or not cells["steps"] or self._repeats_steps(row)):
            return True
        if len(cells["steps"]) > 1 or any("\n" in cell or is_list(cell) for cell in cells["steps"]):
            return False
        if is_titled:
            return not self._is_namesake(row)
        return not cells.get("ingredients") and len(self._rows) < MAX_BARE_STEPS

    def _repeats_steps(self, row: Row) -> bool:
        """Whether only the ingredient is new, as in a join of two tables."""
        if row.cells["steps"] != self._last.get("steps"):
            return False
        if self._is_new(row, "step") or not self._is_new(row, "ingredients"):
            return False
        return not any(map(_has_items, row.cells["ingredients"] + self._last["ingredients"]))

    def _is_namesake(self, row: Row) -> bool:
        """Whether a row with this recipe's title is another recipe, and not one more step."""
        listed, before = row.cells.get("ingredients"), self._last.get("ingredients")
        if listed and listed == before:
            return False
        is_long = any(map(has_sentences, row.cells["steps"]))
        return self._columns.is_row_a_recipe and (is_long or bool(listed and before))

    def add(self, row: Row) -> None:
        cells, lines = row.cells, list[SourceLine]()
        if cells.get("ingredients") and self._is_new(row, "ingredients", "amount", "unit"):
            lines += _ingredient_lines(row)
        if "section" in cells and self._is_new(row, "section"):
            lines += declared(Kind.SECTION, cells["section"], row.line, "by its column")
            self._numbers.clear()
        if not self._repeats_steps(row):
            lines += self._steps(row)
        if not cells.keys().isdisjoint(_DETAILS):
            lines += self._new_details(row)
        self._rows.append((number := _number(row), lines))
        self._numbers.add(number)
        self._near_miss = self._near_miss or near_miss_in_recipe(cells, cells["steps"])
        self._size += sum(len(line.text) for line in lines) + 1
        self._last = cells
        is_whole = "step" not in cells and any(map(is_list, cells["steps"]))
        self.is_complete = is_whole or self._size > MAX_LINE

    def _is_new(self, row: Row, *keys: str) -> bool:
        return any(row.cells.get(key) != self._last.get(key) for key in keys)

    def _steps(self, row: Row) -> Iterator[SourceLine]:
        """Yields the cells of the columns of steps, and of any other so named that has prose."""
        at, header = self._columns.at, self._columns.header
        taken: dict[str, str] = {}
        for position in sorted(at["steps"] + at["asides"]):
            cell, name = value_of(row.all_cells[position]), header.cells[position].strip()
            if not cell or (position in at["asides"] and len(cell) > MAX_TEXT):
                continue
            is_step = is_sentence if row.cells["steps"] else is_prose
            if position in at["asides"] and not is_step(cell):
                yield from self._once(Kind.NOTE, f"{name}: {cell}", row)
            elif not name[-1:].isdigit() and (other := _repeated(cell, name, taken)):
                yield SourceLine(Kind.FURNITURE, cell, row.line, f"it repeats {other!r}")
            else:
                taken[name] = cell
                yield from _step_lines(cell, row)

    def _new_details(self, row: Row) -> Iterator[SourceLine]:
        for key, (kind, needs_name) in _DETAILS.items():
            for position in self._columns.at.get(key, ()):
                cell = value_of(row.all_cells[position])
                text = f"{self._columns.header.cells[position]}: {cell}" if needs_name else cell
                yield from self._once(kind, text, row) if cell else ()

    def _once(self, kind: Kind, text: str, row: Row) -> Iterator[SourceLine]:
        """Yields a detail, unless an earlier row of this recipe had it."""
        if len(text) > MAX_TEXT:
            yield SourceLine(Kind.FURNITURE, text[:100], row.line, "it is too long to be a note")
        elif text not in self._details:
            self._details.add(text)
            yield SourceLine(kind, text, row.line, "by its column")

    def finish(self, source: str) -> Recipe:
        place, line, cells, _ = self._first
        rows = self._rows
        if None not in self._numbers and len(self._numbers) == len(rows):
            rows = sorted(rows, key=lambda row: row[0] or 0)
        title = shown_texts(cells.get("title", [])[:1], place)
        lines = declared(Kind.TITLE, title, line, "by its column")
        lines += (each for _, of_row in rows for each in of_row)
        split = read_split(Fields({"split": "".join(cells.get("split", []))}, place))
        recipe = make_recipe(lines, place, source, split)
        if not recipe.steps and any(map(tells_the_cook, recipe.notes)):
            lines = [_as_step(each) for each in lines]
            doubt = f"{place}: the steps are blank, so its notes were read as steps"
            recipe = make_recipe(lines, place, source, split, [doubt])
        return replace(recipe, near_miss=self._near_miss) if self._near_miss else recipe


def _name(row: Row) -> list[str]:
    """Returns what names a row's recipe, in a form that survives being typed again."""
    return list(map(_folded, row.cells.get("id", []) + row.cells.get("title", [])))


@lru_cache(4)  # A title is repeated beside each step.
def _folded(cell: str) -> str:
    return " ".join(normalize("NFKC", cell).casefold().rstrip(".").split())


def _number(row: Row) -> int | None:
    found = "step" in row.cells and _STEP_NUMBER.fullmatch("".join(row.cells["step"]))
    return int(found[1]) if found else None


def _has_items(cell: str) -> bool:
    return is_list(cell) or len(split_ingredients(cell)) > 1


def _as_step(line: SourceLine) -> SourceLine:
    is_step = line.kind is Kind.NOTE and tells_the_cook(line.text)
    return line._replace(kind=Kind.STEP, reason="it has no other steps") if is_step else line


def _step_lines(cell: str, row: Row) -> list[SourceLine]:
    if has_objects(cell):
        return _object_reader(row).steps(cell)
    items = list_in(cell, row.place)
    texts = cell.split("|") if items is None else items
    return declared(Kind.STEP, shown_texts(texts, row.place), row.line, "by its column")


def _ingredient_lines(row: Row) -> Iterator[SourceLine]:
    measure = [*row.cells.get("amount", [])[:1], *row.cells.get("unit", [])[:1]]
    for cell in row.cells["ingredients"]:
        if has_objects(cell):
            yield from _object_reader(row).ingredients(cell)
            continue
        items = list_in(cell, row.place)
        if items is None:
            items = split_ingredients("\n".join(shown_texts([cell], row.place)))
        else:
            items = shown_texts(items, row.place)
        texts = [" ".join([*measure, *items])] if measure and len(items) == 1 else items
        yield from declared(Kind.INGREDIENT, texts, row.line, "by its column")


def _object_reader(row: Row) -> "ValueReader":
    from pyrecipe.text.formats.schema_org.json_ld import Graph
    from pyrecipe.text.formats.schema_org.values import ValueReader

    return ValueReader(Graph(None, row.place), row.place)


def _repeated(cell: str, name: str, taken: dict[str, str]) -> str | None:
    """Returns the name of a column that has the words of `cell`, perhaps in another form."""
    if not taken:
        return None
    words = _WORD.findall(cell.lower())
    same = (key for key, text in taken.items() if _WORD.findall(text.lower()) == words)
    return next((key for key in same if key != name), None)
