"""Reads a CoNLL file's rows into sentences, whose text is their tokens with spaces between."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice
from pathlib import PurePath

from pyrecipe.errors import InputError
from pyrecipe.text.formats.conll.columns import COMMENT, DOCUMENT_START, Columns, find_columns
from pyrecipe.text.formats.conll.tags import OUTSIDE, Tag, tagged_spans
from pyrecipe.text.io.fields import MAX_TEXT, show
from pyrecipe.text.io.lines import Line, Stream, too_long
from pyrecipe.text.schema import Entity, Sentence, trimmed

_SAMPLE = 2_000  # lines
_FENCE = "```"  # around rows that were pasted from a chat
# Label Studio opens a whole export with this line, above rows of four cells. It is no one document.
_LABEL_STUDIO = 1, "-DOCSTART- -X- O", 4
_RUN_ON = 300  # Tokens. After so many with no blank line, a full stop ends the sentence.


def read(stream: Stream) -> Iterator[Sentence]:
    lines = stream.lines()
    sample = list(islice(lines, _SAMPLE))
    columns = find_columns([line for _, line in sample], is_certain=True)
    if columns is None:
        number, line = next(each for each in sample if each[1].strip() or each is sample[-1])
        raise InputError(
            f"{stream.source}:{number}: expected a token and its tag on each line, as in "
            f"'salt B-Food'; found {show(line)}"
        )
    yield from _Rows(columns, stream.source).sentences(chain(sample, lines))


class _Rows:
    """Gathers rows into sentences."""

    def __init__(self, columns: Columns, source: str) -> None:
        self._columns, self._source = columns, source
        self._tokens: list[str] = []
        self._tags: list[Tag] = []
        self._first_line = self._size = self._documents = 0
        self._sentence_name = ""
        self._doubts = [
            f"{source}: columns {columns.tag + 1} and {other + 1} both hold tags; only the first "
            "of them is read"
            for other in columns.other_tags[:1]
        ]

    def sentences(self, lines: Iterable[Line]) -> Iterator[Sentence]:
        columns = self._columns
        for number, line in lines:
            cells = columns.cells(line)
            if DOCUMENT_START.match(line):
                yield from self._finish()
                self._documents += (number, line.strip(), columns.width) != _LABEL_STUDIO
            elif not any(cells) or columns.is_header(cells):
                yield from self._finish()
            elif tag := columns.tag_in(cells):
                yield from self._add(cells, tag, number)
            elif not (COMMENT.match(line) or line.startswith(_FENCE)):
                self._refuse(line, cells, number)
        yield from self._finish()

    def _add(self, cells: list[str], tag: Tag, number: int) -> Iterator[Sentence]:
        at, token = self._columns.sentence, cells[self._columns.token]
        if at is not None and cells[at] not in ("", self._sentence_name):
            self._sentence_name = cells[at]
            yield from self._finish()
        if not self._tokens:
            self._first_line, self._size = number, 0
        self._tokens.append(token)
        self._tags.append(tag)
        self._size += len(token) + 1
        if self._size > MAX_TEXT:
            raise too_long(f"{self._source}:{self._first_line}", "the sentence", MAX_TEXT)
        if len(self._tokens) >= _RUN_ON and token in (".", "!", "?") and tag == OUTSIDE:
            yield from self._finish()

    def _refuse(self, line: str, cells: list[str], number: int) -> None:
        """Raises for a row with no tag. Above the first token, it may be a title."""
        place = f"{self._source}:{number}"
        if not self._first_line:
            self._doubts.append(f"{place}: {show(line)} has no tag, and is not read")
        elif [cell for cell in cells if cell] != ["O"]:  # A token of spaces.
            raise InputError(
                f"{place}: expected a token, and in column {self._columns.tag + 1} a tag such as "
                f"O or B-Food; found {show(line)}"
            )

    def _finish(self) -> Iterator[Sentence]:
        tokens, tags, self._tokens, self._tags = self._tokens, self._tags, [], []
        if not (text := " ".join(tokens)).strip():
            return
        starts = list(accumulate((len(token) + 1 for token in tokens), initial=0))
        spans = (Entity(starts[a], starts[b + 1] - 1, name) for a, b, name in tagged_spans(tags))
        document = f"{PurePath(self._source).name} {self._documents}" if self._documents else None
        yield Sentence(
            text,
            entities=trimmed(spans, text),
            recipe=document,
            source=self._source,
            place=f"{self._source}:{self._first_line}",
            doubts=tuple(self._doubts),
        )
        self._doubts = []
