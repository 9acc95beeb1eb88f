"""Lists English words, so that those which no recipe has are not taken for typos."""

from collections.abc import Container, Iterable, Sequence
from functools import cache

from spellchecker import SpellChecker

from pyrecipe.text.english.morphology import verb_stems
from pyrecipe.text.spelling import Speller
from rebuild.augmentation import WORDS

_COMMON = 12_000  # All are kept, so that a rare verb among them can lose its ending.
_FREQUENT, _RARE = 300, 3_000  # Ranks among a model's words.


@cache
def english_words() -> dict[str, None]:
    """Returns a dictionary's words, commonest first."""
    counts = SpellChecker().word_frequency.dictionary
    ordered = sorted(counts, key=lambda word: (-counts[word], word))
    return dict.fromkeys(word for word in ordered if word.isascii() and word.isalpha())


def spelling(
    words: Sequence[str], learned: Container[str], verbs: Iterable[str]
) -> tuple[str, ...]:
    """Adds to a model's `words` the common ones, and all that it would read as a `learned` one."""
    english = list(english_words())
    # The variations repeat a corpus's typos, which so pass for words.
    frequent = Speller(words[:_FREQUENT])
    rare = (
        word for word in words[_RARE:] if word in english_words() or frequent.correct(word) == word
    )
    known = dict.fromkeys(
        [*words[:_RARE], *rare, *verbs, *english[:_COMMON], *sorted(WORDS["loanwords"])]
    )
    stems = (stem for word in known for stem in verb_stems(word) if stem in english_words())
    known |= dict.fromkeys(stems)
    speller = Speller(list(known))
    misread = (word for word in english if word not in known and speller.correct(word) in learned)
    return (*known, *misread)
