"""Files as people, sites and programs save them, each of a kind that was once misread."""

import json

import pytest

from pyrecipe.errors import DoubtfulReading
from pyrecipe.text import read
from tests.text.formats.helpers import contents
from tests.text.formats.html.pages import (
    INGREDIENTS,
    METHOD,
    OL,
    PUDDING,
    STEPS,
    TOP,
    A,
    B,
    C,
    data,
    tags,
)

pytestmark = pytest.mark.filterwarnings("error::pyrecipe.errors.DoubtfulReading")

HEAD = "Rice pudding\n\nIngredients\n" + "\n".join(INGREDIENTS) + "\n\nMethod\n"


@pytest.mark.parametrize(
    "marks",
    [
        ("STEP 1 | ", "STEP 2 | ", "STEP 3 | "),
        ("1 | ", "2 | ", "3 | "),
        ("Step1: ", "Step2: ", "Step3: "),
        ("Step 1 of 3\n", "Step 2 of 3\n", "Step 3/3\n"),
        ("First step: ", "Second step: ", "Last step: "),
        ("I. ", "II. ", "III. "),
    ],
    ids=lambda marks: marks[0].strip(),
)
def test_a_steps_number_is_dropped(write, marks):
    lines = list(map(str.__add__, marks, STEPS))
    assert contents(write("a.txt", HEAD + "\n".join(lines))) == [PUDDING]
    assert contents(write("a.html", data(lines))) == [PUDDING]


@pytest.mark.parametrize(
    "remark",
    [
        "NOTE | Ovens vary a lot.",
        "Per Serving (excluding unknown items): 120 Calories; 3g Fat",
        "Nutrition per serving: 120 kcal",
        "Calories 120; Fat 3g",
        "[Photo]",
        "Safety\nThe pan is hot.",
    ],
)
def test_a_remark_is_no_step(write, remark):
    assert contents(write("a.txt", f"{HEAD}{A}\n\n{B}\n\n{remark}\n\n{C}")) == [PUDDING]


def test_the_recipes_of_a_collection_may_be_numbered(write):
    text = "1. EGG SALAD\n4 eggs\nBoil the eggs.\n\n2. Iced tea\n1 bag\nSteep it.\n"
    assert contents(write("a.txt", text)) == [
        ("EGG SALAD", ("4 eggs",), ("Boil the eggs.",)),
        ("Iced tea", ("1 bag",), ("Steep it.",)),
    ]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Add 1<sup>1</sup>/<sub>2</sub> cups & stir.", "Add 1 1/2 cups & stir."),
        ('Stir. <span style="display:none">Buy my book.</span>', "Stir."),
        ("Press <kbd>Start</kbd> at <5 C.", "Press Start at <5 C."),
        ("Stop if a<b and c>d.", "Stop if a<b and c>d."),
        ("Bake for ==30 minutes==. %%ask Ann%%", "Bake for 30 minutes."),
    ],
)
def test_markdown_is_read_as_it_is_shown(write, written, shown):
    assert read(write("a.md", f"## Method\n1. {written}\n2. Serve."))[0].steps == (shown, "Serve.")


@pytest.mark.parametrize(
    "cell",
    [
        "Add salt &amp; pepper.<br>Bake at 350&deg;F.",
        "<ol><li>Add salt &amp; pepper.</li><li>Bake at 350°F.</li></ol>",
        "Add salt & pepper.<ref></ref>|Bake at 350°F.",
        "Add salt &#38; pepper.|Bake at **350°F**.",
        "\"['Add salt &amp; pepper.', 'Bake at 350&deg;F.']\"",
    ],
)
def test_a_recipes_cells_are_read_as_they_are_shown(write, cell):
    table = f"Title,Ingredients,Directions\nMac &amp; cheese,&frac12; cup milk; salt,{cell}\n"
    assert contents(write("a.csv", table)) == [
        ("Mac & cheese", ("½ cup milk", "salt"), ("Add salt & pepper.", "Bake at 350°F."))
    ]


def test_a_labelled_sentence_keeps_its_markup_since_spans_count_it(write):
    (found,) = read(write("a.csv", "text,actions\nAdd salt &amp; pepper.,add\n"))
    assert found.text == "Add salt &amp; pepper."


@pytest.mark.parametrize(
    ("last", "is_step"),
    [
        ("Bedeck with sugar", True),
        ("Zhuzh until silky", True),
        ("Filed in Puddings", False),
        ("Connect with us", False),
        ("Happy cooking", False),
    ],
)
def test_a_pages_last_step_needs_no_stop_and_no_known_verb(write, last, is_step):
    page = f"{TOP}<h2>Method</h2>{tags('p', [*STEPS, last])}"
    assert read(write("a.html", page))[0].steps == STEPS + (last,) * is_step


@pytest.mark.parametrize("at", [0, 5, 12])
@pytest.mark.parametrize(("outer", "tag"), [("ol", "li"), ("div", "p")])
def test_one_step_that_a_pages_data_lacks_is_read(write, at, outer, tag):
    steps = [f"Stir in spoonful {n} of the warm milk until it is absorbed." for n in range(12)]
    shown = (*steps[:at], "Chill overnight.", *steps[at:])
    page = f"{data(steps)}{TOP}<h2>Method</h2><{outer}>{tags(tag, shown)}</{outer}>"
    assert read(write("a.html", page))[0].steps == shown


def test_a_page_that_builds_itself_from_json(write):
    def state(steps):
        recipe = {"title": "Rice pudding", "ingredients": INGREDIENTS, "instructions": steps}
        return f'<script type="application/json">{json.dumps({"props": recipe})}</script>'

    assert contents(write("a.html", state(OL))) == [PUDDING]
    assert contents(write("a.html", state(["Fry it."]) + TOP + METHOD)) == [PUDDING]


def test_a_data_frame_saved_by_columns_has_a_recipe_in_each_row(write):
    frame = {
        "title": {"0": "Rice pudding", "1": "Tea"},
        "ingredients": {"0": INGREDIENTS, "1": ["1 bag"]},
        "directions": {"0": STEPS, "1": ["Steep it."]},
    }
    tea = ("Tea", ("1 bag",), ("Steep it.",))
    assert contents(write("a.json", json.dumps(frame))) == [PUDDING, tea]
    lists = {key: list(column.values()) for key, column in frame.items()}
    assert contents(write("a.json", json.dumps(lists))) == [PUDDING, tea]


@pytest.mark.parametrize(("title", "key"), [("strMeal", "strInstructions"), ("name", "howToMake")])
def test_more_keys_for_steps(write, title, key):
    (found,) = read(write("a.json", json.dumps({"meals": [{title: "Pudding", key: STEPS}]})))
    assert (found.title, found.steps) == ("Pudding", STEPS)


def in_table_and_json(write, names):
    fields = zip(["name", "ingredients", *names], ["Pudding", "1 cup rice", *STEPS], strict=True)
    table = ",".join(["name", "ingredients", *names]) + f"\nPudding,1 cup rice,{A},{B},{C}\n"
    return write("a.csv", table), write("a.json", json.dumps(dict(fields)))


@pytest.mark.parametrize(
    "names", [("prep", "directions", "to_serve"), ("step1", "step2", "step3")], ids=str
)
def test_a_method_may_be_spread_over_columns_or_keys(write, names):
    for name in in_table_and_json(write, names):
        assert read(name)[0].steps == STEPS


def test_steps_may_spill_into_columns_with_no_name(write):
    assert read(write("a.csv", f"Title,Directions,,\nPudding,{A},{B},{C}\n"))[0].steps == STEPS


def test_a_column_or_a_key_that_instructs_is_not_left_out_in_silence(write):
    for name in in_table_and_json(write, ("prep", "directions", "misc")):
        with pytest.warns(DoubtfulReading, match="'misc' reads as steps, but was left out"):
            assert read(name)[0].steps == (A, B)


def test_a_step_may_follow_a_list_of_notes(write):
    last = "Then, once it is soft, blend it with the cream."
    text = f"{HEAD}{A}\n{B}\n\nNotes:\n- Any rice works.\n\n{last}\n"
    assert read(write("a.txt", text))[0].steps == (A, B, last)


def test_a_callout_and_a_link_in_markdown_are_no_steps(write):
    quote = "   > **Note**\n   > It is starchy."
    text = f"## Method\n1. {A}\n\n{quote}\n\n   {B}\n\n{C}\n\n[Back to index](../README.md)\n"
    assert read(write("a.md", text))[0].steps == STEPS
