"""Divides a document's lines at each title that may start a new recipe."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from pyrecipe.text.io.lines import MAX_LINE
from pyrecipe.text.layout.blocks import Role, TaggedLine
from pyrecipe.text.layout.cleanup import MAX_BARE_STEPS
from pyrecipe.text.layout.headings import is_about_the_recipe
from pyrecipe.text.layout.line_patterns import (
    ends_in_part_name,
    has_stop,
    is_label,
    is_only_a_part,
    is_part_name,
    is_title_case,
    names_a_part,
)
from pyrecipe.text.layout.recipe_parts import reads_as_instructions
from pyrecipe.text.layout.sections import Section

MAX_RECIPE_LINES = 2_000  # a longer recipe comes in parts, as one over MAX_LINE characters does

_OPENINGS = (Section.INGREDIENTS, Section.STEPS, Role.AMOUNT)
_HOW_TO = re.compile(r"how (?:to|do (?:you|i)) (?:make|cook|prepare|bake)\b", re.IGNORECASE)


class Segment(NamedTuple):
    """The lines of one recipe, or of one part of it."""

    lines: list[TaggedLine]
    next_title: TaggedLine | None  # None if it was cut for its length, by a pause or by the end


def segments(lines: Iterable[TaggedLine | None]) -> Iterator[Segment | None]:
    """Yields the segments among `lines`. None, a pause in the input, passes through."""
    draft = _Draft()
    for line in lines:
        if line is not None and (start := draft.next_recipe_start(line)) is not None:
            rest = draft.lines[start:]
            yield Segment(draft.lines[:start], rest[0] if rest else line)
            draft = _Draft(rest)
        elif draft.can_be_cut_before(line):
            yield Segment(draft.lines, None)
            draft = _Draft(resumes_steps=draft.has_steps or draft.is_short)
        if line is None:
            yield None
        else:
            draft.add(line)
    if draft.lines:
        yield Segment(draft.lines, None)


class _Draft:
    """The lines since the last recipe ended, and which parts of a recipe they have so far."""

    def __init__(self, lines: Iterable[TaggedLine] = (), resumes_steps: bool = False) -> None:
        self.lines: list[TaggedLine] = []
        self.has_steps = self._has_sections = self._has_parts = False
        self._resumes_steps = resumes_steps
        self._size = 0
        self._title: TaggedLine | None = None
        self._section_levels: set[int] = set()
        self._next_title: int | None = None  # a heading after the steps, which may be one
        for line in lines:
            self.add(line)

    @property
    def is_short(self) -> bool:
        return len(self.lines) < MAX_RECIPE_LINES and self._size <= MAX_LINE

    def add(self, line: TaggedLine) -> None:
        if line.role is Role.HEADING or isinstance(line.role, Section):
            line = self._in_context(line)
        if line.role is Role.HEADING and self._could_be_title(line):
            if not self.has_steps:
                self._title = self._title or line
            elif not self._is_subheading(line):
                self._next_title = len(self.lines)
        elif line.role in _OPENINGS:
            # What seemed a step was part of the introduction.
            self.has_steps &= self._has_sections or self._title is None
            self.has_steps |= line.role is Section.STEPS
            self._has_sections = True
            self._section_levels.add(line.block.level)
            self._next_title = None
        elif _may_be_step(line):
            self.has_steps = True
            if line.is_numbered and self._has_sections:
                self._next_title = None  # it was a subheading
        self.lines.append(line)
        self._size += len(line.block.text)

    def _in_context(self, heading: TaggedLine) -> TaggedLine:
        """Returns a heading with the role that the lines before it give it."""
        if self._ends_a_method_name():
            self.lines[-2:] = [
                line.as_furniture("it names a way of cooking") for line in self.lines[-2:]
            ]
            self.has_steps = self._has_sections = False
            self._section_levels.clear()
        if heading.role is not Role.HEADING:
            return heading
        if self._has_sections and not self.has_steps and _HOW_TO.match(heading.text):
            return heading._replace(role=Section.STEPS)
        if self._title and self._is_part(heading):
            self._has_parts = True
            return heading._replace(role=Role.PART)
        return heading

    def _ends_a_method_name(self) -> bool:
        """Whether all so far is a heading such as "Cooking method" over a word: "Stovetop"."""
        if len(self.lines) < 2 or self.lines[-2].role is not Section.STEPS:
            return False
        name = self.lines[-1]
        is_name = name.role is Role.PHRASE and not name.is_numbered and name.text.count(" ") < 2
        return is_name and not any(line.role in _OPENINGS for line in self.lines[:-2])

    def _is_part(self, heading: TaggedLine) -> bool:
        """Whether a heading names a part of this dish. Under a marked title, `families` decides."""
        assert self._title is not None
        text, title = heading.text, self._title
        if 0 < title.block.level < heading.block.level or ends_in_part_name(title.text):
            return False
        is_like_the_last = self._has_parts and ends_in_part_name(text) and not heading.block.level
        # "Lemon filling" may be a recipe too, if it is styled as a title or heads its ingredients.
        is_headed = any(line.role is Section.INGREDIENTS for line in self.lines[:20])
        is_minor = is_only_a_part(text) and not (is_headed or is_title_case(text))
        return is_part_name(text) or is_like_the_last or is_minor

    def _could_be_title(self, line: TaggedLine) -> bool:
        is_part = self._title is not None and self._is_part(line)
        return could_be_title(line) and not is_part

    def next_recipe_start(self, line: TaggedLine) -> int | None:
        """Returns the index at which a new recipe began, if `line` shows that one has."""
        if not self.has_steps or (line.role is not Role.PHRASE and self._ends_a_method_name()):
            return None
        title_level = self._title.block.level if self._title else 0
        if line.role is Role.HEADING and self._could_be_title(line):
            if title_level:
                level = line.block.level
                is_peer = 0 < level <= title_level and level not in self._section_levels
            else:
                is_peer = self._title is not None and not self._has_sections
                is_peer &= not is_about_the_recipe(line.text)
            return len(self.lines) if is_peer else None
        opens = line.role in _OPENINGS
        if self._next_title == len(self.lines) - 2:  # ingredients may have no amounts
            opens |= line.role is self.lines[-1].role is Role.PHRASE and not line.is_numbered
        return self._next_title if opens and (self._has_sections or not title_level) else None

    def can_be_cut_before(self, line: TaggedLine | None) -> bool:
        """Whether to end the segment: it is too long, or it is bare steps and the input paused."""
        if len(self.lines) >= MAX_RECIPE_LINES or self._size > MAX_LINE:
            return True
        if self._title or self._has_sections or not self.lines:
            return False
        if line is None:
            is_due = has_stop(self.lines[-1].text) or self.lines[-1].role is Role.INSTRUCTION
        else:
            is_due = len(self.lines) >= MAX_BARE_STEPS and (
                line.role is Role.INSTRUCTION
                or (has_stop(self.lines[-1].text) and line.role is not Role.REMARK)
            )
            # Judge prose only so often.
            is_due &= self._resumes_steps or len(self.lines) < 2 * MAX_BARE_STEPS
        return is_due and (self._resumes_steps or reads_as_instructions(self.lines))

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


def _may_be_step(line: TaggedLine) -> bool:
    if line.is_numbered or (line.role is Role.INSTRUCTION and not line.is_item):
        return True
    return line.role in (Role.INSTRUCTION, Role.SENTENCE, Role.CONTINUATION) and has_stop(line.text)


def could_be_title(heading: TaggedLine) -> bool:
    return bool(heading.text) and not (is_label(heading.text) or names_a_part(heading.text))
