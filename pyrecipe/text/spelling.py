"""Corrects typos: finds the word that was most likely meant."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from pyrecipe.text.english.negation_cues import NEGATIONS, REASSURING, standard_spelling

# Every short string is one edit from some word, and no word is long.
_LENGTHS = range(3, 21)
# So the shorter a token, the commoner a word must be to be meant: "zap" is not "zip".
_RAREST_BY_LENGTH = {3: 300, 4: 400, 5: 1_000, 6: 3_000}
_SHORTHAND = {"&": "and"}
# To take one of these for a typo would reverse a sentence's meaning.
_NEVER_TYPOS = NEGATIONS | REASSURING


class Speller:
    """A spelling corrector for `words`, which are in order of frequency."""

    def __init__(self, words: Sequence[str]) -> None:
        self._ranks = {word: rank for rank, word in enumerate(words)}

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
        near = [word for word in _neighbours(token) if ranks.get(word, rarest) < rarest]
        return min(near, key=ranks.__getitem__, default=token)


def _neighbours(token: str) -> Iterator[str]:
    """Yields the strings one edit away.

    The first letter is seldom wrong, so it is at most swapped.
    """
    yield token[1] + token[0] + token[2:]
    for index in range(1, len(token) + 1):
        head, tail, rest = token[:index], token[index:], token[index + 1 :]
        yield head + rest
        yield head + rest[:1] + tail[:1] + rest[1:]
        for letter in ascii_lowercase:
            yield head + letter + tail
            yield head + letter + rest
