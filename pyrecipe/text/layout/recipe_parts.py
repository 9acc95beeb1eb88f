"""Sorts the lines of one recipe into its title, its ingredients, its steps and the rest."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from pyrecipe.text.language import foreign_language
from pyrecipe.text.layout.blocks import Role, TaggedLine
from pyrecipe.text.layout.cleanup import declared, make_recipe
from pyrecipe.text.layout.line_patterns import (
    has_amount,
    has_stop,
    is_instruction,
    mentions_action,
    names_a_part,
    opens_with_noun_or_verb,
    strip_numbering,
)
from pyrecipe.text.layout.sections import Section
from pyrecipe.text.schema import Kind, Recipe
from pyrecipe.text.sentences import split_sentences, unwrap

_STATEMENTS_PER_STEP = 3  # with more, text that has no sections is prose
_MAX_WITHOUT_AMOUNT = 8  # ingredients in a row
_LONG_STEP = 2_000  # characters
_LISTABLE = (Role.AMOUNT, Role.PHRASE, Role.SENTENCE, Role.INSTRUCTION, Role.CONTINUATION)
_LISTS = (Section.INGREDIENTS, Section.EQUIPMENT)


def parse_recipe(
    lines: Sequence[TaggedLine], source: str, resumes_steps: bool, needs_sections: bool
) -> Recipe | None:
    """Returns the recipe in `lines`, if any.

    With `resumes_steps`, they go on from the last segment.
    """
    parts = _RecipeParts(_with_whole_lists(lines), resumes_steps)
    steps = parts.steps
    if not (resumes_steps or parts.ingredients or parts.has_steps_heading):
        if needs_sections or not reads_as_instructions(steps, bool(parts.title)):
            return None
    elif parts.title or parts.has_steps_heading:
        steps = _without_closing_remarks(steps)
    if needs_sections:
        steps = _without_trailing_labels(steps)
    first = parts.title or lines[0]
    found = [
        *declared(Kind.TITLE, [parts.title.text] if parts.title else []),
        *declared(Kind.INGREDIENT, parts.ingredients),
        *declared(Kind.STEP, _steps(steps)),
    ]
    recipe = make_recipe(found, f"{source}:{first.block.line}", source)
    return recipe if recipe.steps else None


def reads_as_instructions(lines: Sequence[TaggedLine], has_title: bool = False) -> bool:
    """Whether lines that have no section heading are steps, rather than prose or a list."""
    roles = [line.role for line in lines]
    evidence = roles.count(Role.INSTRUCTION) * _STATEMENTS_PER_STEP
    unsure = [line for line in lines if _could_be_step(line)]
    # Bare lines were given to be read. Under a title, they may as well be minutes or a diary.
    likely = (line.is_numbered or mentions_action(line.text) for line in unsure)
    if evidence or not has_title or any(likely):
        evidence += len(unsure)
    if evidence and evidence >= roles.count(Role.STATEMENT):
        return True
    return foreign_language(" ".join(line.text for line in lines)) is not None


def _could_be_step(line: TaggedLine) -> bool:
    is_long = len(line.text.split()) >= (2 if line.is_numbered else 4)
    return line.role is Role.SENTENCE or (line.role is Role.PHRASE and is_long)


def _with_whole_lists(lines: Sequence[TaggedLine]) -> list[TaggedLine]:
    """Marks the lines among ingredients as ingredients too, though they read "Oil for frying"."""
    marked = list(lines)
    start = amounts = 0
    for position, line in enumerate(lines):
        if line.role not in _LISTABLE or line.is_numbered or has_stop(line.text):
            start, amounts = position + 1, 0
            continue
        if line.block.gap and not (line.is_item and lines[position - 1].is_item):
            start, amounts = position, 0
        if line.role is Role.INSTRUCTION and not amounts and not _could_be_food(line.text):
            start = position + 1
        elif line.role is Role.AMOUNT or (amounts and has_amount(line.text)):
            if position - start <= _MAX_WITHOUT_AMOUNT:
                for at in range(start, position + 1):
                    marked[at] = lines[at]._replace(role=Role.AMOUNT)
            start, amounts = position + 1, amounts + 1
    return marked


def _could_be_food(text: str) -> bool:
    return opens_with_noun_or_verb(text) and "the" not in text.split()


class _RecipeParts:
    """Sorts a recipe's lines in one pass, keeping track of the section that each is in."""

    def __init__(self, lines: Sequence[TaggedLine], resumes_steps: bool) -> None:
        self.title: TaggedLine | None = None
        self.ingredients: list[str] = []
        self.steps: list[TaggedLine] = []
        last = {line.role: position for position, line in enumerate(lines)}
        self.has_steps_heading = Section.STEPS in last
        self._section: Section | None = Section.STEPS if resumes_steps else None
        self._level = 0  # of the section's heading
        self._headings: list[TaggedLine] = []
        self._introduction: list[TaggedLine] = []
        self._is_announced = False  # whether the current list had a heading
        for position, line in enumerate(lines):
            self._steps_ahead = position < last.get(Section.STEPS, -1)
            self._list_ahead = position < last.get(Section.INGREDIENTS, -1)
            if isinstance(line.role, Section):
                self._open(line, line.role)
            elif line.role is Role.HEADING:
                self._add_heading(line, lines[position + 1 : position + 2])
            elif line.role is not Role.REMARK:
                self._add(line, lines[position - 1])
        if self._section is None:
            self._start_steps()
        elif not self.steps and self.ingredients and not self.has_steps_heading:
            self.steps = [line for line in self._introduction if line.role is not Role.STATEMENT]
            self.steps = self.steps if reads_as_instructions(self.steps) else []

    def _open(self, heading: TaggedLine, section: Section) -> None:
        if self._section is None:
            if section is Section.ASIDE and (self._steps_ahead or self._list_ahead):
                return
            self._choose_title(heading.block.level)
        self._section, self._level, self._is_announced = section, heading.block.level, True

    def _choose_title(self, section_level: int = 0) -> None:
        """Takes as the title the nearest heading above the sections' level, or else the first."""
        higher = [line for line in self._headings if 0 < line.block.level < section_level]
        marked = [line for line in self._headings if line.block.level]
        self.title = next(iter(higher[::-1] + marked + self._headings), None)
        first = self._introduction[:1]
        if not self.title and first and first[0].role is Role.PHRASE and not first[0].is_item:
            is_over_sections = self._steps_ahead or self._list_ahead
            self.title = self._introduction.pop(0) if is_over_sections else None

    def _add_heading(self, heading: TaggedLine, following: Sequence[TaggedLine]) -> None:
        if self._section is None:
            if heading.text and not (self._headings and names_a_part(heading.text)):
                self._headings.append(heading._replace(text=heading.text.rstrip(":")))
        elif 0 < heading.block.level <= self._level:
            # It ends the section. Steps go on under "For the sauce", or over numbered commands.
            goes_on = names_a_part(heading.text) or not heading.text
            goes_on |= any(each.is_numbered and each.role is Role.INSTRUCTION for each in following)
            if self._section not in _LISTS:
                self._section = Section.STEPS if goes_on and self.steps else Section.ASIDE

    def _add(self, line: TaggedLine, previous: TaggedLine) -> None:
        if self._section is None:
            self._add_to_introduction(line)
        elif self._section in _LISTS:
            waits_for_heading = self._is_announced and self._steps_ahead
            if not waits_for_heading and _ends_list(line, previous):
                self._section = Section.STEPS
                self.steps.append(line)
            elif self._section is Section.INGREDIENTS:
                self._add_ingredient(line, previous)
        elif self._section is Section.STEPS:
            if _is_ingredient_among_steps(line):
                self._section, self._is_announced = Section.INGREDIENTS, False
                self.ingredients.append(line.text)
            else:
                self.steps.append(line)

    def _add_to_introduction(self, line: TaggedLine) -> None:
        if line.role is Role.AMOUNT and not self._list_ahead:
            self._choose_title()
            self._take_trailing_list()
            if not (self.title or self._steps_ahead):
                self.steps += self._introduction
            self.ingredients.append(line.text)
            self._section = Section.INGREDIENTS
            return
        self._introduction.append(line)
        if line.role is Role.INSTRUCTION and not (self._steps_ahead or self._list_ahead):
            self._start_steps()

    def _take_trailing_list(self) -> None:
        """Takes as ingredients the phrases just before the first line that has an amount."""
        lines = self._introduction
        start = len(lines)
        while start and lines[start - 1].role is Role.PHRASE:
            start -= 1
        self.ingredients += [line.text for line in lines[start:]]
        del lines[start:]

    def _start_steps(self) -> None:
        """Starts steps that have no heading, apart from a description and a list above them."""
        self._choose_title()
        self._section = Section.STEPS
        lines = self._introduction
        if not self.title or not lines:
            self.steps += lines
            return
        first_step = lines[-1]
        ends_a_list = first_step.block.gap and len(lines) > 2 and not lines[-2].block.gap
        is_set_apart = has_stop(first_step.text) or first_step.is_numbered or ends_a_list
        in_description = False
        for line in lines:
            has_begun = line.is_numbered or bool(self.steps)
            if line.role is not Role.CONTINUATION:
                in_description = not has_begun and _describes(line, first_step)
            if line.role is Role.PHRASE and is_set_apart and not has_begun:
                self.ingredients.append(line.text)
            elif not in_description:
                self.steps.append(line)

    def _add_ingredient(self, line: TaggedLine, previous: TaggedLine) -> None:
        if self.ingredients and previous.is_item and not (line.is_item or line.block.gap):
            self.ingredients[-1] += f" {line.text}"
        elif line.is_item or line.role is Role.AMOUNT or not _is_long_sentence(line.text):
            self.ingredients.append(line.text)


def _describes(line: TaggedLine, first_step: TaggedLine) -> bool:
    """Whether a line between the title and the first sure step only describes the dish."""
    if first_step.is_numbered or line.role is Role.STATEMENT:
        return True
    is_apart = line.role is Role.SENTENCE and first_step.block.gap
    return is_apart and _is_kitchen_step(first_step.text) and not mentions_action(line.text)


def _is_long_sentence(text: str) -> bool:
    return has_stop(text) and len(text.split()) > 4


def _is_ingredient_among_steps(line: TaggedLine) -> bool:
    return line.role is Role.AMOUNT and not (line.is_numbered or has_stop(line.text))


def _ends_list(line: TaggedLine, previous: TaggedLine) -> bool:
    """Whether a line after some ingredients is a step."""
    if line.role is Role.AMOUNT or not line.text:
        return False
    is_same_list = not (line.is_numbered or has_stop(line.text)) and (
        line.is_item or not line.block.gap
    )
    if is_same_list and _could_be_food(line.text):
        return False
    if line.role is Role.INSTRUCTION or (line.is_numbered and not previous.is_numbered):
        return line.role is Role.INSTRUCTION or not isinstance(previous.role, Section)
    if line.is_item:
        return False
    if line.role is Role.PHRASE:
        return line.block.gap and foreign_language(line.text) is not None
    return has_stop(line.text) or line.block.gap


def _without_closing_remarks(steps: list[TaggedLine]) -> list[TaggedLine]:
    """Drops the paragraphs after a list of steps, from the first that has no instruction."""
    items = [position for position, line in enumerate(steps) if line.is_item]
    if len(items) < 2:
        return steps
    for position in range(items[-1] + 1, len(steps)):
        line = steps[position]
        if line.block.gap and not _is_kitchen_step(line.text):
            return steps[:position]
    return steps


def _without_trailing_labels(steps: list[TaggedLine]) -> list[TaggedLine]:
    """Drops a page's links and buttons, which lack the stops that its steps have."""
    stopped = [at for at, line in enumerate(steps) if has_stop(line.text)]
    end = stopped[-1] + 1 if len(stopped) > 1 else len(steps)
    rest = takewhile(lambda line: line.is_item or line.role is Role.INSTRUCTION, steps[end:])
    return [*steps[:end], *rest]


def _is_kitchen_step(text: str) -> bool:
    return any(is_instruction(sentence, in_kitchen=True) for sentence in split_sentences(text))


def _steps(lines: Sequence[TaggedLine]) -> Iterator[str]:
    """Yields the lines as steps, joining those that were wrapped or share a list item."""
    paragraphs: list[list[str]] = []
    for line in lines:
        if line.block.gap or not paragraphs:
            paragraphs.append([])
        paragraphs[-1].append(line.block.text)
    for paragraph in paragraphs:
        held, is_item = "", False
        for text in unwrap(paragraph):
            opens_item = strip_numbering(text) != text
            if is_item and not opens_item and has_stop(held) and len(held) < _LONG_STEP:
                held += f" {text}"
            else:
                yield held
                held, is_item = text, opens_item
        yield held
