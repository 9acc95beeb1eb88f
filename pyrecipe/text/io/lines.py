"""Reads numbered lines as they arrive, and parses JSON, within stated limits."""

import io
import json
import os
import select
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import cast

from pyrecipe.errors import InputError
from pyrecipe.storage import PathName
from pyrecipe.text.io.decoding import decoded
from pyrecipe.text.io.fields import REPEATED

MAX_LINE = 1_000_000  # characters in one line
MAX_DEPTH = 64  # lists and objects inside one another
TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep"

CHUNK = 1 << 16  # bytes that are read at a time

STDIN = "-"

Line = tuple[int, str]
Waiting = Callable[[], None]

# Stands among the lines where a pipe or a terminal has gone quiet.
PAUSE: Line = (0, "")

_PAUSE_SECONDS = 0.25
_BRIEF_SECONDS = 0.002  # A busy writer refills its pipe within this.


def source_name(path: PathName) -> str:
    return "<stdin>" if path == STDIN else os.fspath(path)


def read_lines(path: PathName) -> Iterator[Line]:
    """Yields each line of a text file, stripped, with its number."""
    return ((number, line.strip()) for number, line in Stream(path).lines())


class Stream:
    """A file's text, with any line ending as a newline, or else its bytes. It can be read once.

    `path` is opened, unless the bytes are given as `pieces`: then it is only a name.
    """

    def __init__(
        self,
        path: PathName,
        before_waiting: Waiting | None = None,
        pieces: Iterable[bytes] | None = None,
    ) -> None:
        self.source = source_name(path)
        self._is_path = pieces is None and path != STDIN
        self._bytes = _Replay(_read_bytes(path, before_waiting) if pieces is None else pieces)
        self._rest = decoded(iter(self._bytes), self.source)
        self._seen: list[str] = []

    @property
    def is_on_disk(self) -> bool:
        """Whether `source` is a file that can be opened again, unlike a pipe or a member."""
        return self._is_path and Path(self.source).is_file()

    def first_bytes(self) -> bytes:
        """Returns the first bytes that arrived, which stay to be read."""
        return next(iter(self._bytes), b"")

    def peek(self) -> str:
        """Returns more of the text, which stays to be read. Empty at a pause and at the end."""
        self._seen.append(next(self._rest, ""))
        return self._seen[-1]

    def pieces(self) -> Iterator[bytes]:
        """Yields the bytes in pieces of any size. An empty one marks a pause."""
        self._bytes.is_recording = False
        return iter(self._bytes)

    def raw(self, limit: int) -> bytes:
        """Returns all of the bytes, for a format that declares its own encoding."""
        data = bytearray()
        for piece in self.pieces():
            data += piece
            if len(data) > limit:
                raise InputError(f"{self.source}: the file is longer than {limit:,} bytes")
        return bytes(data)

    def chunks(self) -> Iterator[str]:
        """Yields the text in pieces of any size. An empty one marks a pause."""
        self._bytes.is_recording = False
        return chain(self._seen, self._rest)

    def lines(self, pauses: bool = False, limit: int = MAX_LINE) -> Iterator[Line]:
        """Yields each line without its ending, with its number; and `PAUSE`s, if asked for."""
        number, unfinished = 1, ""
        for chunk in self.chunks():
            if pauses and not (chunk or unfinished):
                yield PAUSE
            lines = chunk.split("\n")
            lines[0] = unfinished + lines[0]
            if len(lines[0]) > limit:  # only the first can be longer than a chunk
                raise too_long(f"{self.source}:{number}", "the line", limit)
            unfinished = lines.pop()
            yield from enumerate(lines, number)
            number += len(lines)
        if unfinished:
            yield number, unfinished

    def whole(self, limit: int) -> str:
        """Returns all of the text, for a format that cannot be read in pieces."""
        chunks, size = [], 0
        for chunk in self.chunks():
            chunks.append(chunk)
            size += len(chunk)
            if size > limit:
                raise too_long(self.source, "the file", limit)
        return "".join(chunks)


class _Replay:
    """Bytes that can be read again from their start, as far as they were recorded."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self.is_recording = True
        self._recorded: list[bytes] = []
        self._rest = iter(pieces)

    def __iter__(self) -> Iterator[bytes]:
        yield from self._recorded
        for piece in self._rest:
            if self.is_recording:
                self._recorded.append(piece)
            yield piece


def too_long(place: str, what: str, limit: int) -> InputError:
    return InputError(f"{place}: {what} is longer than {limit:,} characters")


def _read_bytes(path: PathName, before_waiting: Waiting | None) -> Iterator[bytes]:
    """Yields whatever bytes have arrived, without waiting for more. Empty ones mark a pause."""
    for data in _arrivals(path):
        if data is not None:
            yield data
        elif before_waiting:
            before_waiting()  # Here, since its errors are not the file's.


def _arrivals(path: PathName) -> Iterator[bytes | None]:
    """Yields bytes as they arrive, empty ones at a pause, and None before each wait."""
    if path == STDIN and not hasattr(sys.stdin, "buffer"):
        raise InputError(f"{source_name(path)}: cannot be read: standard input is closed")
    try:
        # Standard input is not ours to close.
        with nullcontext(sys.stdin.buffer) if path == STDIN else Path(path).open("rb") as opened:
            file = cast(io.BufferedIOBase, opened)
            while data := file.read1(CHUNK):
                yield data
                if _is_quiet(file, _BRIEF_SECONDS):
                    yield None
                    if _is_quiet(file, _PAUSE_SECONDS):
                        yield from (b"", None)
    except (OSError, ValueError) as error:  # the latter for a null in the name
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{source_name(path)}: cannot be read: {cause}") from None


def _is_quiet(file: io.BufferedIOBase, seconds: float) -> bool:
    try:
        return not select.select([file], [], [], seconds)[0]
    except (OSError, ValueError):  # a stream in memory, or Windows, which selects only sockets
        return False


def _marking_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    value = dict(pairs)
    if len(value) < len(pairs):
        value = {}
        for key, item in pairs:
            value[key] = REPEATED if key in value else item
    return value


DECODER = json.JSONDecoder(object_pairs_hook=_marking_repeats)


def parse_json(text: str, source: str, line: int, decoder: json.JSONDecoder = DECODER) -> object:
    """Parses the JSON in `text`, which starts at `line` of `source`."""
    try:
        value: object = decoder.decode(text)
    except (ValueError, RecursionError) as error:
        raise json_error(error, source, line) from None
    check_depth(value, text, source, line)
    return value


def syntax_error(message: str, source: str, line: int, column: int) -> InputError:
    cause = message.removesuffix(" at")
    return InputError(f"{source}:{line}: not valid JSON: {cause} at column {column}")


def json_error(error: ValueError | RecursionError, source: str, line: int) -> InputError:
    if isinstance(error, json.JSONDecodeError):
        return syntax_error(error.msg, source, line + error.lineno - 1, error.colno)
    # Any other ValueError is for an integer of thousands of digits.
    return InputError(f"{source}:{line}: {error if isinstance(error, ValueError) else TOO_DEEP}")


def check_depth(value: object, text: str, source: str, line: int) -> None:
    if text.count("[") + text.count("{") <= MAX_DEPTH:
        return
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for item in level
            if isinstance(item, list | dict)
            for child in (item.values() if isinstance(item, dict) else item)
        ]
    if any(isinstance(item, list | dict) for item in level):
        raise InputError(f"{source}:{line}: {TOO_DEEP}")
