"""The bundled taxonomy of objects: each kind's ancestors, and the words for it."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from pyrecipe.text.english.morphology import singular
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
def kinds() -> dict[str, Kind]:
    """Returns the kinds of `kinds.txt`, by name."""
    table: dict[str, Kind] = {}
    for line in Path(__file__).with_name("kinds.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            head, words, hints, *_ = f"{line}||".split("|")
            head, _, substance = head.partition("=")
            name, *parents = head.replace("<", " ").split()
            lineage = frozenset([name]).union(*(table[parent].lineage for parent in parents))
            table[name] = Kind(name, lineage, _list(words), _list(hints), substance.strip() or None)
    return table


@lru_cache(maxsize=4096)
def kind_named(name: str) -> Kind:
    """Returns the kind that the end of `name` spells, or else a new kind with no traits."""
    words = name_words(name)
    if (exact := "_".join(words)) in kinds():
        return kinds()[exact]
    known = (_by_words().get(words[start:]) for start in range(len(words)))
    return next(filter(None, known), Kind(exact, frozenset([exact]), (words,)))


@lru_cache(maxsize=4096)
def name_words(name: str) -> Words:
    """Splits a name into singular words: `BagOfChips_1` gives ("bag", "of", "chip")."""
    return tuple(singular(word) for word in tokenize(_WORD_BREAK.sub(" ", name)) if word.isalpha())


@cache
def _by_words() -> dict[Words, Kind]:
    # Where kinds share a word, the first one listed has it.
    return {words: kind for kind in reversed(kinds().values()) for words in kind.words}


def _list(text: str) -> tuple[Words, ...]:
    return tuple(tuple(item.split()) for item in text.split(",") if item.strip())
