"""Builds a recipe from a reader's raw strings, so that every format gives the same result."""

import re
from collections.abc import Iterable, Iterator

from pyrecipe.text.io.fields import Fields
from pyrecipe.text.layout.line_patterns import is_label, is_part_heading, is_remark, strip_numbering
from pyrecipe.text.layout.sections import Section, section_of
from pyrecipe.text.schema import Kind, Recipe, RecipeSection, SourceLine
from pyrecipe.text.sentences import logical_lines, strip_marker

# Instructions with no title have no end either. Cutting them keeps memory flat, and gives
# training some groups to hold out.
MAX_BARE_STEPS = 50

_KEPT = (Kind.INGREDIENT, Kind.STEP, Kind.NOTE, Kind.YIELD, Kind.TIME)
_BETWEEN_INGREDIENTS = re.compile(r"[;|]")
# Not the commas of "1,5 kg", "(red, green)" and "1 onion, finely chopped".
_LISTING_COMMA = re.compile(
    r"(?:,(?!\d)|(?<!\d),|、)(?![^()]{0,80}+\))"
    r"(?! ?(?:\w+ly )?(?:\w+ed|beaten|optional)(?:,|$| and\b)| ?(?:to|for|at|plus|or|cut)\b)",
    re.IGNORECASE,
)
# Where a site ran its numbered steps together: "eggs.2. Fry", "eggs Step 2: Fry".
_BEFORE_STEP_NUMBER = re.compile(
    r"(?<=[a-zA-Z)]{2}[.!])(?=\d{1,2}[.)] ?[A-Z])"
    r"|(?<!\b(?i:in|to|of))(?<!\b(?i:see))(?<!\b(?i:from))(?<!(?i:repeat))"
    r" (?=(?:Step|STEP) \d{1,2}: [A-Z])"
)
# A yield is left out on a line of its own, and so also within a paragraph.
_YIELD = re.compile(
    r"(?:^|(?<=[.!] ))(?:serves|makes|yields?):? (?:about )?\d[^.,;]{0,40}+(?:\. |\.?$)",
    re.IGNORECASE,
)


def make_recipe(
    lines: Iterable[SourceLine],
    place: str,
    source: str,
    split: str | None = None,
    doubts: Iterable[str] = (),
) -> Recipe:
    """Builds a recipe from every block of its source, each of the kind that its markup declares.

    A block may hold line breaks, numbers and headings. The first title is the recipe's.
    """
    cleaned = tuple(each for line in lines for each in _cleaned(line))
    texts: dict[str, list[str]] = {kind: [] for kind in Kind}
    sections: dict[int, str] = {}
    for line in cleaned:
        texts[line.kind].append(line.text)
        if line.kind is Kind.SECTION and not section_of(line.text):
            sections[len(texts[Kind.STEP])] = line.text.rstrip(":")
    checked = {"title": "".join(texts[Kind.TITLE][:1])} | {f"{k}s": texts[k] for k in _KEPT}
    fields = Fields(checked, place)
    ingredients, steps, notes, yields, times = (fields.strings(f"{k}s") or () for k in _KEPT)
    return Recipe(
        title=fields.string("title") or "",
        ingredients=ingredients,
        steps=steps,
        split=split,
        source=source,
        place=place,
        notes=notes,
        sections=tuple(RecipeSection(name, at) for at, name in sections.items() if at < len(steps)),
        yields=yields,
        times=times,
        lines=cleaned,
        doubts=tuple(doubts),
    )


def declared(kind: Kind, texts: Iterable[str], line: int = 0, reason: str = "") -> list[SourceLine]:
    """Returns texts that are all of one kind as lines for `make_recipe`."""
    return [SourceLine(kind, text, line, reason) for text in texts]


def split_ingredients(text: str) -> list[str]:
    """Returns the ingredients of a list that is written as one string."""
    if "\n" in text:
        return text.split("\n")
    items = _BETWEEN_INGREDIENTS.split(text)
    return items if len(items) > 1 else _LISTING_COMMA.split(text)


def _cleaned(line: SourceLine) -> Iterator[SourceLine]:
    if line.kind is Kind.STEP:
        for text in _step_lines(line.text):
            yield from _cleaned_step(line._replace(text=text))
    elif text := " ".join(line.text.split()):
        if line.kind is not Kind.INGREDIENT:
            yield line._replace(text=text)
        elif text.endswith(":"):
            yield SourceLine(Kind.SECTION, strip_marker(text), line.line, "it ends in a colon")
        else:
            yield line._replace(text=strip_marker(text))


def _cleaned_step(line: SourceLine) -> Iterator[SourceLine]:
    text = strip_numbering(line.text)
    yield from declared(Kind.YIELD, _YIELD.findall(text), line.line, "it gives a yield")
    step = _YIELD.sub("", text).strip()
    heading = section_of(step)
    if heading and heading[0] is Section.STEPS and heading[1]:
        step, heading = strip_numbering(heading[1]), None
    if (heading and not heading[1]) or is_label(step) or is_part_heading(step):
        yield SourceLine(Kind.SECTION, step, line.line, "it only names what follows")
    elif is_remark(step):
        yield SourceLine(Kind.NOTE, step, line.line, "it reads as a remark")
    elif any(map(str.isalpha, step)):
        yield line._replace(text=step)
    elif step:
        yield SourceLine(Kind.FURNITURE, step, line.line, "it has no words")


def _step_lines(text: str) -> Iterator[str]:
    """Yields the logical lines of `text`, split again where numbered steps were run together."""
    for line in logical_lines(text):
        yield from _BEFORE_STEP_NUMBER.split(line)
