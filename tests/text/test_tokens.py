import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyrecipe.text import token_spans, tokenize


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Melt the butter, then stir.", "melt the butter , then stir ."),
        ("SAUTÉ the jalapeños", "saute the jalapenos"),
        ("Saute\u0301ed", "sauteed"),
        ("Don\u2019t stir-fry", "don't stir - fry"),
        ("1½ cups, 1/2 tsp, 2.5kg", "1 1/2 cups , 1/2 tsp , 2.5 kg"),
        ("350°F or 180ºC", "350 ° f or 180 ° c"),
        ("re\u00adheat\u00a0the\u200b ﬁsh", "reheat the fish"),
        ("", ""),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens.split()


def test_spans_point_into_the_original_text():
    text = " Saute\u0301 ½ onion."
    assert [text[a:b] for a, b in token_spans(text)] == ["Saute\u0301", "½", "onion", "."]


@settings(derandomize=True, deadline=None)
@given(st.text())
def test_each_token_has_its_span(text):
    tokens, spans = tokenize(text), token_spans(text)
    assert [tokenize(text[start:end]) for start, end in spans] == [[token] for token in tokens]
    assert all(token.split() == [token] for token in tokens)
    assert all(left[1] <= right[0] for left, right in pairwise(spans))


def test_importing_text_loads_no_heavy_library():
    code = "import sys, pyrecipe.text; sys.exit(bool({'torch', 'numba'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
