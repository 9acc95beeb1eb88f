"""Find the recipes in a document from its headings, lists and wording.

Plain text, Markdown and pages without schema.org data all come here as blocks. The blocks are
divided into one passage for each recipe, and `passage_recipe` sorts each passage's lines.
"""

from collections.abc import Iterable, Iterator

from pyrecipe.text.io.lines import MAX_LINE
from pyrecipe.text.layout.cleanup import MAX_BARE_STEPS
from pyrecipe.text.layout.line_patterns import has_stop, is_label, names_a_part
from pyrecipe.text.layout.line_roles import Block, Cue, Role, cues
from pyrecipe.text.layout.recipe_parts import passage_recipe, reads_as_instructions
from pyrecipe.text.layout.sections import Section
from pyrecipe.text.schema import Recipe

MAX_RECIPE_LINES = 2_000  # a longer recipe comes in parts, as one over MAX_LINE characters does


def outline_recipes(
    blocks: Iterable[Block | None], source: str, needs_sections: bool = False
) -> Iterator[Recipe]:
    """The recipes among `blocks`, where None marks a pause in the input.

    With `needs_sections`, instructions count only beside ingredients or under a heading for them.
    """
    passage, is_sequel = _Passage(), False

    def finish(lines: list[Cue]) -> list[Recipe]:
        recipe = passage_recipe(lines, source, is_sequel, needs_sections) if lines else None
        return [recipe] if recipe else []

    for cue in cues(blocks):
        if cue is not None and (start := passage.next_recipe_start(cue)) is not None:
            sibling = passage.cues[start] if start < len(passage.cues) else cue
            yield from finish(_without_collection(passage.cues[:start], sibling.block.level))
            passage, is_sequel = _Passage(passage.cues[start:]), False
        elif passage.can_be_cut_before(cue, is_sequel):
            found = finish(passage.cues)
            yield from found
            passage, is_sequel = _Passage(), bool(found)
        if cue is not None:
            passage.add(cue)
    yield from finish(passage.cues)


class _Passage:
    """The lines since the last recipe ended, and what they have held so far."""

    def __init__(self, lines: Iterable[Cue] = ()) -> None:
        self.cues: list[Cue] = []
        self._size = 0
        self._title: Cue | None = None
        self._has_sections = self._has_steps = False
        self._section_levels: set[int] = set()
        self._next_title: int | None = None  # a heading after the steps, which may be one
        for cue in lines:
            self.add(cue)

    def add(self, cue: Cue) -> None:
        if cue.role is Role.HEADING and _could_be_title(cue):
            if not self._has_steps:
                self._title = self._title or cue
            elif not self._is_subheading(cue):
                self._next_title = len(self.cues)
        elif cue.role in (Section.INGREDIENTS, Section.STEPS, Role.AMOUNT):
            # What seemed a step was part of the introduction.
            self._has_steps &= self._has_sections or self._title is None
            self._has_steps |= cue.role is Section.STEPS
            self._has_sections = True
            self._section_levels.add(cue.block.level)
            self._next_title = None
        elif _may_be_step(cue):
            self._has_steps = True
            if cue.is_numbered and self._has_sections:
                self._next_title = None  # it was a subheading
        self.cues.append(cue)
        self._size += len(cue.block.text)

    def next_recipe_start(self, cue: Cue) -> int | None:
        """Where a new recipe began, if `cue` shows that one has."""
        if not self._has_steps:
            return None
        title_level = self._title.block.level if self._title else 0
        if cue.role is Role.HEADING and _could_be_title(cue):
            if title_level:
                level = cue.block.level
                is_peer = 0 < level <= title_level and level not in self._section_levels
            else:
                is_peer = self._title is not None and not self._has_sections
            return len(self.cues) if is_peer else None
        opens = cue.role in (Section.INGREDIENTS, Section.STEPS, Role.AMOUNT)
        if self._next_title == len(self.cues) - 2:  # ingredients may have no amounts
            opens |= cue.role is self.cues[-1].role is Role.PHRASE and not cue.is_numbered
        return self._next_title if opens and (self._has_sections or not title_level) else None

    def can_be_cut_before(self, cue: Cue | None, is_sequel: bool) -> bool:
        """Whether to hand on what is held: it is too much, or bare and the input has paused."""
        if len(self.cues) >= MAX_RECIPE_LINES or self._size > MAX_LINE:
            return True
        if self._title or self._has_sections or not self.cues:
            return False
        if cue is None:
            is_due = has_stop(self.cues[-1].words) or self.cues[-1].role is Role.INSTRUCTION
        else:
            is_due = len(self.cues) >= MAX_BARE_STEPS and (
                cue.role is Role.INSTRUCTION or has_stop(self.cues[-1].words)
            )
            is_due &= is_sequel or len(self.cues) < 2 * MAX_BARE_STEPS  # judge prose only so often
        return is_due and (is_sequel or reads_as_instructions(self.cues))

    def _is_subheading(self, cue: Cue) -> bool:
        """Whether the heading belongs under a section's, or under what may be the next title."""
        if any(0 < level < cue.block.level for level in self._section_levels):
            return True
        if self.cues[-1].role is Section.STEPS:
            return True
        if self._next_title is None:
            return False
        is_adjacent = self._next_title == len(self.cues) - 1 and not cue.block.level
        return is_adjacent or 0 < self.cues[self._next_title].block.level < cue.block.level


def _without_collection(lines: list[Cue], level: int) -> list[Cue]:
    """Drop the collection's name from above a title at `level`, which is the next recipe's."""
    for position, cue in enumerate(lines):
        if cue.role is Role.AMOUNT or isinstance(cue.role, Section):
            break
        if cue.role is Role.HEADING and cue.block.level == level and _could_be_title(cue):
            rest = lines[position:]
            if any(isinstance(c.role, Section) and 0 < c.block.level <= level for c in rest):
                break  # it is one of the sections
            return [c for c in lines[:position] if not 0 < c.block.level < level] + rest
    return lines


def _may_be_step(cue: Cue) -> bool:
    if cue.is_numbered or (cue.role is Role.INSTRUCTION and not cue.is_item):
        return True
    return cue.role in (Role.INSTRUCTION, Role.SENTENCE, Role.CONTINUATION) and has_stop(cue.words)


def _could_be_title(cue: Cue) -> bool:
    return bool(cue.words) and not (is_label(cue.words) or names_a_part(cue.words))
