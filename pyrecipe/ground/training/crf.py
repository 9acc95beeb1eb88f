"""Fits the CRF's weights so that each clause's likely readings are those that score well.

The demonstrations do not say which logical form is right, and are noisy. So each candidate is
rolled out to the end of the paragraph, the whole plan is scored against the demonstration, and
the weights maximise the expected score under the locally normalised model.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyrecipe.ground.decoding.beam_search import BeamSearch
from pyrecipe.ground.metrics import agreement, outcome
from pyrecipe.ground.semantics.parameters import EXTRA, STARTER_WEIGHTS, Features, Parameters
from pyrecipe.ground.training.induction import Example

CANDIDATES = 10  # rolled out for each clause
_MARGIN = 8.0
_STEPS, _RATE = 200, 0.1
_PULL = 0.05  # towards the starter weights, against the summed expected score


class Decision(NamedTuple):
    """One clause's candidates."""

    features: list[Features]
    rewards: list[float]


def decisions(example: Example, parameters: Parameters) -> Iterator[Decision]:
    task = example.task
    search = BeamSearch(task, example.nodes, parameters, held_out=task.room_name)
    shown = outcome(task, task.actions, example.states[-1])
    hypothesis = search.start
    while hypothesis.todo:
        options = list(search.expand(hypothesis, CANDIDATES, _MARGIN))
        if len(options) > 1:
            ends = (search.beam(1, option)[0] for option in options)
            rewards = [agreement(outcome(task, end.actions, end.state), shown) for end in ends]
            forms = (option.steps[-1].form for option in options)
            yield Decision([form.features for form in forms if form], rewards)
        hypothesis = options[0]


def fit_weights(data: Sequence[Decision], extra_features: bool) -> Features:
    data = [decision for decision in data if max(decision.rewards) > min(decision.rewards)]
    candidates = [features for decision in data for features in decision.features]
    used = dict.fromkeys([*STARTER_WEIGHTS, *(name for each in candidates for name in each)])
    names = [name for name in used if extra_features or not name.startswith(EXTRA)]
    prior = np.array([STARTER_WEIGHTS.get(name, 0.0) for name in names])
    weights = prior + _ascend(data, names, prior) if data else prior
    return {n: round(float(x), 4) for n, x in zip(names, weights, strict=True) if abs(x) > 1e-3}


def _ascend(data: Sequence[Decision], names: list[str], prior: np.ndarray) -> np.ndarray:
    """The change to `prior` that Adam finds, on the whole batch. The matrix is kept sparse."""
    column_of = {name: column for column, name in enumerate(names)}
    candidates = (features for decision in data for features in decision.features)
    cells = [
        (row, column_of[name], value)
        for row, features in enumerate(candidates)
        for name, value in features.items()
        if name in column_of
    ]
    rows, columns, values = map(np.array, zip(*cells, strict=True))
    rewards = np.concatenate([decision.rewards for decision in data])
    sizes = [len(decision.rewards) for decision in data]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(data)), sizes)
    change, mean, square = np.zeros((3, len(names)))
    for step in range(1, _STEPS + 1):
        scores = np.bincount(rows, values * (prior + change)[columns], len(rewards))
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[owner])
        chances = odds / np.add.reduceat(odds, starts)[owner]
        slopes = chances * (rewards - np.add.reduceat(chances * rewards, starts)[owner])
        gradient = np.bincount(columns, values * slopes[rows], len(names)) - _PULL * change
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.99 * square + 0.01 * gradient**2
        rate = _RATE * (1 - step / _STEPS)
        change = change + rate * (mean / (1 - 0.9**step)) / (
            np.sqrt(square / (1 - 0.99**step)) + 1e-8
        )
    return np.asarray(change)
