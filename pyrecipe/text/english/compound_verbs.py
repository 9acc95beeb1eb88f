"""Verbs that are written with a hyphen, and so are three tokens: "stir-fry", "pre-heat"."""

from collections.abc import Sequence
from pathlib import Path

from pyrecipe.text.english.word_lists import WordLists

_VERBS_AFTER = WordLists(Path(__file__).with_suffix(".toml")).groups("prefixes")
_ANY = "*"

PREFIXES = frozenset(_VERBS_AFTER)
PREFIX_TOKENS = 2  # The prefix and its hyphen.


def compound_name(tokens: Sequence[str], position: int, lemma: str) -> str | None:
    """Returns the lemma of the compound whose last word is at `position` and has that `lemma`."""
    if position < PREFIX_TOKENS or tokens[position - 1] != "-":
        return None
    prefix = tokens[position - PREFIX_TOKENS]
    verbs = _VERBS_AFTER.get(prefix, ())
    return f"{prefix}-{lemma}" if lemma in verbs or (_ANY in verbs and lemma.isalpha()) else None
