"""Small tables for people. Every cell is plain text, whatever the user's data holds."""

from collections.abc import Iterable
from typing import Any

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from pyrecipe.terminal import printable


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with a failure; `main` ends quietly.


def show(*parts: RenderableType) -> None:
    _Console().print(Group(*parts))


def show_rows(rows: Iterable[tuple[str, str]]) -> None:
    pairs = table(Column(style="bold"), Column(overflow="fold"), show_header=False)
    for row in rows:
        add_row(pairs, *row)
    show(pairs)


def table(*columns: Column, **options: Any) -> Table:
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, **options)


def add_row(to: Table, *cells: str, style: str = "") -> None:
    to.add_row(*(Text(printable(cell)) for cell in cells), style=style)
