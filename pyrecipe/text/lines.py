"""Bytes to numbered lines, and text to JSON, within stated limits."""

import io
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TextIO

from pyrecipe.errors import InputError
from pyrecipe.text.fields import REPEATED, SURROGATE

MAX_LINE = 1_000_000  # characters in one line, or in one JSON document
MAX_DEPTH = 64  # lists and objects inside one another

STDIN = "-"

PathName = str | os.PathLike[str]
Line = tuple[int, str]


def source_name(path: PathName) -> str:
    return "<stdin>" if path == STDIN else os.fspath(path)


def read_lines(path: PathName) -> Iterator[Line]:
    """Each line of a UTF-8 file, stripped, with its number."""
    source = source_name(path)
    try:
        with _open(path) as stream:
            for number, line in enumerate(iter(partial(stream.readline, MAX_LINE + 1), ""), 1):
                if cause := _fault(line):
                    raise InputError(f"{source}:{number}: {cause}")
                # Files joined with `cat` keep a byte-order mark at the start of each part.
                yield number, line.lstrip("\ufeff").strip()
    except OSError as error:
        raise InputError(f"{source}: cannot be read: {error.strerror or error}") from None


def parse_json(text: str, source: str, line: int) -> object:
    """The value of `text`, which starts at `line` of `source`."""
    too_deep = f"nested more than {MAX_DEPTH} levels deep"
    try:
        value: object = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        line += error.lineno - 1
        cause = f"not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    except RecursionError:
        cause = too_deep
    except ValueError as error:  # an integer of thousands of digits
        cause = str(error)
    else:
        if text.count("[") + text.count("{") <= MAX_DEPTH or _depth(value) <= MAX_DEPTH:
            return value
        cause = too_deep
    raise InputError(f"{source}:{line}: {cause}")


@contextmanager
def _open(path: PathName) -> Iterator[TextIO]:
    # Standard input is not ours to close.
    with nullcontext(sys.stdin.buffer) if path == STDIN else Path(path).open("rb") as binary:
        # Bad bytes come through as surrogates, so that the error can name their line.
        stream = io.TextIOWrapper(binary, encoding="utf-8-sig", errors="surrogateescape")
        try:
            yield stream
        finally:
            stream.detach()


def _fault(line: str) -> str | None:
    if "\0" in line:
        return "not UTF-8 text: a binary file, or UTF-16; save it as UTF-8"
    if not line.isascii() and (bad := SURROGATE.search(line)):
        return f"not UTF-8 text (byte 0x{ord(bad[0]) & 0xFF:02x}); save it as UTF-8"
    if len(line) > MAX_LINE and not line.endswith("\n"):
        return f"the line is longer than {MAX_LINE:,} characters"
    return None


def _marking_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    value: dict[str, object] = {}
    for key, item in pairs:
        value[key] = REPEATED if key in value else item
    return value


_DECODER = json.JSONDecoder(object_pairs_hook=_marking_repeats)


def _depth(value: object) -> int:
    depth, level = 0, [value]
    while containers := [item for item in level if isinstance(item, list | dict)]:
        depth += 1
        level = [
            child
            for item in containers
            for child in (item.values() if isinstance(item, dict) else item)
        ]
    return depth
