"""The last stage of every reader but our own JSON's, so that all formats give the same recipe."""

import re
from collections.abc import Iterable, Iterator

from pyrecipe.text.fields import Fields
from pyrecipe.text.formats.sections import Section, section_of
from pyrecipe.text.formats.wording import is_label, is_remark, unnumbered
from pyrecipe.text.schema import Recipe
from pyrecipe.text.sentences import passages, unmarked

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


def make_recipe(
    title: str,
    ingredients: Iterable[str],
    steps: Iterable[str],
    place: str,
    source: str,
    split: str | None = None,
) -> Recipe:
    """A recipe from raw strings, which may hold several lines, numbers, headings and notes."""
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
    """The ingredients of a list that is written as one string."""
    if "\n" in text:
        return text.split("\n")
    items = _BETWEEN_INGREDIENTS.split(text)
    return items if len(items) > 1 else _LISTING_COMMA.split(text)


def _ingredients(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        line = unmarked(" ".join(text.split()))
        if not line.endswith(":"):
            yield line


def _steps(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        for passage in passages(text):
            step = unnumbered(passage)
            if (heading := section_of(step)) and heading[0] is Section.STEPS:
                step = unnumbered(heading[1])
            elif (heading and not heading[1]) or is_label(step) or is_remark(step):
                continue
            if any(map(str.isalpha, step)):
                yield step
