"""Everyday ways to forbid, except and ask, each of which could be misread with no warning."""

from dataclasses import replace

import pytest

import pyrecipe.ground
from pyrecipe.ground.model import Grounder


@pytest.mark.parametrize(
    "text",
    [
        "Don't turn anything on. Turn on the stove.",
        "Stay away from the stove. Turn on the stove.",
        "The stove is broken. Turn on the stove.",
        "The stove is off limits. Turn on the stove.",
        "No using the stove! Turn on the stove.",
        "It is unsafe to use the stove. Turn on the stove.",
        "Leave the stove off. Turn on the stove.",
        "Don't open the fridge, turn on the stove, or touch the mug.",
        "Don't open anything. Get the egg.",
        "I wouldn't turn on the stove",
        "Don t turn on the stove",
        "Do not:\n1. Open the fridge.\n2. Turn on the stove.",
        "Never do this: turn on the stove.",
        "Turn on the stove. No, don't.",
        "Stop heating the mug.",
        "Keep the fork out of the microwave. Put the fork in the microwave.",
        "In case the mug is empty, open the fridge.",
        "Open the fridge as long as the mug is empty.",
        "Should the mug be empty, open the fridge.",
        "If the mug is empty: open the fridge.",
        "Open the fridge except when the mug is full.",
    ],
)
def test_what_is_ruled_out_is_not_done(run, text):
    assert run(text)["actions"] == []


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Put the mug in the sink rather than turn on the stove.", ["On Mug Sink"]),
        ("Put the mug not in the sink but on the counter.", ["On Mug Counter"]),
        ("Don't put the mug in the sink, put it on the counter.", ["On Mug Counter"]),
        ("Don't touch anything but the mug. Put the mug in the sink.", ["On Mug Sink"]),
        ("Put the mug in the sink 3 times.", ["On Mug Sink"]),
        ("The mug is broken. Get rid of it.", ["In Mug Bin"]),
        ("Turn on the stove but not the left burner.", ["state Stove RightBurner"]),
        ("No, open the fridge.", ["state Fridge DoorIsOpen"]),
        ("If the mug isn't empty open the fridge.", ["state Fridge DoorIsOpen"]),
        ("You may open the fridge.", ["state Fridge DoorIsOpen"]),
        ("Why don't you open the fridge?", ["state Fridge DoorIsOpen"]),
        ("If the mug is empty, wash it. If not, open the fridge.", ["state Fridge DoorIsOpen"]),
        ("Do not:\n- take the mug\n\nOpen the fridge.", ["state Fridge DoorIsOpen"]),
        ("Open and close the fridge.", ["not state Fridge DoorIsOpen"]),
        ("Dump the coffee.", ["not state Mug Coffee"]),
        ("Pour out the syrup into the bowl.", ["state Bowl Chocolate"]),
    ],
)
def test_what_is_asked_for_is_done(run, text, wanted):
    result = run(text)
    assert result["complete"]
    assert result["postconditions"] == wanted


@pytest.mark.parametrize(
    "text",
    [
        "Put all the cups in the sink. Except the mug.",
        "Put all the cups in the sink. Skip the mug.",
        "Put all the cups in the sink, leaving the mug.",
        "Put every cup in the sink save the mug.",
        "Put the cups without coffee in the sink.",
        "Put the red and blue cups in the sink.",
        "Put both cups in the sink.",
    ],
)
def test_the_mug_is_left_out(run, text):
    result = run(text)
    assert result["complete"]
    assert {*result["postconditions"]} == {"On RedCup Sink", "On BlueCup Sink"}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Put the mug anywhere but the sink.", "only where not to go"),
        ("Smash the mug.", '"smash" is not known'),
        ("Smash the mug on the table.", '"smash" is not known'),
        ("Put the mug on the moon.", "the moon"),
    ],
)
def test_a_refused_clause_has_no_actions_whatever_the_habits(run, text, reason):
    parameters = pyrecipe.ground.load().parameters
    preferences = {"left undone": "handle", "only named": "go to"}
    result = run(text, model=Grounder(replace(parameters, preferences=preferences)))
    assert reason in result["reason"]
    assert result["actions"] == []


def test_a_setting_can_be_forbidden(run):
    assert run("Don't change the channel.", "living-room")["complete"]
    assert "forbids" in run("Don't turn on the tv. Go to channel 4.", "living-room")["reason"]


def test_everything_may_be_more_than_what_can_be_carried(run):
    result = run("Turn on the stove. Turn off everything.")
    assert "not state Stove LeftBurner" in result["postconditions"]


def test_an_egg_is_boiled_in_water(run):
    assert {"state Pot Water", "state Pot Egg"} <= run("Boil the egg.")["final"]


def test_a_number_that_no_object_has_matches_nothing(run):
    room = {"objects": {"Cup_1": ["IsGraspable"], "Cup_2": ["IsGraspable"]}, "states": []}
    assert "nothing in the room matches" in run("Take cup 3.", room)["reason"]


def test_a_room_of_ones_own_shows_what_is_in_its_microwave(run):
    room = {"objects": {"Mug": ["IsGraspable"], "Microwave": ["IsPlaceableIn"]}, "states": []}
    assert "In Mug Microwave" in run("Put the mug in the microwave.", room)["final"]


def test_the_exported_goal_keeps_to_prohibitions():
    text = "Boil water. Don't turn on the stove or touch the mug."
    goal = pyrecipe.ground.load().export("kitchen", text).problem.partition(":goal")[2]
    assert "(not (running leftburner))" in goal
    assert "(on mug table)" in goal


@pytest.mark.parametrize(
    "text",
    [
        "Open the fridge when the mug is empty.",
        "Open the fridge when the mug is empty and take the egg.",
        "Wait until the mug is empty, then open the fridge.",
        "Put all cups except the one with milk in the sink.",
        "Put the mug in the sink and the fork in the bin, or open the fridge.",
    ],
)
def test_what_cannot_be_obeyed_is_refused(run, text):
    result = run(text)
    assert not result["complete"]
    assert result["actions"] == []


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("When the mug is full, put it in the sink.", {"On Mug Sink"}),
        ("Put the mug in the sink or open the fridge.", {"On Mug Sink"}),
        ("Either put the mug in the sink, open the cupboard, or get the egg.", {"On Mug Sink"}),
        ("Put the mug in the dishwasher or put it in the sink.", {"On Mug Sink"}),
        ("Don't worry, put the mug in the sink or open the fridge.", {"On Mug Sink"}),
        ("Move the mug off the table.", {"On Mug Counter"}),
        ("Clear the table.", {f"On {x} Counter" for x in ("Mug", "BlueCup", "Fork", "Salt")}),
        ("Clear the table except the cups.", {"On Fork Counter", "On Salt Counter"}),
        (
            "Put all cups except the one with coffee in the sink.",
            {"On RedCup Sink", "On BlueCup Sink"},
        ),
    ],
)
def test_just_what_is_asked_is_done(run, text, wanted):
    result = run(text)
    assert result["complete"]
    assert set(result["postconditions"]) == wanted


def test_a_clear_table_does_not_become_the_counter(run, kitchen):
    kitchen["states"] = [atom for atom in kitchen["states"] if not atom.endswith("Table")]
    assert run("Clear the table.", kitchen)["actions"] == []


def test_stirring_takes_the_spoon_to_the_pot(run):
    result = run("Stir the pot with the spoon.")
    assert result["complete"]
    assert {"grasp Spoon", "moveto Pot"} <= set(result["actions"])


@pytest.mark.parametrize(
    ("name", "switch", "wanted"),
    [
        ("Kettle", ["Pressable"], ["state Kettle Water", "state Kettle IsOn"]),
        ("Kettle", [], ["state Kettle Water", "On Kettle LeftBurner", "state Stove LeftBurner"]),
        ("ElectricKettle", [], []),
    ],
)
def test_a_kettle_is_boiled_in_its_own_way(run, kitchen, name, switch, wanted):
    kitchen["objects"][name] = ["IsGraspable", "IsPourable", *switch]
    assert run("Boil the kettle.", kitchen)["postconditions"] == wanted


def test_a_stand_in_is_noted(run):
    [clause] = run("Heat the mug in the oven.")["clauses"]
    assert clause["note"] == 'takes "the oven" to mean Microwave'


def test_an_absent_thing_does_not_hold_up_the_others(run):
    result = run("Put the mug, the banana and the fork in the sink.", partial=True)
    assert set(result["postconditions"]) == {"On Mug Sink", "On Fork Sink"}
    assert "banana" in result["reason"]


@pytest.mark.parametrize(
    ("text", "plain", "room"),
    [
        ("Set the volume to maximum.", "Turn up the volume.", "living-room"),
        ("Make sure that the volume is up.", "Turn up the volume.", "living-room"),
        ("Put the disc in the disc tray.", "Insert the disc.", "living-room"),
        ("Put the fork by the sink to dry.", "Put the fork by the sink.", "kitchen"),
    ],
)
def test_other_words_give_the_same_plan(run, text, plain, room):
    result = run(text, room)
    assert result["complete"]
    assert result["actions"] == run(plain, room)["actions"] != []
