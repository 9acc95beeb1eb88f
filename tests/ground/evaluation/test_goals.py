"""Goals are read, and plans are judged by replaying them."""

import json
import lzma

import pytest

import pyrecipe.ground
from pyrecipe.errors import InputError
from pyrecipe.ground.evaluation.goals import verdict
from pyrecipe.ground.tasks import read_examples
from tests.ground.world.rooms import FLAT, changed

ROOM = changed(FLAT, DeskLamp=["Pressable"])
EGGS = ["In Egg_1 Fridge", "In Egg_2 Fridge"]


@pytest.mark.parametrize(
    ("goal", "atoms", "is_met"),
    [
        ({"place": "Table"}, ["On Egg_2 Table"], True),
        ({"place": "Table"}, ["On Egg_2 Counter"], False),
        ({"place": "Table", "count": 2}, ["On Egg_2 Table"], False),
        ({"place": "Table", "count": 2}, ["On Egg_1 Table", "On Egg_2 Table"], True),
        ({"place": "Bin", "states": ["Hot"]}, ["In Egg_1 Bin", "state Egg_1 Hot"], True),
        ({"place": "Bin", "states": ["Hot"]}, ["In Egg_1 Bin", "state Egg_2 Hot"], False),
        ({"place": "Counter", "carrier": "Tray"}, ["On Egg_1 Tray"], True),
        ({"place": "Table", "carrier": "Tray"}, ["On Egg_1 Tray"], False),
        ({"place": "Counter", "carrier": "Tray"}, ["On Egg_1 Counter"], False),
        ({"place": "Counter"}, ["On Egg_1 Tray"], False),
        ({"lamp": "DeskLamp"}, ["Grasping Robot Egg_1", "state DeskLamp IsOn"], True),
        ({"lamp": "DeskLamp"}, ["Grasping Robot Egg_1"], False),
    ],
)
def test_alfreds_goals_are_tested_as_documented(goal, atoms, is_met):
    record = changed(ROOM, *atoms, without=EGGS) | {"text": "", "goal": {"thing": "Egg"} | goal}
    [task] = read_examples([record])
    assert task.goal.is_met(task.world, task.state) == is_met


def test_each_text_is_met_refused_or_wrong(kitchen, tmp_path):
    texts = ["Put the mug in the sink.", "Put the sock in the sink.", "Put the fork in the sink."]
    record = kitchen | {
        "goal": ["On Mug Sink", "not state Tap TapIsOn"],
        "texts": [texts[0], *texts],
    }
    path = tmp_path / "goals.jsonl.xz"
    path.write_bytes(lzma.compress(json.dumps(record).encode()))
    scores = pyrecipe.ground.load().evaluate(path)
    assert [scores["goals"][key] for key in ("tasks", "met", "refused", "wrong")] == [4, 50, 25, 25]
    assert "ied" not in scores


def test_a_plan_that_cannot_be_run_is_wrong(kitchen):
    [task] = read_examples([kitchen | {"text": "", "goal": ["On Mug Sink"]}])
    assert verdict(task, {"complete": True, "actions": ["keep Mug On Sink"]}) == "wrong"


@pytest.mark.parametrize(
    ("shown", "planned", "expected"),
    [
        ("grasp Mug; moveto Sink; keep Mug On Sink; moveto Bin", "moveto Sink; release Mug", "met"),
        ("grasp Mug; moveto Sink; keep Mug On Sink", "moveto Bin; release Mug", "wrong"),
        ("grasp Mug", "moveto Sink", "met"),
        ("grasp Mug", "release Mug", "wrong"),
    ],
)
def test_a_demonstrations_goal_is_what_it_changed(kitchen, shown, planned, expected):
    [task] = read_examples([kitchen | {"text": "", "actions": f"moveto Mug; {shown}".split("; ")}])
    actions = f"moveto Mug; grasp Mug; {planned}".split("; ")
    assert verdict(task, {"complete": True, "actions": actions}) == expected


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        (None, "has neither 'actions' nor a 'goal'"),
        ([], "'goal' is empty"),
        ("On Mug Sink", "'goal' must be a list"),
        (["On Sock Sink"], "in 'goal': .*'Sock', which is not in the room"),
        ({"thing": "Mug"}, "either a 'place' or a 'lamp'"),
        ({"thing": "Sock", "place": "Sink"}, "nothing of the kind 'Sock'"),
        ({"thing": "Mug", "place": "Sink", "count": "2"}, "'count' must be a whole number"),
        ({"thing": "Mug", "place": "Sink", "states": ["hot"]}, "did you mean Hot"),
    ],
)
def test_a_bad_goal_is_refused(kitchen, goal, message):
    with pytest.raises(InputError, match=f"record 1: .*{message}"):
        read_examples([kitchen | {"text": "Go.", "goal": goal}])
