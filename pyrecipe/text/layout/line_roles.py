"""Tags each line of a document with the role that its form and its text give it."""

from collections.abc import Iterable, Iterator, Sequence

from pyrecipe.text.layout.blocks import Block, Form, Role, TaggedLine
from pyrecipe.text.layout.cleanup import split_ingredients
from pyrecipe.text.layout.headings import MIN_WRAPPED, is_heading, is_short, is_step_heading
from pyrecipe.text.layout.line_patterns import (
    has_amount,
    has_stop,
    is_instruction,
    is_label,
    is_statement,
    strip_numbering,
    tells_the_cook,
)
from pyrecipe.text.layout.remarks import is_remark, remark_kind
from pyrecipe.text.layout.sections import Section, section_of
from pyrecipe.text.schema import Kind
from pyrecipe.text.sentences import is_dangling

_PROSE = (Role.INSTRUCTION, Role.STATEMENT, Role.SENTENCE, Role.CONTINUATION)


def tag_lines(blocks: Iterable[Block | None]) -> Iterator[TaggedLine | None]:
    """Tags each block with its role. None, a pause in the input, passes through."""
    previous, held = None, None
    settled: list[TaggedLine] = []  # the other lines are judged as if these were not there
    for block in blocks:
        if block is not None and block.kind:
            settled.append(TaggedLine(block, Role.REMARK, block.text, kind=block.kind))
            continue
        if held is not None:
            for line in _tag_block(held, previous, block):
                yield line
                previous = line
        yield from settled
        held, settled = block, []
        if block is None:
            yield None
    yield from _tag_block(held, previous, None) if held else ()
    yield from settled


def _tag_block(
    block: Block, previous: TaggedLine | None, following: Block | None
) -> list[TaggedLine]:
    """Tags one block. A section's heading may have more lines after its colon."""
    text = strip_numbering(block.text)
    form = _form(block.text, text)
    # The line before, if this one may be its wrapped remainder.
    is_tight = not block.gap and form is Form.PLAIN
    unfinished = previous if previous and is_tight and _runs_on(previous, text) else None
    heading = section_of(text)
    if heading and _opens_section(block, text, heading[1], unfinished is not None):
        name = text.removesuffix(heading[1]).strip()
        return [TaggedLine(block, heading[0], name, form), *_after_colon(block, *heading)]
    if text[:6].lower() == "title:":
        return [TaggedLine(block._replace(level=1), Role.HEADING, text[6:].strip())]
    if block.level:
        if not (text and _is_only_styled(block, text, form, previous, following)):
            return [TaggedLine(block, Role.HEADING, text, form)]
        block, following = block._replace(level=0), None
    kind = _remark(text, previous if is_tight else None, unfinished is not None)
    if kind and form is not Form.NUMBERED:
        return [TaggedLine(block, Role.REMARK, text, form, kind)]
    if unfinished and unfinished.role in _PROSE and not _is_capital_label(text):
        return [TaggedLine(block, Role.CONTINUATION, text)]
    line = TaggedLine(block, role_of_text(text), text, form)
    return [line._replace(role=Role.HEADING) if is_heading(line, previous, following) else line]


def _form(line: str, text: str) -> Form:
    """Returns how a line opens, given its `text` without a bullet or number."""
    if len(text) == len(line):
        return Form.PLAIN
    return Form.NUMBERED if any(map(str.isalnum, line[: len(line) - len(text)])) else Form.BULLETED


def _is_only_styled(
    block: Block, text: str, form: Form, previous: TaggedLine | None, following: Block | None
) -> bool:
    """Whether a line that is set as a heading is a step or a remark."""
    if previous is None and form is Form.PLAIN:
        return False
    if block.level > 2 and remark_kind(text) in (Kind.NOTE, Kind.YIELD, Kind.TIME):
        return True
    return is_step_heading(text, block.level, form is not Form.PLAIN, following)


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
        role = Role.AMOUNT if is_list else role_of_text(text)
        yield TaggedLine(
            Block(block.line, text), role, rest := strip_numbering(text), _form(text, rest)
        )


def _remark(text: str, above: TaggedLine | None, may_be_wrapped: bool) -> Kind | None:
    """Returns the kind of a remark, or of the rest of one from the line `above`."""
    if (kind := remark_kind(text)) and not (may_be_wrapped and text[0].islower()):
        return kind
    if above is None or above.kind is None:
        return None
    if may_be_wrapped:
        goes_on = text[0].islower() or is_dangling(above.text) or not is_instruction(text)
    else:
        goes_on = above.kind is Kind.NOTE and above.block.gap and is_statement(text)
        goes_on = goes_on and not tells_the_cook(text)
    return above.kind if goes_on and (is_dangling(above.text) or not has_amount(text)) else None


def _runs_on(line: TaggedLine, following: str) -> bool:
    """Whether `line` may have been wrapped before the text `following`."""
    text = line.block.text
    if has_stop(text) or text.endswith(":"):
        return False
    drops_case = line.role is Role.STATEMENT and following[:1].islower()
    return drops_case or len(text) >= MIN_WRAPPED or is_dangling(text)


def is_wrapped(lines: Sequence[TaggedLine], at: int) -> bool:
    """Whether a line that may carry on the one before it surely does."""
    return lines[at].text[:1].islower() or is_dangling(lines[at - 1].text)


def _is_capital_label(text: str) -> bool:
    return text[0].isupper() and is_label(text)


def role_of_text(text: str) -> Role:
    """Returns the role that a line's text gives it, whatever surrounds it."""
    if is_instruction(text):
        return Role.INSTRUCTION
    if is_statement(text) and (has_stop(text) or is_dangling(text) or len(text.split()) > 4):
        return Role.STATEMENT
    if has_amount(text):
        return Role.AMOUNT
    is_phrase = is_short(text) and not (has_stop(text) or is_dangling(text) or text[-1:] == ":")
    return Role.PHRASE if is_phrase else Role.SENTENCE
