"""Reads text of any domain, a line as a sentence. Nothing is taken for a title or a note."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from pyrecipe.text.io.fields import MAX_TEXT
from pyrecipe.text.io.lines import Stream, too_long
from pyrecipe.text.schema import Entity, Sentence, trimmed

_PARAGRAPH = 1_000  # characters. A longer line is split at its full stops.
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_STOP = re.compile(r"(?<=[.!?])\s++(?![a-z\d])|(?<=。)")


def read(stream: Stream) -> Iterator[Sentence]:
    for number, line in stream.lines():
        yield from line_sentences(line, stream.source, first_line=number)


def line_sentences(
    text: str, source: str, entities: Iterable[Entity] | None = None, first_line: int = 1
) -> Iterator[Sentence]:
    """Yields the lines that are not blank, with their `entities`. No entity is cut in two."""
    text = text.replace("\ufeff", " ")
    waiting = sorted(trimmed(entities or (), text), reverse=True)
    own: list[Entity] = []
    start, line, reach = 0, first_line, 0
    for end, next_line in _breaks(text, first_line):
        while waiting and waiting[-1].start < end:
            own.append(waiting.pop())
            reach = max(reach, own[-1].end)
        if reach > end:
            continue
        if words := text[start:end].strip():
            if len(words) > MAX_TEXT:
                raise too_long(f"{source}:{line}", "the sentence", MAX_TEXT)
            shift = text.index(words[0], start)
            moved = tuple(Entity(e.start - shift, e.end - shift, e.type) for e in own)
            labels = None if entities is None else moved
            yield Sentence(words, entities=labels, source=source, place=f"{source}:{line}")
        start, line, own = end, next_line, []


def _breaks(text: str, first_line: int) -> Iterator[tuple[int, int]]:
    """Yields each offset at which a sentence may end, with the number of the line from there on."""
    edges = accumulate(map(len, _LINE.findall(text)), initial=0)
    for number, (start, end) in enumerate(pairwise(edges), first_line):
        if end - start > _PARAGRAPH:
            yield from ((stop.end(), number) for stop in _STOP.finditer(text, start, end))
        yield end, number + 1
