"""The bundled taxonomy of objects: each kind's ancestors, and the words for it."""

import re
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from pyrecipe.errors import InputError
from pyrecipe.text.english.morphology import singular
from pyrecipe.text.io.fields import show
from pyrecipe.text.tokens import tokenize

Words = tuple[str, ...]

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


class Kind(NamedTuple):
    name: str
    lineage: frozenset[str] = frozenset()  # itself and every kind above it
    words: tuple[Words, ...] = ()
    hints: tuple[Words, ...] = ()
    substance: str | None = None


@cache
def kinds() -> Mapping[str, Kind]:
    """Returns the kinds of `kinds.txt`, by name."""
    return read_kinds(Path(__file__).with_name("kinds.txt").read_text(encoding="utf-8"), {})


def read_kinds(text: str, base: Mapping[str, Kind]) -> dict[str, Kind]:
    """Returns `base` with the kinds that `text` lists. One that is listed again is extended."""
    table = dict(base)
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            head, words, hints, *_ = f"{line}||".split("|")
            head, _, substance = head.partition("=")
            name, *parents = head.replace("<", " ").split() or [""]
            if not name or len(substance.split()) > 1:
                raise InputError(f"line {number}: expected kind < parents | words | hints")
            for unknown in (parent for parent in parents if parent not in table):
                raise InputError(f"line {number}: {show(unknown)} is not a kind listed before it")
            old = table.get(name, Kind(name, frozenset([name])))
            table[name] = Kind(
                name,
                old.lineage.union(*(table[parent].lineage for parent in parents)),
                old.words + _list(words),
                old.hints + _list(hints),
                substance.strip() or old.substance,
            )
    return table


class Taxonomy:
    """Finds the kind of an object from its name."""

    def __init__(self, table: Mapping[str, Kind]) -> None:
        self._table = table
        # Where kinds share a word, the first one listed has it.
        self._by_words = {w: kind for kind in reversed([*table.values()]) for w in kind.words}

    def kind_named(self, name: str) -> Kind:
        """Returns the kind that the end of `name` spells, or else a new kind with no traits."""
        words = name_words(name)
        if (spelt := "".join(filter(str.isalpha, name)).lower()) in self._table:
            return self._table[spelt]  # `Glasses` are no glass.
        if (exact := "_".join(words)) in self._table:
            return self._table[exact]
        known = (self._by_words.get(words[start:]) for start in range(len(words)))
        return next(filter(None, known), Kind(exact, frozenset([exact]), (words,)))


@lru_cache(maxsize=4096)
def name_words(name: str) -> Words:
    """Splits a name into singular words: `BagOfChips_1` gives ("bag", "of", "chip")."""
    words = (singular(word) for word in tokenize(_WORD_BREAK.sub(" ", name)) if word.isalpha())
    return tuple("grey" if word == "gray" else word for word in words)


def _list(text: str) -> tuple[Words, ...]:
    return tuple(tuple(item.lower().split()) for item in text.split(",") if item.strip())
