"""The bundled lexicon's verbs, as far as the sentence splitter needs them."""

from collections.abc import Mapping
from functools import cache

from pyrecipe.text.english.lexicon_file import BUNDLED, LexiconFile
from pyrecipe.text.english.morphology import is_base_form
from pyrecipe.text.io.lines import read_lines


@cache
def imperatives() -> Mapping[str, bool]:
    """Returns each verb's base forms, and whether the form is more often a noun or an adjective."""
    lexicon = LexiconFile(read_lines(BUNDLED), str(BUNDLED))
    lemmas = lexicon.lemmas
    return {word: word in lexicon.ambiguous for word in lemmas if is_base_form(word, lemmas)}
