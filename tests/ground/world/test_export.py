"""Exported tasks against an independent validator, in both domains and in a user's."""

import json

import pytest

import pyrecipe.ground
from pyrecipe.ground.tasks import room_task
from pyrecipe.ground.world.domain import load_domain
from pyrecipe.ground.world.export import Exporter
from tests.ground.world.rooms import GRASP, IN, ON, POUR, SHUTS, planned
from tests.paths import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:unified_planning")

# The rooms are small, because the validator expands every quantifier over all the objects.
GALLEY = {"Sink": ON, "SinkKnob": ["IsTurnable"], "Mug": POUR, "Glass": POUR}
OVEN = {"Microwave": [*SHUTS, "Pressable"], "Bowl": GRASP + IN, "Egg": [*GRASP, "IsAddable"]}
PANTRY = {
    "Mug": POUR,
    "Spoon": [*GRASP, "IsScoopable"],
    "IceCream": GRASP,
    "Syrup": [*GRASP, "IsSqueezeable"],
}
LARDER = {"Fridge": SHUTS, "Knife": GRASP, "Leek": [*GRASP, "IsSliceable"]}
DEN = {"Tv": [], "TvPowerButton": [], "TvVolumeUpButton": [], "Cd": GRASP, "Xbox": GRASP}
BOTH = [
    (
        GALLEY,
        ["state Mug Coffee"],
        ["state Glass Coffee", "not state Mug Coffee", "state Mug Water"],
    ),
    (OVEN, [], ["state Bowl Egg", "In Bowl Microwave", "state Microwave MicrowaveIsOn"]),
    (PANTRY, ["state Syrup Vanilla"], ["state Mug IceCream", "state Mug Vanilla"]),
    (DEN, [], ["In Cd Xbox", "state Tv Volume"]),
]
TASKS = {
    "household": [
        *BOTH,
        (LARDER, [], ["state Leek Sliced", "state Leek Cold"]),
        (GALLEY, ["state Mug Coffee"], ["state Mug Clean"]),
    ],
    "cornell": [*BOTH, (PANTRY | {"IceCreamScoop": []}, [], ["state Mug IceCream"])],
}


def is_valid(domain, problem, plan):
    pytest.importorskip("unified_planning")
    from unified_planning.engines import SequentialPlanValidator, ValidationResultStatus
    from unified_planning.io import PDDLReader

    reader = PDDLReader()
    task = reader.parse_problem_string(domain, problem)
    result = SequentialPlanValidator().validate(task, reader.parse_plan_string(task, plan))
    return result.status == ValidationResultStatus.VALID


def exported(room, goal):
    """Exports our plan. Its goal is every atom that was ever true, as our simulator leaves it."""
    task, (texts, _) = room_task(room, ""), planned(room, *goal)
    world = task.world
    states = world.replay(task.state, texts)
    exporter = Exporter(world, task.state)
    problem = exporter.problem((a in states[-1], a) for a in sorted(frozenset().union(*states)))
    return world.domain.pddl, problem, exporter.plan(map(world.read_action, texts, states))


def tasks(name):
    return [({"objects": o, "states": s, "domain": name}, goal) for o, s, goal in TASKS[name]]


@pytest.mark.parametrize(("room", "goal"), [task for name in TASKS for task in tasks(name)])
def test_the_validator_accepts_the_plan_and_reaches_the_same_state(room, goal):
    assert is_valid(*exported(room, goal))


@pytest.mark.parametrize(("name", "unused"), [("household", set()), ("cornell", {"wait"})])
def test_the_validated_plans_use_every_action_that_changes_something(name, unused):
    lines = [line for task in tasks(name) for line in exported(*task)[2].splitlines()]
    assert {*load_domain(name).schemas} - {line.strip("()").split()[0] for line in lines} == unused


def test_a_users_domain_is_exported_whole():
    folder = ROOT / "examples" / "greenhouse"
    room = json.loads((folder / "room.json").read_text()) | {"domain": str(folder)}
    room |= {"objects": {n: room["objects"][n] for n in ("Secateurs", "Rose")}, "states": []}
    assert is_valid(*exported(room, ["state Rose Pruned"]))


def test_hostile_names_stay_names_in_pddl_and_a_broken_plan_is_rejected():
    objects = {"Mug));(": POUR, "mug));(": POUR, "and": GRASP, "floor": [], "9é": ON}
    room = {"objects": objects, "kinds": {"9é": "table"}, "states": []}
    domain, problem, plan = pyrecipe.ground.load().export(room, "Put the mugs on the table.")
    assert problem.isascii()
    assert is_valid(domain, problem, plan)
    assert not is_valid(domain, problem, plan.split("\n", 1)[1])
