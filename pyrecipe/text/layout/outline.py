"""Finds the recipes in a document from its headings, lists and text.

Plain text, Markdown and pages without schema.org data all come here as blocks. They are tagged
(`line_roles`), divided at titles (`segments`), joined again where they are parts of one dish
(`families`), and read (`recipe_parts`). Every block ends among the `lines` of some recipe.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from pyrecipe.errors import InputError
from pyrecipe.text.io.fields import MAX_TEXT, show
from pyrecipe.text.layout.blocks import Block
from pyrecipe.text.layout.cleanup import make_recipe
from pyrecipe.text.layout.families import Unit, units
from pyrecipe.text.layout.line_patterns import gives_work
from pyrecipe.text.layout.line_roles import tag_lines
from pyrecipe.text.layout.recipe_parts import read_parts
from pyrecipe.text.layout.segments import MAX_RECIPE_LINES, segments
from pyrecipe.text.schema import Kind, Recipe, SourceLine

_STRAY = "it is part of no recipe with steps"


def outline_recipes(
    blocks: Iterable[Block | None], source: str, needs_sections: bool = False
) -> Iterator[Recipe]:
    """Yields the recipes among `blocks`, where None marks a pause in the input.

    With `needs_sections`, as for a web page, instructions count only beside ingredients or under a
    heading for them, and the text around a recipe is furniture.
    """
    reader = _UnitReader(source, needs_sections)
    try:
        for unit in units(segments(tag_lines(blocks)), needs_sections):
            yield from reader.add(unit) if unit else reader.release()
    except InputError:
        yield from reader.release()
        raise
    yield from reader.release()


class _UnitReader:
    """Reads each unit. A recipe is held back until it is known whether stray lines follow it."""

    def __init__(self, source: str, is_page: bool) -> None:
        self._source, self._is_page = source, is_page
        self._held: Recipe | None = None
        self._strays = _Strays()
        self._resumes_steps = False

    def add(self, unit: Unit) -> Iterator[Recipe]:
        recipe = self._recipe(unit)
        self._resumes_steps = recipe is not None and not unit.is_whole
        if recipe is None:
            self._strays.add(unit)
            return
        yield from self.release()
        if strays := self._strays.take():  # they came before the first recipe
            doubts = self._doubts(strays) + recipe.doubts
            recipe = replace(recipe, lines=strays + recipe.lines, doubts=doubts)
        self._held = recipe
        if not unit.is_whole:
            yield from self.release()

    def release(self) -> Iterator[Recipe]:
        if recipe := self._held:
            self._held = None
            if strays := self._strays.take():
                doubts = recipe.doubts + self._doubts(strays)
                recipe = replace(recipe, lines=recipe.lines + strays, doubts=doubts)
            yield recipe

    def _recipe(self, unit: Unit) -> Recipe | None:
        reading = read_parts(unit.lines, self._resumes_steps, self._is_page)
        if reading is None:
            return None
        doubts = list(self._doubts(reading.unsure))
        if unit.doubt and not self._is_page:
            doubts.append(
                f"{self._source}:{unit.doubt.block.line}: {show(unit.doubt.text)} was read as one "
                "dish in parts; if it is a collection, give each recipe a heading of the top level"
            )
        place = f"{self._source}:{reading.start}"
        recipe = make_recipe(reading.lines, place, self._source, doubts=doubts)
        return recipe if recipe.steps else None

    def _doubts(self, lines: Iterable[SourceLine]) -> tuple[str, ...]:
        """Returns a doubt if any of the lines, which are no steps, gives the cook work."""
        found = [] if self._is_page else [line for line in lines if gives_work(line.text)]
        if not found:
            return ()
        first, others = found[0], len(found) - 1
        more = f" (nor {'was' if others == 1 else 'were'} {others} more like it)" if others else ""
        return (
            f"{self._source}:{first.line}: {show(first.text)} was not read as a step{more}: "
            f"{first.reason}; if it is one, number it with the steps",
        )


class _Strays:
    """The lines that belong to no recipe. Beyond a limit they are only counted."""

    def __init__(self) -> None:
        self._lines: list[SourceLine] = []
        self._size = self._unlisted = self._first_unlisted = 0

    def add(self, unit: Unit) -> None:
        for line in unit.lines:
            if len(self._lines) < MAX_RECIPE_LINES and self._size < MAX_TEXT:
                self._lines.append(
                    SourceLine(Kind.FURNITURE, line.block.text, line.block.line, _STRAY)
                )
                self._size += len(line.block.text)
            else:
                self._first_unlisted = self._first_unlisted or line.block.line
                self._unlisted += 1

    def take(self) -> tuple[SourceLine, ...]:
        lines, self._lines = self._lines, []
        if self._unlisted:
            text = f"({self._unlisted:,} more lines)"
            lines.append(SourceLine(Kind.FURNITURE, text, self._first_unlisted, _STRAY))
        self._size = self._unlisted = self._first_unlisted = 0
        return tuple(lines)
