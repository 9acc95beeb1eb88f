"""Finds the recipes in a document from its headings, lists and text.

Plain text, Markdown and pages without schema.org data all come here as blocks. The blocks are
divided into one segment for each recipe, and `parse_recipe` sorts each segment's lines.
"""

from collections.abc import Iterable, Iterator

from pyrecipe.text.io.lines import MAX_LINE
from pyrecipe.text.layout.blocks import Block, Role, TaggedLine
from pyrecipe.text.layout.cleanup import MAX_BARE_STEPS
from pyrecipe.text.layout.line_patterns import has_stop, is_label, names_a_part
from pyrecipe.text.layout.line_roles import tag_lines
from pyrecipe.text.layout.recipe_parts import parse_recipe, reads_as_instructions
from pyrecipe.text.layout.sections import Section
from pyrecipe.text.schema import Recipe

MAX_RECIPE_LINES = 2_000  # a longer recipe comes in parts, as one over MAX_LINE characters does


def outline_recipes(
    blocks: Iterable[Block | None], source: str, needs_sections: bool = False
) -> Iterator[Recipe]:
    """Yields the recipes among `blocks`, where None marks a pause in the input.

    With `needs_sections`, instructions count only beside ingredients or under a heading for them.
    """
    segment, resumes_steps = _Segment(), False

    def finish(lines: list[TaggedLine]) -> list[Recipe]:
        recipe = parse_recipe(lines, source, resumes_steps, needs_sections) if lines else None
        return [recipe] if recipe else []

    for line in tag_lines(blocks):
        if line is not None and (start := segment.next_recipe_start(line)) is not None:
            sibling = segment.lines[start] if start < len(segment.lines) else line
            yield from finish(_without_collection(segment.lines[:start], sibling.block.level))
            segment, resumes_steps = _Segment(segment.lines[start:]), False
        elif segment.can_be_cut_before(line, resumes_steps):
            found = finish(segment.lines)
            yield from found
            segment, resumes_steps = _Segment(), bool(found)
        if line is not None:
            segment.add(line)
    yield from finish(segment.lines)


class _Segment:
    """The lines since the last recipe ended, and which parts of a recipe they have so far."""

    def __init__(self, lines: Iterable[TaggedLine] = ()) -> None:
        self.lines: list[TaggedLine] = []
        self._size = 0
        self._title: TaggedLine | None = None
        self._has_sections = self._has_steps = False
        self._section_levels: set[int] = set()
        self._next_title: int | None = None  # a heading after the steps, which may be one
        for line in lines:
            self.add(line)

    def add(self, line: TaggedLine) -> None:
        if line.role is Role.HEADING and _could_be_title(line):
            if not self._has_steps:
                self._title = self._title or line
            elif not self._is_subheading(line):
                self._next_title = len(self.lines)
        elif line.role in (Section.INGREDIENTS, Section.STEPS, Role.AMOUNT):
            # What seemed a step was part of the introduction.
            self._has_steps &= self._has_sections or self._title is None
            self._has_steps |= line.role is Section.STEPS
            self._has_sections = True
            self._section_levels.add(line.block.level)
            self._next_title = None
        elif _may_be_step(line):
            self._has_steps = True
            if line.is_numbered and self._has_sections:
                self._next_title = None  # it was a subheading
        self.lines.append(line)
        self._size += len(line.block.text)

    def next_recipe_start(self, line: TaggedLine) -> int | None:
        """Returns the index at which a new recipe began, if `line` shows that one has."""
        if not self._has_steps:
            return None
        title_level = self._title.block.level if self._title else 0
        if line.role is Role.HEADING and _could_be_title(line):
            if title_level:
                level = line.block.level
                is_peer = 0 < level <= title_level and level not in self._section_levels
            else:
                is_peer = self._title is not None and not self._has_sections
            return len(self.lines) if is_peer else None
        opens = line.role in (Section.INGREDIENTS, Section.STEPS, Role.AMOUNT)
        if self._next_title == len(self.lines) - 2:  # ingredients may have no amounts
            opens |= line.role is self.lines[-1].role is Role.PHRASE and not line.is_numbered
        return self._next_title if opens and (self._has_sections or not title_level) else None

    def can_be_cut_before(self, line: TaggedLine | None, resumes_steps: bool) -> bool:
        """Whether to end the segment: it is too long, or it is bare steps and the input paused."""
        if len(self.lines) >= MAX_RECIPE_LINES or self._size > MAX_LINE:
            return True
        if self._title or self._has_sections or not self.lines:
            return False
        if line is None:
            is_due = has_stop(self.lines[-1].text) or self.lines[-1].role is Role.INSTRUCTION
        else:
            is_due = len(self.lines) >= MAX_BARE_STEPS and (
                line.role is Role.INSTRUCTION or has_stop(self.lines[-1].text)
            )
            # Judge prose only so often.
            is_due &= resumes_steps or len(self.lines) < 2 * MAX_BARE_STEPS
        return is_due and (resumes_steps or reads_as_instructions(self.lines))

    def _is_subheading(self, line: TaggedLine) -> bool:
        """Whether the heading belongs under a section's, or under what may be the next title."""
        if any(0 < level < line.block.level for level in self._section_levels):
            return True
        if self.lines[-1].role is Section.STEPS:
            return True
        if self._next_title is None:
            return False
        is_adjacent = self._next_title == len(self.lines) - 1 and not line.block.level
        return is_adjacent or 0 < self.lines[self._next_title].block.level < line.block.level


def _without_collection(lines: list[TaggedLine], level: int) -> list[TaggedLine]:
    """Drops the collection's name from above a title at `level`, which is the next recipe's."""
    for position, line in enumerate(lines):
        if line.role is Role.AMOUNT or isinstance(line.role, Section):
            break
        if line.role is Role.HEADING and line.block.level == level and _could_be_title(line):
            rest = lines[position:]
            sections = (each for each in rest if isinstance(each.role, Section))
            if any(0 < section.block.level <= level for section in sections):
                break  # it is one of the sections
            return [each for each in lines[:position] if not 0 < each.block.level < level] + rest
    return lines


def _may_be_step(line: TaggedLine) -> bool:
    if line.is_numbered or (line.role is Role.INSTRUCTION and not line.is_item):
        return True
    return line.role in (Role.INSTRUCTION, Role.SENTENCE, Role.CONTINUATION) and has_stop(line.text)


def _could_be_title(line: TaggedLine) -> bool:
    return bool(line.text) and not (is_label(line.text) or names_a_part(line.text))
