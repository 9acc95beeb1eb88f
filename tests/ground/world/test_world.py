"""The simulator against the recordings, and plans against an independent validator."""

import pytest

import pyrecipe.ground
from pyrecipe.errors import InputError
from pyrecipe.ground.world.domain import load_domain

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:unified_planning")

FIFTEEN = "moveto grasp release keep turn open close wait scoop place add pour squeeze press insert"
GRASP, POUR = ["IsGraspable"], ["IsGraspable", "IsPourable"]

# Small, because the validator expands every quantifier over all the objects.
GALLEY = {
    "Sink": ["IsPlaceableOn"],
    "SinkKnob": ["IsTurnable"],
    "Microwave": ["IsPlaceableIn", "Openable"],
    "MicrowaveButton": [],
    "Mug": POUR,
    "Glass": POUR,
}
PANTRY = {
    "Mug": POUR,
    "Spoon": [*GRASP, "IsScoopable"],
    "IceCream": GRASP,
    "Syrup": [*GRASP, "IsSqueezeable"],
    "Egg": [*GRASP, "IsAddable"],
}
DEN = {"Tv": [], "TvPowerButton": [], "TvChannelUpButton": [], "Cd": GRASP, "Xbox": GRASP}
TASKS = [
    (GALLEY, [], "Fill the mug, pour it into the glass, empty the mug and microwave the glass."),
    (PANTRY, ["state Syrup Vanilla"], "Put ice cream, syrup and the egg in the mug."),
    (PANTRY | {"IceCreamScoop": []}, [], "Put ice cream in the mug."),
    (DEN, ["state Tv Channel1"], "Put the cd in the xbox and turn to channel 2."),
]


def states(room, actions, **options):
    return next(pyrecipe.ground.simulate([room | {"actions": actions}], **options))["states"]


def is_valid(domain, problem, plan):
    from unified_planning.engines import SequentialPlanValidator, ValidationResultStatus
    from unified_planning.io import PDDLReader

    reader = PDDLReader()
    task = reader.parse_problem_string(domain, problem)
    result = SequentialPlanValidator().validate(task, reader.parse_plan_string(task, plan))
    return result.status == ValidationResultStatus.VALID


def test_the_domain_has_the_fifteen_actions():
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


@pytest.mark.parametrize(("objects", "atoms", "text"), TASKS)
def test_an_independent_validator_accepts_the_plans(objects, atoms, text):
    pytest.importorskip("unified_planning")
    assert is_valid(*pyrecipe.ground.load().export({"objects": objects, "states": atoms}, text))


def test_the_validated_plans_use_every_schema_that_changes_something():
    plans = [
        pyrecipe.ground.load().export({"objects": o, "states": s, "domain": "cornell"}, t).plan
        for o, s, t in TASKS
    ]
    used = {line.strip("()").split()[0] for plan in plans for line in plan.splitlines()}
    assert set(load_domain("cornell").schemas) - used == {"wait"}


def test_hostile_names_stay_names_in_pddl_and_a_broken_plan_is_rejected():
    pytest.importorskip("unified_planning")
    objects = {"Mug));(": POUR, "mug));(": POUR, "and": GRASP, "9é": ["IsPlaceableOn"]}
    room = {"objects": objects, "kinds": {"9é": "table"}, "states": []}
    domain, problem, plan = pyrecipe.ground.load().export(room, "Put the mugs on the table.")
    assert problem.isascii()
    assert is_valid(domain, problem, plan)
    assert not is_valid(domain, problem, plan.split("\n", 1)[1])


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
    objects = {"Stove": [], "Pot_1": POUR}
    objects |= {f"StoveFire_{n}": ["IsPlaceableOn"] for n in (1, 2)}
    objects |= {f"StoveKnob_{n}": [] for n in (1, 2)}
    result = run("Put the pot on burner 2 and light it.", {"objects": objects, "states": []})
    assert result["actions"][-2:] == ["moveto Stove", "turn StoveKnob_2"]
    assert "state Stove StoveFire2" in result["final"]
