import csv
import io
import re

import pytest

import pyrecipe
from pyrecipe.cli.output import csv as csv_format
from tests.cli.output.helpers import (
    EVERYWHERE,
    FRENCH,
    PIE,
    PROTOCOL,
    RECIPE,
    TIMED,
    UNSPANNED,
    event,
    sentence,
    written,
)


def rows_of(records):
    return list(csv.DictReader(io.StringIO(written(csv_format, records).removeprefix("\ufeff"))))


def test_a_csv_row_says_what_the_sentence_does_and_where_it_is():
    melt, stir, *_ = rows_of(RECIPE)
    assert {key: cell for key, cell in melt.items() if cell} == {
        "source": "sauce.md:3",
        "recipe": "White sauce",
        "step": "1",
        "sentence": "1",
        "text": "🧈 Melt the butter in a pan.",
        "actions": "melt",
        "states": "temperature:hot; location:pan",
        "foods": "the butter",
        "tools": "a pan",
        "ingredients": "butter (temperature:hot, location:pan)",
    }
    assert (stir["actions"], stir["negated"]) == ("", "stir")


def test_times_and_choices_name_their_action():
    (row,) = rows_of([TIMED])
    assert [*row.values()][14:19] == ["bake: an hour", "bake: 350 F", "bake: set", "", "bake"]


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("text", ["=A1", "+A1", "-A1", "@A1", "\t =A1", "a;=A1", "\uff1dA1"])
def test_no_cell_is_a_formula(text, separator):
    records = [EVERYWHERE, sentence(text, event(text, None), source=text, recipe=text)]
    rows = csv.reader(io.StringIO(csv_format.render(records)), delimiter=separator)
    assert not [cell for row in rows for cell in row if re.match(r"\s*[-=+@\uff1d]", cell)]


def test_the_csv_is_read_back_as_labelled_sentences(tmp_path):
    known = [
        *RECIPE,
        *PIE,
        UNSPANNED,
        TIMED,
        sentence("None", event("NA", None), event("é;", None)),
    ]
    path = tmp_path / "labels.csv"
    path.write_text(written(csv_format, [*known, FRENCH]), "utf-8")
    *sentences, unread = pyrecipe.read(path)
    assert [(s.text, list(s.actions), list(s.states), s.actions_among) for s in sentences] == [
        (record["text"], record["actions"], record["states"], None) for record in known
    ]
    assert [s.recipe for s in sentences] == ["White sauce"] * 12 + ["7", None, None]
    assert (unread.actions_among, unread.states_among) == ((), ())


def test_the_csv_holds_the_whole_graph():
    rows = rows_of(PIE)
    assert [row["after"] for row in rows[1:6]] == [
        "knead #1: start",
        "rest #2: #1",
        "",
        "stew #4: start",
        "fill #5: #2, #4",
    ]
    assert rows[1]["added"] == "knead: flour, water"
    assert [row["unused"] for row in rows] == [""] * 7 + ["salt; cream"]


def test_entities_have_their_type():
    assert rows_of([PROTOCOL])[0]["entities"] == "Amount: 5 ml; Reagent: buffer"
