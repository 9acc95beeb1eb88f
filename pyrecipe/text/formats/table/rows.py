"""Reads a table's rows: a recipe a row, a step a row, or a labelled sentence a row."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from pyrecipe.errors import InputError, NoRecipe
from pyrecipe.text.formats.table.cells import Row, value_of
from pyrecipe.text.formats.table.columns import Columns, choose_columns
from pyrecipe.text.formats.table.header import MAX_PREAMBLE, Header, find_header, next_header
from pyrecipe.text.formats.table.recipes import row_recipes
from pyrecipe.text.formats.table.sentences import row_sentence
from pyrecipe.text.io.lines import MAX_LINE, PAUSE, Line, Stream, too_long
from pyrecipe.text.schema import Record

MAX_ROW = 10_000_000  # characters; a column that is not read may hold a photo

_SAMPLE_LINES = 4 * MAX_PREAMBLE
_SAMPLE_SIZE = 200_000  # characters
_FENCE = ["```"]  # ends a table that was pasted from a chat

# The module's limit is shared by the whole process, so it is only ever raised.
csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))


def read(stream: Stream) -> Iterator[Record]:
    source, lines = stream.source, stream.lines(pauses=True, limit=MAX_ROW)
    held = _first_lines(lines, [])
    if not (found := find_header([text for _, text in held])):
        cause = "no header names a column of directions, instructions, steps, method or text"
        raise NoRecipe(source, cause)
    header: Header | None = found[1]
    held = held[found[0] + 1 :]
    while header:  # A sheet may hold several tables, one below another.
        columns = choose_columns(header, _sample(held, header))
        unread = iter(held)
        table = _Table(chain(unread, lines), columns, source)
        if "text" in columns.at:
            names = tuple(filter(None, header.cells))
            yield from (row_sentence(row, names, source) for row in table)
        else:
            yield from row_recipes(table, columns, source)
        if header := table.next_header:
            held = _first_lines(lines, list(unread))


def _first_lines(lines: Iterator[Line], held: list[Line]) -> list[Line]:
    """Adds to `held` enough lines to judge a table by, or as many as a pipe has sent."""
    size = sum(len(text) for _, text in held)
    while len(held) < _SAMPLE_LINES and (size < _SAMPLE_SIZE or len(held) < 3):
        line = next(lines, None)
        if line is None or (line is PAUSE and _has_a_row([text for _, text in held])):
            break
        if line is not PAUSE:
            held.append(line)
            size += len(line[1])
    return held


def _has_a_row(texts: list[str]) -> bool:
    found = find_header(texts)
    return found is not None and any(texts[found[0] + 1 :])


def _sample(lines: list[Line], header: Header) -> list[list[str]]:
    """Returns the first rows of a table. Their faults are reported when they are read in turn."""
    texts = (f"{text}\n" for _, text in lines)
    rows = []
    with suppress(csv.Error):
        for cells in csv.reader(texts, delimiter=header.separator, skipinitialspace=True):
            if next_header(cells, header):
                break
            rows += [cells] if any(map(str.strip, cells)) else []
    return rows


class _Table:
    """The rows below a header, up to the end of the file or the next header."""

    def __init__(self, lines: Iterator[Line], columns: Columns, source: str) -> None:
        self.next_header: Header | None = None
        self._lines, self._columns, self._source = lines, columns, source
        self._start = self._size = 0  # of the row that is being parsed

    def __iter__(self) -> Iterator[Row]:
        header = self._columns.header
        # Strictly, or a quote that is never closed would swallow the rows after it.
        reader = csv.reader(
            self._texts(), delimiter=header.separator, skipinitialspace=True, strict=True
        )
        try:
            for cells in reader:
                self.next_header = next_header(cells, header)
                if self.next_header:
                    return
                if cells not in (header.cells, _FENCE) and any(map(str.strip, cells)):
                    yield self._row(cells)
                self._start = self._size = 0
        except csv.Error as error:
            is_open = "end of data" in str(error)
            cause = "a quote is never closed" if is_open else repr(str(error))[1:-1]
            raise InputError(f"{self._source}:{self._start}: not valid CSV: {cause}") from None

    def _texts(self) -> Iterator[str]:
        for line in self._lines:
            if line is not PAUSE:
                number, text = line
                self._start, self._size = self._start or number, self._size + len(text) + 1
                if self._size > MAX_ROW:
                    raise too_long(f"{self._source}:{self._start}", "the row", MAX_ROW)
                yield f"{text.rstrip(' ')}\n"

    def _row(self, cells: list[str]) -> Row:
        place, header = f"{self._source}:{self._start}", self._columns.header
        width = len(header.cells)
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise InputError(
                f"{place}: the row has {len(cells)} cells and the header {width}; put quotes "
                f"around a cell that holds {header.separator!r}"
            )
        cells += [""] * (width - len(cells))
        values: dict[str, list[str]] = {}
        for key, positions in self._columns.at.items():
            values[key] = found = []
            for position in positions:
                if value := value_of(cells[position]):
                    found.append(value)
        if self._size > MAX_LINE:
            for key in values.keys() & {"steps", "ingredients"}:
                if sum(map(len, values[key])) > MAX_LINE:
                    raise too_long(place, f"the cell of the {key}", MAX_LINE)
        return Row(place, self._start, values, cells)
