"""Finds the titles and subheadings that a document's format does not mark as such."""

import re
from collections.abc import Sequence
from pathlib import Path

from pyrecipe.text.english.word_lists import WordLists
from pyrecipe.text.language import foreign_language
from pyrecipe.text.layout.blocks import BOLD_LEVEL, Block, Role, TaggedLine
from pyrecipe.text.layout.line_patterns import (
    has_amount,
    has_object,
    has_stop,
    is_instruction,
    is_label,
    is_part_name,
    is_title_case,
    names_a_part,
    opens_with_noun_or_verb,
    strip_numbering,
    words,
)
from pyrecipe.text.layout.remarks import is_remark
from pyrecipe.text.layout.sections import Section, section_of
from pyrecipe.text.sentences import is_dangling

MIN_WRAPPED = 30  # characters in the shortest line that an editor would have wrapped
_TITLE_WORDS = 10
_TITLE_SIZE = 80  # characters

_LISTS = WordLists(Path(__file__).with_suffix(".toml"))
_DISHES = _LISTS["dishes"]
_ANY_DISH = _DISHES | _LISTS["other_dishes"]
_COLLECTIONS = _LISTS["collections"]
_TALK = _LISTS["talk"]


def is_heading(line: TaggedLine, previous: TaggedLine | None, following: Block | None) -> bool:
    """Whether a line that nothing marks as a heading stands apart as one does."""
    text = line.text
    if not text or is_label(text):
        return True
    if previous and not (line.block.gap or names_a_part(text)):
        return False
    if following is None or not is_short(text) or is_dangling(text):
        return False
    if line.is_item:  # "2. Egg salad", in a numbered collection
        is_name = line.is_numbered and line.role is Role.PHRASE and line.block.gap
        is_list = section_of(following.text) or has_amount(following.text.lstrip("-*• "))
        return is_name and bool(is_list) and _opens_ingredients(following._replace(gap=True), True)
    if previous is None:
        return _TitleCandidate(line, following, is_first=True).is_title()
    if names_a_part(text) and line.role is Role.PHRASE and len(text.split()) <= 4:
        return True
    if line.block.gap and (is_part_name(text) or _is_over_ingredients(text, following)):
        return True
    is_in_list = previous.role in (Section.INGREDIENTS, Role.AMOUNT) or line.role is Role.AMOUNT
    return line.block.gap and not is_in_list and _is_later_title(line, previous, following)


def is_step_heading(text: str, level: int, is_numbered: bool, following: Block | None) -> bool:
    """Whether a line that is set as a heading, or in bold, is a step all the same."""
    if is_numbered and (following is None or following.level):
        return True
    if (level < 3 and not is_numbered) or not is_instruction(text) or is_title_case(text):
        return False
    if is_label(text) or is_about_the_recipe(text) or text.isupper() or text.isalpha():
        return False
    if has_stop(text) or text.endswith(":") or len(text.split()) > 5 or re.search(r"\d", text):
        return True
    is_explained = following is not None and is_instruction(strip_numbering(following.text))
    is_command = has_object(text) or is_instruction(text + ".", in_kitchen=True)
    return (level == BOLD_LEVEL and is_command) or (has_object(text) and not is_explained)


def is_about_the_recipe(heading: str) -> bool:
    """Whether a heading is over talk about the recipe: "Why it works", "Can I freeze it?"."""
    return heading.endswith("?") or not _TALK.isdisjoint(words(heading))


def names_a_dish(title: str) -> bool:
    return not _ANY_DISH.isdisjoint(words(title.partition(" with ")[0])[-1:])


def names_a_collection(title: str, names: Sequence[str]) -> bool:
    """Whether a title is "Family recipes", or "Soups" over such `names` as "Leek soup"."""
    found = words(title)
    singulars = {word[:-1] for word in found if word.endswith("s")}
    is_plural = not singulars.isdisjoint(last for name in names for last in words(name)[-1:])
    is_kind = len(found) == 1 and not (singulars.isdisjoint(_ANY_DISH))
    return is_plural or is_kind or not _COLLECTIONS.isdisjoint(found)


def _is_later_title(line: TaggedLine, previous: TaggedLine, following: Block) -> bool:
    """Whether a paragraph's first line, in the middle of a document, is a title."""
    text = line.text
    if line.role is Role.PHRASE and _opens_ingredients(following, has_stop(previous.text)):
        return True
    # Here a step is likelier than a title, so a heading must read as a name.
    is_name = is_title_case(text) or (len(text.split()) <= 5 and not _has_clause(text))
    is_command = line.role is Role.INSTRUCTION and not (following.gap or is_title_case(text))
    return (
        is_name and not is_command and _TitleCandidate(line, following, is_first=False).is_title()
    )


class _TitleCandidate:
    """A short line and the block after it, with a rule for each form that a title takes."""

    def __init__(self, line: TaggedLine, following: Block, *, is_first: bool) -> None:
        self._text, self._size = line.text, len(line.text.split())
        self._is_first = is_first  # of the document's lines
        self._is_amount = line.role is Role.AMOUNT
        self._is_command = line.role is Role.INSTRUCTION
        self._following = following
        self._after = after = strip_numbering(following.text)
        self._opens_recipe = bool(section_of(after)) or has_amount(after) or is_remark(after)

    def is_title(self) -> bool:
        text = self._text
        if self._is_amount:  # "3 Bean Salad"
            return is_title_case(text) and not is_title_case(self._after)
        if text.endswith("!") and self._is_first and not self._is_command:
            return self._opens_recipe or is_title_case(text)
        if has_stop(text):
            return self._is_title_with_stop()
        if is_title_case(text.partition(" (")[0]) or is_title_case(text):
            return self._is_capitalised_title()
        return self._is_title_with_verb() if self._is_command else self._is_plain_title()

    def _is_title_with_stop(self) -> bool:
        """Whether a line such as "PEA SOUP.", as old books have it, is a title."""
        is_name = self._text.isupper() and self._size <= 5 and not has_object(self._text)
        stands_out = self._opens_recipe or not self._after.isupper()
        return is_name and not self._is_command and stands_out

    def _is_capitalised_title(self) -> bool:
        """Whether a line in title case is a title. Every step may be written that way too."""
        is_apart = self._following.gap and not self._is_command
        return is_apart or not is_title_case(self._after) or self._opens_recipe

    def _is_title_with_verb(self) -> bool:
        """Whether a line such as "Roast chicken" is a title, and not a step with no stop."""
        text, is_dish, is_set_apart = self._text, self._is_dish(), self._is_set_apart()
        if has_object(text) or (any(map(str.isdigit, text)) and not is_dish):
            return False
        # In capitals, only the blank line and the missing stop or number tell.
        is_capital_name = text.isupper() and self._following.gap and is_set_apart
        is_name = self._is_first and (self._opens_recipe or is_capital_name)
        return is_name or (is_set_apart and is_dish and self._size <= 4)

    def _is_plain_title(self) -> bool:
        """Whether any other line, such as "Leek soup", is a title."""
        text, gap = self._text, self._following.gap
        if self._is_set_apart():
            return True
        if not self._is_first or opens_with_noun_or_verb(text):
            return False
        if gap and not is_instruction(self._after):
            return not (_has_clause(text) or foreign_language(text))
        is_name = self._is_dish() or self._size == 1 or text.lower().startswith("how to")
        return is_name or (gap and self._size <= 4 and not has_object(text))

    def _is_set_apart(self) -> bool:
        """Whether the next line has another form: it opens a recipe, is an item, or has a stop."""
        after, following = self._after, self._following
        could_wrap = not following.gap and min(len(self._text), len(after)) >= MIN_WRAPPED
        return self._opens_recipe or after != following.text or (has_stop(after) and not could_wrap)

    def _is_dish(self) -> bool:
        return self._text.lower().split()[-1] in _DISHES and not has_object(self._text)


def _is_over_ingredients(text: str, following: Block) -> bool:
    """Whether a name that may open with a number or a verb stands over the ingredients' heading."""
    is_over = _opens_ingredients(following, follows_steps=False) and not has_stop(text)
    return is_over and is_title_case(text.partition(" (")[0])


def _opens_ingredients(block: Block, follows_steps: bool) -> bool:
    if heading := section_of(block.text):
        return heading[0] is Section.INGREDIENTS
    return follows_steps and block.gap and has_amount(strip_numbering(block.text))


def _has_clause(text: str) -> bool:
    return has_object(text) or "," in text


def is_short(text: str) -> bool:
    """Whether the text is no longer than a title may be."""
    return len(text) <= _TITLE_SIZE and len(text.split()) <= _TITLE_WORDS
