"""Finds a recipe's title, and the heading that each of its other lines stands under."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from pyrecipe.text.layout.blocks import Role, TaggedLine
from pyrecipe.text.layout.headings import is_about_the_recipe
from pyrecipe.text.layout.line_patterns import (
    ends_in_part_name,
    is_instruction,
    names_a_part,
    tells_the_cook,
)
from pyrecipe.text.layout.sections import Section, heads_notes


class Scope(Enum):
    """What a line stands under, if that is no known section."""

    NONE = auto()  # only the title, or the name of a part
    NOTES = auto()  # an aside that belongs to the recipe
    UNKNOWN = auto()  # a heading that ended a section, and may or may not name a part


ASIDES = (Scope.NOTES, Section.ASIDE)


class Position(NamedTuple):
    """Where a line of content stands."""

    at: int  # its index among the recipe's lines
    scope: Section | Scope
    follows_heading: bool
    is_first_run: bool  # in the first paragraph or list of its section
    is_brief: bool  # under a heading for one remark, such as "Warning", which steps may follow


def find_title(lines: Sequence[TaggedLine]) -> int | None:
    """Returns the index of the nearest heading above the sections' level, or else of the first."""
    roles = {line.role for line in lines}
    ends: set[Role | Section] = {Section.INGREDIENTS, Section.STEPS, Section.EQUIPMENT, Role.PART}
    if Section.INGREDIENTS not in roles:
        ends.add(Role.AMOUNT)
    has_sections = Section.INGREDIENTS in roles or Section.STEPS in roles
    if not has_sections:
        ends |= {Role.INSTRUCTION, Section.ASIDE}
    end = next((at for at, line in enumerate(lines) if line.role in ends), len(lines))
    headings = [at for at in range(end) if lines[at].role is Role.HEADING and lines[at].text]
    headings[1:] = [at for at in headings[1:] if not _is_subheading(lines[at].text)]
    section_level = lines[end].block.level if end < len(lines) else 0
    marked = [at for at in headings if lines[at].block.level]
    higher = [at for at in marked if lines[at].block.level < section_level]
    if headings:
        return (higher[::-1] + marked + headings)[0]
    first = next((at for at in range(end) if lines[at].role is not Role.REMARK), None)
    if has_sections and first is not None and lines[first].role is Role.PHRASE:
        return None if lines[first].is_item else first
    return None


def _is_subheading(text: str) -> bool:
    return names_a_part(text) or is_about_the_recipe(text)


def positions(
    lines: Sequence[TaggedLine], title: int | None, scope: Section | Scope
) -> Iterator[Position]:
    """Yields the position of each line that is no heading or remark. The first is in `scope`."""
    outline = _Outline(scope)
    previous: TaggedLine | None = None
    follows_heading = True
    for at, line in enumerate(lines):
        if at == title:
            outline = _Outline(scope)
        elif isinstance(line.role, Section):
            is_notes = line.role is Section.ASIDE and heads_notes(line.text)
            outline.open(line, Scope.NOTES if is_notes else line.role)
            previous, follows_heading = None, True
        elif line.role in (Role.HEADING, Role.PART):
            if title is None or at > title:
                outline.add_heading(line)
            previous, follows_heading = None, True
        elif line.role is not Role.REMARK:
            if previous and outline.is_first_run and outline.ends_run(line, previous):
                outline.is_first_run = False
            yield Position(
                at, outline.scope, follows_heading, outline.is_first_run, outline.is_brief
            )
            previous, follows_heading = line, False


class _Outline:
    """The section that is open, and any aside within it."""

    def __init__(self, scope: Section | Scope) -> None:
        self.scope = self._section = scope
        self._level = self._aside_level = 0
        self.is_first_run, self.is_brief = True, False

    def open(self, heading: TaggedLine, scope: Section | Scope) -> None:
        self.scope, self.is_first_run, self.is_brief = scope, True, False
        level = heading.block.level
        if scope not in ASIDES:
            self._section, self._level = scope, level
            return
        self._aside_level = level
        is_within_steps = self._section is Section.STEPS and 0 < self._level < level
        is_one = not heading.text.rstrip(":! ").lower().endswith("s")
        self.is_brief = scope is Scope.NOTES and (is_one or is_within_steps)

    def add_heading(self, heading: TaggedLine) -> None:
        level, is_part = heading.block.level, _is_part(heading)
        if self.scope in ASIDES and not (self.is_brief and is_part):
            is_within = 0 < self._aside_level < level if level else not is_part
            if is_within:
                self.is_first_run = True
                return
        if self._level and level > self._level and self._section is not Scope.UNKNOWN:
            self.scope = self._section
        elif level and not heading.is_item and is_about_the_recipe(heading.text):
            self.open(heading, Scope.NOTES)
            self.is_brief = False
        elif not (level and self._level):
            self.scope = self._section
        elif is_part:
            self.open(heading, self._section if self._section is Section.STEPS else Scope.NONE)
        elif level <= self._level:
            self.open(
                heading, Scope.UNKNOWN if self._section is not Section.INGREDIENTS else Scope.NONE
            )

    def ends_run(self, line: TaggedLine, previous: TaggedLine) -> bool:
        """Whether a line is no longer in the paragraph or list that `previous` is in."""
        if line.is_item:
            return line.form != previous.form
        may_end = (self.is_brief or previous.is_item) and line.role is Role.INSTRUCTION
        return line.block.gap or (may_end and tells_the_cook(line.text))


def _is_part(heading: TaggedLine) -> bool:
    """Whether a heading names a part of the dish or a stage of the work."""
    if heading.role is Role.PART or heading.is_item or not heading.text:
        return True
    text = heading.text
    return names_a_part(text) or ends_in_part_name(text) or is_instruction(text, in_kitchen=True)
