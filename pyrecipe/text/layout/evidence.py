"""Gathers the evidence on each line of a recipe: its wording, its form and its place."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum

from pyrecipe.text.language import foreign_language
from pyrecipe.text.layout.blocks import Form, Role, TaggedLine
from pyrecipe.text.layout.line_patterns import (
    has_amount,
    has_object,
    has_stop,
    is_advice,
    is_instruction,
    mentions_action,
    opens_with_noun_or_verb,
    tells_the_cook,
)
from pyrecipe.text.layout.line_roles import is_wrapped, role_of_text
from pyrecipe.text.layout.scopes import ASIDES, Position, Scope
from pyrecipe.text.layout.sections import Section

_LISTS = (Section.INGREDIENTS, Section.EQUIPMENT)
_OVEN_HEAT = re.compile(r"\d{3} ?(?:[°º]|[CF]\b)")
_NUMBER = re.compile(r"(?:step |\W)?(\d{1,4})", re.IGNORECASE)


class Cue(Enum):
    """A fact about a line, and its weight for: the introduction, a list, the steps, a later note.

    The weights were chosen, not learned, on the tests' layouts.
    """

    # Its wording. Each line has one of these.
    AMOUNT = "it has an amount", -1, 4, -2, 0
    AMOUNT_WITH_STOP = "it opens with an amount", -1, 2, 1, 0
    WORK = "it tells the cook what to do", 0, -5, 4, 0
    ACTION = "it mentions an action", 0, -4, 2.5, 0
    COMMAND = "it is a command", 0, -4, 2, 0
    TERSE = "it reads as a short command", 0, -1.5, 2, 0
    FOOD_OR_COMMAND = "it names a food or an action", -1, 1, 1, 0
    FOREIGN = "it is a phrase in another language", 0, 0, 1, 0
    SENTENCE = "it is a sentence", 0, -3, 1, 0
    BLURB = "it mentions no action", 1.5, -3, 1, 0
    STATEMENT = "it is a statement", 1, -4, 0, 0
    LOOSE_STATEMENT = "it reads as a statement", 1, 0, 0, 0
    LOOSE_PARAGRAPH = "it is a paragraph", 0.5, 0, 1, 0
    PHRASE = "it is a phrase with no stop", 0, 0.5, 0, 0
    WRAPPED = "it goes on from the line before", 0, 0, 0, 0

    # Its form.
    NUMBERED = "it is numbered", 0, 0, 6, 0
    NUMBERED_AMOUNT = "it is numbered like a step", 0, 0, 3.5, 0
    NEXT_NUMBER = "it has the next step's number", 0, 0, 18, 0
    BULLETED = "it is an item of a list", 0, 1.5, 0, 0
    AMONG_AMOUNTS = "it is in one list with amounts", 0, 5, 0, 0
    BEFORE_STEPS = "it is a phrase above the steps", 0, 0.7, 0, 0
    LISTED_BY_STEP = "the step above lists it", 0, 0, 9, 0
    CLOSING = "it follows the list of steps, and gives no work", 0, -7, -7, 0
    PAGE_LABEL = "it lacks the stop that the page's steps have", 0, -2, -5, 0

    # Its place.
    BARE = "the text has no title or headings", -9, 0, 0, -9
    NO_LIST = "the recipe lists no ingredients", 0, -9, 0, 0
    ABOVE_LIST = "it comes before the ingredients", 0, -9, -5, 0
    ABOVE_STEPS = "it comes before the heading of the steps", 0, 0, -9, 0
    ABOVE_BOTH = "it comes before the recipe's sections", 0, -9, -9, 0
    OFF_THE_METHOD = "it is outside the page's method", 0, 0, -4, 0
    UNDER_LIST = "it is under the heading of a list", -9, 0, -6.5, -2
    UNDER_OPEN_LIST = "it follows the heading of a list", -9, 0.4, 0, -1
    ITEM_UNDER_LIST = "it is listed under its heading", 0, 6, 0, 0
    UNDER_STEPS = "it is under the heading of the steps", -9, 0, 3.2, 0
    UNDER_UNKNOWN = "it is under a heading that names no part", -9, 0, -2, 0
    OPENS_ASIDE = "it is under a heading such as Notes", -9, -9, -12, 0
    UNDER_ASIDE = "it follows a heading such as Notes", -9, -6, -11, 0
    AFTER_REMARK = "it follows a remark", -9, 0, -0.5, 0

    def __init__(self, reason: str, *weights: float) -> None:
        self.reason, self.weights = reason, weights

    __hash__ = object.__hash__  # Enum's own is slow, and tuples of cues are keys.


_THINGS = (Cue.AMOUNT, Cue.PHRASE)
_NEVER_CLOSING = (Cue.WORK, Cue.ACTION, Cue.AMOUNT)


class Evidence:
    """The cues on each line of content, given what the whole recipe looks like."""

    def __init__(
        self,
        lines: Sequence[TaggedLine],
        places: Sequence[Position],
        has_title: bool,
        is_page: bool,
    ) -> None:
        self._lines, self._places = lines, places
        self._has_title, self._is_page = has_title, is_page
        last = {line.role: at for at, line in enumerate(lines)}
        self._last_list = last.get(Section.INGREDIENTS, -1)
        self._last_method = last.get(Section.STEPS, -1)
        # The lines that show how this writer sets out steps.
        sure = [
            place.at
            for place in places
            if place.scope not in ASIDES
            and _is_sure_step(lines[place.at], place)
            and (place.at > self._last_method or place.scope is Section.STEPS)
        ]
        items = [at for at in sure if lines[at].is_item]
        self._first_step = sure[0] if sure else len(lines)
        self._last_item = items[-1] if len(items) > 1 else len(lines)
        is_listed = len(items) > 1 or len(items) == len(sure) == 1
        self._form = lines[items[-1]].form if is_listed else Form.PLAIN
        self._has_stops = sum(has_stop(lines[at].text) for at in sure) > 1
        self._is_kitchen = any(is_instruction(lines[at].text, True) for at in sure[:3])
        self._has_list = self._last_list >= 0 or Role.AMOUNT in last or self._has_bare_list()

    def _has_bare_list(self) -> bool:
        """Whether phrases under the title are set apart from the steps, as ingredients would be."""
        if not (self._has_title and self._places):
            return self._last_method >= 0
        at = min(self._first_step, self._places[-1].at)
        step = self._lines[at]
        ends_a_list = step.block.gap and at > 2 and not self._lines[at - 1].block.gap
        return self._last_method >= 0 or has_stop(step.text) or step.is_numbered or ends_a_list

    def cues(self, trust_order: bool = True) -> Iterator[tuple[Cue, ...]]:
        """Yields each line's cues. Without `trust_order`, steps may precede the ingredients."""
        number, opening = 0, Form.PLAIN
        has_amounts = is_listed = is_closing = False  # all three describe the lines just above
        for place in self._places:
            line, previous = self._lines[place.at], self._lines[place.at - 1]
            wording = self._wording(place.at)
            if wording is Cue.WRAPPED:
                yield (wording,)
                continue
            opening = line.form if place.follows_heading else opening
            found = [wording, *self._place(line, place, wording, opening, trust_order)]
            if line.form is Form.NUMBERED:
                value = int(digits[1]) if (digits := _NUMBER.match(line.block.text)) else 0
                found += self._numbering(place, wording, value == number + 1 > 1)
                number = value if place.scope not in ASIDES or value == number + 1 > 1 else 0
            has_amounts = line.form is Form.BULLETED and (has_amounts or wording is Cue.AMOUNT)
            is_listed = (line.is_item or wording in _THINGS) and (
                is_listed or (previous.text[-1:] == ":" and not place.follows_heading)
            )
            is_closing = (
                place.at > self._last_item
                and not place.follows_heading
                and (is_closing or line.block.gap)
            )
            if is_listed and place.scope is Section.STEPS and self._last_list >= 0:
                found.append(Cue.LISTED_BY_STEP)  # the ingredients are listed already
            elif is_closing and not is_listed:
                found += self._closing(line, place, wording)
            elif wording is not Cue.WORK:
                found += self._listing(line, place, wording, has_amounts)
            yield tuple(found)

    def _listing(
        self, line: TaggedLine, place: Position, wording: Cue, has_amounts: bool
    ) -> list[Cue]:
        if wording is Cue.AMOUNT:
            return [Cue.BULLETED] * has_amounts
        if has_amounts and self._form is not Form.BULLETED:
            return [Cue.AMONG_AMOUNTS]
        if wording is not Cue.PHRASE or line.is_numbered:
            return []
        if place.at < self._first_step:
            return [Cue.BEFORE_STEPS]
        return [Cue.PAGE_LABEL] * (self._is_page and self._has_stops and not line.is_item)

    def _closing(self, line: TaggedLine, place: Position, wording: Cue) -> list[Cue]:
        is_other = place.scope in _LISTS or line.is_item or wording in _NEVER_CLOSING
        if is_other or not (self._has_title or self._last_method >= 0):
            return []
        is_command = wording in (Cue.TERSE, Cue.FOOD_OR_COMMAND)
        return [] if is_command and tells_the_cook(line.text) else [Cue.CLOSING]

    def _numbering(self, place: Position, wording: Cue, is_next: bool) -> list[Cue]:
        if place.scope in ASIDES:
            is_first_list = place.at < self._first_step and not place.is_first_run
            if is_next:
                return [Cue.NEXT_NUMBER]
            return [Cue.NUMBERED] * (place.is_brief or is_first_list)
        return [Cue.NUMBERED_AMOUNT if wording is Cue.AMOUNT else Cue.NUMBERED]

    def _wording(self, at: int) -> Cue:
        """Returns what a line's words show, with those of the lines that it surely wraps to."""
        lines = self._lines
        line, end = lines[at], at + 1
        if line.role is Role.CONTINUATION and is_wrapped(lines, at):
            return Cue.WRAPPED
        while end < len(lines) and lines[end].role is Role.CONTINUATION and is_wrapped(lines, end):
            end += 1
        text, role = line.text, line.role
        if end > at + 1 or role is Role.CONTINUATION:
            text = " ".join(each.text for each in lines[at:end])
            role = role_of_text(text)
        return self._text_wording(text, role, line.block.gap and not line.is_item)

    def _text_wording(self, text: str, role: Role | Section, is_paragraph: bool) -> Cue:
        if role is Role.AMOUNT:
            if _OVEN_HEAT.match(text):
                return Cue.TERSE
            return Cue.AMOUNT_WITH_STOP if has_stop(text) else Cue.AMOUNT
        if role is Role.INSTRUCTION:
            return _command_wording(text)
        if has_stop(text) or text.endswith(":"):
            return self._sentence_wording(text, role is Role.STATEMENT)
        if role is Role.STATEMENT:
            return Cue.LOOSE_STATEMENT
        if not is_paragraph:
            return Cue.PHRASE
        if role is Role.SENTENCE:
            return Cue.LOOSE_PARAGRAPH
        return Cue.FOREIGN if not self._is_kitchen and foreign_language(text) else Cue.PHRASE

    def _sentence_wording(self, text: str, is_statement: bool) -> Cue:
        if tells_the_cook(text):
            return Cue.WORK
        if is_statement:
            return Cue.STATEMENT
        if mentions_action(text) or text.endswith(":"):
            return Cue.ACTION
        return Cue.BLURB if self._is_kitchen or self._form is Form.NUMBERED else Cue.SENTENCE

    def _place(
        self, line: TaggedLine, place: Position, wording: Cue, opening: Form, trust_order: bool
    ) -> list[Cue]:
        scope = place.scope
        if scope is Section.STEPS:
            return [Cue.UNDER_STEPS]
        if scope in ASIDES:
            return [self._aside(line, place, wording, opening)]
        is_above_steps = place.at < self._last_method
        found = [Cue.OFF_THE_METHOD] * (
            self._is_page and (is_above_steps or scope is Scope.UNKNOWN)
        )
        if scope is Scope.UNKNOWN:
            return [*found, Cue.UNDER_UNKNOWN]
        if scope in _LISTS:
            is_item = line.is_item and (is_above_steps or place.is_first_run)
            lacks_stop = self._has_stops and place.is_first_run and not has_stop(line.text)
            is_item |= is_above_steps and (lacks_stop or line.text.endswith(":"))
            found += [Cue.ITEM_UNDER_LIST] * is_item
            return [*found, Cue.UNDER_LIST if is_above_steps else Cue.UNDER_OPEN_LIST]
        return found + self._opening(is_above_steps, trust_order and place.at < self._last_list)

    def _opening(self, is_above_steps: bool, is_above_list: bool) -> list[Cue]:
        if is_above_steps:
            return [Cue.ABOVE_BOTH if is_above_list else Cue.ABOVE_STEPS]
        if is_above_list:
            return [Cue.ABOVE_LIST]
        return [Cue.BARE] * (not self._has_title) + [Cue.NO_LIST] * (not self._has_list)

    def _aside(self, line: TaggedLine, place: Position, wording: Cue, opening: Form) -> Cue:
        if place.is_first_run:
            return Cue.OPENS_ASIDE
        if place.at < max(self._last_list, self._last_method):
            may_resume = place.is_brief and wording is Cue.AMOUNT and place.at > self._last_list
        elif place.at < self._first_step:
            may_resume = True  # the recipe itself has yet to come
        else:
            is_step_form = line.form is self._form or (
                line.is_item and opening is Form.PLAIN and place.is_brief
            )
            is_step_form &= not is_advice(line.text)
            has_ended = place.scope is Scope.NOTES and opening is not Form.PLAIN
            may_resume = is_step_form and (place.is_brief or (has_ended and not line.is_item))
            may_resume &= line.is_numbered or not self._is_page or place.is_brief
        return Cue.AFTER_REMARK if may_resume else Cue.UNDER_ASIDE


def _is_sure_step(line: TaggedLine, place: Position) -> bool:
    if line.role is Role.INSTRUCTION:
        return place.scope not in _LISTS or has_stop(line.text) or has_object(line.text)
    if place.scope is Section.STEPS:
        return line.is_numbered or has_stop(line.text)
    return line.is_numbered and line.role is not Role.AMOUNT and not place.is_first_run


def _command_wording(text: str) -> Cue:
    if not has_object(text):
        is_loose = not (has_stop(text) or text.endswith(":"))
        if is_loose and (opens_with_noun_or_verb(text) or has_amount(text)):
            return Cue.FOOD_OR_COMMAND
        if text.count(" ") < 4 and not text.endswith(":"):
            return Cue.TERSE
    return Cue.WORK if tells_the_cook(text) else Cue.COMMAND
