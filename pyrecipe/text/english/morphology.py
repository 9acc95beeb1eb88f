"""English inflection: the singular of a noun, and the base form of a verb."""

import re
from collections.abc import Container, Mapping
from functools import lru_cache
from pathlib import Path

from pyrecipe.text.english.word_lists import WordLists

_LISTS = WordLists(Path(__file__).with_suffix(".toml"))
_EXCEPTIONS = (
    {word: word for word in _LISTS["invariant"]}
    | {f"{word}s": word for word in _LISTS["adds_s"]}
    | {f"{word}es": word for word in _LISTS["adds_es"]}
    | _LISTS.group_of("irregular")
)
# The end of a plural, and what replaces it. The first that fits counts.
_ENDINGS = {
    **{f"{noun.removesuffix('e')[:-1]}ves": noun for noun in _LISTS["takes_ves"]},
    **{f"{ending}es": ending for ending in ("o", "ch", "sh", "ss", "x", "zz")},
    "ss": "ss",
    "us": "us",
    "s": "",
}
_NO_GERUND = re.compile(r"(?:[^aeiouy]*|(?:any|every|no|some)th)ing")


@lru_cache(maxsize=1 << 14)
def singular(word: str) -> str:
    """Returns the singular of a lower-case noun, without a possessive "'s".

    Other words mostly stay.
    """
    if word in _EXCEPTIONS:
        return _EXCEPTIONS[word]
    if len(word) < 3 or not word.endswith("s"):
        return word
    if word.endswith("'s"):
        return word.removesuffix("'s")
    if word.endswith("ies") and len(word) > 4:  # unlike "pies"
        return word.removesuffix("ies") + "y"
    ending = next(filter(word.endswith, _ENDINGS))
    return word.removesuffix(ending) + _ENDINGS[ending]


def is_gerund(word: str) -> bool:
    """Whether a word looks like a verb's -ing form, unlike "bring" and "anything"."""
    return word.endswith("ing") and not _NO_GERUND.fullmatch(word)


def gerund_stems(word: str) -> tuple[str, ...]:
    """Returns the base forms that an -ing form may have, the likeliest first.

    Other words have none.
    """
    stem = word.removesuffix("ing")
    if stem == word or len(stem) < 2:
        return ()
    undoubled = (stem[:-1],) if stem[-1] == stem[-2] else ()
    return (f"{stem}e", stem, *undoubled)


def verb_stems(word: str) -> tuple[str, ...]:
    """Returns the base forms that a form in -ing, -ed or -s may have, the likeliest first."""
    if word.endswith("ied"):
        return (word.removesuffix("ied") + "y",)
    if word.endswith("ed") and not word.endswith("eed"):
        return gerund_stems(word.removesuffix("ed") + "ing")
    return (singular(word),) if word.endswith("s") else gerund_stems(word)


def verb_of_gerund(word: str, verbs: Container[str]) -> str:
    """Returns the one of `verbs` whose -ing form is `word`, or else the empty string."""
    return next((stem for stem in gerund_stems(word) if stem in verbs), "")


def is_base_form(word: str, lemmas: Mapping[str, str]) -> bool:
    """Whether `word` is a lemma, or another spelling of one ("sautee") with forms of its own."""
    return word in lemmas and lemmas[word] in (word, lemmas.get(f"{word}s"))
