import pytest

from pyrecipe.cli.output import display_text
from tests.cli.output.helpers import event


@pytest.mark.parametrize(
    ("bearers", "words"),
    [(["it", "oil"], "hot"), (list("abcdef"), "hot"), (["oil"], "hot (oil)")],
)
def test_a_change_says_whose_it_is_only_where_that_is_in_doubt(bearers, words):
    changes = {"temperature:hot": bearers}
    heat = event("heat", None, ["it", "oil"], changes=changes, ingredients=list("abcdef"))
    assert display_text.changes(heat) == {"temperature:hot": words}
    assert display_text.unnamed_ingredients(heat) == "a, b, c and 3 more"
