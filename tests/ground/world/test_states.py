"""A room's state is understood or refused."""

import pytest

from pyrecipe.errors import InputError
from tests.ground.world.rooms import FLAT, GRASP, ON, SHUTS, changed, states

TWO_DOORS = {"Fridge": SHUTS, "FridgeLeftDoor": [], "FridgeRightDoor": []}


@pytest.mark.parametrize(
    ("given", "written"),
    [
        ("state Microwave IsOn", "state Microwave MicrowaveIsOn"),
        ("state Sink IsOn", "state Tap TapIsOn"),
        ("state Tap IsOn", "state Tap TapIsOn"),
        ("state Sink TapIsOn", "state Tap TapIsOn"),
        ("state LeftBurner IsOn", "state Stove LeftBurner"),
        ("state RightKnob IsOn", "state Stove RightBurner"),
        ("state Fridge IsOpen", "state Fridge DoorIsOpen"),
        ("state Pot HotChocolate", "state Pot HotChocolate"),
        ("state Pot CrushedIce", "state Pot CrushedIce"),
        ("state Fork Dirty", "state Fork Dirty"),
    ],
)
def test_other_spellings_are_understood(kitchen, given, written):
    assert states(changed(kitchen, given), [])[0] == {*kitchen["states"], written}


@pytest.mark.parametrize("atom", ["state Microwave IsOn", "state Tap IsOn", "state LeftKnob IsOn"])
def test_what_is_on_by_any_spelling_gets_turned_off(run, kitchen, atom):
    word = {"LeftKnob": "stove"}.get(atom.split()[1], atom.split()[1].lower())
    result = run(f"Turn off the {word}.", changed(kitchen, atom))
    assert len(result["actions"]) == 2
    assert result["final"] - {*kitchen["states"]} == {
        result["actions"][0].replace("moveto", "Near Robot")
    }


def test_a_stove_with_one_burner_may_be_on(run, kitchen):
    room = {"objects": {"Stove": [], "Burner": ON, "StoveKnob": ["Turnable"]}}
    result = run("Turn off the stove.", room | {"states": ["state Stove IsOn"]})
    assert result["actions"] == ["moveto Stove", "turn StoveKnob"]


@pytest.mark.parametrize(
    ("atom", "message"),
    [
        ("state Stove IsOn", "which: write state Stove LeftBurner or state Stove RightBurner"),
        ("state Stove On", "is not a state that Stove can be in"),
        ("state Stove StoveFire1", "is not a state that Stove can be in"),
        ("state Fridge Open", "did you mean IsOpen"),
        ("state Microwave Running", "is not a state that Microwave can be in; expected .*IsOn"),
        ("state Table IsOn", "is not a state that Table can be in"),
        ("state Table IsOpen", "is not a state that Table can be in"),
        ("state Table Water", "is not a state that Table can be in"),
        ("state Mug hot", "did you mean Hot"),
        ("state Mug Empty", "is not a state that Mug can be in"),
        ("state Mug Broken", "is not a state that Mug can be in"),
        ("state Mug IsWet", "is not a state that Mug can be in"),
        ("state Mug Channel2", "is not a state that Mug can be in"),
        ("state Mug Volume", "is not a state that Mug can be in"),
        ("state Cupboard Locked", "is not a state that Cupboard can be in"),
        ("state Mug Purple", "is not a state that Mug can be in"),
        ("On Mug Counter", "Mug is both on Counter and on Table"),
        ("In Mug Fridge", "Mug is both on Table and in Fridge"),
        ("Grasping Robot Mug", "Mug is both held and on Table"),
        ("Grasping Robot Stove", "Stove is held, but is not IsGraspable"),
        ("On Table Mug", "lies on or in itself"),
        ("On Bin Bin", "Bin lies on or in itself"),
        ("Near Mug Table", "is not an atom"),
    ],
)
def test_what_is_not_understood_or_cannot_be_is_refused(kitchen, atom, message):
    with pytest.raises(InputError, match=f"in 'states': .*{message}"):
        states(changed(kitchen, atom), [])


@pytest.mark.parametrize(
    ("objects", "atoms", "message"),
    [
        (
            TWO_DOORS,
            ["state Fridge IsOpen"],
            "Fridge LeftDoorIsOpen or state Fridge RightDoorIsOpen",
        ),
        ({"A": [], "B": []}, ["Near Robot A", "Near Robot B"], "can be in only one place"),
        (dict.fromkeys("ABC", GRASP), [f"Grasping Robot {x}" for x in "ABC"], "has two hands"),
        ({"A": []}, ["state A Hot", "state A Cold"], "A is both Hot and Cold"),
        (
            {f"B{n}": ON for n in range(41)},
            [f"On B{n} B{n + 1}" for n in range(40)],
            "more than 32 things deep",
        ),
    ],
)
def test_states_that_cannot_hold_together_are_refused(objects, atoms, message):
    with pytest.raises(InputError, match=message):
        states({"objects": objects, "states": atoms}, [])


def test_food_in_a_vessel_is_its_contents_from_the_start():
    room = changed(FLAT, "In Egg_1 Pot", without=["In Egg_1 Fridge"])
    assert "state Pot Egg" in states(room, [])[0]
