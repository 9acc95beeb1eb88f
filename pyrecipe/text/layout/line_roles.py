"""Tags each line of a document with the role that its form and its text give it."""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from pyrecipe.text.layout.blocks import Block, Role, TaggedLine
from pyrecipe.text.layout.cleanup import split_ingredients
from pyrecipe.text.layout.headings import MIN_WRAPPED, is_heading, is_short
from pyrecipe.text.layout.line_patterns import (
    has_amount,
    has_stop,
    is_instruction,
    is_label,
    is_statement,
    strip_numbering,
)
from pyrecipe.text.layout.remarks import is_remark
from pyrecipe.text.layout.sections import Section, section_of
from pyrecipe.text.sentences import is_dangling

_PROSE = (Role.INSTRUCTION, Role.STATEMENT, Role.SENTENCE, Role.CONTINUATION)


def tag_lines(blocks: Iterable[Block | None]) -> Iterator[TaggedLine | None]:
    """Tags each block with its role. None, a pause in the input, passes through."""
    previous = None
    for block, following in pairwise(chain(blocks, [None])):
        if block is not None:
            for line in _tag_block(block, previous, following):
                yield line
                previous = line
        if following is None:
            yield None


def _tag_block(
    block: Block, previous: TaggedLine | None, following: Block | None
) -> list[TaggedLine]:
    """Tags one block. A section's heading may have more lines after its colon."""
    text = strip_numbering(block.text)
    is_item = text != block.text
    # The line before, if this one may be its wrapped remainder.
    unfinished = (
        previous if previous and not (block.gap or is_item) and _runs_on(previous, text) else None
    )
    heading = section_of(text)
    if heading and _opens_section(block, text, heading[1], unfinished is not None):
        return [TaggedLine(block, heading[0], text), *_after_colon(block, *heading)]
    if text[:6].lower() == "title:":
        return [TaggedLine(block._replace(level=1), Role.HEADING, text[6:].strip())]
    if block.level:
        is_step = is_item and text and (following is None or following.level)
        if is_step:  # set as a heading
            return [TaggedLine(block._replace(level=0), _role_of_text(text), text)]
        return [TaggedLine(block, Role.HEADING, text)]
    if role := _remark_or_continuation(text, unfinished):
        return [TaggedLine(block, role, text)]
    line = TaggedLine(block, _role_of_text(text), text)
    return [line._replace(role=Role.HEADING) if is_heading(line, previous, following) else line]


def _opens_section(block: Block, text: str, rest: str, is_wrapped: bool) -> bool:
    """Whether a line that reads as a section's heading, with `rest` after its colon, is one."""
    if text != block.text and not block.level:
        return False  # a numbered step may be "Note: ..."
    if rest:
        return not is_remark(text)
    # "... the dry" may wrap to "ingredients."
    return not (is_wrapped and (text[0].islower() or has_stop(text)))


def _after_colon(block: Block, section: Section, rest: str) -> Iterator[TaggedLine]:
    """Yields the ingredients or the step on a heading's own line: "Method: Boil it."."""
    is_list = section is Section.INGREDIENTS
    for text in filter(None, map(str.strip, split_ingredients(rest) if is_list else [rest])):
        role = Role.AMOUNT if is_list else _role_of_text(text)
        yield TaggedLine(Block(block.line, text), role, strip_numbering(text))


def _remark_or_continuation(text: str, unfinished: TaggedLine | None) -> Role | None:
    """Returns the role of a remark, or of a line that carries on the `unfinished` one before it."""
    if is_remark(text) and not (unfinished and text[0].islower()):
        return Role.REMARK
    if unfinished is None:
        return None
    if unfinished.role is Role.REMARK and _wraps_a_remark(unfinished, text):
        return Role.REMARK
    return Role.CONTINUATION if unfinished.role in _PROSE and not _is_capital_label(text) else None


def _runs_on(line: TaggedLine, following: str) -> bool:
    """Whether `line` may have been wrapped before the text `following`."""
    text = line.block.text
    if has_stop(text) or text.endswith(":"):
        return False
    drops_case = line.role is Role.STATEMENT and following[:1].islower()
    return drops_case or len(text) >= MIN_WRAPPED or is_dangling(text)


def _wraps_a_remark(remark: TaggedLine, text: str) -> bool:
    return text[0].islower() or is_dangling(remark.text) or not is_instruction(text)


def _is_capital_label(text: str) -> bool:
    return text[0].isupper() and is_label(text)


def _role_of_text(text: str) -> Role:
    """Returns the role that a line's text gives it, whatever surrounds it."""
    if is_instruction(text):
        return Role.INSTRUCTION
    if is_statement(text) and (has_stop(text) or is_dangling(text) or len(text.split()) > 4):
        return Role.STATEMENT
    if has_amount(text):
        return Role.AMOUNT
    is_phrase = is_short(text) and not (has_stop(text) or is_dangling(text))
    return Role.PHRASE if is_phrase else Role.SENTENCE
