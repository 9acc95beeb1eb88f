"""Reads brat's standoff format: a text file, and beside it a .ann file of spans.

Only text-bound annotations are read. An event's trigger is one; relations and notes are not.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, product
from pathlib import PurePath
from typing import NamedTuple

from pyrecipe.errors import InputError
from pyrecipe.text.formats.text_lines import line_sentences
from pyrecipe.text.io.decoding import decoded
from pyrecipe.text.io.fields import show
from pyrecipe.text.io.lines import Stream
from pyrecipe.text.schema import Entity, Sentence, Span

MAX_DOCUMENT = 10_000_000  # bytes

# Published corpora have a few spans that misquote their text. More show that the text has changed.
_MOST_MISQUOTED = 0.1

_ID = re.compile(r"[TERAMN#]\d++\s|[TERAMN#*]\S*+\t")
_FRAGMENT = r"\d{1,9}\s++\d{1,9}"
_TEXT_BOUND = re.compile(rf"T\S*+\s++([^\t]+?)\s++({_FRAGMENT}(?:; ?{_FRAGMENT})*+)(?:\s|$)")
_BLANKS = re.compile(r"[\s\ufeff]+")
_LINE_END = re.compile(r"\r\n?|\n")


class Annotation(NamedTuple):
    id: str
    type: str
    fragments: list[Span]
    quote: str  # empty if the line gives none
    place: str


class _Counting(NamedTuple):
    """One way to count a text's characters."""

    text: str
    indices: dict[int, int] | None  # of each offset into `text`; None if they are the same

    def span(self, fragment: Span) -> Span | None:
        start, end = fragment
        if self.indices is not None:
            start, end = self.indices.get(start, -1), self.indices.get(end, -1)
        return (start, end) if 0 <= start <= end <= len(self.text) else None

    def found(self, annotation: Annotation) -> str | None:
        """Returns the text at an annotation's offsets, or None if they lie outside it."""
        spans = [span for span in map(self.span, annotation.fragments) if span]
        if len(spans) < len(annotation.fragments):
            return None
        return " ".join(self.text[start:end] for start, end in spans)

    def agrees(self, annotation: Annotation) -> bool:
        if (found := self.found(annotation)) is None:
            return False
        # A quote that holds a line break is cut off there.
        whole_or_cut = (_BLANKS.sub("", part) for part in (found, _LINE_END.split(found)[0]))
        return not annotation.quote or _BLANKS.sub("", annotation.quote) in whole_or_cut


def read(document: Stream, standoff: Stream) -> Iterator[Sentence]:
    """Yields the lines of `document`, with the entities that `standoff` marks in them."""
    annotations = list(read_standoff(standoff))
    text = "".join(decoded(iter([document.raw(MAX_DOCUMENT)]), document.source, as_written=True))
    counting, misquoted = _best_counting(text, annotations)
    doubts = [_misquote(each, counting, document.source) for each in misquoted[:1]]
    outside = [each for each in misquoted if counting.found(each) is None]
    if outside or len(misquoted) > _MOST_MISQUOTED * len(annotations):
        raise InputError(
            f"{doubts[0]}; {len(misquoted):,} of {len(annotations):,} spans do not fit, so the "
            "text may have been edited since it was labelled"
        )
    if not annotations:
        doubts = [f"{standoff.source}: has no spans, so its text is read as having no entities"]
    entities = [_entity(each, counting) for each in annotations]
    name = PurePath(document.source).stem
    for sentence in line_sentences(counting.text, document.source, entities):
        yield replace(sentence, recipe=name, doubts=tuple(doubts))
        doubts = []


def read_standoff(standoff: Stream) -> Iterator[Annotation]:
    """Yields the text-bound annotations of a .ann file, with their offsets as written."""
    is_first = True
    for number, written in standoff.lines():
        if not (line := written.strip()):
            continue
        place, has_id = f"{standoff.source}:{number}", _ID.match(line)
        if has_id and (match := _TEXT_BOUND.match(line)):
            offsets = list(map(int, re.findall(r"\d+", match[2])))
            fragments = list(zip(offsets[::2], offsets[1::2], strict=True))
            if any(start > end for start, end in fragments):
                raise InputError(f"{place}: the span {match[2]} ends before it starts")
            yield Annotation(line.split()[0], match[1], fragments, line[match.end() :], place)
        # Any later line with no id is the rest of a note or a quote.
        elif line.startswith("T") if has_id else is_first:
            raise InputError(
                f"{place}: expected an id, a type, offsets and text, as in 'T1 Food 4 8 salt'; "
                f"found {show(line)}"
            )
        is_first = False


def _best_counting(
    text: str, annotations: Sequence[Annotation]
) -> tuple[_Counting, list[Annotation]]:
    """Returns the counting under which the fewest annotations misquote the text, and those."""
    tried = []
    for counting in _countings(text):
        tried.append((counting, [each for each in annotations if not counting.agrees(each)]))
        if not tried[-1][1]:
            break
    return min(tried, key=lambda each: len(each[1]))


def _countings(text: str) -> Iterator[_Counting]:
    """Yields brat's own counting, and then those that other tools and conversions leave.

    Git and editors change line endings and byte-order marks after the labelling. Java counts in
    UTF-16, and some scripts count bytes.
    """
    bare = text.removeprefix("\ufeff")
    bodies = bare, _LINE_END.sub("\n", bare), _LINE_END.sub("\r\n", bare)
    texts = dict.fromkeys([text, *map("".join, product(("", "\ufeff"), bodies))])
    yield from (_Counting(each, None) for each in texts)
    for each, (encoding, unit) in product(texts, (("utf-16-le", 2), ("utf-8", 1))):
        if len(each.encode(encoding)) > unit * len(each):
            sizes = (len(letter.encode(encoding)) // unit for letter in each)
            yield _Counting(each, {at: i for i, at in enumerate(accumulate(sizes, initial=0))})


def _misquote(annotation: Annotation, counting: _Counting, document: str) -> str:
    found = counting.found(annotation)
    there = "ends before that" if found is None else f"has {show(found)} there"
    return f"{annotation.place}: the span is {show(annotation.quote)}, but {document} {there}"


def _entity(annotation: Annotation, counting: _Counting) -> Entity:
    """Returns the entity that reaches from an annotation's first fragment to its last."""
    ends = [end for fragment in annotation.fragments for end in counting.span(fragment) or ()]
    return Entity(min(ends), max(ends), annotation.type)
