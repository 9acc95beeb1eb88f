"""IED and END, the two measures of how alike two plans are (Misra et al. 2015).

Each runs from 0 to 1, and two empty outcomes score 1.
"""

from collections.abc import Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from pyrecipe.ground.tasks import Task
from pyrecipe.ground.world.terms import State


class Outcome(NamedTuple):
    """A plan's actions and their net effect."""

    actions: tuple[str, ...]
    changed: State  # the recorded atoms whose truth differs between start and end


def outcome(task: Task, actions: Sequence[str], final: State | None = None) -> Outcome:
    """Replays `actions` in the task's room. Give the `final` state to skip the replay."""
    if final is None:
        final = task.world.replay(task.state, actions, check=False)[-1]
    return Outcome(tuple(actions), task.world.notation.recorded_changes(task.state, final))


def ied(left: Outcome, right: Outcome) -> float:
    """Scores the instruction edit distance (IED): 1 - Levenshtein distance / longer length."""
    return Levenshtein.normalized_similarity(left.actions, right.actions)


def end(left: Outcome, right: Outcome) -> float:
    """Returns the Jaccard index of the atoms that the two outcomes changed."""
    shared = len(left.changed & right.changed)
    union = len(left.changed) + len(right.changed) - shared
    return shared / union if union else 1.0


def agreement(left: Outcome, right: Outcome) -> float:
    """Returns the mean of IED and END, which training and reranking maximise."""
    return (ied(left, right) + end(left, right)) / 2
