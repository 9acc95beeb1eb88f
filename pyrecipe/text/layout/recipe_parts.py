"""Sort the lines of one recipe into its title, its ingredients, its steps and the rest."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from pyrecipe.text.language import foreign_language
from pyrecipe.text.layout.cleanup import make_recipe
from pyrecipe.text.layout.line_patterns import (
    has_amount,
    has_stop,
    is_instruction,
    mentions_work,
    names_a_part,
    opens_with_noun_or_verb,
    unnumbered,
)
from pyrecipe.text.layout.line_roles import Cue, Role
from pyrecipe.text.layout.sections import Section
from pyrecipe.text.schema import Recipe
from pyrecipe.text.sentences import split_sentences, unwrap

_STATEMENTS_PER_STEP = 3  # with more, text that has no sections is prose
_MOST_WITHOUT_AMOUNT = 8  # ingredients in a row
_LONG_STEP = 2_000  # characters
_LISTABLE = (Role.AMOUNT, Role.PHRASE, Role.SENTENCE, Role.INSTRUCTION, Role.CONTINUATION)
_LISTS = (Section.INGREDIENTS, Section.EQUIPMENT)


def passage_recipe(
    cues: Sequence[Cue], source: str, is_sequel: bool, needs_sections: bool
) -> Recipe | None:
    """The recipe in `cues`, if any. A sequel carries on the steps of the passage before it."""
    parts = _Parts(_with_whole_lists(cues), is_sequel)
    steps = parts.steps
    if not (is_sequel or parts.ingredients or parts.has_steps_heading):
        if needs_sections or not reads_as_instructions(steps, bool(parts.title)):
            return None
    elif parts.title or parts.has_steps_heading:
        steps = _without_closing_remarks(steps)
    if needs_sections:
        steps = _without_trailing_labels(steps)
    first = parts.title or cues[0]
    recipe = make_recipe(
        parts.title.words if parts.title else "",
        parts.ingredients,
        _steps(steps),
        f"{source}:{first.block.line}",
        source,
    )
    return recipe if recipe.steps else None


def reads_as_instructions(cues: Sequence[Cue], has_title: bool = False) -> bool:
    """Whether lines with no heading to vouch for them are steps, rather than prose or a list."""
    roles = [cue.role for cue in cues]
    evidence = roles.count(Role.INSTRUCTION) * _STATEMENTS_PER_STEP
    unsure = [cue for cue in cues if _could_be_step(cue)]
    # Bare lines were given to be read. Under a title, they may as well be minutes or a diary.
    if evidence or not has_title or any(c.is_numbered or mentions_work(c.words) for c in unsure):
        evidence += len(unsure)
    if evidence and evidence >= roles.count(Role.STATEMENT):
        return True
    return foreign_language(" ".join(cue.words for cue in cues)) is not None


def _could_be_step(cue: Cue) -> bool:
    is_long = len(cue.words.split()) >= (2 if cue.is_numbered else 4)
    return cue.role is Role.SENTENCE or (cue.role is Role.PHRASE and is_long)


def _with_whole_lists(cues: Sequence[Cue]) -> list[Cue]:
    """Mark the lines among ingredients as ingredients too, though worded as "Oil for frying"."""
    marked = list(cues)
    start = amounts = 0
    for position, cue in enumerate(cues):
        if cue.role not in _LISTABLE or cue.is_numbered or has_stop(cue.words):
            start, amounts = position + 1, 0
            continue
        if cue.block.gap and not (cue.is_item and cues[position - 1].is_item):
            start, amounts = position, 0
        if cue.role is Role.INSTRUCTION and not amounts and not _could_be_food(cue.words):
            start = position + 1
        elif cue.role is Role.AMOUNT or (amounts and has_amount(cue.words)):
            if position - start <= _MOST_WITHOUT_AMOUNT:
                for at in range(start, position + 1):
                    marked[at] = cues[at]._replace(role=Role.AMOUNT)
            start, amounts = position + 1, amounts + 1
    return marked


def _could_be_food(words: str) -> bool:
    return opens_with_noun_or_verb(words) and "the" not in words.split()


class _Parts:
    """Walks a passage once, keeping track of the section that each line is in."""

    def __init__(self, cues: Sequence[Cue], is_sequel: bool) -> None:
        self.title: Cue | None = None
        self.ingredients: list[str] = []
        self.steps: list[Cue] = []
        last = {cue.role: position for position, cue in enumerate(cues)}
        self.has_steps_heading = Section.STEPS in last
        self._section: Section | None = Section.STEPS if is_sequel else None
        self._level = 0  # of the section's heading
        self._headings: list[Cue] = []
        self._introduction: list[Cue] = []
        self._is_announced = False  # whether the list in hand had a heading
        for position, cue in enumerate(cues):
            self._steps_ahead = position < last.get(Section.STEPS, -1)
            self._list_ahead = position < last.get(Section.INGREDIENTS, -1)
            if isinstance(cue.role, Section):
                self._open(cue, cue.role)
            elif cue.role is Role.HEADING:
                self._add_heading(cue, cues[position + 1 : position + 2])
            elif cue.role is not Role.REMARK:
                self._add(cue, cues[position - 1])
        if self._section is None:
            self._start_steps()
        elif not self.steps and self.ingredients and not self.has_steps_heading:
            self.steps = [cue for cue in self._introduction if cue.role is not Role.STATEMENT]
            self.steps = self.steps if reads_as_instructions(self.steps) else []

    def _open(self, heading: Cue, section: Section) -> None:
        if self._section is None:
            if section is Section.ASIDE and (self._steps_ahead or self._list_ahead):
                return
            self._choose_title(heading.block.level)
        self._section, self._level, self._is_announced = section, heading.block.level, True

    def _choose_title(self, section_level: int = 0) -> None:
        """The nearest heading above the sections' level, or else the first."""
        higher = [cue for cue in self._headings if 0 < cue.block.level < section_level]
        marked = [cue for cue in self._headings if cue.block.level]
        self.title = next(iter(higher[::-1] + marked + self._headings), None)
        first = self._introduction[:1]
        if not self.title and first and first[0].role is Role.PHRASE and not first[0].is_item:
            is_over_sections = self._steps_ahead or self._list_ahead
            self.title = self._introduction.pop(0) if is_over_sections else None

    def _add_heading(self, heading: Cue, following: Sequence[Cue]) -> None:
        if self._section is None:
            if heading.words and not (self._headings and names_a_part(heading.words)):
                self._headings.append(heading._replace(words=heading.words.rstrip(":")))
        elif 0 < heading.block.level <= self._level:
            # It ends the section. Steps go on under "For the sauce", or over numbered commands.
            goes_on = names_a_part(heading.words) or not heading.words
            goes_on |= any(c.is_numbered and c.role is Role.INSTRUCTION for c in following)
            if self._section not in _LISTS:
                self._section = Section.STEPS if goes_on and self.steps else Section.ASIDE

    def _add(self, cue: Cue, previous: Cue) -> None:
        if self._section is None:
            self._add_to_introduction(cue)
        elif self._section in _LISTS:
            waits_for_heading = self._is_announced and self._steps_ahead
            if not waits_for_heading and _ends_list(cue, previous):
                self._section = Section.STEPS
                self.steps.append(cue)
            elif self._section is Section.INGREDIENTS:
                self._add_ingredient(cue, previous)
        elif self._section is Section.STEPS:
            if _is_ingredient_among_steps(cue):
                self._section, self._is_announced = Section.INGREDIENTS, False
                self.ingredients.append(cue.words)
            else:
                self.steps.append(cue)

    def _add_to_introduction(self, cue: Cue) -> None:
        if cue.role is Role.AMOUNT and not self._list_ahead:
            self._choose_title()
            self._take_trailing_list()
            if not (self.title or self._steps_ahead):
                self.steps += self._introduction
            self.ingredients.append(cue.words)
            self._section = Section.INGREDIENTS
            return
        self._introduction.append(cue)
        if cue.role is Role.INSTRUCTION and not (self._steps_ahead or self._list_ahead):
            self._start_steps()

    def _take_trailing_list(self) -> None:
        """Ingredients with no amount, just before the first that has one."""
        lines = self._introduction
        start = len(lines)
        while start and lines[start - 1].role is Role.PHRASE:
            start -= 1
        self.ingredients += [cue.words for cue in lines[start:]]
        del lines[start:]

    def _start_steps(self) -> None:
        """With no heading for the steps, tell them from a description and a list above them."""
        self._choose_title()
        self._section = Section.STEPS
        lines = self._introduction
        if not self.title or not lines:
            self.steps += lines
            return
        first_step = lines[-1]
        ends_a_list = first_step.block.gap and len(lines) > 2 and not lines[-2].block.gap
        is_set_apart = has_stop(first_step.words) or first_step.is_numbered or ends_a_list
        in_description = False
        for cue in lines:
            has_begun = cue.is_numbered or bool(self.steps)
            if cue.role is not Role.CONTINUATION:
                in_description = not has_begun and _describes(cue, first_step)
            if cue.role is Role.PHRASE and is_set_apart and not has_begun:
                self.ingredients.append(cue.words)
            elif not in_description:
                self.steps.append(cue)

    def _add_ingredient(self, cue: Cue, previous: Cue) -> None:
        if self.ingredients and previous.is_item and not (cue.is_item or cue.block.gap):
            self.ingredients[-1] += f" {cue.words}"
        elif cue.is_item or cue.role is Role.AMOUNT or not _is_long_sentence(cue.words):
            self.ingredients.append(cue.words)


def _describes(cue: Cue, first_step: Cue) -> bool:
    """Whether a line between the title and the first sure step only describes the dish."""
    if first_step.is_numbered or cue.role is Role.STATEMENT:
        return True
    is_apart = cue.role is Role.SENTENCE and first_step.block.gap
    return is_apart and _is_kitchen_step(first_step.words) and not mentions_work(cue.words)


def _is_long_sentence(words: str) -> bool:
    return has_stop(words) and len(words.split()) > 4


def _is_ingredient_among_steps(cue: Cue) -> bool:
    return cue.role is Role.AMOUNT and not (cue.is_numbered or has_stop(cue.words))


def _ends_list(cue: Cue, previous: Cue) -> bool:
    """Whether a line after some ingredients is a step."""
    if cue.role is Role.AMOUNT or not cue.words:
        return False
    is_same_list = not (cue.is_numbered or has_stop(cue.words)) and (
        cue.is_item or not cue.block.gap
    )
    if is_same_list and _could_be_food(cue.words):
        return False
    if cue.role is Role.INSTRUCTION or (cue.is_numbered and not previous.is_numbered):
        return cue.role is Role.INSTRUCTION or not isinstance(previous.role, Section)
    if cue.is_item:
        return False
    if cue.role is Role.PHRASE:
        return cue.block.gap and foreign_language(cue.words) is not None
    return has_stop(cue.words) or cue.block.gap


def _without_closing_remarks(steps: list[Cue]) -> list[Cue]:
    """Drop the paragraphs after a list of steps, from the first that tells the cook nothing."""
    items = [position for position, cue in enumerate(steps) if cue.is_item]
    if len(items) < 2:
        return steps
    for position in range(items[-1] + 1, len(steps)):
        cue = steps[position]
        if cue.block.gap and not _is_kitchen_step(cue.words):
            return steps[:position]
    return steps


def _without_trailing_labels(steps: list[Cue]) -> list[Cue]:
    """Drop a page's links and buttons, which lack the stops that its steps have."""
    stopped = [at for at, cue in enumerate(steps) if has_stop(cue.words)]
    end = stopped[-1] + 1 if len(stopped) > 1 else len(steps)
    rest = takewhile(lambda cue: cue.is_item or cue.role is Role.INSTRUCTION, steps[end:])
    return [*steps[:end], *rest]


def _is_kitchen_step(words: str) -> bool:
    return any(is_instruction(sentence, in_kitchen=True) for sentence in split_sentences(words))


def _steps(cues: Sequence[Cue]) -> Iterator[str]:
    """The lines as steps, joined where an editor wrapped them or they share an item of a list."""
    paragraphs: list[list[str]] = []
    for cue in cues:
        if cue.block.gap or not paragraphs:
            paragraphs.append([])
        paragraphs[-1].append(cue.block.text)
    for lines in paragraphs:
        held, is_item = "", False
        for passage in unwrap(lines):
            opens_item = unnumbered(passage) != passage
            if is_item and not opens_item and has_stop(held) and len(held) < _LONG_STEP:
                held += f" {passage}"
            else:
                yield held
                held, is_item = passage, opens_item
        yield held
