from itertools import chain

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyrecipe.actions.data import token_index
from pyrecipe.actions.data.token_index import index_texts, index_tokens
from pyrecipe.text.tokens import scan, token_spans

TEXTS = st.text(
    st.sampled_from("ab'1./ \t\n\xa0\xad\u0301\u200b½水🍅") | st.characters(), max_size=20
)


def tokens_of(index):
    return [index.written[each] for each in index.types]


@settings(deadline=None, derandomize=True, max_examples=300)
@given(st.lists(TEXTS, max_size=5))
def test_a_batch_has_the_tokens_and_spans_of_each_text(texts):
    sentences = [scan(text)[0] for text in texts]
    of_texts, spans = index_texts(texts)
    assert list(map(tuple, spans.tolist())) == [*chain(*map(token_spans, texts))]
    for index in of_texts, index_tokens(sentences):
        assert index.lengths.tolist() == list(map(len, sentences))
        assert tokens_of(index) == [*chain(*sentences)]
        assert sorted(index.written) == sorted({*chain(*sentences)})


@pytest.mark.parametrize("length", [1, 500])
def test_the_cache_is_bounded(monkeypatch, length):
    monkeypatch.setattr(token_index, "_MOST_CHARACTERS", 1000)
    for number in range(200):
        index, _ = index_texts([f"{'a' * length} {number}{'b' * length}"])
        assert tokens_of(index) == ["a" * length, str(number), "b" * length]
    assert len(token_index._chunks) <= 1000 // length + 2
    assert len(token_index._chunks.tokens) < 100
