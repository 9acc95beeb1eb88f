"""A learned goal has words for all that it does, and does all that the words ask."""

import pytest

import pyrecipe.ground
from pyrecipe.ground.semantics.parameters import Parameters

THING, SURFACE, BOX = ["IsGraspable"], ["IsPlaceableOn"], ["IsPlaceableIn", "Openable"]
FOOD, CARRIER = ["IsGraspable", "IsSliceable"], ["IsGraspable", "IsPlaceableIn"]
# ALFRED has most of these, so the network has strong habits here.
KITCHEN = {
    "objects": {
        **dict.fromkeys(["CounterTop", "Table", "Desk", "Sink"], SURFACE),
        **dict.fromkeys(["Fridge", "Drawer", "Wardrobe"], BOX),
        **dict.fromkeys(["Apple", "Potato", "Bread"], FOOD),
        **dict.fromkeys(["Knife", "Spoon", "Book", "Shirt", "SaltShaker", "PepperShaker"], THING),
        **dict.fromkeys(["Pot", "Box", "Cup", "Mug"], CARRIER),
        "Microwave": [*BOX, "Pressable"],
        "Tap": ["Turnable"],
        "FloorLamp": ["Pressable"],
    },
    "states": [
        *(f"On {name} CounterTop" for name in ("Apple", "Potato", "Bread", "Knife", "Pot")),
        *("On Mug CounterTop", "In Cup Drawer"),
        *(f"On {name} Desk" for name in ("Spoon", "Book", "Shirt", "Box")),
        *(f"In {name} Drawer" for name in ("SaltShaker", "PepperShaker")),
    ],
}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Put a slice of bread in the fridge.", ["state Bread Sliced", "In Bread Fridge"]),
        ("Return the knife to the drawer.", ["In Knife Drawer"]),
        ("Put the dirty spoon in the sink.", ["On Spoon Sink"]),
        ("Put the clean shirt in the wardrobe.", ["In Shirt Wardrobe"]),
        ("Hold the book.", ["Grasping Robot Book"]),
        ("Put the spoon and the pot on the table.", ["On Spoon Table", "On Pot Table"]),
        ("Put a pot and a spoon on the table.", ["On Spoon Table", "On Pot Table"]),
        ("Put my knife and my pot in the sink.", ["On Knife Sink", "On Pot Sink"]),
        ("Put the pepper shaker on the table.", ["On PepperShaker Table"]),
        ("Put a cup with a spoon in it in the sink.", ["In Spoon Cup", "On Cup Sink"]),
        ("Put the apple in the freezer.", ["In Apple Fridge"]),
        ("Get a box with the book in it onto the table.", ["In Book Box", "On Box Table"]),
        ("Put a pot with an apple in it in the fridge.", ["In Apple Pot", "In Pot Fridge"]),
        (
            "Slice the bread and put the knife in the drawer.",
            ["state Bread Sliced", "In Knife Drawer"],
        ),
        (
            "Put a box with a book and a spoon in it on the table.",
            ["In Book Box", "In Spoon Box", "On Box Table"],
        ),
        (
            "Put a chilled pot with a spoon in it on the table.",
            ["state Pot Cold", "In Spoon Pot", "On Pot Table"],
        ),
        (
            "Put the knife on the table, and do the same with the pot.",
            ["On Knife Table", "On Pot Table"],
        ),
        (
            "Put the rinsed spoon on the counter next to the bread.",
            ["state Spoon Clean", "On Spoon CounterTop"],
        ),
    ],
)
def test_the_goal_is_what_the_words_ask_and_no_more(run, text, wanted):
    assert sorted(run(text, KITCHEN)["postconditions"]) == sorted(wanted)


@pytest.mark.parametrize(
    "text",
    [
        "Put a pear in the fridge.",
        "Put a pot with an egg in it on the table.",
        "Move the book.",
        "Read the book with the lamp off.",
        "Put a box with the book next to it on the table.",
        "Put a box with the book out of it on the table.",
        "Set the book and put it on the table.",
    ],
)
def test_a_guess_without_words_is_not_taken(run, text):
    assert run(text, KITCHEN)["actions"] == []


def test_the_weights_decide_between_a_learned_form_and_the_rules(run):
    text = "Examine a book by the light of the lamp."
    assert run(text, KITCHEN)["clauses"][0]["source"] == "learned"
    wary = pyrecipe.ground.Grounder(Parameters(passage_weights={"lamp by category": -1.0}))
    assert run(text, KITCHEN, wary)["clauses"][0].get("source") != "learned"


def test_a_landmark_stands_only_for_its_usual_place(run):
    [clause] = run("Put the book by the toaster.", KITCHEN)["clauses"]
    assert clause["postconditions"] == ["On Book CounterTop"]
    assert clause["note"] == 'takes "the toaster" to be at CounterTop'
    assert not run("Put the egg near the microwave.")["complete"]


def test_a_vessel_carries_a_thing_but_not_a_carton(run):
    result = run("Put a bowl with a fork in it on the table.")
    assert result["postconditions"] == ["In Fork Bowl", "On Bowl Table"]
    for stuff in ("milk", "syrup"):
        assert run(f"Put the cup with the {stuff} on the table.")["actions"] == []


def test_a_pair_that_travels_together_is_noted(run):
    [clause] = run("Put a pot and spoon on the table.", KITCHEN)["clauses"]
    assert clause["postconditions"] == ["In Spoon Pot", "On Pot Table"]
    assert "takes Pot to carry Spoon" in clause["note"]
