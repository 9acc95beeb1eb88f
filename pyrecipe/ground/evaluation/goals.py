"""Scores a system by what its plans do: goals met, refusals, and wrong claims of success."""

from collections.abc import Callable, Sequence

import numpy as np

from pyrecipe.errors import InputError
from pyrecipe.ground.decoding.records import Record
from pyrecipe.ground.evaluation.means import means
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.world.goals import demonstrated_goal

MET, REFUSED, WRONG = VERDICTS = ("met", "refused", "wrong")


def score_goals(run: Callable[[Task], Record], tasks: Sequence[Task]) -> Record:
    """Returns the number of tasks, and the percentage that gets each verdict, with its error."""
    verdicts = np.array([verdict(task, run(task)) for task in tasks])
    rows = 100.0 * (verdicts[:, None] == np.array(VERDICTS))
    rooms = np.array([task.room_name for task in tasks])
    return {"tasks": len(tasks)} | means(VERDICTS, rows, rooms)


def verdict(task: Task, result: Record) -> str:
    """Judges a result by replaying its actions, with every precondition checked."""
    if not result["complete"]:
        return REFUSED
    try:
        final = task.world.replay(task.state, result["actions"])[-1]
    except InputError:
        return WRONG
    goal = task.goal or demonstrated_goal(task.world, task.state, task.replay(check=False)[-1])
    return MET if goal.is_met(task.world, final) else WRONG
