"""Splits text into tokens: words, numbers and single punctuation marks."""

import re
import unicodedata
from itertools import accumulate

_ACCENTS = "\u0300-\u036f"
_INVISIBLE = "\u00ad\u200b-\u200f\u2060\ufeff"
# To Python, fractions, superscripts and the º that people type for degrees are letters.
_LETTER = r"[^\W\d_¼-¾⅐-⅞¹²³º]"
_WORD = rf"{_LETTER}++(?:[{_ACCENTS}\u00ad]++{_LETTER}*+|['`\u00b4\u2018\u2019]{_LETTER}++)*+"
_NUMBER = r"\d++(?:[./\u2044]\d++)*+"
_TOKEN = re.compile(rf"({_WORD}|{_NUMBER}|[^\s{_ACCENTS}{_INVISIBLE}])")

_IGNORED = re.compile(rf"[\s{_ACCENTS}{_INVISIBLE}]")
_LOOKALIKES = str.maketrans(
    "`\u00b4\u2018\u2019\u201c\u201d\u2010\u2011\u2013\u2014\u2212\u2044º˚", "''''\"\"-----/°°"
)


def tokenize(text: str) -> list[str]:
    """Splits `text` into tokens, in lower case and without accents."""
    if text.isascii():
        return _TOKEN.findall(text.lower().replace("`", "'"))
    return [fold(token) for token in _TOKEN.findall(text)]


def token_spans(text: str) -> list[tuple[int, int]]:
    """Returns the `[start, end)` offsets into `text` of each token that `tokenize` gives."""
    offsets = scan(text)[1]
    return list(zip(offsets[:-1:2], offsets[1::2], strict=True))


def scan(text: str) -> tuple[list[str], list[int]]:
    """Returns the tokens as written, and offsets: token i lies between 2i and 2i + 1."""
    parts = _TOKEN.split(text)
    return parts[1::2], list(accumulate(map(len, parts)))


def fold(token: str) -> str:
    """Returns a token in lower case and without accents."""
    if token.isascii():
        return token.lower().replace("`", "'")
    # Decomposing would turn º into o, and itself yields a lookalike: the slash of ½.
    decomposed = unicodedata.normalize("NFKD", token.translate(_LOOKALIKES))
    return _IGNORED.sub("", decomposed.translate(_LOOKALIKES).lower()) or token
