"""Cleans the lines that a source declares to be steps. One stays a step but on clear evidence."""

import re
from collections.abc import Iterator, Sequence

from pyrecipe.text.language import foreign_language
from pyrecipe.text.layout.line_patterns import (
    MAX_READ,
    ends_in_part_name,
    has_amount,
    has_object,
    has_stop,
    is_instruction,
    is_label,
    is_part_heading,
    mentions_action,
    names_a_part,
    opens_with_noun_or_verb,
    strip_numbering,
    tells_the_cook,
    words,
)
from pyrecipe.text.layout.remarks import REASONS, after_label, is_timed_command, remark_kind
from pyrecipe.text.layout.sections import Section, section_of
from pyrecipe.text.schema import Kind, SourceLine
from pyrecipe.text.sentences import logical_lines, split_sentences

_MAX_HEADING = 5  # words
_LONG_REMARK = 150  # characters
_MAX_LISTED = 50  # items that a step takes in after its colon

_FIRST_NUMBER = re.compile(r"(?:step )?(\d{1,2})\b", re.IGNORECASE)
_INNER_NUMBER = re.compile(r"([1-9]\d?)(?:[.)] ?|: |(?<=(?i:step) \d) )(?=[A-Z])")
_AFTER_WORD_AND_STOP = re.compile(r"[a-zA-Z)]{2}[.!]$")
_STEP_WORD = re.compile(r"(?:(\w+) )?(step )$", re.IGNORECASE)
_NOT_IN_HEADING = re.compile(r"[,;:]|(?<!\bday )(?<!part )(?<!stage )\d", re.IGNORECASE)
_NAMES_A_TASK = re.compile(r"(?:make|prepare|assemble) the \w++(?: \w++)?|\w++:", re.IGNORECASE)
_YIELD = re.compile(
    r"(?:^|(?<=[.!] ))(?:serves|makes|yields?):? (?:about )?\d[^.,;]{0,40}+(?:\. |\.?$)",
    re.IGNORECASE,
)


def cleaned_step(block: str, number: int, reason: str) -> Iterator[SourceLine]:
    """Yields the steps in a block without their numbers, and any yield or remark among them."""
    for line in logical_lines(block):
        for text in map(strip_numbering, _split_at_numbers(line)):
            yields = _yields(text)
            for amount in yields:
                text = text.replace(amount, "", 1)
            heading = section_of(text := text.strip())
            if heading and heading[0] is Section.STEPS and heading[1]:  # "Method: Boil it."
                name = text.removesuffix(heading[1]).strip()
                yield SourceLine(Kind.SECTION, name, number, "it heads the steps")
                text, heading = strip_numbering(heading[1]), None
            if text:
                kind, why = _kind_of(text, heading) or (Kind.STEP, reason)
                yield SourceLine(kind, text, number, why)
            for amount in yields:
                yield SourceLine(Kind.YIELD, amount.strip(), number, REASONS[Kind.YIELD])


def _yields(text: str) -> list[str]:
    """Returns the sentences of a step that only say how much it makes."""
    lower = text.lower()
    if not ("serves" in lower or "makes" in lower or "yield" in lower):
        return []
    return [found for found in _YIELD.findall(text)[:3] if not mentions_action(found)]


def _split_at_numbers(text: str) -> Iterator[str]:
    """Splits steps that a site ran together: "eggs.2. Fry", "eggs Step 2: Fry"."""
    start = 0
    if numbers := list(_INNER_NUMBER.finditer(text, 2)):
        first = _FIRST_NUMBER.match(text)
        expected = int(first[1]) + 1 if first else 2
        values = {int(number[1]) for number in numbers}
        # Three numbers in a row are no accident, even with no stops between the steps.
        is_list = first is not None and {expected, expected + 1} <= values
        for number in numbers:
            at = _step_start(text, number.start(), int(number[1]) == expected, is_list)
            if at > start:
                yield text[start:at].strip()
                start, expected = at, int(number[1]) + 1
    yield text[start:]


def _step_start(text: str, at: int, is_expected: bool, is_list: bool) -> int:
    """Returns where the step starts whose number may be at `at`, or 0 if it is no step's."""
    before = text[max(at - 16, 0) : at]
    if word := _STEP_WORD.search(before):
        is_mention = (word[1] or "").lower() in ("in", "to", "of", "see", "from", "repeat")
        return 0 if is_mention else at - len(word[2])
    if _AFTER_WORD_AND_STOP.search(before):
        return at
    is_decimal = before[-2:-1].isdigit() and not before[-3:-2].isdigit() and not is_list
    follows_stop = before.rstrip().endswith((".", "!")) and not (is_decimal and before[-1] == ".")
    return at if is_expected and (follows_stop or (is_list and not before[-1].isdigit())) else 0


def _kind_of(text: str, heading: tuple[Section, str] | None) -> tuple[Kind, str] | None:
    """Returns another kind for a step, with the reason, if its own words prove it to be one."""
    if not any(map(str.isalpha, text)):
        return Kind.FURNITURE, "it has no words"
    if (heading and not heading[1]) or is_label(text) or is_part_heading(text):
        return Kind.SECTION, "it only names what follows"
    kind = remark_kind(text)
    if kind is None or is_timed_command(text):
        return None
    if len(text) > _LONG_REMARK and len(split_sentences(text)) > 1:
        return None  # a label speaks for its own sentence, and the rest may be the method
    said = after_label(text)
    is_work = tells_the_cook(said) or (kind is Kind.NOTE and mentions_action(said))
    return None if is_work else (kind, REASONS[kind])


def with_colon_lists(lines: Sequence[SourceLine]) -> list[SourceLine]:
    """Joins to each step that ends in a colon the list under it. Ingredients stay listed too."""
    found: list[SourceLine] = []
    opener, listed = -1, 0
    for line in lines:
        if opener >= 0 and listed < _MAX_LISTED and (item := _as_item(line)):
            step = found[opener]
            joint = " " if step.text.endswith((":", ",", ";", " or", " and")) else "; "
            is_named = line.line == step.line and item.split()[-1] in words(step.text[:MAX_READ])
            if line.kind is Kind.STEP or not is_named:  # as Cooklang's ingredients are
                found[opener] = step._replace(text=step.text + joint + item)
            listed += 1
            if line.kind is Kind.STEP:
                continue
        else:
            opens = line.kind is Kind.STEP and line.text.endswith(":")
            opener, listed = len(found) if opens else -1, 0
        found.append(line)
    return found


def _as_item(line: SourceLine) -> str:
    """Returns the text of a line that names a thing, as a list's item does."""
    if line.kind not in (Kind.STEP, Kind.INGREDIENT) or line.text.endswith(":"):
        return ""
    text = strip_numbering(line.text)
    if line.kind is Kind.INGREDIENT or (has_amount(text) and ". " not in text[12:]):
        return text
    is_sentence = has_stop(text) and (len(text.split()) > 3 or not text.isascii())
    return "" if is_sentence or len(text) > MAX_READ or is_instruction(text) else text


def with_step_headings(lines: Sequence[SourceLine]) -> list[SourceLine]:
    """Makes sections of the short names that stand among steps which end in stops."""
    found = list(lines)
    steps = [at for at, line in enumerate(lines) if line.kind is Kind.STEP]
    unstopped = {at for at in steps if not has_stop(lines[at].text)}
    short = [at for at in unstopped if _may_be_heading(lines[at].text)]
    pairs = [(at, at + 1) for at in short if at + 1 not in unstopped and at < steps[-1]]
    if not pairs or 2 * len(unstopped) > len(steps) + 1:
        return found
    method = " ".join(lines[at].text for at in steps if at not in unstopped)
    if foreign_language(method):
        return found
    lower_case = set(re.findall(r"\b[a-z]++\b", method))
    for at, after in pairs:
        if _is_heading(lines[at].text, lines[after].text, lower_case):
            found[at] = lines[at]._replace(kind=Kind.SECTION, reason="it is a name among sentences")
    return found


def _may_be_heading(text: str) -> bool:
    is_short = len(text) < MAX_READ and len(text.split()) <= _MAX_HEADING
    return is_short and (text[:-1].isalpha() or not _NOT_IN_HEADING.search(text))


def _is_heading(text: str, following: str, lower_case: set[str]) -> bool:
    """Whether a short line with no stop is a heading. `lower_case` has the other steps' words."""
    name = words(text)
    # "Cook the Pasta" is styled as a heading, whereas "Add Parmesan" only has a name in it.
    last = text.split()[-1]
    is_styled = len(name) > 1 and last.istitle() and last.lower() in lower_case
    if is_styled or _NAMES_A_TASK.fullmatch(text):
        return True
    if text.isupper() and not following.isupper() and "NOT" not in text.split():
        return True
    if is_instruction(text) or opens_with_noun_or_verb(text):
        is_echoed = set(name) <= {"the", *words(following[:MAX_READ])}
        is_part = names_a_part(text) or not has_object(text)
        return is_echoed or (is_part and ends_in_part_name(text))
    is_name = text.istitle() or (len(name) <= 3 and not has_object(text) and "to" not in name)
    return is_name or names_a_part(text) or name[0] == "the"
