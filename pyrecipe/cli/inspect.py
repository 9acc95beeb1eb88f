"""The `inspect` command: each line of the input, with what it was read as and why."""

import json
import sys
from collections.abc import Iterator, Sequence

from rich.console import Console

from pyrecipe.cli.output.terminal_columns import column, side_by_side
from pyrecipe.text import Kind, Recipe, Record, SourceLine, records
from pyrecipe.text.files import warn_skipped

_AS_WRITTEN = "a record is taken as written"
_STYLES = {Kind.TITLE: "1", Kind.STEP: "1;33", Kind.INGREDIENT: "32", Kind.FURNITURE: "2"}
_GAP = "  "
_NUMBER_WIDTH, _KIND_WIDTH = 6, len(Kind.INGREDIENT)
_MIN_WIDTH, _MAX_WIDTH = 60, 160


def write_lines(inputs: Sequence[str], style: str) -> None:
    render = _json_lines if style == "jsonl" else _Table().render
    for number, record in enumerate(records(inputs, warn_skipped, sys.stdout.flush), 1):
        sys.stdout.write("".join(f"{line}\n" for line in render(record, number)))
    sys.stdout.flush()


def _source_lines(record: Record) -> Sequence[SourceLine]:
    """Returns a record's lines. One that was taken as written has none, so they are its fields."""
    if isinstance(record, Recipe) and record.lines:
        return record.lines
    line = record.place.removeprefix(f"{record.source}:")
    if isinstance(record, Recipe):
        title = [(Kind.TITLE, record.title)] if record.title else []
        fields = title + [(Kind.INGREDIENT, text) for text in record.ingredients]
        fields += [(Kind.STEP, text) for text in record.steps]
    else:
        fields = [(Kind.STEP, record.text)]
    at = int(line) if line.isdecimal() else 0
    return [SourceLine(kind, text, at, _AS_WRITTEN) for kind, text in fields]


def _json_lines(record: Record, number: int) -> Iterator[str]:
    for kind, text, line, reason in _source_lines(record):
        place = {"source": record.source, "record": number, "line": line or None}
        yield json.dumps(place | {"kind": kind, "text": text, "reason": reason})


class _Table:
    """Lays out each record's lines in columns, under its place."""

    def __init__(self) -> None:
        console = Console()
        self._has_colour = console.color_system and not (console.no_color or console.legacy_windows)
        self._width = min(max(console.width, _MIN_WIDTH), _MAX_WIDTH)
        shared = self._width - _NUMBER_WIDTH - _KIND_WIDTH - 3 * len(_GAP)
        reason = min(shared * 2 // 5, 48)
        self._widths = (_NUMBER_WIDTH, _KIND_WIDTH, shared - reason, reason)
        self._last_source: str | None = None  # of a sentence, which needs no heading of its own

    def render(self, record: Record, number: int) -> Iterator[str]:
        if isinstance(record, Recipe) or record.source != self._last_source:
            yield from [""] * (number > 1)
            yield from (line.rstrip() for line in column([(record.place, "")], self._width))
        self._last_source = None if isinstance(record, Recipe) else record.source
        for kind, text, line, reason in _source_lines(record):
            style = _STYLES.get(kind, "36")
            cells = [
                (f"{line or '':>{_NUMBER_WIDTH}}", "2"),
                (kind, style),
                (text, ""),
                (reason, "2"),
            ]
            columns = [
                column([(words, style if self._has_colour else "")], width)
                for (words, style), width in zip(cells, self._widths, strict=True)
            ]
            yield from map(str.rstrip, side_by_side(columns, self._widths, _GAP))
