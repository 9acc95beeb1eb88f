"""JSON values, one after another, from a file of any size."""

import json
import re
from collections.abc import Iterator

from pyrecipe.errors import InputError
from pyrecipe.text.io.lines import DECODER, Stream, check_depth, json_error, syntax_error, too_long

# For one object. A list at the top may be of any length.
MAX_OBJECT = 100_000_000  # characters; Paprika and Mela put their photos in strings
MAX_MARKS = 3_000_000  # commas and opening brackets, each of which may take memory
MAX_VALUE = 10_000_000  # characters that are read as its recipes' text

_SPACE = re.compile(r"\s*+")
_LONGEST_TOKEN = len(r"\ud83d\ude00")  # an error this near the end may be only a cut


def json_values(stream: Stream) -> Iterator[tuple[object, str]]:
    """Yields each value of a file with its place.

    A list gives its items, one in memory at a time.
    """
    cursor = _Cursor(stream)
    while cursor.next_mark():
        if not cursor.take("["):
            yield cursor.value()
            continue
        number = 0
        while not cursor.take("]"):
            if number and not cursor.take(","):
                raise cursor.error("Expecting ',' or ']'")
            number += 1
            value, place = cursor.value()
            yield value, f"{place}: item {number}"  # a whole list is often on one line


class _Cursor:
    """A position in a stream, holding only the text that has not been parsed."""

    def __init__(self, stream: Stream) -> None:
        self._source, self._chunks = stream.source, stream.chunks()
        self._text, self._at = "", 0
        self._line, self._column = 1, 0

    def next_mark(self) -> str:
        """Returns the next character that is not a space; empty at the end."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._move(space.end() if space else self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        found = self.next_mark() == mark
        self._move(self._at + found)
        return found

    def value(self) -> tuple[object, str]:
        self.next_mark()
        place = f"{self._source}:{self._line}"
        while True:
            try:
                value, end = DECODER.raw_decode(self._text, self._at)
                break
            except json.JSONDecodeError as error:
                near_end = len(self._text) - error.pos <= _LONGEST_TOKEN
                is_cut = near_end or error.msg.startswith("Unterminated string")
                if not (is_cut and self._read_more_of(place)):
                    self._move(error.pos)
                    raise self.error(error.msg) from None
            except (ValueError, RecursionError) as error:
                raise json_error(error, self._source, self._line) from None
        check_depth(value, self._text[self._at : end], self._source, self._line)
        self._move(end)
        return value, place

    def error(self, message: str) -> InputError:
        return syntax_error(message, self._source, self._line, self._column + 1)

    def _move(self, to: int) -> None:
        self._column += to - self._at
        if breaks := self._text.count("\n", self._at, to):
            self._line += breaks
            self._column = to - self._text.rindex("\n", self._at, to) - 1
        self._at = to

    def _read_more_of(self, place: str) -> bool:
        """Reads more of a value that is cut, unless it is too large already."""
        if len(self._text) - self._at > MAX_OBJECT:
            raise too_long(place, "the JSON value", MAX_OBJECT) from None
        if sum(self._text.count(mark, self._at) for mark in ",[{") > MAX_MARKS:
            raise InputError(f"{place}: the JSON value has more than {MAX_MARKS:,} parts") from None
        return self._read_more()

    def _read_more(self) -> bool:
        """Doubles the text in hand, so that parsing a long value anew stays linear."""
        held = self._text[self._at :]
        wanted = min(len(held), MAX_OBJECT - len(held))
        more, size = [], 0
        for chunk in self._chunks:
            more.append(chunk)
            size += len(chunk)
            if size > wanted or (size and not chunk):
                break
        if size:
            self._text, self._at = held + "".join(more), 0
        return size > 0
