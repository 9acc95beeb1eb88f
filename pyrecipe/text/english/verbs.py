"""The bundled lexicon's verbs, as far as the sentence splitter needs them."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from pyrecipe.text.english.morphology import is_base_form

BUNDLED = Path(__file__).with_name("lexicon.txt")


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
