"""How labelled corpora are laid out: a text beside its .ann file, in a folder for each split."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path, PurePath
from typing import NamedTuple

from pyrecipe.errors import InputError
from pyrecipe.text.io.lines import STDIN, Stream, Waiting

TEXT, STANDOFF = ".txt", ".ann"

_MOST_HELD = 1 << 26  # Bytes of an archive's files that wait for their partners.
_SPLIT = re.compile(
    r"(?:(?P<train>train(?:ing)?)|(?P<dev>dev(?:el(?:opment)?)?|val(?:id(?:ation)?)?|testa)"
    r"|(?P<test>test(?:ing|b)?))(?:[-_ ]?(?:data|set))?",
    re.IGNORECASE,
)


class Source(NamedTuple):
    """A file to read. If it is a brat document, it comes with its annotations."""

    name: PurePath
    stream: Stream
    standoff: Stream | None = None


def partner(path: Path) -> Path | None:
    """Returns the .ann file beside a text, or the text beside a .ann file, if there is one."""
    other = {TEXT: STANDOFF, STANDOFF: TEXT}.get(path.suffix.lower())
    if other is None:
        return None
    spellings = path.with_suffix(other), path.with_suffix(other.upper())
    return next(filter(os.path.isfile, spellings), None)


def on_disk(path: str | os.PathLike[str], before_waiting: Waiting | None = None) -> Source:
    """Returns the file at `path`. Either file of a brat document stands for both."""
    name, stream = Path(path), Stream(path, before_waiting)
    if path == STDIN or not (other := partner(name)):
        return Source(name, stream)
    if name.suffix.lower() == TEXT:
        return Source(name, stream, Stream(other))
    return Source(other, Stream(other), stream)


def in_archive(members: Iterable[tuple[str, Stream]]) -> Iterator[Source]:
    """Yields an archive's files, with the two of each brat document together.

    A tar can be read only in order, so texts wait in memory. Until a .ann file shows that this is
    a corpus, any other kind of file releases them, which keeps recipes in their order.
    """
    held = _Held()
    try:
        for name, stream in members:
            path = PurePath(name)
            if path.suffix.lower() in (TEXT, STANDOFF):
                yield from held.add(path, stream)
            else:
                yield from () if held.is_corpus else held.release()
                yield Source(path, stream)
    except InputError:
        yield from held.release()
        raise
    yield from held.release()


def split_of(name: PurePath, is_document: bool) -> str | None:
    """Returns the split that a path within a corpus names: dev/1.txt, test.conll or eng.testa."""
    parts = [*name.parent.parts, *([] if is_document else name.name.split("."))]
    found = [match.lastgroup for match in map(_SPLIT.fullmatch, parts) if match]
    return found[-1] if found else None


class _Held:
    """The texts and .ann files of an archive whose partners have not come yet."""

    def __init__(self) -> None:
        self.is_corpus = False
        self._files: dict[PurePath, tuple[Source, int]] = {}  # by stem, with their sizes
        self._size = 0

    def add(self, name: PurePath, stream: Stream) -> Iterator[Source]:
        is_text = name.suffix.lower() == TEXT
        self.is_corpus |= not is_text
        other, size = self._files.pop(stem := name.with_suffix(""), (None, 0))
        self._size -= size
        if other and other.name.suffix.lower() != name.suffix.lower():
            text = (name, stream) if is_text else (other.name, other.stream)
            yield Source(*text, other.stream if is_text else stream)
            return
        yield from [other] if other else ()
        copy, size = _read_ahead(stream, _MOST_HELD - self._size)
        self._files[stem] = Source(name, copy), size
        self._size += size
        if self._size > _MOST_HELD:
            yield from self.release()

    def release(self) -> Iterator[Source]:
        files, self._files, self._size = self._files, {}, 0
        return (source for source, _ in files.values())


def _read_ahead(stream: Stream, limit: int) -> tuple[Stream, int]:
    """Reads a stream into memory, until it passes `limit`. A fault waits for the copy's reader."""
    held, size, rest = [], 0, stream.pieces()
    try:
        for piece in rest:
            held.append(piece)
            if (size := size + len(piece)) > limit:
                break
    except InputError as error:
        rest = _raising(error)
    return Stream(stream.source, pieces=chain(held, rest)), size


def _raising(error: InputError) -> Iterator[bytes]:
    yield from ()
    raise error
