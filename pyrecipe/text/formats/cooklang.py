"""Reads Cooklang, in which a recipe's steps mark their ingredients, cookware and timers."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby, takewhile
from pathlib import Path

from pyrecipe.text.io.lines import MAX_LINE, Stream
from pyrecipe.text.layout.cleanup import declared, make_recipe
from pyrecipe.text.layout.front_matter import split_front_matter
from pyrecipe.text.schema import Kind, Recipe, SourceLine

_COMMENT = re.compile(r"\[-.*?(?:-\]|\Z)|(?<![-\\])--(?!-)[^\n]*+", re.DOTALL)
_OLD_TITLE = re.compile(r"^>>[ \t]*+title[ \t]*+:(.*)", re.IGNORECASE | re.MULTILINE)
_COMPONENT = re.compile(
    r"""
    \\(?P<escaped>[@#~{}\\-])
    | (?P<kind>[@#~]) (?P<modifiers>(?:[@?+-]|&(?:\([=~\d]{1,5}\))?){0,4}+) (?!\s)
      (?: (?P<name>[^@#~{}\n]{0,200}+) \{(?P<amount>[^{}\n]*+)\}
          (?:\((?P<note>[^()\n]*+)\))?
        | (?P<word>[^\s@#~{}]++) )
    """,
    re.VERBOSE,
)


def read(stream: Stream) -> Iterator[Recipe]:
    title, text = split_front_matter(stream.whole(MAX_LINE))
    if not title:
        setting = _OLD_TITLE.search(text)
        is_named = stream.source.lower().endswith(".cook")
        title = setting[1] if setting else Path(stream.source).stem if is_named else ""
    ingredients: list[str] = []
    steps = [
        _COMPONENT.sub(lambda found: _component_text(found, ingredients), paragraph)
        for paragraph in _paragraphs(text)
    ]
    lines = [
        SourceLine(Kind.TITLE, title),
        *declared(Kind.INGREDIENT, ingredients),
        *declared(Kind.STEP, steps),
    ]
    recipe = make_recipe(lines, f"{stream.source}:1", stream.source)
    if recipe.steps:
        yield recipe


def _paragraphs(text: str) -> Iterator[str]:
    """Yields the steps, without comments, notes, section names and old-style settings."""
    # A comment leaves a null behind, so that a line of its own does not divide a step.
    lines = (line.strip() for line in _COMMENT.sub("\0", text).split("\n"))
    for is_step, group in groupby(lines, lambda line: line[:1] not in "=" and line[:2] != ">>"):
        paragraph = " ".join(group).replace("\0", "").strip()
        if is_step and not paragraph.startswith(">"):
            yield paragraph.replace("\\ ", "\n\n")  # a backslash ends a line within a step


def _component_text(found: re.Match[str], ingredients: list[str]) -> str:
    """Returns the plain text of a component. An ingredient is also added to `ingredients`."""
    if found["escaped"]:
        return found["escaped"]
    rest = ""
    if word := found["word"]:
        name = "".join(takewhile(lambda letter: unicodedata.category(letter)[0] != "P", word))
        rest = word[len(name) :]
        if not name or (found["kind"] == "~" and name[0].isdigit()):  # "~5 minutes" is prose
            return found[0]
    else:
        name = found["name"].strip()
        if name.startswith(("./", "../")):  # another recipe
            name = name.rpartition("/")[2]
    amount = " ".join((found["amount"] or "").replace("%", " ").strip("=* ").split())
    name, _, alias = name.partition("|")
    note = found["note"]
    if found["kind"] != "@":
        words = amount or name if found["kind"] == "~" else alias or name
        return words + (f" ({note})" if note else rest)
    if "&" not in found["modifiers"]:  # that refers back to an earlier one
        ingredients.append(f"{amount} {name}, {note}" if note else f"{amount} {name}")
    return (alias or name) + rest
