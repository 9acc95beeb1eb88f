"""Reads a saved web page: its JSON-LD, or else its microdata, or else its visible text."""

import json
import re
from collections.abc import Iterable, Iterator

from pyrecipe.errors import InputError, NoRecipe
from pyrecipe.text.english.word_lists import word_set
from pyrecipe.text.formats.html import microdata
from pyrecipe.text.formats.schema_org.recipes import find_recipes
from pyrecipe.text.io.lines import Stream, parse_json
from pyrecipe.text.layout.html_text import Element, blocks, line_of, parse_html
from pyrecipe.text.layout.outline import outline_recipes
from pyrecipe.text.schema import Recipe

MAX_PAGE = 50_000_000  # characters; browsers can save a page with its images inline

# Sites leave raw line breaks in their strings, and wrap scripts in comments or CDATA.
_LENIENT = json.JSONDecoder(strict=False)
_SCRIPT_START = re.compile(r"\{|\[(?=\s*+\{)")

_BOILERPLATE_TAGS = word_set("nav footer aside dialog menu")
_BOILERPLATE_ROLES = word_set("navigation contentinfo complementary dialog search")
_BOILERPLATE_NAME = re.compile(
    r"(?:^|\s)(?:(?:site|page|post|entry|recipe)[-_])?"
    r"(?:ads?|advert\w*|breadcrumbs?|comments?|cookies?[-_](?:banner|consent|notice)|footer|menu|nav"
    r"|navbar|newsletter|promo|related|share|sharing|sidebar|social|subscribe|step[-_]?num\w*)"
    r"(?:[-_](?:area|bar|box|buttons|container|links|list|posts|section|slot))?(?:\s|$)",
    re.IGNORECASE,
)


def read(stream: Stream) -> Iterator[Recipe]:
    source = stream.source
    root = parse_html(stream.whole(MAX_PAGE), source)
    faults: list[InputError] = []
    recipes = (
        _distinct(_from_json_ld(root, source, faults))
        or _distinct(_from_microdata(root, source))
        or _distinct(outline_recipes(blocks(root, _is_boilerplate), source, needs_sections=True))
    )
    if not recipes:
        cause = "the page has no schema.org recipe with steps, and no heading such as Directions"
        raise faults[0] if faults else NoRecipe(source, cause)
    return iter(recipes)


def _from_json_ld(root: Element, source: str, faults: list[InputError]) -> Iterator[Recipe]:
    """Yields the recipes in the page's JSON-LD scripts.

    A broken script is noted in `faults`, since the page may give its recipe another way.
    """
    for script in root.iter("script"):
        text = script.text or ""
        start = _SCRIPT_START.search(text)
        if "ld+json" not in script.get("type", "").lower() or not start:
            continue
        line = line_of(script)
        end = text.rfind("}") + 1
        body = text[start.start() : end] + ("]" if start[0] == "[" else "")
        try:
            value = parse_json(body, source, line + text.count("\n", 0, start.start()), _LENIENT)
        except InputError as fault:
            if "Recipe" in text:
                faults.append(fault)
        else:
            yield from find_recipes(value, f"{source}:{line}", source)


def _from_microdata(root: Element, source: str) -> Iterator[Recipe]:
    for item, line in microdata.items(root, source):
        yield from find_recipes(item, f"{source}:{line}", source)


def _is_boilerplate(element: Element) -> bool:
    """Whether an element is navigation, an advertisement or the like."""
    if element.tag in ("html", "body", "main", "article"):  # their classes describe the layout
        return False
    return (
        element.tag in _BOILERPLATE_TAGS
        or element.get("role") in _BOILERPLATE_ROLES
        or element.get("hidden") is not None
        or bool(_BOILERPLATE_NAME.search(f"{element.get('class', '')} {element.get('id', '')}"))
    )


def _distinct(recipes: Iterable[Recipe]) -> list[Recipe]:
    """Returns each recipe once. A theme and a plug-in often each describe the same one."""
    by_content: dict[object, Recipe] = {}
    for recipe in recipes:
        by_content.setdefault((recipe.title, recipe.steps), recipe)
    return list(by_content.values())
