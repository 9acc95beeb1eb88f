from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from pyrecipe.text.spelling import Speller

WORDS = st.text("abc", min_size=1, max_size=6)


@settings(deadline=None, derandomize=True, max_examples=500)
@given(st.lists(WORDS, min_size=1, max_size=40, unique=True), st.lists(WORDS, max_size=20))
def test_it_finds_the_commonest_word_that_is_one_edit_away(words, tokens):
    def could_mean(token, word):
        is_swap = word == token[1] + token[0] + token[2:]
        return is_swap or (word[0] == token[0] and OSA.distance(token[1:], word[1:]) == 1)

    speller = Speller(words)
    for token in tokens:
        near = [] if token in words or len(token) < 3 else words
        assert speller.correct(token) == next((w for w in near if could_mean(token, w)), token)
