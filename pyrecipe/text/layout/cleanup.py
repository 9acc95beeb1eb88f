"""Builds a recipe from a reader's raw strings, so that every format gives the same result."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from pyrecipe.text.io.fields import Fields
from pyrecipe.text.layout.ingredient_lists import with_ingredient_headings
from pyrecipe.text.layout.sections import section_of
from pyrecipe.text.layout.step_lists import cleaned_step, with_colon_lists, with_step_headings
from pyrecipe.text.schema import Kind, Recipe, RecipeSection, SourceLine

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
    lines: Iterable[SourceLine],
    place: str,
    source: str,
    split: str | None = None,
    doubts: Iterable[str] = (),
) -> Recipe:
    """Builds a recipe from every block of its source, each of the kind that its markup declares.

    A block may hold line breaks, numbers and headings. The first title is the recipe's.
    """
    cleaned = with_colon_lists([each for line in lines for each in _cleaned(line)])
    cleaned = with_ingredient_headings(with_step_headings(cleaned))
    texts: dict[Kind, list[str]] = defaultdict(list)
    for line in cleaned:
        texts[line.kind].append(line.text)
    read = {"ingredients": texts[Kind.INGREDIENT], "steps": texts[Kind.STEP]}
    fields = Fields(read | {"title": "".join(texts[Kind.TITLE][:1])}, place)
    return Recipe(
        title=fields.string("title") or "",
        ingredients=fields.strings("ingredients") or (),
        steps=fields.strings("steps") or (),
        split=split,
        source=source,
        place=place,
        notes=tuple(texts[Kind.NOTE]),
        sections=_sections(cleaned) if Kind.SECTION in texts else (),
        yields=tuple(texts[Kind.YIELD]),
        times=tuple(texts[Kind.TIME]),
        lines=tuple(cleaned),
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


def _cleaned(line: SourceLine) -> Iterable[SourceLine]:
    kind, text, number, reason = line
    reason = reason or "the source declares it"
    if kind is Kind.STEP:
        return cleaned_step(text, number, reason)
    text = " ".join(text.split())
    return (SourceLine(kind, text, number, reason),) if text else ()


def _sections(lines: Sequence[SourceLine]) -> tuple[RecipeSection, ...]:
    """Returns the headings that name a run of steps, and not the whole method or only a list."""
    kinds = [line.kind for line in lines if line.kind in (Kind.INGREDIENT, Kind.STEP)]
    # Where each part lists its own ingredients, its heading stands over its steps too.
    has_parts = (Kind.STEP, Kind.INGREDIENT) in pairwise(kinds)
    found, name, steps = [], "", 0
    for line in lines:
        if line.kind is Kind.SECTION and not section_of(line.text):
            name = line.text.rstrip(":")
        elif line.kind is Kind.STEP:
            found += [RecipeSection(name, steps)] if name else []
            name, steps = "", steps + 1
        elif line.kind is Kind.INGREDIENT and not has_parts:
            name = ""
    return tuple(found)
