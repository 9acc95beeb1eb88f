"""The simulator against Cornell's recordings, and its messages."""

import pytest

import pyrecipe.ground
from pyrecipe.errors import InputError
from pyrecipe.ground.world.domain import load_domain

FIFTEEN = "moveto grasp release keep turn open close wait scoop place add pour squeeze press insert"


def states(room, actions, **options):
    return next(pyrecipe.ground.simulate([room | {"actions": actions}], **options))["states"]


def test_cornells_domain_has_the_fifteen_actions():
    assert {name.partition("-")[0] for name in load_domain("cornell").schemas} == set(
        FIFTEEN.split()
    )


def test_the_simulator_reproduces_the_recorded_states(tell_me_dave):
    replays = pyrecipe.ground.simulate(tell_me_dave, preconditions=False)
    same = [
        ours == sorted(theirs)
        for replay, record in zip(replays, tell_me_dave, strict=True)
        for ours, theirs in zip(replay["states"], record["states"], strict=True)
    ]
    assert sum(same) / len(same) >= 0.99


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        (["grasp Mug"], "action 1: 'grasp Mug' needs Near Robot Mug"),
        (["moveto Egg", "grasp Egg"], "action 1: .* or state Fridge DoorIsOpen"),
        (["moveto Stove", "grasp Stove"], "not something that these objects afford"),
        (["moveto Microwave", "open Microwave", "press StartButton"], "needs not state Microwave"),
    ],
)
def test_an_action_whose_preconditions_fail_is_refused_unless_they_are_off(
    kitchen, actions, message
):
    with pytest.raises(InputError, match=message):
        states(kitchen, actions)
    assert len(states(kitchen, actions, preconditions=False)) == len(actions) + 1


@pytest.mark.parametrize(
    ("action", "message"),
    [
        ("fly Mug", "not one of the robot's actions"),
        ("keep Mug Under Table", "wrong arguments"),
        ("grasp", "wrong arguments"),
        ("grasp Sock", "'Sock', which is not in the room"),
    ],
)
def test_a_misspelt_action_is_refused_even_without_preconditions(kitchen, action, message):
    with pytest.raises(InputError, match=message):
        states(kitchen, [action], preconditions=False)


def test_parts_and_controls_follow_from_names(run):
    objects = {"Stove": [], "Pot_1": ["IsGraspable", "IsPourable"]}
    objects |= {f"StoveFire_{n}": ["IsPlaceableOn"] for n in (1, 2)}
    objects |= {f"StoveKnob_{n}": [] for n in (1, 2)}
    result = run("Put the pot on burner 2 and light it.", {"objects": objects, "states": []})
    assert result["actions"][-2:] == ["moveto Stove", "turn StoveKnob_2"]
    assert "state Stove StoveFire2" in result["final"]
