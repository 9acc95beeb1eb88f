"""Finds the lists of ingredients among a page's lines."""

from pyrecipe.text.formats.html.visible import Line
from pyrecipe.text.layout.line_patterns import has_stop
from pyrecipe.text.layout.sections import Section

_MAX_GAP = 4  # lines between two items
_MAX_GAP_AFTER_HEADING = 12  # here stand the buttons that scale the amounts
_MAX_WITHOUT_AMOUNT = 8  # items before the first amount


def ingredient_lists(lines: list[Line]) -> list[range]:
    """Returns each run of lines with amounts, and each list under a heading for ingredients."""
    found, start, last, evidence = [], 0, 0, 0
    for at, line in enumerate(lines):
        has_items = evidence and last > start
        if line.veil and (
            line.is_in_furniture or (has_items and line.veil is not lines[last].veil)
        ):
            continue
        if evidence and _ends_list(line, lines[last], at - last):
            found += [range(start, last + 1)] * (evidence > 1)
            evidence = 0
        if line.section is Section.INGREDIENTS:
            start, last, evidence = start if evidence > 1 else at, at, evidence + 2
        elif line.is_amount or (evidence and not line.is_heading and _is_listed(line, lines[last])):
            start = start if evidence else _start_of_list(lines, at)
            last, evidence = at, evidence + 1 + (line.is_item and line.is_amount)
    return found + [range(start, last + 1)] * (evidence > 1)


def _is_listed(line: Line, last: Line) -> bool:
    """Whether a line with no amount goes on with the list that `last` is the latest line of."""
    is_alike = line.shape == last.shape or last.section is Section.INGREDIENTS
    is_phrase = line.size < 6 and line.worth < 0 if has_stop(line.text) else line.size < 15
    return (is_alike and is_phrase) or _share_a_list(line, last)


def _ends_list(line: Line, last: Line, distance: int) -> bool:
    if line.section:
        return line.section is not Section.INGREDIENTS
    if _share_a_list(line, last):
        return False
    if distance > (_MAX_GAP_AFTER_HEADING if last.section else _MAX_GAP):
        return True
    return line.worth > 0 and (has_stop(line.text) or line.size > 7 or line.is_numbered)


def _share_a_list(one: Line, other: Line) -> bool:
    return one.list is not None and one.list is other.list


def _start_of_list(lines: list[Line], at: int) -> int:
    """Returns the first item of the list in which `at` is the first with an amount."""
    start = at
    while start > max(at - _MAX_WITHOUT_AMOUNT, 0) and _share_a_list(lines[start - 1], lines[at]):
        start -= 1
    return start
