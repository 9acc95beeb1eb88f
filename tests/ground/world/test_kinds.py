"""Objects are found by the singular and the plural of their names."""

import pytest

from pyrecipe.ground.world.kinds import name_words

NOUNS = [
    ("Knife", "knives"),
    ("Penknife", "penknives"),
    ("Tomato", "tomatoes"),
    ("Mango", "mangoes"),
    ("Loaf", "loaves"),
    ("Endive", "endives"),
    ("Quiche", "quiches"),
]


def room(*things, surfaces=("Table",)):
    objects = {name: ["IsGraspable"] for name in things}
    return {"objects": objects | {name: ["IsPlaceableOn"] for name in surfaces}, "states": []}


@pytest.mark.parametrize(("name", "plural"), [*NOUNS, ("Shelf", "shelves")])
def test_a_plural_name_has_the_words_of_its_singular(name, plural):
    assert name_words(f"Big{plural.title()}_1") == ("big", name.lower())


@pytest.mark.parametrize(("name", "plural"), NOUNS)
def test_a_plural_means_every_object_of_that_name(run, name, plural):
    result = run(f"Put the {plural} on the table.", room(f"{name}_1", f"{name}_2", "Mug"))
    assert result["postconditions"] == [f"On {name}_1 Table", f"On {name}_2 Table"]
    assert not any("note" in clause for clause in result["clauses"])  # It is not taken for a typo.


def test_things_are_spread_over_the_shelves(run):
    own = room("Tomato_1", "Tomato_2", surfaces=("Table", "Shelf_1", "Shelf_2"))
    result = run("Put the tomatoes on the shelves.", own)
    assert result["postconditions"] == ["On Tomato_1 Shelf_1", "On Tomato_2 Shelf_2"]


def test_chips_are_the_bag_and_not_the_state_of_having_them(run):
    own = room("BagOfChips_1")
    own["objects"] |= {name: ["IsGraspable", "IsPourable"] for name in ("BagOfChips_1", "Bowl_1")}
    own["states"] = ["state BagOfChips_1 HasChips"]
    [clause, *_] = run("Pour the chips into the bowl.", own)["clauses"]
    assert clause["objects"]["the chips"] == ["BagOfChips_1"]
