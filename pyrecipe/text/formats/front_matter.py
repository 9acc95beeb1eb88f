"""Reads Markdown whose front matter, in YAML or TOML, holds some or all of its recipe."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import replace

from pyrecipe.errors import InputError
from pyrecipe.text.formats import markdown
from pyrecipe.text.formats.yaml import setting_recipes
from pyrecipe.text.io.lines import MAX_DEPTH, TOO_DEEP, Stream, check_depth
from pyrecipe.text.io.yaml_stream import yaml_values
from pyrecipe.text.layout.blocks import Block
from pyrecipe.text.layout.cleanup import make_recipe
from pyrecipe.text.layout.front_matter import FrontMatter, find_front_matter, split_front_matter
from pyrecipe.text.layout.line_patterns import tells_the_cook
from pyrecipe.text.layout.sections import Section, section_of
from pyrecipe.text.schema import Kind, Recipe, SourceLine

_LISTS = re.compile(
    r"^\W{0,4}(?:recipe_?)?(?:ingredient|step|instruction|direction|method)", re.I | re.MULTILINE
)
_NUMBERED = re.compile(r"\d{1,3}[.)] ")
_DEEP_KEY = re.compile(rf"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){{{MAX_DEPTH}}}""")
_REASON = "the steps are in the front matter"
_STAND_IN = "Stir."  # An object with no step is no recipe.


def read(stream: Stream) -> Iterator[Recipe]:
    source, text = stream.source, stream.whole(markdown.MAX_MARKDOWN)
    front = find_front_matter(text)
    settings = _settings(front, source) if front else {}
    in_body = list(markdown.read(Stream(source, pieces=[text.encode()])))
    place = f"{source}:1"
    in_front = list(setting_recipes(settings, place, source))
    if front and len(in_front) == 1:
        recipe = _with_body(in_front[0], front.body, in_body)
        yield replace(recipe, title=recipe.title or split_front_matter(text)[0])
    elif len(in_body) == 1 and not in_front:
        listed = setting_recipes(settings | {"instructions": [_STAND_IN]}, place, source)
        yield _with_details(in_body[0], next(listed, Recipe()))
    else:
        yield from in_front + in_body


def _settings(front: FrontMatter, source: str) -> dict[str, object]:
    """Parses front matter. A fault in it matters only if it lists ingredients or steps."""
    try:
        if front.is_toml:
            value = _toml(front.text, source)
        else:
            value, _ = next(yaml_values(iter([front.text]), source), ({}, ""))
    except InputError:
        if _LISTS.search(front.text):
            raise
        return {}
    return value if isinstance(value, dict) else {}


def _toml(text: str, source: str) -> object:
    if _DEEP_KEY.search(text):  # The parser's time would be quadratic.
        raise InputError(f"{source}: {TOO_DEEP}")
    try:
        value = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: not valid TOML: {repr(str(error))[1:-1][:200]}") from None
    check_depth(value, text.replace(".", "["), source, 1)  # Dots nest too.
    return value


def _with_body(recipe: Recipe, body: str, in_body: list[Recipe]) -> Recipe:
    """Adds the text below a recipe that is in the front matter: as notes, unless it is a method."""
    blocks = list(markdown.markdown_blocks(body, recipe.source))
    headings = (section_of(block.text) for block in blocks if block.level)
    is_method = any(heading and heading[0] is Section.STEPS for heading in headings)
    doubts = list(recipe.doubts)
    if in_body and (is_method or any(_NUMBERED.match(block.text) for block in blocks)):
        known = {line.text for line in recipe.lines}
        more = [line for each in in_body for line in each.lines if line.text not in known]
        doubts += (doubt for each in in_body for doubt in each.doubts)
    else:
        more = list(_lines_beside(recipe, blocks))
        doubts += [
            f"{recipe.source}:{line.line}: read as a note, since {_REASON}"
            for line in more
            if line.kind is Kind.NOTE and tells_the_cook(line.text)
        ][:1]
    return make_recipe([*recipe.lines, *more], recipe.place, recipe.source, recipe.split, doubts)


def _lines_beside(recipe: Recipe, blocks: list[Block]) -> Iterator[SourceLine]:
    """Yields what a body with no method adds: notes, and any ingredients that it alone lists."""
    kind, steps = Kind.NOTE, set(recipe.steps)
    for block in blocks:
        if block.level:
            heading = section_of(block.text)
            is_list = heading and heading[0] is Section.INGREDIENTS and not recipe.ingredients
            kind = Kind.INGREDIENT if is_list else Kind.NOTE
        if block.text not in steps:
            yield SourceLine(Kind.SECTION if block.level else kind, block.text, block.line, _REASON)


def _with_details(recipe: Recipe, front: Recipe) -> Recipe:
    """Adds what only the front matter gives to a recipe whose steps are below it."""
    lines = [line for line in front.lines if line.kind not in (Kind.STEP, Kind.TITLE)]
    return replace(
        recipe,
        title=recipe.title or front.title,
        ingredients=recipe.ingredients or front.ingredients,
        notes=front.notes + recipe.notes,
        yields=recipe.yields or front.yields,
        times=recipe.times or front.times,
        lines=(*lines, *recipe.lines),
    )
