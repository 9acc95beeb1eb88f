"""Typing slips: the word that was most likely meant."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase

# Every short string is one slip from some word, and no word is long.
_LENGTHS = range(3, 21)
# So the shorter a token, the commoner a word must be to be meant: "zap" is not "zip".
_RAREST_BY_LENGTH = {3: 300, 4: 400, 5: 1_000, 6: 3_000}
_SHORTHAND = {"&": "and", "donot": "don't"}


class Speller:
    """Knows `words`, which are in order of frequency."""

    def __init__(self, words: Sequence[str]) -> None:
        self._ranks = {word: rank for rank, word in enumerate(words)}

    def knows(self, token: str) -> bool:
        return token in self._ranks

    def correct(self, token: str) -> str:
        """The commonest word within one slip of an unknown token, or else the token."""
        ranks = self._ranks
        if ranks and token in _SHORTHAND:
            return _SHORTHAND[token]
        if not ranks or token in ranks or len(token) not in _LENGTHS or not token.isalpha():
            return token
        rarest = _RAREST_BY_LENGTH.get(len(token), len(ranks))
        near = [word for word in _neighbours(token) if ranks.get(word, rarest) < rarest]
        return min(near, key=ranks.__getitem__, default=token)


def _neighbours(token: str) -> Iterator[str]:
    """People seldom get the first letter wrong, and many rare words differ only there."""
    yield token[1] + token[0] + token[2:]
    for index in range(1, len(token) + 1):
        head, tail, rest = token[:index], token[index:], token[index + 1 :]
        yield head + rest
        yield head + rest[:1] + tail[:1] + rest[1:]
        for letter in ascii_lowercase:
            yield head + letter + tail
            yield head + letter + rest
