"""Everyday synonyms find their things and their changes, and no others."""

import pytest

from pyrecipe.ground.world.kinds import Taxonomy, kinds
from pyrecipe.text.english.morphology import singular

THINGS = ("Sweater", "Diaper", "TeddyBear", "Doll", "Flashlight", "Pear", "Cheese", "Mop", "Knife")
ROOM = {
    "objects": {name: ["IsGraspable"] for name in THINGS}
    | {name: ["IsPlaceableOn"] for name in ("Table", "Shelf")}
    | {name: ["IsPlaceableIn"] for name in ("Crib", "Bucket", "Bin", "CardboardBox", "ShoppingBag")}
    | {"Zucchini": ["IsSliceable"], "Fridge": ["IsPlaceableIn", "Openable"], "Fan": ["Pressable"]},
    "states": [*(f"On {name} Table" for name in THINGS), "state Fan IsOn"],
}
ORDERS = {
    "Put the jumper in the cot.": ["In Sweater Crib"],
    "Lob the nappy into the pail.": ["In Diaper Bucket"],
    "Bring me the torch.": ["Grasping Robot Flashlight"],
    "Perch the teddy on the shelf.": ["On TeddyBear Shelf"],
    "Box up the toys.": ["In TeddyBear CardboardBox", "In Doll CardboardBox"],
    "Get the pear and bag it.": ["In Pear ShoppingBag"],
    "Reshelve the doll.": ["On Doll Shelf"],
    "Put away the cheese.": ["In Cheese Fridge"],
    "Halve the courgette.": ["state Zucchini Sliced"],
    "Scrap the pullover.": ["In Sweater Bin"],
    "Disable the fan.": ["not state Fan IsOn"],
    "Stroll to the cot.": ["Near Robot Crib"],
}


@pytest.mark.parametrize(("text", "wanted"), ORDERS.items())
def test_a_synonym_is_understood(run, text, wanted):
    result = run(text, ROOM)
    assert result["complete"]
    assert result["postconditions"] == wanted


@pytest.mark.parametrize(
    "text", ["Get the peach.", "Fold the jumper.", "Get the mop and mop the floor."]
)
def test_another_thing_or_an_impossible_task_is_refused(run, text):
    assert not run(text, ROOM)["complete"]


@pytest.mark.parametrize(
    ("name", "kind"),
    [("FlowerPot", "flowerpot"), ("IceCreamTub", "ice_cream"), ("BigBreadBin", "bread_box")],
)
def test_a_compound_name_is_not_the_kind_of_its_last_word(name, kind):
    assert Taxonomy(kinds()).kind_named(name).name == kind


def test_the_words_of_kinds_are_singular():
    words = {w for kind in kinds().values() for phrase in kind.words + kind.hints for w in phrase}
    assert {word for word in words if singular(word) != word} <= {"clothes", "meds"}


@pytest.mark.parametrize("thing", ["wine bottle", "business card"])
def test_a_compound_is_not_what_its_head_only_suggests(run, thing):
    objects = {"Thermos": ["IsGraspable"], "CreditCard": ["IsGraspable"], "Bed": ["IsPlaceableOn"]}
    assert not run(f"Put the {thing} on the bed.", {"objects": objects, "states": []})["complete"]
