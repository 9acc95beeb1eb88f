"""Reads the model-labelled everyday orders, and judges a grounder's result for one."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

from pyrecipe.ground.decoding.records import Record
from pyrecipe.ground.evaluation.goals import MET, REFUSED, WRONG
from pyrecipe.ground.tasks import Task, room_task
from pyrecipe.ground.world.goals import LiteralGoal
from pyrecipe.ground.world.kinds import name_words
from pyrecipe.ground.world.pddl import Literal

ROOMS = Path(__file__).with_name("labels") / "grounding"


def everyday_orders() -> list[Task]:
    """Returns a task for each order. One with no goal must be refused."""
    tasks = []
    for path in sorted(ROOMS.glob("*.json")):
        room = json.loads(path.read_bytes())
        for order in room["orders"]:
            task = room_task(room, order["text"])
            literals = tuple(map(task.world.notation.read_literal, order["goal"] or ()))
            goal = LiteralGoal(literals) if literals else None
            tasks.append(replace(task, goal=goal, room_name=path.stem))
    return tasks


def strict_verdict(task: Task, result: Record) -> str:
    """Judges a result for an order. It must meet the goal, and ask for no other change.

    Objects that differ only in their numbers count as the same.
    """
    if not result["complete"]:
        return REFUSED
    if not isinstance(task.goal, LiteralGoal):
        return WRONG
    final = task.world.replay(task.state, result["actions"])[-1]
    wanted = Counter(map(_without_numbers, task.goal.literals))
    holding = Counter(_without_numbers((True, atom)) for atom in final)
    holding.update(
        _without_numbers(x) for x in task.goal.literals if not x[0] and x[1] not in final
    )
    asked = map(task.world.notation.read_literal, result["postconditions"])
    changes = Counter(_without_numbers(x) for x in asked if x[0] and x[1] not in task.state)
    return MET if wanted <= holding and changes <= wanted else WRONG


def _without_numbers(literal: Literal) -> tuple[object, ...]:
    positive, (predicate, *terms) = literal
    return positive, predicate, *map(name_words, terms)
