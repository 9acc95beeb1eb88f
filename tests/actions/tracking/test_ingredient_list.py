"""Names are marked, as in "Add [sugar]", so no model is involved."""

import re

import pytest

from pyrecipe.actions.tracking.flow_model import Entry
from pyrecipe.actions.tracking.ingredient_list import IngredientList


def resolve(lines, steps, logit=5):
    """Returns each step's ingredients as `name line`, and then the unused ones."""
    entries = []
    for marked in steps.split(". "):
        text, marks = re.sub(r"[][]", "", marked), enumerate(re.finditer(r"\[.*?]", marked))
        entries.append(
            [Entry(text, m.start() - 2 * n, m.end() - 2 * n - 2, logit) for n, m in marks]
        )
    listed = IngredientList(lines.split("; ") if lines else [])
    rows = *listed.resolve(entries), listed.unused([steps])
    return [", ".join(f"{food['name']} {food['line']}" for food in row) for row in rows]


CAKE = "2 cups flour; 3 eggs; 1 tsp cinnamon; 1 cup milk; nuts"
PARTS = "For the dough:; 1 cup flour; 1 egg; Filling; 2 apples; 1 egg"
CASES = {
    "listed twice": ("1 egg; oil; 2 eggs", "Beat [egg]. Add [eggs]", ["egg 0", "egg 2", "oil 1"]),
    "the nearest line": (
        "salt; oil; kale; salt",
        "Add [kale] and [salt]",
        ["kale 2, salt 3", "salt 0, oil 1"],
    ),
    "in another form": ("2 tomatoes, pureed", "Add [tomato puree]", ["tomatoes 0", ""]),
    "a kind of pasta": (
        "penne rigate; beef stock",
        "Add [pasta]. Add [meat]",
        ["penne rigate 0", "meat None", "beef stock 1"],
    ),
    "one line, named twice": ("1 lemon", "Add [lemon zest] and [lemon juice]", ["lemon 0", ""]),
    "named, but not found to enter": ("foil; salt", "Cover with foil", ["", "salt 1"]),
    "listed thrice": ("oil; oil; oil", "Add [oil]", ["oil 0", "oil 1, oil 2"]),
    "divided": ("butter", "Melt [butter]. Add more [butter]", ["butter 0", "butter 0", ""]),
    "two kinds": (
        "brown sugar; white sugar",
        "Add [sugar]. Add [sugar]",
        ["brown sugar 0", "white sugar 1", ""],
    ),
    "not listed": ("rice", "Boil [rice] in [Water]", ["rice 0, water None", ""]),
    "no list": ("", "Mix [stock cubes]. Add [spices]", ["stock cubes None", "spices None", ""]),
    "spelled apart": ("1 cup cornmeal", "Add [corn meal]", ["cornmeal 0", ""]),
    "all but what comes later": (
        CAKE,
        "Mix [all ingredients]. Top with [nuts]",
        ["flour 0, eggs 1, cinnamon 2, milk 3", "nuts 4", ""],
    ),
    "dry, then the rest": (
        CAKE,
        "Sift the [dry ingredients]. Add [everything]",
        ["flour 0, cinnamon 2", "eggs 1, milk 3, nuts 4", ""],
    ),
    "the first few": (
        CAKE,
        "Mix the [first three ingredients]",
        ["flour 0, eggs 1, cinnamon 2", "milk 3, nuts 4"],
    ),
    "a part of the list": (
        PARTS,
        "Mix the [filling ingredients]",
        ["apples 4, egg 5", "flour 1, egg 2"],
    ),
    "a kind that is listed itself": ("mixed spice; cumin", "Add [spice]", ["spice 0", "cumin 1"]),
}


@pytest.mark.parametrize(("lines", "steps", "expected"), CASES.values(), ids=CASES)
def test_a_name_takes_its_line(lines, steps, expected):
    assert resolve(lines, steps) == expected


@pytest.mark.parametrize(
    "words", ["except the", "(except for", "apart from the", "but the", "but not the", "other than"]
)
@pytest.mark.parametrize("names", ["eggs and nuts", "[eggs], and [nuts]"])
def test_what_is_excepted_stays_out(words, names):
    found = resolve(CAKE, f"Put [all the ingredients] {words} {names} in a bowl")
    assert found == ["flour 0, cinnamon 2, milk 3", "eggs 1, nuts 4"]


def test_the_list_settles_a_doubtful_name():
    steps = "Add [oil] and [crust]. Add [oil]"
    assert resolve("oil", steps, logit=-1) == ["oil 0", "", ""]
    assert resolve("oil", steps, logit=0.5) == ["oil 0", "oil 0", ""]
    assert resolve("", "Add [oil]", logit=-1) == ["", ""]
