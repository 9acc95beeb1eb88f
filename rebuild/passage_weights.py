"""Fits the CRF's weights for learned forms: when one beats the rules' reading, or a refusal.

ALFRED's texts show what the goal model gets right. They hardly ever have to be refused, so the
everyday orders show where its guesses go beyond the words.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from pyrecipe.ground.decoding.beam_search import BeamSearch
from pyrecipe.ground.decoding.passages import leading_passages
from pyrecipe.ground.decoding.records import Record, record
from pyrecipe.ground.evaluation.goals import MET, REFUSED, WRONG, verdict
from pyrecipe.ground.goals.model import GoalModel
from pyrecipe.ground.semantics.parameters import Features, Parameters
from pyrecipe.ground.semantics.task_parser import parse_task
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.training.crf import Decision, fitted
from rebuild.orders import strict_verdict

# A refusal is worth less than an even chance, since many a plan that obeys ALFRED's text misses its
# goal.
_REWARDS = {MET: 1.0, REFUSED: 0.3, WRONG: 0.0}
_ORDER_WEIGHT = 4.0  # of an everyday order, against one of ALFRED's many and noisier texts
_L2 = 1.0


@dataclass
class HeldOut(Parameters):
    """Parameters without the bundled goal model, which has seen all of ALFRED's training texts."""

    @property
    def goal_models(self) -> tuple[GoalModel, ...]:
        return (self.goal_model,) if self.goal_model else ()


def fit_passage_weights(
    model: GoalModel, alfred: Iterable[Task], orders: Iterable[Task]
) -> Features:
    """Returns the weights. The model must not have learned from any of the tasks."""
    data = [each for task in alfred for each in decisions(task, model, verdict, 1.0)]
    data += [x for task in orders for x in decisions(task, model, strict_verdict, _ORDER_WEIGHT)]
    return fitted(data, {}, _L2)


def decisions(
    task: Task, model: GoalModel, judge: Callable[[Task, Record], str], weight: float
) -> Iterator[Decision]:
    """Yields the choice for each passage that starts the text: the rules, or a learned form."""
    search = BeamSearch(task, parse_task(task), HeldOut(goal_model=model, passage_weights={}))
    for frames in leading_passages(search.start.todo):
        by_rule = search.by_rule(search.start, len(frames))
        if learned := list(search.by_goal(search.start, frames, by_rule, least=-math.inf)):
            results = (record(task, search.beam(1, each)[0]) for each in (by_rule, *learned))
            features = [form.features for each in learned if (form := each.steps[-1].form)]
            yield Decision([{}, *features], [weight * _REWARDS[judge(task, x)] for x in results])
