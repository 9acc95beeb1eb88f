from dataclasses import replace

import pytest

import pyrecipe.ground
from pyrecipe.ground.goals.model import bundled
from pyrecipe.ground.semantics.parameters import Parameters
from pyrecipe.ground.tasks import room_task
from pyrecipe.ground.world.goals import LiteralGoal
from rebuild.orders import everyday_orders, strict_verdict
from rebuild.passage_weights import fit_passage_weights

ROOM = {
    "objects": {
        "Statue_1": ["IsGraspable"],
        "Statue_2": ["IsGraspable"],
        "Book": ["IsGraspable"],
        "Bed": ["IsPlaceableOn"],
    },
    "states": [],
}
ON_BED = LiteralGoal(((True, ("on", "Statue_2", "Bed")),))


def order(text, goal):
    return replace(room_task(ROOM, text), goal=goal)


@pytest.mark.parametrize(
    ("text", "goal", "wanted"),
    [
        ("Put a statue on the bed.", ON_BED, "met"),
        ("Put a statue and the book on the bed.", ON_BED, "wrong"),
        ("Put the book on the bed.", ON_BED, "wrong"),
        ("Put the book on the bed.", None, "wrong"),
        ("Put the cat on the bed.", None, "refused"),
    ],
)
def test_an_order_is_met_by_its_goal_and_nothing_else(text, goal, wanted):
    task = order(text, goal)
    assert strict_verdict(task, pyrecipe.ground.load().run_task(task)) == wanted


@pytest.mark.parametrize(("goal", "wanted"), [(ON_BED, "met"), (None, "refused")])
def test_the_weights_learn_to_take_or_to_refuse_a_form(goal, wanted):
    task = order("Put a trophy on the bed.", goal)
    weights = fit_passage_weights(bundled(), [], [task])
    result = pyrecipe.ground.Grounder(Parameters(passage_weights=weights)).run_task(task)
    assert strict_verdict(task, result) == wanted


def test_the_orders_are_read():
    orders = everyday_orders()
    assert len({task.room_name for task in orders}) == 10
    assert {task.goal is None for task in orders} == {True, False}
