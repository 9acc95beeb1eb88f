"""Decides whether the headings under a title name a dish's parts, or a collection's recipes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from pyrecipe.text.layout.blocks import Role, TaggedLine
from pyrecipe.text.layout.headings import names_a_collection, names_a_dish
from pyrecipe.text.layout.line_patterns import ends_in_part_name, is_part_name, words
from pyrecipe.text.layout.sections import Section
from pyrecipe.text.layout.segments import Segment, could_be_title
from pyrecipe.text.schema import Kind

_MAX_PARTS = 8


class Unit(NamedTuple):
    """The lines of one recipe."""

    lines: list[TaggedLine]
    is_whole: bool  # it ends at a title, so the next unit does not carry on its steps
    doubt: TaggedLine | None = None  # its title, if that may as well name a collection


def units(segments: Iterable[Segment | None], is_page: bool) -> Iterator[Unit | None]:
    """Joins the segments that are parts of one dish. None, a pause, passes through."""
    family: list[Segment] = []
    for segment in segments:
        if segment is None:
            yield None
            continue
        family.append(segment)
        level = family[0].next_title.block.level if family[0].next_title else 0
        has_sibling = segment.next_title is not None and segment.next_title.block.level >= level
        if not (has_sibling and len(family) <= _MAX_PARTS and _parent(family[0], level)):
            yield from _settled(family, level, is_page)
            family = []


def _settled(family: Sequence[Segment], level: int, is_page: bool) -> Iterator[Unit]:
    first, last = family[0], family[-1]
    parent = _parent(first, level) if len(family) > 1 else None
    score = _score_as_parts(family, parent, level, is_page) if parent else -1
    if score >= 0:
        lines = [
            line._replace(role=Role.PART) if _is_child(line, level) else line
            for segment in family
            for line in segment.lines
        ]
        family = [Segment(lines, last.next_title)]
    for segment in family:
        lines = segment.lines
        if segment.next_title:
            lines = _without_collection(lines, segment.next_title.block.level)
        doubt = parent if score == 0 else None
        yield Unit(lines, segment.next_title is not None, doubt)


def _parent(segment: Segment, level: int) -> TaggedLine | None:
    """Returns the marked title in `segment` that a heading at `level` would stand under."""
    above = (line for line in reversed(segment.lines) if 0 < line.block.level < level)
    return next((line for line in above if line.role is Role.HEADING), None)


def _is_child(line: TaggedLine, level: int) -> bool:
    return line.role is Role.HEADING and line.block.level == level


def _score_as_parts(
    family: Sequence[Segment], parent: TaggedLine, level: int, is_page: bool
) -> int:
    """Returns the evidence that the segments are one dish, less the evidence that they are many."""
    first = family[0].lines[family[0].lines.index(parent) :]
    start = next((at for at, line in enumerate(first) if _is_child(line, level)), len(first))
    opening = first[:start]
    children = [segment.lines for segment in family[1:]]
    # A title with a list of its own is a dish's, and what follows is served with it or unrelated.
    has_own_list = any(line.role in (Role.AMOUNT, Section.INGREDIENTS) for line in opening)
    children = children if has_own_list else [first[start:] or first, *children]
    names = [lines[0].text for lines in children]
    yields = sum(any(line.kind is Kind.YIELD for line in lines) for lines in children)
    title = set(words(parent.text))
    evidence = [
        (2, any(map(is_part_name, names))),
        (1, any(map(ends_in_part_name, names))),
        (
            2,
            any(_last_word(name) in title and title.isdisjoint(words(name)[:-1]) for name in names),
        ),
        (2, any(_uses(later, earlier[0].text) for earlier, later in combinations(children, 2))),
        (2, has_own_list and any(_uses(opening, name) for name in names)),
        (2, any(line.kind in (Kind.YIELD, Kind.TIME) for line in opening) and not yields),
        (1, has_own_list and not any(map(_has_sections, children))),
        (1, names_a_dish(parent.text)),
        (-6, names_a_collection(parent.text, names)),
        (-3, yields == len(children)),
        (-1, sum(map(names_a_dish, names)) == len(names)),
        (-3, has_own_list and any(map(_has_sections, children))),
        # A page tells its recipe more than once, and sets others under its title too.
        (-9, is_page and not any(map(ends_in_part_name, names))),
        (-1, len(children) > 3),
        (-6, len(family) > _MAX_PARTS),
    ]
    return sum(weight for weight, holds in evidence if holds)


def _has_sections(lines: Sequence[TaggedLine]) -> bool:
    return any(line.role in (Section.INGREDIENTS, Section.STEPS) for line in lines)


def _last_word(text: str) -> str:
    return "".join(words(text)[-1:])


def _uses(lines: Sequence[TaggedLine], name: str) -> bool:
    """Whether the lines work on "the pastry", by the `name` of another part, and do not list it."""
    word = _last_word(name)
    own = (line for line in lines if line.role in (Role.AMOUNT, Role.PHRASE, Role.HEADING))
    if any(word in words(line.text) for line in own):
        return False
    steps = (words(line.text) for line in lines if line.role is Role.INSTRUCTION)
    return any(after == word != "" for step in steps for _, after in pairwise(step))


def _without_collection(lines: list[TaggedLine], level: int) -> list[TaggedLine]:
    """Sets aside the collection's name above a title at `level`, which is the next recipe's."""
    for position, line in enumerate(lines):
        if line.role is Role.AMOUNT or line.role in (Section.INGREDIENTS, Section.STEPS):
            break
        if _is_child(line, level) and could_be_title(line):
            rest = lines[position:]
            sections = (each for each in rest if isinstance(each.role, Section))
            if any(0 < section.block.level <= level for section in sections):
                break  # it is one of the sections
            if not any(0 < each.block.level < level for each in lines[:position]):
                break
            return [
                each.as_furniture("it introduces the collection") for each in lines[:position]
            ] + rest
    return lines
