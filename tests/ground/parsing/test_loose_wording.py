"""Orders worded as people type them, each with the postconditions of its clauses in turn."""

import pytest

_HELD = ["IsGraspable"]
_SHUT = ["IsPlaceableIn", "Openable"]
_FLAT = ["IsPlaceableOn"]
_THINGS = "Knife Fork Whisk Laptop Soap Block_1 Block_2 Block_3 GraySock BlueSock Kettle"
ROOM = {
    "objects": dict.fromkeys(_THINGS.split(), _HELD)
    | {name: [*_HELD, "IsSliceable"] for name in ("Lemon_1", "Lemon_2")}
    | {name: [*_HELD, "IsPlaceableIn"] for name in ("Pan", "Box")}
    | dict.fromkeys(["Counter", "Table", "Shelf", "Chair", "Sofa", "Sink", "StoveBurner"], _FLAT)
    | dict.fromkeys(["Fridge", "Drawer"], _SHUT)
    | {"Microwave": [*_SHUT, "Pressable"], "Tap": ["Turnable"], "Lamp": ["Pressable"]},
    "states": [f"On {name} Counter" for name in [*_THINGS.split(), "Lemon_1", "Lemon_2", "Pan"]],
}
WASHED = "state Fork Clean, On Fork Table"
ORDERS = {
    # Modifiers that look like verbs or prepositions
    "Put a washed off fork on the table.": WASHED,
    "Put a fork that has been rinsed on the table.": WASHED,
    "Put a clean, wet fork on the table.": WASHED,
    "Put a spotless fork on the table.": WASHED,
    "Move the fork to lower shelf.": "On Fork Shelf",
    "Put the fork on the table close to the sofa.": "On Fork Table",
    "Put the fork on the table farthest from the sofa.": "On Fork Table",
    "Put the fork that's beside the knife on the table.": "On Fork Table",
    # Further steps
    "Rinse the fork, setting it on the table.": WASHED,
    "Rinse the fork, followed by placing it on the table.": WASHED,
    "Rinse the fork to set on the table.": WASHED,
    "Rinse the fork to be placed on the table.": WASHED,
    "Start by rinsing the fork, and finish by putting it on the table.": WASHED,
    "Grab the fork, wash, put fork on the table.": "Grasping Robot Fork, " + WASHED,
    "Wet the fork and stand it on the table.": WASHED,
    "Give the fork a good rinse.": "state Fork Clean",
    "Rinse and move a block to the table.": "state Block_1 Clean, On Block_1 Table",
    "Put the fork on the shelf, and do the same with the soap.": "On Fork Shelf, On Soap Shelf",
    # Places
    "Make sure the fork ends up on the shelf.": "On Fork Shelf",
    "Fork and knife into the drawer.": "In Fork Drawer, In Knife Drawer",
    "Fork back in the drawer.": "In Fork Drawer",
    "Fish the fork off the counter.": "Grasping Robot Fork",
    "Put the whisk in the fridge and then on the shelf.": "In Whisk Fridge, On Whisk Shelf",
    "Put the whisk in the fridge, then the drawer.": "In Whisk Fridge, In Whisk Drawer",
    "Put the whisk on the middle rack of the fridge.": "In Whisk Fridge",
    "Put the pan on the front left of the stove.": "On Pan StoveBurner",
    "Put the laptop on the sofa cushion.": "On Laptop Sofa",
    "Rinse the fork and put it where you found it.": "state Fork Clean, On Fork Counter",
    # Pieces
    "Cut a lemon into thin slices.": "state Lemon_1 Sliced",
    "Slice a lemon on the table.": "On Lemon_1 Table, state Lemon_1 Sliced",
    "Put a lemon wedge on the table.": "state Lemon_1 Sliced, On Lemon_1 Table",
    # Names and numbers
    "Put the lap top on the shelf.": "On Laptop Shelf",
    "Put the wisk on the shelf.": "On Whisk Shelf",
    "Put the grey sock on the shelf.": "On GraySock Shelf",
    "Put a pair of blocks on the shelf.": "On Block_1 Shelf, On Block_2 Shelf",
    "Two blocks need to go on the shelf.": "On Block_1 Shelf, On Block_2 Shelf",
    "Study the whisk by lamplight.": "Grasping Robot Whisk, state Lamp IsOn",
}
REFUSALS = {
    "I rinsed the fork and put it in the drawer.": "a report",
    "The fork's back in the drawer.": "not an instruction",
    "Take the fork to the dining room.": "cannot leave the room",
    "Put a dozen blocks on the shelf.": "only 3",
    "Put the fork on the high chair.": "nothing in the room matches",
    "Put the tissue box on the shelf.": "nothing in the room matches",
    "Put the liquid soap on the shelf.": "nothing in the room matches",
    "Put the soap dispenser on the shelf.": "nothing in the room matches",
}


def asked(result):
    return ", ".join(atom for clause in result["clauses"] for atom in clause["postconditions"])


@pytest.mark.parametrize("text", ORDERS)
def test_the_order_is_carried_out(run, text):
    result = run(text, ROOM)
    assert (result["reason"], asked(result)) == (None, ORDERS[text])


@pytest.mark.parametrize("text", REFUSALS)
def test_the_text_is_refused(run, text):
    assert REFUSALS[text] in run(text, ROOM)["reason"]


def test_a_piece_is_of_the_food_that_was_cut(run):
    final = run("Slice a lemon, put the knife in the drawer, and chill a piece.", ROOM)["final"]
    assert {"state Lemon_1 Sliced", "state Lemon_1 Cold", "In Knife Drawer"} <= final


def test_a_kettle_is_filled_at_the_tap(run):
    assert "keep Kettle On Sink" in run("Fill the kettle with water.", ROOM)["actions"]


def test_a_forbidden_step_has_no_next_step(run):
    assert run("Don't rinse the fork to set on the table.", ROOM)["actions"] == []


@pytest.mark.parametrize(
    ("text", "atoms"),
    [
        ("Put salt in the pot and in the bowl.", {"state Pot Salt", "state Bowl Salt"}),
        ("Put the spoon in the mug and move them both to the counter.", {"On Mug Counter"}),
        ("Put the mug with coffee and a fork in the sink.", {"On Mug Sink", "On Fork Sink"}),
    ],
)
def test_nothing_that_is_listed_is_left_out(run, text, atoms):
    assert atoms <= run(text)["final"]
