"""Corrects typos: finds the word that was most likely meant."""

import sys
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from string import ascii_lowercase

from pyrecipe.text.english.negation_cues import NEGATIONS, REASSURING, standard_spelling

# Every short string is one edit from some word, and no word is long.
_LENGTHS = range(3, 21)
# So the shorter a token, the commoner a word must be to be meant: "zap" is not "zip".
_RAREST_BY_LENGTH = {3: 300, 4: 400, 5: 1_000, 6: 3_000}
_LAST = chr(sys.maxunicode)
_SHORTHAND = {"&": "and"}
# To take one of these for a typo would reverse a sentence's meaning.
_NEVER_TYPOS = NEGATIONS | REASSURING


class Speller:
    """A spelling corrector for `words`, which are in order of frequency."""

    def __init__(self, words: Sequence[str]) -> None:
        self._ranks = {word: rank for rank, word in enumerate(words)}
        self._letters_after: dict[str, str] = {}

    def knows(self, token: str) -> bool:
        return token in self._ranks

    def correct(self, token: str) -> str:
        """Returns the commonest word within one edit of an unknown token, or else the token."""
        ranks = self._ranks
        if ranks and token in _SHORTHAND:
            return _SHORTHAND[token]
        if not ranks or token in ranks or len(token) not in _LENGTHS or not token.isalpha():
            return token
        if token in _NEVER_TYPOS:
            return standard_spelling(token)
        rarest = _RAREST_BY_LENGTH.get(len(token), len(ranks))
        near = [word for word in self._neighbours(token) if ranks.get(word, rarest) < rarest]
        return min(near, key=ranks.__getitem__, default=token)

    def _neighbours(self, token: str) -> Iterator[str]:
        """Yields the strings one edit away, but for many that no word starts like.

        The first letter is seldom wrong, so it is at most swapped.
        """
        yield token[1] + token[0] + token[2:]
        for index in range(1, len(token) + 1):
            head, tail, rest = token[:index], token[index:], token[index + 1 :]
            if (letters := self._next_letters(head)) is None:
                return
            yield head + rest
            yield head + rest[:1] + tail[:1] + rest[1:]
            for letter in letters:
                yield head + letter + tail
                yield head + letter + rest

    def _next_letters(self, head: str) -> str | None:
        """Returns the letters from a to z that follow `head` in a word; None if no word has it."""
        if head not in self._letters_after:
            words, letters = self._sorted, ""
            if not words[index := bisect_left(words, head, hi=len(words) - 1)].startswith(head):
                return None
            while index < len(words) and words[index].startswith(head):
                letter = words[index][len(head) : len(head) + 1]
                letters += letter if letter in ascii_lowercase else ""
                index = bisect_left(words, head + letter + (letter and _LAST), index + 1)
            self._letters_after[head] = letters
        return self._letters_after[head]

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._ranks)
