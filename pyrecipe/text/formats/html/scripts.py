"""Reads the recipes in a page's scripts of JSON-LD and other JSON."""

import html
import re
from dataclasses import replace

from turbohtml import Element

from pyrecipe.errors import InputError
from pyrecipe.text.formats.schema_org.flattened import whole_graphs
from pyrecipe.text.formats.schema_org.lenient import parse_leniently
from pyrecipe.text.formats.schema_org.recipes import find_recipes
from pyrecipe.text.layout.html_text import line_of
from pyrecipe.text.schema import Recipe

_START = re.compile(r"\{|\[(?=\s*+\{)")  # sites wrap scripts in comments or CDATA
_MAY_HAVE_STEPS = re.compile(r"Recipe|HowTo|[Ii]nstructions|[Dd]irections|[Ss]tep")
_MAX_FAULTS = 5  # scripts that are mended, which is slow


def script_recipes(root: Element, source: str) -> tuple[list[Recipe], list[InputError]]:
    """Returns the recipes, and the faults of the scripts that were no valid JSON."""
    values: list[tuple[object, str]] = []
    faults: list[InputError] = []
    doubts: dict[str, tuple[str]] = {}
    for script in root.select('script[type*="ld+json" i]'):
        text, line = script.text, line_of(script)
        if not (_MAY_HAVE_STEPS.search(text) and (start := _START.search(text))):
            continue
        body = text[start.start() :] if '"' in text else html.unescape(text[start.start() :])
        is_whole = body.count("{") <= body.count("}")
        if is_whole:
            body = body[: body.rfind("}") + 1] + ("]" if start[0] == "[" else "")
        first_line = line + text.count("\n", 0, start.start())
        value, fault = parse_leniently(body, source, first_line, len(faults) < _MAX_FAULTS)
        values.append((value, f"{source}:{line}"))
        if fault:
            faults.append(fault)
            # A stray comma is harmless, but after a stray quote a string's end is only a guess.
            if not is_whole or "delimiter" in str(fault):
                cause = "is not valid, and was mended by guesswork" if is_whole else "is cut off"
                doubts[values[-1][1]] = (f"{source}:{line}: the JSON-LD {cause}",)
    return [
        replace(recipe, doubts=recipe.doubts + doubts[place]) if place in doubts else recipe
        for value, place in whole_graphs(values)
        for recipe in find_recipes(value, place, source)
    ], faults


def state_recipes(root: Element, source: str) -> list[Recipe]:
    """Returns the recipes in the JSON that a page would build itself from, as Next.js's does."""
    found: list[Recipe] = []
    for script in root.select('script[type="application/json" i]'):
        line = line_of(script)
        value, _ = parse_leniently(script.text, source, line, may_mend=False)
        found += find_recipes(value, f"{source}:{line}", source)
    return [recipe for recipe in found if recipe.ingredients]
