"""Examples in a temporary file, so that a corpus is read once and need not fit in memory."""

import json
import tempfile
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from pyrecipe.actions.data.entity_tags import EntityLabels
from pyrecipe.actions.data.examples import Example, Labels, batched
from pyrecipe.actions.data.span_tags import Phrase, SpanLabels
from pyrecipe.storage import append_temporary
from pyrecipe.text import Entity


class ExampleCache:
    """Stores `examples` on disk, and iterates over them in order any number of times.

    Each line holds a block of them, after a mark that says if they are given, or from recipes.
    """

    def __init__(self, examples: Iterable[Example] = ()) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._counts = Counter[tuple[bool, str | None]]()
        self.has_splits = False
        self.entity_types = Counter[str]()
        for block in batched(examples):
            counts = Counter((e.given, kind) for e in block for kind in (None, *e.kinds))
            self._counts.update(counts)
            self.has_splits = self.has_splits or any(e.split for e in block)
            marked = (e.entities.entities for e in block if e.entities)
            self.entity_types.update(entity.type for own in marked for entity in own)
            mark = "".join("01"[(given, None) in counts] for given in (False, True))
            line = mark + json.dumps(list(map(_row, block)), separators=(",", ":")) + "\n"
            append_temporary(self._file, line.encode())

    def __len__(self) -> int:
        return self.count(given=True) + self.count(given=False)

    def __iter__(self) -> Iterator[Example]:
        return chain.from_iterable(map(_block, self._lines()))

    def count(self, kind: str | None = None, *, given: bool) -> int:
        """Counts the sentence records, or those from plain recipes, that have labels of `kind`."""
        return self._counts[given, kind]

    def where(self, holds: Callable[[Example], bool]) -> "ExampleCache":
        return ExampleCache(filter(holds, self))

    def only(self, *, given: bool) -> "ExampleCache":
        """Returns only the sentence records, or only the sentences of plain recipes."""
        return ExampleCache(self.each(given=given)) if self.count(given=not given) else self

    def each(self, *, given: bool) -> Iterator[Example]:
        """Yields the examples of `only`, and parses no block that has none of them."""
        blocks = (_block(line) for line in self._lines() if line[given] == ord("1"))
        return (example for block in blocks for example in block if example.given == given)

    def _lines(self) -> Iterator[bytes]:
        offset = 0  # Each pass keeps its own place.
        while True:
            self._file.seek(offset)
            if not (line := self._file.readline()):
                return
            offset += len(line)
            yield line


def _block(line: bytes) -> Iterator[Example]:
    return map(_example, json.loads(line[2:]))


def _row(example: Example) -> list[Any]:
    labels = [
        [kind, list(names), None if among is None else list(among)]
        for kind, (names, among) in example.labels.items()
    ]
    origin = example.given, example.recipe, example.split, example.source
    by_token = example.spans, example.changes, example.entities
    return [" ".join(example.tokens), labels, example.positions, *origin, *by_token]


def _example(row: list[Any]) -> Example:
    text, listed, positions, *origin, spans, changes, entities = row
    labels = {
        kind: Labels(frozenset(names), None if among is None else frozenset(among))
        for kind, names, among in listed
    }
    given, recipe, split, source = origin
    spans = spans and SpanLabels(
        tuple(spans[0]), tuple(map(Phrase._make, spans[1])), tuple(spans[2])
    )
    tokens, changes = tuple(text.split()), tuple(map(tuple, changes))
    if entities:
        written, marked, among = entities
        judged = None if among is None else tuple(among)
        entities = EntityLabels(written, tuple(map(Entity._make, marked)), judged)
    return Example(
        tokens,
        labels,
        tuple(positions),
        given,
        recipe,
        split,
        source,
        spans,
        None,
        changes,
        entities,
    )
