"""States, conditions and prohibitions pick among like things, in `rooms/study.json`."""

import json
from pathlib import Path

import pytest

STUDY = json.loads((Path(__file__).with_name("rooms") / "study.json").read_text())
DEVICES_OFF = "-state Lamp_2 IsOn, -state Tv IsOn, -state Laptop IsOn"


def changes(run, text):
    """Returns what a complete plan makes true, and with a minus what it switches off or shuts."""
    result = run(text, STUDY)
    assert result["complete"], result["reason"]
    start, final = set(result["states"][0]), result["final"]
    gained = {x for x in final - start if not x.startswith("Near ")}
    return gained | {f"-{x}" for x in start - final if x.endswith(("IsOn", "IsOpen"))}


def check(run, text, wanted):
    assert changes(run, text) == {*filter(None, wanted.split(", "))}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Don't touch my tea. Put the mugs in the sink.", "In Mug_2 Sink"),
        ("Don't move my tea. Clear the desk.", "On Book_1 Table, On Phone Table"),
        ("Don't move the mug with tea in it. Put a mug in the cabinet.", "In Mug_2 Cabinet"),
        ("Don't move the mug with tea. Put the mugs in the cabinet.", "In Mug_2 Cabinet"),
        ("Don't move the book on the desk. Put the books in the box.", "In Book_2 Box"),
        ("Don't move the book by the phone. Put a book in the box.", "In Book_2 Box"),
        ("Don't move the sock to the desk. Put the sock on the bed.", "On Sock Bed"),
    ],
)
def test_a_prohibition_spares_the_thing_that_it_describes(run, text, wanted):
    check(run, text, wanted)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Put the towels in the basket if they're dirty.", "In Towel_2 Basket"),
        ("Put the towels in the cabinet unless they are dirty.", "In Towel_1 Cabinet"),
        ("If the towels are dirty, put them in the basket.", "In Towel_2 Basket"),
        ("If the towels are dirty, put the towels in the basket.", "In Towel_2 Basket"),
        ("Put the books in the box if they are on the desk.", "In Book_1 Box"),
        ("Put the books in the box if they are not on the desk.", "In Book_2 Box"),
        ("Turn off the fan and the tv if they are on.", "-state Tv IsOn"),
        ("If the window is open, close it.", "-state Window_2 IsOpen"),
    ],
)
def test_a_condition_on_several_things_is_tested_on_each(run, text, wanted):
    check(run, text, wanted)


@pytest.mark.parametrize(
    "text",
    [
        "If the windows are closed, turn on the fan.",
        "If the window is closed, turn on the fan.",
        "If the towels are dirty, put them in the basket, otherwise put them on the shelf.",
    ],
)
def test_a_condition_that_holds_for_only_some_cannot_decide_another_order(run, text):
    result = run(text, STUDY)
    assert result["actions"] == []
    assert ", and not for " in result["reason"]


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("If the fan or the tv is on", True),
        ("If the door or the fridge is open", False),
        ("If the fan and the tv are on", False),
        ("If the laptop and the tv are on", True),
        ("If neither the fan nor the tv is on", False),
        ("If neither the door nor the fridge is open", True),
        ("Unless the door or a window is open", False),
        ("If either lamp is on", True),
        ("If both lamps are on", False),
        ("If any of the windows are open", True),
        ("If none of the lamps are on", False),
    ],
)
def test_and_or_and_nor_join_the_subjects_of_a_condition(run, condition, holds):
    check(run, f"{condition}, put the phone on the bed.", "On Phone Bed" * holds)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Put the towels that are dirty in the basket.", "In Towel_2 Basket"),
        ("Put the towel that is clean on the shelf.", "On Towel_1 Shelf"),
        ("Put the towels that aren't dirty on the shelf.", "On Towel_1 Shelf"),
        ("Put the towels that are not clean in the basket.", "In Towel_2 Basket"),
        ("Turn off the lamp that's on.", "-state Lamp_2 IsOn"),
        ("Turn on the lamp that is off.", "state Lamp_1 IsOn"),
        ("Put the dirty glasses and plates in the sink.", "In Glass_1 Sink, In Plate_1 Sink"),
        ("Put the clean plates and glasses in the box.", "In Glass_2 Box, In Plate_2 Box"),
        ("Put the plates and glasses that are dirty in the box.", "In Glass_1 Box, In Plate_1 Box"),
        (
            "Put the plates and glasses that aren't dirty in the box.",
            "In Glass_2 Box, In Plate_2 Box",
        ),
        ("Turn off the tv but leave the lamp on.", "-state Tv IsOn"),
        ("Turn off the tv and leave the window open.", "-state Tv IsOn"),
        (
            "Open the closed window and close the open one.",
            "state Window_1 IsOpen, -state Window_2 IsOpen",
        ),
        ("Put the cold apple on the bed.", "On Apple_2 Bed"),
        ("Put the shelf book on the bed.", "On Book_2 Bed"),
        ("Open the sock drawer.", "state Drawer_2 DoorIsOpen"),
        ("Bring me my tea.", "Grasping Robot Mug_1"),
    ],
)
def test_a_state_a_place_or_contents_say_which(run, text, wanted):
    check(run, text, wanted)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Turn everything off.", DEVICES_OFF),
        ("Turn off anything that is on.", DEVICES_OFF),
        ("Turn off everything but leave the lamp on.", "-state Tv IsOn, -state Laptop IsOn"),
        ("Close everything that's open.", "-state Window_2 IsOpen, -state Laptop IsOpen"),
        (
            "Clear the desk and put everything in the box.",
            "In Mug_1 Box, In Book_1 Box, In Phone Box",
        ),
        ("Empty the fridge and turn everything off.", f"On Apple_2 Desk, {DEVICES_OFF}"),
        (
            "Clear the bed and put everything except the dirty towel in the box.",
            "In Towel_1 Box, On Towel_2 Desk",
        ),
        ("Empty the fridge and put it all on the table.", "On Apple_2 Table"),
    ],
)
def test_everything_is_all_that_the_verb_or_the_last_clause_covers(run, text, wanted):
    check(run, text, wanted)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Open the cabinet, put the phone in it and close the door.", "In Phone Cabinet"),
        ("Put the phone in the cabinet and open the door.", "In Phone Cabinet, state Door IsOpen"),
        ("Take the keys out of the drawer and close it.", "Grasping Robot Keys"),
        ("Put the sock on the desk. Put the phone on the table.", "On Sock Desk, On Phone Table"),
    ],
)
def test_the_last_clause_says_which_only_where_it_can(run, text, wanted):
    check(run, text, wanted)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Fill a glass with water.", "state Glass_2 Water"),
        ("Fill the dirty glass with water.", "state Glass_1 Water"),
        ("Put the apple on a plate.", "On Apple_1 Plate_2"),
        ("Bring me a glass.", "Grasping Robot Glass_2"),
        ("Wash a glass.", "state Glass_1 Clean"),
    ],
)
def test_a_dirty_dish_is_not_used_while_there_is_another(run, text, wanted):
    assert run(text, STUDY)["postconditions"] == [wanted]


def test_no_table_is_taken_for_the_place_of_a_thing_in_a_drawer(run):
    assert run("Put the phone with the keys.", STUDY)["actions"] == []


def test_a_wait_is_for_every_one(run):
    assert run("Wait until the windows are closed, then turn on the fan.", STUDY)["actions"] == []


def test_making_sure_of_either_needs_only_one(run):
    check(run, "Make sure the tv or the fan is on.", "")


def test_a_lid_does_not_switch_a_laptop(run):
    check(run, "Turn off the laptop.", "-state Laptop IsOn")
    check(run, "Close the laptop and open it again.", "")


def test_if_there_is_one_asks_whether_the_room_has_the_thing(run):
    check(run, "Put an apple on the bed if there is one.", "On Apple_1 Bed")


def test_if_there_are_any_at_a_place_does_not_move_those_elsewhere(run):
    result = run("Put the books in the box if there are any on the desk.", STUDY)
    assert "In Book_2 Box" not in result["final"]
