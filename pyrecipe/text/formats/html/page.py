"""Reads a saved web page, by comparing its JSON-LD, its microdata and its visible text."""

from collections.abc import Iterator
from dataclasses import replace

from pyrecipe.errors import NoRecipe
from pyrecipe.text.formats.html import microdata
from pyrecipe.text.formats.html.comparison import completed, distinct, on_show, reconciled
from pyrecipe.text.formats.html.scripts import script_recipes, state_recipes
from pyrecipe.text.formats.html.visible_recipe import visible_recipes
from pyrecipe.text.formats.schema_org.recipes import find_recipes
from pyrecipe.text.io.lines import Stream
from pyrecipe.text.layout.html_text import parse_html
from pyrecipe.text.schema import Recipe

MAX_PAGE = 50_000_000  # bytes; browsers can save a page with its images inline


def read(stream: Stream) -> Iterator[Recipe]:
    source = stream.source
    root = parse_html(stream.raw(MAX_PAGE), source)
    marked, faults = script_recipes(root, source)
    items = microdata.items(root, source)
    inline = [r for item, line in items for r in find_recipes(item, f"{source}:{line}", source)]
    marked, inline = distinct(marked), distinct(inline)
    if len(marked) == len(inline) == 1:
        recipes = [reconciled(marked[0], inline[0])]
    else:
        recipes = on_show(distinct(marked + inline), root)
    if not recipes:
        recipes = distinct(visible_recipes(root, source) or state_recipes(root, source))
    elif len(recipes) == 1:
        recipes = [completed(recipes[0], root, source)]
    if not recipes:
        cause = "the page has no schema.org recipe with steps, and no heading such as Directions"
        raise faults[0] if faults else NoRecipe(source, cause)
    return map(_with_decoding_doubt, recipes)


def _with_decoding_doubt(recipe: Recipe) -> Recipe:
    if not any("\ufffd" in step for step in recipe.steps):
        return recipe
    doubt = f"{recipe.place}: some characters are not in the encoding that the page declares"
    return replace(recipe, doubts=(*recipe.doubts, doubt))
