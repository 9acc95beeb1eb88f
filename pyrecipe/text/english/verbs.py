"""The bundled lexicon's verbs, as far as the sentence splitter needs them."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

BUNDLED = Path(__file__).with_name("lexicon.txt")


def is_base_form(word: str, lemmas: Mapping[str, str]) -> bool:
    """Whether `word` is a lemma, or another spelling of one ("sautee") with forms of its own."""
    return word in lemmas and lemmas[word] in (word, lemmas.get(f"{word}s"))


@cache
def imperatives() -> Mapping[str, bool]:
    """Each verb's base forms, and whether the form is more often a noun or an adjective."""
    lemmas: dict[str, str] = {}
    ambiguous: set[str] = set()
    section = "[verbs]"
    for line in BUNDLED.read_text(encoding="utf-8").splitlines():
        words = line.partition("#")[0].partition("|")[0].split()
        if line.startswith("["):
            section = words[0]
        elif words and section == "[verbs]":
            lemmas.update(dict.fromkeys(words, words[0]))
        elif section == "[ambiguous]":
            ambiguous.update(words)
    return {word: word in ambiguous for word in lemmas if is_base_form(word, lemmas)}
