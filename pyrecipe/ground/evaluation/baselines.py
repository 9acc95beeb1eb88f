"""Baseline systems to compare the models with."""

import random
from collections.abc import Sequence

from pyrecipe.ground.decoding.rerank import ExemplarIndex, consensus, index_terms
from pyrecipe.ground.evaluation.scorer import System
from pyrecipe.ground.semantics.parameters import Exemplar
from pyrecipe.ground.tasks import Task

_NEIGHBOURS = 25


def chance(training: Sequence[Task]) -> System:
    """Builds the baseline that takes random actions, as many as the mean plan has."""
    length = round(sum(len(task.actions) for task in training) / len(training))

    def system(task: Task) -> list[str]:
        names, rng = task.world.room.names, random.Random(task.text)
        notation, schemas = task.world.notation, list(task.world.domain.schemas.values())
        return [
            notation.action(schema.name, tuple(rng.choices(names, k=len(schema.parameters))))
            for schema in rng.choices(schemas, k=length * bool(names))
        ]

    return system


def nearest_demonstration(training: Sequence[Task]) -> System:
    """Returns the system that copies the consensus of the demonstrations with the nearest texts."""
    index = ExemplarIndex([Exemplar(index_terms(task.text), task.actions) for task in training])

    def system(task: Task) -> Sequence[str]:
        near = index.nearest(task, index_terms(task.text), _NEIGHBOURS)
        return consensus([each for _, each in near], near).actions if near else ()

    return system
