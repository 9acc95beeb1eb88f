"""Writes records as one web page that needs no other file, no network and no script."""

import base64
import hashlib
from collections.abc import Iterator
from importlib.resources import files
from itertools import groupby
from typing import Any

import jinja2

from pyrecipe.cli.output import Record, chart, display_text
from pyrecipe.cli.output.grouping import group_by_recipe, is_recipe

_PACKAGE = files("pyrecipe.cli.output")


def _steps(recipe: list[Record]) -> Iterator[chart.Step]:
    if recipe[-1]["step"] == 1 and len(recipe) > 1:  # One paragraph would make a one-column chart.
        return (chart.Step(f"1.{record['sentence']}", [record]) for record in recipe)
    steps = groupby(recipe, key=lambda record: record["step"])
    return (chart.Step(str(number), list(records)) for number, records in steps)


def _printable(value: object) -> object:
    # Not isinstance: the template's own markup is a subclass of str.
    return display_text.one_line(value) if type(value) is str else value


_environment = jinja2.Environment(
    autoescape=True, finalize=_printable, trim_blocks=True, lstrip_blocks=True
)
_page: Any = _environment.from_string(
    (_PACKAGE / "page.jinja").read_text("utf-8"),
    globals={"chart": chart, "display_text": display_text},
).module


def head(entities_only: bool = False) -> str:
    style = (_PACKAGE / "page.css").read_text("ascii")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return _ascii(_page.head(style, digest, entities_only))


def render(records: list[Record]) -> str:
    return "".join(
        _ascii(_page.recipe(each[0], list(_steps(each))) if is_recipe(each) else _page.lone(*each))
        for each in group_by_recipe(records)
    )


def foot() -> str:
    return _ascii(_page.foot())


def _ascii(markup: str) -> str:
    """Escapes all but ASCII, so that the page is right whatever encoding the shell saves it in."""
    return markup.encode("ascii", "xmlcharrefreplace").decode()
