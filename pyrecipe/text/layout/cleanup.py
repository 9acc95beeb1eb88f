"""Builds a recipe from a reader's raw strings, so that every format gives the same result."""

import re
from collections.abc import Iterable, Iterator

from pyrecipe.text.io.fields import Fields
from pyrecipe.text.layout.line_patterns import is_label, is_part_heading, is_remark, strip_numbering
from pyrecipe.text.layout.sections import Section, section_of
from pyrecipe.text.schema import Recipe
from pyrecipe.text.sentences import logical_lines, strip_marker

# Instructions with no title have no end either. Cutting them keeps memory flat, and gives
# training some groups to hold out.
MAX_BARE_STEPS = 50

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
    title: str,
    ingredients: Iterable[str],
    steps: Iterable[str],
    place: str,
    source: str,
    split: str | None = None,
) -> Recipe:
    """Builds a recipe from raw strings, which may hold line breaks, numbers and headings."""
    texts = {
        "title": " ".join(title.split()),
        "ingredients": list(_ingredients(ingredients)),
        "steps": list(_steps(steps)),
    }
    fields = Fields(texts, place)
    return Recipe(
        title=fields.string("title") or "",
        ingredients=fields.strings("ingredients") or (),
        steps=fields.strings("steps") or (),
        split=split,
        source=source,
        place=place,
    )


def split_ingredients(text: str) -> list[str]:
    """Returns the ingredients of a list that is written as one string."""
    if "\n" in text:
        return text.split("\n")
    items = _BETWEEN_INGREDIENTS.split(text)
    return items if len(items) > 1 else _LISTING_COMMA.split(text)


def _ingredients(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        line = strip_marker(" ".join(text.split()))
        if not line.endswith(":"):
            yield line


def _steps(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        for line in _step_lines(text):
            step = _YIELD.sub("", strip_numbering(line)).strip()
            if (heading := section_of(step)) and heading[0] is Section.STEPS:
                step = strip_numbering(heading[1])
            elif (heading and not heading[1]) or is_label(step) or is_remark(step):
                continue
            if any(map(str.isalpha, step)) and not is_part_heading(step):
                yield step


def _step_lines(text: str) -> Iterator[str]:
    """Yields the logical lines of `text`, split again where numbered steps were run together."""
    for line in logical_lines(text):
        yield from _BEFORE_STEP_NUMBER.split(line)
