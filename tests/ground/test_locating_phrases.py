"""A phrase of place picks one of two like things, whatever the verb and wherever it stands."""

import pytest

THING, SURFACE, CUPBOARD = ["IsGraspable"], ["IsPlaceableOn"], ["IsPlaceableIn", "Openable"]
FURNITURE = {"Desk": ("Laptop", "_1"), "Dresser": ("Book", "_2")}  # its landmark, and its twins
TWINS = {
    "Lamp": ["Pressable"],
    "Pen": THING,
    "Box": [*THING, "IsPlaceableIn", "Openable"],
    "Mug": [*THING, "IsPourable"],
    "Apple": [*THING, "IsSliceable"],
}
ROOM = {
    "objects": {
        **dict.fromkeys([*FURNITURE, "Shelf", "Bed", "Sink"], SURFACE),
        **dict.fromkeys(["Laptop", "Book", "Knife"], THING),
        **dict.fromkeys(["Drawer", "Fridge"], CUPBOARD),
        **{name + number: can for name, can in TWINS.items() for number in ("_1", "_2")},
        "Microwave": ["IsPlaceableIn", "Openable", "Pressable"],
        "Bin": ["IsPlaceableIn"],
        "Tap": ["Turnable"],
        "Radio": ["Pressable"],
    },
    "states": [
        "On Knife Shelf",
        *(f"On {landmark} {place}" for place, (landmark, _) in FURNITURE.items()),
        *(f"On {x}{number} {place}" for place, (_, number) in FURNITURE.items() for x in TWINS),
    ],
}
ORDERS = {
    "Turn on the lamp {}.": "state Lamp{} IsOn",
    "Switch the lamp {} on.": "state Lamp{} IsOn",
    "Turn on the lamp {} and the radio.": "state Lamp{} IsOn, state Radio IsOn",
    "Turn on the radio and the lamp {}.": "state Lamp{} IsOn, state Radio IsOn",
    "Open the box {}.": "state Box{} DoorIsOpen",
    "Open the box {} and the drawer.": "state Box{} DoorIsOpen, state Drawer DoorIsOpen",
    "Go to the lamp {}.": "Near Robot Lamp{}",
    "Pick up the pen {}.": "Grasping Robot Pen{}",
    "Take the pen {} and the knife.": "Grasping Robot Pen{}, Grasping Robot Knife",
    "Bring me the pen {}.": "Grasping Robot Pen{}",
    "Put the pen {} on the bed.": "On Pen{} Bed",
    "Put the pen {} in the drawer.": "In Pen{} Drawer",
    "Move the pen {} to the bed.": "On Pen{} Bed",
    "Move the pen {} and the knife to the bed.": "On Pen{} Bed, On Knife Bed",
    "Put the knife in the box {}.": "In Knife Box{}",
    "Throw away the pen {}.": "In Pen{} Bin",
    "Throw the pen {} away.": "In Pen{} Bin",
    "Wash the mug {}.": "state Mug{} Clean",
    "Fill the mug {} with water.": "state Mug{} Water",
    "Slice the apple {}.": "state Apple{} Sliced",
    "Chill the apple {}.": "state Apple{} Cold",
}
PHRASES = ["on the {place}", "that is on the {place}", "next to the {thing}", "by the {thing}"]


@pytest.mark.parametrize("phrase", PHRASES)
@pytest.mark.parametrize("order", ORDERS)
def test_the_phrase_says_which(run, order, phrase):
    for place, (landmark, number) in FURNITURE.items():
        text = order.format(phrase.format(place=place.lower(), thing=landmark.lower()))
        result = run(text, ROOM)
        assert result["complete"], text
        assert {*result["postconditions"]} == {*ORDERS[order].format(number).split(", ")}, text


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            "Take the pen from the dresser and the knife.",
            "Grasping Robot Pen_2, Grasping Robot Knife",
        ),
        ("Take the pen between the book and the mug.", "Grasping Robot Pen_2"),
        ("Turn on the lamps on the desk and the dresser.", "state Lamp_1 IsOn, state Lamp_2 IsOn"),
        ("Don't turn on the lamp on the desk. Turn on a lamp.", "state Lamp_2 IsOn"),
        (
            "Examine the knife by the lamp on the dresser.",
            "Grasping Robot Knife, state Lamp_2 IsOn",
        ),
        (
            "Examine the pen on the dresser by the lamp on the desk.",
            "Grasping Robot Pen_2, state Lamp_1 IsOn",
        ),
        ("Move the box on the dresser to the bed, knife inside.", "On Box_2 Bed, In Knife Box_2"),
    ],
)
def test_each_phrase_stays_with_its_own_thing(run, text, wanted):
    assert {*run(text, ROOM)["postconditions"]} == {*wanted.split(", ")}


@pytest.mark.parametrize(
    "text", ["Turn on the lamp on the bed.", "Open the box on the shelf.", "Give Mum her pen."]
)
def test_what_fits_neither_is_refused(run, text):
    assert run(text, ROOM)["actions"] == []


@pytest.mark.parametrize(
    ("text", "ignored"),
    [
        ("Open the drawer by the bed.", "near the bed"),
        ("Turn on the radio on the bed.", "on the bed"),
    ],
)
def test_a_place_that_the_room_cannot_show_is_noted(run, text, ignored):
    [clause] = run(text, ROOM)["clauses"]
    assert clause["actions"]
    assert clause["note"] == f'takes no account of "{ignored}"'
