"""Scores a system by what its plans do: goals met, refusals, and wrong claims of success."""

from collections import Counter
from collections.abc import Callable, Sequence

from pyrecipe.errors import InputError
from pyrecipe.ground.decoding.records import Record
from pyrecipe.ground.tasks import Task

MET, REFUSED, WRONG = VERDICTS = ("met", "refused", "wrong")


def score_goals(run: Callable[[Task], Record], tasks: Sequence[Task]) -> Record:
    """Returns the number of tasks, and the percentage that gets each verdict. Each has a goal."""
    counts = Counter(verdict(task, run(task)) for task in tasks)
    return {"tasks": len(tasks)} | {name: 100 * counts[name] / len(tasks) for name in VERDICTS}


def verdict(task: Task, result: Record) -> str:
    """Judges a result by replaying its actions, with every precondition checked."""
    if not result["complete"]:
        return REFUSED
    try:
        final = task.world.replay(task.state, result["actions"])[-1]
    except InputError:
        return WRONG
    return MET if task.goal and task.goal.is_met(task.world, final) else WRONG
