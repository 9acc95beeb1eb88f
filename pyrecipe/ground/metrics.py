"""IED and END between two outcomes, for the search. `metrics` scores whole test sets."""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from pyrecipe.ground.tasks import Task
from pyrecipe.ground.world.terms import State


class Outcome(NamedTuple):
    actions: tuple[str, ...]
    changed: State  # the recorded atoms whose truth differs between start and end


def outcome(task: Task, actions: Sequence[str], final: State | None = None) -> Outcome:
    """What `actions` do in the task's room. Give the `final` state to spare the replay."""
    if final is None:
        final = task.world.replay(task.state, actions, check=False)[-1]
    return Outcome(tuple(actions), task.state ^ task.world.notation.recorded(final))


def agreement(left: Outcome, right: Outcome) -> float:
    """The mean of IED and END, from 0 to 1."""
    shared = len(left.changed & right.changed)
    union = len(left.changed) + len(right.changed) - shared
    edits = Levenshtein.normalized_similarity(left.actions, right.actions)
    return (edits + (shared / union if union else 1.0)) / 2
