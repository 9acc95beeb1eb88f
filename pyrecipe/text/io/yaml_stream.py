"""YAML as plain values, one after another. Tags are ignored, so nothing is built or run."""

import re
from collections.abc import Iterator

import yaml

from pyrecipe.errors import InputError
from pyrecipe.text.io.fields import REPEATED
from pyrecipe.text.io.lines import MAX_DEPTH, TOO_DEEP

# For one document, or one item of a document that is a list, with its aliases written out.
MAX_SIZE = 10_000_000  # characters, of which each value counts as 20 at least
_PER_VALUE = 20

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# Anything else stays text: YAML 1.1 would make False of "No", and 90 of "1:30".
_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INTEGER = re.compile(r"0|-?[1-9]\d{0,15}")


def yaml_values(chunks: Iterator[str], source: str) -> Iterator[tuple[object, str]]:
    """Yields each document with its place. A list gives its items, one in memory at a time."""
    file = _ChunksFile(chunks)
    builder = _Builder(yaml.parse(file, _LOADER), source)
    try:
        yield from builder.values()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        is_colon = "mapping values" in str(error.problem)
        advice = "; put quotes around text that has a colon" if is_colon else ""
        cause = repr(error.problem)[1:-1]
        raise InputError(f"{source}:{line}: not valid YAML: {cause}{advice}") from None
    except yaml.YAMLError:
        raise InputError(f"{source}: not valid YAML: it has a control character") from None


class _Builder:
    """Builds values from the parser's events, within the limits on size and depth."""

    def __init__(self, events: Iterator[yaml.Event], source: str) -> None:
        self._events, self._source = events, source
        self._anchors: dict[str, tuple[object, int, int]] = {}  # a value, its size and its height
        self._size = self._deepest = 0
        self._written = self._repeated = 0  # sizes in the whole file

    def values(self) -> Iterator[tuple[object, str]]:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
            elif isinstance(event, yaml.SequenceStartEvent):
                yield from map(self._outermost, self._until_end())
            elif isinstance(event, yaml.NodeEvent):
                yield self._outermost(event)

    def _outermost(self, event: yaml.Event) -> tuple[object, str]:
        self._size = 0
        return self._value(event, 0), self._place(event)

    def _until_end(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _value(self, event: yaml.Event, depth: int) -> object:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        start, outer_deepest, self._deepest = self._size, self._deepest, depth
        size = _PER_VALUE + (len(event.value) if isinstance(event, yaml.ScalarEvent) else 0)
        self._written += size
        self._charge(event, size, depth)
        value: object
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, depth + 1) for item in self._until_end()]
        else:
            value = self._mapping(depth + 1)
        if anchor := getattr(event, "anchor", None):
            self._anchors[anchor] = value, self._size - start, self._deepest - depth
        self._deepest = max(outer_deepest, self._deepest)
        return value

    def _mapping(self, depth: int) -> dict[str, object]:
        merged: dict[str, object] = {}
        own: dict[str, object] = {}
        for event in self._until_end():
            key, value = str(self._value(event, depth)), self._value(next(self._events), depth)
            if key != "<<":
                own[key] = REPEATED if key in own else value
                continue
            for other in reversed(value) if isinstance(value, list) else [value]:
                merged |= other if isinstance(other, dict) else {}
        return merged | own

    def _alias(self, event: yaml.AliasEvent, depth: int) -> object:
        if event.anchor not in self._anchors:
            raise InputError(
                f"{self._place(event)}: not valid YAML: an alias has no anchor before it; put "
                "quotes around text that starts with *"
            )
        value, size, height = self._anchors[event.anchor]
        self._repeated += size
        if self._repeated > max(MAX_SIZE, 10 * self._written):
            raise InputError(f"{self._place(event)}: aliases repeat too much of the YAML")
        self._charge(event, size, depth + height)
        return value

    def _charge(self, event: yaml.Event, size: int, depth: int) -> None:
        self._size += size
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise InputError(f"{self._place(event)}: {TOO_DEEP}")
        if self._size > MAX_SIZE:
            raise InputError(
                f"{self._place(event)}: the YAML value, with its aliases written out, is longer "
                f"than {MAX_SIZE:,} characters"
            )

    def _place(self, event: yaml.Event) -> str:
        return f"{self._source}:{event.start_mark.line + 1 if event.start_mark else 1}"


def _scalar(event: yaml.ScalarEvent) -> object:
    if event.style:  # in quotes, or a block
        return event.value
    if _INTEGER.fullmatch(event.value):
        return int(event.value)
    return _CONSTANTS.get(event.value[:6].lower(), event.value)


class _ChunksFile:
    """Pieces of text as a file, which the parser needs."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = filter(None, chunks)

    def read(self, _size: int = -1, /) -> str:
        return next(self._chunks, "")
