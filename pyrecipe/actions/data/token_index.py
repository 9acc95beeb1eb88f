"""Tokenizes a batch of texts into arrays, so that later steps work once for each distinct token."""

from array import array
from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from pyrecipe.actions.data.span_tags import Integers
from pyrecipe.text.tokens import scan

Tokens = Sequence[str]

_NO_TOKEN = -1
_MOST_CHARACTERS = 2_500_000  # In the cache, where an entry counts for some more than it has.
_CHARACTERS_OF_AN_ENTRY = 20


class TokenIndex(NamedTuple):
    """Sentences laid end to end. A type is a distinct token."""

    lengths: Integers  # [sentences]
    types: Integers  # [tokens] indices into `written`
    written: list[str]  # [types]


def index_tokens(sentences: Sequence[Tokens]) -> TokenIndex:
    tokens = list(chain.from_iterable(sentences))
    distinct = dict(zip(dict.fromkeys(tokens), count(), strict=False))
    types = np.fromiter(map(distinct.__getitem__, tokens), np.int64, len(tokens))
    return TokenIndex(np.fromiter(map(len, sentences), np.int64), types, [*distinct])


def index_texts(texts: Sequence[str]) -> tuple[TokenIndex, Integers]:
    """Returns the tokens that `scan` finds, and the span of each in its text: [tokens, 2]."""
    global _chunks
    if _chunks.size > _MOST_CHARACTERS:
        _chunks = _Chunks()  # Another thread may still be using the old one.
    chunks = _chunks
    joined = b"".join(map(chunks.__getitem__, " ".join(texts).split(" ")))
    rows = np.frombuffer(joined, np.int64).reshape(-1, 4)
    is_token = rows[:, 3] != _NO_TOKEN
    spans = rows[:, :3].cumsum().reshape(-1, 3).compress(is_token, axis=0)[:, :2]
    sizes = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
    ends = sizes.cumsum()
    lengths = np.diff(spans[:, 0].searchsorted(ends), prepend=0)

    numbers = rows[:, 3].compress(is_token)
    is_used = np.zeros(numbers.max(initial=0) + 1, np.bool_)
    is_used[numbers] = True
    used = np.flatnonzero(is_used)
    types = np.empty(len(is_used), np.int64)
    types[used] = np.arange(len(used))
    written = list(map(chunks.tokens.__getitem__, used.tolist()))
    index = TokenIndex(lengths, types[numbers], written)
    return index, spans - (ends - sizes).repeat(lengths)[:, None]


class _Chunks(dict[str, bytes]):
    """Remembers the tokens of each run of characters between two spaces, as no token has a space.

    A token is a row of four numbers: the characters before it, in it and after it, and its key in
    `tokens`. The last row counts the space too, so running totals give offsets in any text.
    """

    def __init__(self) -> None:
        self.tokens: dict[int, str] = {}
        self.size = 0
        self._keys: dict[str, int] = {}
        self._counter = count()

    def __missing__(self, chunk: str) -> bytes:
        tokens, offsets = scan(chunk)
        rows, position = list[int](), 0
        for token, start, end in zip(tokens, offsets[::2], offsets[1::2], strict=False):
            if (key := self._keys.get(token)) is None:
                self.tokens[key := next(self._counter)] = token
                self._keys[token] = key
            rows += start - position, end - start, 0, key
            position = end
        rows = rows or [0, 0, 0, _NO_TOKEN]
        rows[-2] = len(chunk) - position + 1
        self.size += len(chunk) + _CHARACTERS_OF_AN_ENTRY
        self[chunk] = packed = array("q", rows).tobytes()
        return packed


_chunks = _Chunks()
