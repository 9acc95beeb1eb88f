"""Simple systems that a score is read against. Each maps a task to actions."""

import random
from collections.abc import Callable, Sequence

from pyrecipe.ground.decoding.rerank import Index, cues, most_typical
from pyrecipe.ground.semantics.parameters import Memory
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.world.pddl import schemas
from pyrecipe.ground.world.terms import Spelling

System = Callable[[Task], Sequence[str]]

_NEIGHBOURS = 25


def chance(training: Sequence[Task]) -> System:
    """Random actions on random objects, as many as the mean demonstration has."""
    length = round(sum(len(task.actions) for task in training) / len(training))

    def system(task: Task) -> list[str]:
        names, dice = task.world.room.names, random.Random(task.text)
        return [
            Spelling.action(schema.name, tuple(dice.choices(names, k=len(schema.parameters))))
            for schema in dice.choices(list(schemas().values()), k=length * bool(names))
        ]

    return system


def nearest_demonstration(training: Sequence[Task]) -> System:
    """Copies the most typical of the demonstrations whose texts are nearest."""
    index = Index([Memory(cues(task.text), task.actions) for task in training])

    def system(task: Task) -> Sequence[str]:
        near = index.nearest(task, cues(task.text), _NEIGHBOURS)
        return most_typical([each for _, each in near], near).actions if near else ()

    return system
