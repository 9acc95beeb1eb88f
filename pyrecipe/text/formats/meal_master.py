"""Reads Meal-Master's text, in which the ingredients stand in one or two fixed columns."""

import re
from collections.abc import Iterator

from pyrecipe.errors import InputError
from pyrecipe.text.io.lines import MAX_LINE, Stream, too_long
from pyrecipe.text.layout.cleanup import make_recipe
from pyrecipe.text.layout.line_patterns import has_stop, tells_the_cook
from pyrecipe.text.schema import Kind, Recipe, SourceLine

_START = re.compile(r"\s*+(MMMMM|-----).*meal-?master", re.IGNORECASE)
_FIELD = re.compile(r"\s*+(title|categories|yield|servings):(.*)", re.IGNORECASE)
_FIELD_KINDS = {"title": Kind.TITLE, "categories": Kind.FURNITURE}
_SECTION = re.compile(r"\s*+(?:MMMMM|-----)-*+(.*)")
_UNITS = (
    "x sm md lg cn pk pn dr ds ct bn sl ea t ts tb fl c pt qt ga oz lb ml cb cl dl l mg cg dg g kg"
)
# An amount in 7 columns, a unit in 2, and then the name.
_INGREDIENT = re.compile(
    rf"[ \d./¼-¾-]{{7}} (?:{'|'.join(unit.ljust(2) for unit in _UNITS.split())}|  ) +\S",
    re.IGNORECASE,
)
_OUT_OF_LINE = re.compile(r"\s*+\d[\d/]*+(?:\.\d++)? ++\S")  # an ingredient, typed by hand
_SECOND_COLUMN = (41, 40, 42, 39)  # where programs start it
_NAME_COLUMN = 11
_WRAPPED = 55  # characters in a line that was broken at the margin, at least
_OWN_LINE = re.compile(r"\d{1,2}[.)] |[-*] |[A-Z][\w ]{0,20}:")


def read(stream: Stream) -> Iterator[Recipe]:
    return (recipe for recipe in _recipes(stream) if recipe.steps)


def _recipes(stream: Stream) -> Iterator[Recipe]:
    draft = None
    for number, line in stream.lines():
        line = line.expandtabs().rstrip().rstrip("\x1a")  # DOS ends a file with this.
        start, field = _START.match(line), _FIELD.match(line)
        is_title = field is not None and field[1].lower() == "title"
        if start or (is_title and (draft is None or draft.has_title)):
            if draft:
                yield draft.finish()
            draft = _Draft(stream.source, number, start[1].upper() if start else "MMMMM")
        if draft and not start:
            draft.add(number, line)
    if draft is None:
        raise InputError(f"{stream.source}: not a Meal-Master file: no line starts with 'Title:'")
    yield draft.finish()


class _Draft:
    """The lines of one recipe, up to the start of the next."""

    def __init__(self, source: str, number: int, end_mark: str) -> None:
        self.has_title = False
        self._source, self._place, self._end_mark = source, f"{source}:{number}", end_mark
        self._lines: list[SourceLine] = []
        self._columns: tuple[list[tuple[int, str]], list[tuple[int, str]]] = [], []
        self._paragraph: list[tuple[int, str]] = []
        self._doubts: list[str] = []
        self._size = 0
        self._in_steps = self._has_ended = self._follows_gap = False

    def add(self, number: int, line: str) -> None:
        self._size += len(line) + 1
        if self._size > MAX_LINE:
            raise too_long(self._place, "the recipe", MAX_LINE)
        if self._has_ended:
            self._add_after_end(number, line.strip())
        elif not line:
            self._close_paragraph()
        elif section := _SECTION.match(line):
            self._has_ended = line.strip() == self._end_mark or line.strip() == "MMMMM"
            self._add_line(Kind.SECTION, section[1].rstrip("-"), number)
            self._in_steps = False
        elif (field := _FIELD.match(line)) and not self._in_steps:
            self._add_line(_FIELD_KINDS.get(field[1].lower(), Kind.YIELD), field[2], number)
            self.has_title |= field[1].lower() == "title"
        elif self._is_ingredient(line):
            self._add_ingredients(number, line)
        else:
            self._close_ingredients()
            self._paragraph.append((number, line.strip()))
            self._in_steps = True
        self._follows_gap = not line

    def _add_line(self, kind: Kind, text: str, number: int) -> None:
        self._close_ingredients()
        self._close_paragraph()
        self._lines.append(SourceLine(kind, text, number, "by its mark"))

    def _add_after_end(self, number: int, text: str) -> None:
        self._lines.append(SourceLine(Kind.FURNITURE, text, number, "it is between recipes"))
        if not self._doubts and tells_the_cook(text):
            self._doubts.append(f"{self._source}:{number}: left out: it follows the recipe's end")

    def _is_ingredient(self, line: str) -> bool:
        if not _INGREDIENT.match(line):
            is_short = len(line) < _WRAPPED and not has_stop(line)
            return not self._in_steps and is_short and _OUT_OF_LINE.match(line) is not None
        if self._paragraph and not self._paragraph[-1][1].endswith(":"):
            return False
        # With no amount, it may be a step that is indented.
        is_step = self._in_steps or (self._follows_gap and tells_the_cook(line.strip()))
        return bool(line[:_NAME_COLUMN].strip()) or not is_step

    def _add_ingredients(self, number: int, line: str) -> None:
        self._close_paragraph()
        self._in_steps = False
        starts = (at for at in _SECOND_COLUMN if line[at - 1 : at] == " ")
        second = next((at for at in starts if _INGREDIENT.match(line, at)), len(line))
        for column, text in zip(self._columns, (line[:second], line[second:]), strict=True):
            column += [(number, text.strip())] if text.strip() else []

    def _close_ingredients(self) -> None:
        """The second column follows the first, and a hyphen carries on the line before."""
        items: list[tuple[int, list[str]]] = []
        for number, text in self._columns[0] + self._columns[1]:
            if items and text.startswith("-") and not text.startswith("--"):
                items[-1][1].append(text[1:])
            else:
                items.append((number, [text]))
        for number, texts in items:
            text = " ".join(texts)
            kind = Kind.SECTION if text.startswith("--") else Kind.INGREDIENT
            self._lines.append(SourceLine(kind, text.strip("-"), number, "by its columns"))
        self._columns = [], []

    def _close_paragraph(self) -> None:
        parts, before = [], ""
        for _, text in self._paragraph:
            is_forced = text.startswith(":")  # Meal-Master's line break
            is_wrapped = len(before) >= _WRAPPED and not _OWN_LINE.match(text)
            parts += ["\n\n" if is_forced else " " if is_wrapped else "\n", text.lstrip(": ")]
            before = text
        if parts:
            number = self._paragraph[0][0]
            self._lines.append(SourceLine(Kind.STEP, "".join(parts[1:]), number, "by its place"))
        self._paragraph = []

    def finish(self) -> Recipe:
        self._close_ingredients()
        self._close_paragraph()
        return make_recipe(self._lines, self._place, self._source, doubts=self._doubts)
