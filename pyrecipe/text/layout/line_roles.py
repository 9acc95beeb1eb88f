"""The lines of a document, and the role that each one's form and wording give it."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import chain, pairwise
from typing import NamedTuple

from pyrecipe.text.english.word_lists import word_set
from pyrecipe.text.language import foreign_language
from pyrecipe.text.layout.cleanup import split_ingredients
from pyrecipe.text.layout.line_patterns import (
    has_amount,
    has_object,
    has_stop,
    is_instruction,
    is_label,
    is_remark,
    is_statement,
    names_a_part,
    opens_with_noun_or_verb,
    unnumbered,
)
from pyrecipe.text.layout.sections import Section, section_of
from pyrecipe.text.sentences import is_dangling

_WRAPPED = 30  # characters in the shortest line that an editor would have wrapped
_TITLE_WORDS = 10
_TITLE_SIZE = 80  # characters

_WORD = re.compile(r"[^\W\d_][\w'\u2019-]*+")
_JOINING = word_set("a and de for in la of on with")
_DISHES = word_set(
    "bars beans beef biscuits bread brownies burgers cake casserole cheese chicken chili cookies "
    "cream curry dip dressing eggs fish lasagna lasagne muffins noodles omelette pancakes pasta "
    "pie pizza pork potatoes pudding recipe rice risotto rolls salad salmon sandwich sauce scones "
    "soup stew tacos tart tea toast waffles"
)


class Block(NamedTuple):
    """A line as a reader sees it. An item of a list starts with its bullet or number."""

    line: int
    text: str
    level: int = 0  # of a heading that the format marks as one; 1 is the highest
    gap: bool = True  # whether it starts a paragraph


class Role(Enum):
    HEADING = auto()  # a title or a subheading
    REMARK = auto()  # a note, a credit, a time
    AMOUNT = auto()  # "2 eggs"
    INSTRUCTION = auto()
    STATEMENT = auto()
    SENTENCE = auto()  # of neither kind, or in another language
    PHRASE = auto()  # short, and with no stop
    CONTINUATION = auto()  # perhaps the rest of the line before


class Cue(NamedTuple):
    block: Block
    role: Role | Section
    words: str  # the text without its bullet or number

    @property
    def is_item(self) -> bool:
        return self.words != self.block.text

    @property
    def is_numbered(self) -> bool:
        return self.is_item and any(map(str.isalnum, self.block.text[:2]))


_PROSE = (Role.INSTRUCTION, Role.STATEMENT, Role.SENTENCE, Role.CONTINUATION)


def cues(blocks: Iterable[Block | None]) -> Iterator[Cue | None]:
    """Each block with its role. None, a pause in the input, passes through."""
    previous = None
    for block, following in pairwise(chain(blocks, [None])):
        if block is not None:
            for cue in _cues(block, previous, following):
                yield cue
                previous = cue
        if following is None:
            yield None


def _cues(block: Block, previous: Cue | None, following: Block | None) -> Iterator[Cue]:
    words = unnumbered(block.text)
    is_item = words != block.text
    runs_on = not (block.gap or is_item) and previous is not None and _runs_on(previous, words)
    heading = section_of(words)
    # "... the dry" may wrap to "ingredients.", and a numbered step may be "Note: ...".
    if heading and not (runs_on and (words[0].islower() or has_stop(words)) and not heading[1]):
        section, rest = heading
        if not (is_item and not block.level) and not (rest and is_remark(words)):
            yield Cue(block, section, words)
            for text in split_ingredients(rest) if section is Section.INGREDIENTS else [rest]:
                if text := text.strip():
                    inline = Block(block.line, text)
                    role = Role.AMOUNT if section is Section.INGREDIENTS else _by_wording(text)
                    yield Cue(inline, role, unnumbered(text))
            return
    if words[:6].lower() == "title:":
        yield Cue(block._replace(level=1), Role.HEADING, words[6:].strip())
    elif block.level and is_item and words and (following is None or following.level):
        yield Cue(block._replace(level=0), _by_wording(words), words)  # a step set as a heading
    elif block.level:
        yield Cue(block, Role.HEADING, words)
    elif (is_remark(words) and not (runs_on and words[0].islower())) or (
        previous and previous.role is Role.REMARK and runs_on and _wraps_a_remark(previous, words)
    ):
        yield Cue(block, Role.REMARK, words)
    elif previous and previous.role in _PROSE and runs_on and not _is_capital_label(words):
        yield Cue(block, Role.CONTINUATION, words)
    else:
        cue = Cue(block, _by_wording(words), words)
        yield cue._replace(role=Role.HEADING) if _is_heading(cue, previous, following) else cue


def _runs_on(cue: Cue, following: str) -> bool:
    text = cue.block.text
    if has_stop(text) or text.endswith(":"):
        return False
    drops_case = cue.role is Role.STATEMENT and following[:1].islower()
    return drops_case or len(text) >= _WRAPPED or is_dangling(text)


def _wraps_a_remark(remark: Cue, words: str) -> bool:
    return words[0].islower() or is_dangling(remark.words) or not is_instruction(words)


def _is_capital_label(words: str) -> bool:
    return words[0].isupper() and is_label(words)


def _by_wording(words: str) -> Role:
    if is_instruction(words):
        return Role.INSTRUCTION
    if is_statement(words) and (has_stop(words) or is_dangling(words) or len(words.split()) > 4):
        return Role.STATEMENT
    if has_amount(words):
        return Role.AMOUNT
    is_phrase = _is_short(words) and not (has_stop(words) or is_dangling(words))
    return Role.PHRASE if is_phrase else Role.SENTENCE


def _is_heading(cue: Cue, previous: Cue | None, following: Block | None) -> bool:
    """Whether a line that nothing marks as a heading stands apart as one does."""
    words = cue.words
    if not words or is_label(words):
        return True
    if cue.is_item or following is None or not _is_short(words) or is_dangling(words):
        return False
    if previous is None:
        return _is_title(cue, following)
    if names_a_part(words) and cue.role is Role.PHRASE and len(words.split()) <= 4:
        return True
    is_in_list = previous.role in (Section.INGREDIENTS, Role.AMOUNT) or cue.role is Role.AMOUNT
    if is_in_list or not cue.block.gap:
        return False
    if cue.role is Role.PHRASE and _opens_ingredients(following, has_stop(previous.words)):
        return True
    # Here a step is likelier than a title, so a heading must be worded as a name.
    is_name = _is_title_case(words) or (len(words.split()) <= 5 and not _has_clause(words))
    is_command = cue.role is Role.INSTRUCTION and not (following.gap or _is_title_case(words))
    return is_name and not is_command and _is_title(cue, following, is_first=False)


def _is_title(cue: Cue, following: Block, is_first: bool = True) -> bool:
    words, after = cue.words, unnumbered(following.text)
    size = len(words.split())
    opens_recipe = bool(section_of(after)) or has_amount(after) or is_remark(after)
    if cue.role is Role.AMOUNT:  # "3 Bean Salad"
        return _is_title_case(words) and not _is_title_case(after)
    if words.endswith("!") and is_first and cue.role is not Role.INSTRUCTION:
        return opens_recipe or _is_title_case(words)
    if has_stop(words):  # "PEA SOUP.", as old books have it
        is_name = words.isupper() and size <= 5 and not has_object(words)
        return (
            is_name and cue.role is not Role.INSTRUCTION and (opens_recipe or not after.isupper())
        )
    if _is_title_case(words.partition(" (")[0]) or _is_title_case(words):
        is_command = cue.role is Role.INSTRUCTION  # perhaps every step is written so
        return (following.gap and not is_command) or not _is_title_case(after) or opens_recipe
    could_wrap = not following.gap and len(words) >= _WRAPPED and len(after) >= _WRAPPED
    is_set_apart = opens_recipe or after != following.text or (has_stop(after) and not could_wrap)
    is_dish = words.lower().split()[-1] in _DISHES and not has_object(words)
    if cue.role is Role.INSTRUCTION:  # "Roast chicken", or a step with no stop
        if has_object(words) or (any(map(str.isdigit, words)) and not is_dish):
            return False
        # In capitals, only the blank line and the missing stop or number tell.
        is_capital_name = words.isupper() and following.gap and is_set_apart
        is_name = is_first and (opens_recipe or is_capital_name)
        return is_name or (is_set_apart and is_dish and size <= 4)
    if is_set_apart or not is_first or opens_with_noun_or_verb(words):
        return is_set_apart
    if following.gap and not is_instruction(after):
        return not (_has_clause(words) or foreign_language(words))
    is_name = is_dish or size == 1 or words.lower().startswith("how to")
    return is_name or (following.gap and size <= 4 and not has_object(words))


def _opens_ingredients(block: Block, follows_steps: bool) -> bool:
    if heading := section_of(block.text):
        return heading[0] is Section.INGREDIENTS
    return follows_steps and block.gap and has_amount(unnumbered(block.text))


def _has_clause(words: str) -> bool:
    return has_object(words) or "," in words


def _is_short(words: str) -> bool:
    return len(words) <= _TITLE_SIZE and len(words.split()) <= _TITLE_WORDS


def _is_title_case(words: str) -> bool:
    """Whether the line starts and ends on a capitalised word, with only small words between."""
    found = _WORD.findall(words)
    if len(found) < 2 or words.isupper() or not (found[0][0] + found[-1][0]).isupper():
        return False
    small = [word for word in found if word[0].islower()]
    if len(small) * 2 > len(found):
        return False
    if is_instruction(words):  # not "Add the Parmesan", nor "Bake at 350 F"
        return _JOINING.issuperset(small) and not any(map(str.isdigit, words))
    return all(len(word) <= 4 for word in small)
