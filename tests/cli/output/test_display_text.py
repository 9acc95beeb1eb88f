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


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(45, "45 s"), (90, "1 min"), (3600, "1 h"), (5100, "1 h 25 min"), (180_060, "2 days 2 h")],
)
def test_a_time_is_rounded_down_to_two_units(seconds, text):
    assert display_text.time_text(seconds) == text
