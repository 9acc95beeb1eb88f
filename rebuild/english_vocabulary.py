"""Lists common English words, so that those which no recipe has are not taken for typos."""

from functools import cache

from transformers import AutoTokenizer

from rebuild.state_teacher import EMBEDDERS
from rebuild.teacher import ENCODER

_WORD_START = "\N{LATIN CAPITAL LETTER G WITH DOT ABOVE}"  # How RoBERTa spells a leading space.


@cache
def english_words() -> dict[str, None]:
    """Returns the words that two tokenizers share, commonest first.

    One vocabulary also has parts of words, and the other names, but few of those are in both.
    """
    cased, uncased = (
        AutoTokenizer.from_pretrained(name).get_vocab() for name in (ENCODER, next(iter(EMBEDDERS)))
    )
    return dict.fromkeys(
        word
        for word in sorted(uncased, key=uncased.get)
        if len(word) > 2 and word.isascii() and word.isalpha() and _WORD_START + word in cased
    )
