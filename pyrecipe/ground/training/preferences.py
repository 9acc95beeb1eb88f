"""Learns the planner's preferences: keeps each answer that brings plans closer to people's."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pyrecipe.ground.decoding.beam_search import BeamSearch, replanned
from pyrecipe.ground.metrics import agreement, outcome
from pyrecipe.ground.semantics.parameters import Parameters
from pyrecipe.ground.training.induction import Example
from pyrecipe.ground.world.planner import Planner
from pyrecipe.ground.world.preferences import Preferences

_CONFIDENCE = 0.9  # standard errors, clustered by room, by which a change must help
_MAX_EXAMPLES = 300  # that one answer is tried on


class Trial(NamedTuple):
    """A plan's score, and the questions with their options that the planner asked on the way."""

    reward: float
    asked: dict[str, dict[str, None]]


class _Replanner:
    """Plans one demonstration's postconditions again under different preferences."""

    def __init__(self, example: Example, parameters: Parameters) -> None:
        task = self._task = example.task
        search = BeamSearch(task, example.nodes, parameters, held_out=task.room_name)
        self._steps, self._constraints = search.beam(1)[0].steps, search.planner.constraints
        self._reference = outcome(task, task.actions, example.states[-1])
        self.room = task.room_name
        self.best = self.attempt(parameters.preferences)

    def attempt(self, answers: Mapping[str, str]) -> Trial:
        task, preferences = self._task, Preferences(answers)
        preferences.asked = {}
        planner = Planner(task.world, preferences, self._constraints)
        reward = 0.0
        if planned := replanned(task, self._steps, planner):
            reward = agreement(outcome(task, planned.actions, planned.state), self._reference)
        return Trial(reward, preferences.asked)


def fit_preferences(examples: Sequence[Example], parameters: Parameters) -> dict[str, str]:
    """Fits the answers by coordinate ascent: whole topics first, then single kinds."""
    replanners = [_Replanner(example, parameters) for example in examples]
    answers = dict(parameters.preferences)
    questions = {question for each in replanners for question in each.best.asked}
    for question in sorted(questions, key=lambda question: (":" in question, question)):
        affected = [each for each in replanners if question in each.best.asked][:_MAX_EXAMPLES]
        for option in sorted({option for each in affected for option in each.best.asked[question]}):
            if option == answers.get(question):
                continue
            trials = [each.attempt(answers | {question: option}) for each in affected]
            gains = defaultdict[str, float](float)
            for trial, each in zip(trials, affected, strict=True):
                gains[each.room] += trial.reward - each.best.reward
            if sum(gains.values()) > _CONFIDENCE * math.hypot(*gains.values()) + 1e-9:
                answers[question] = option
                for each, trial in zip(affected, trials, strict=True):
                    each.best = trial
    return answers
