"""English words, of which most never occur in a recipe and are no slips for all that."""

from functools import cache

from transformers import AutoTokenizer

from rebuild.states import EMBEDDERS
from rebuild.teacher import ENCODER

_WORD_START = "\N{LATIN CAPITAL LETTER G WITH DOT ABOVE}"  # How RoBERTa spells a leading space.


@cache
def english_words() -> dict[str, None]:
    """Commonest first. One vocabulary has parts of words and the other names, but few have both."""
    cased, uncased = (
        AutoTokenizer.from_pretrained(name).get_vocab() for name in (ENCODER, next(iter(EMBEDDERS)))
    )
    return dict.fromkeys(
        word
        for word in sorted(uncased, key=uncased.get)
        if len(word) > 2 and word.isascii() and word.isalpha() and _WORD_START + word in cased
    )
