"""Fits the CRF's weights so that each clause's likely logical forms are those that score well.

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
_STEPS, _LEARNING_RATE = 200, 0.1
_L2 = 0.05  # towards the starter weights, against the summed expected score


class Decision(NamedTuple):
    """One clause's candidate logical forms, each with its features and its rollout's reward."""

    features: list[Features]
    rewards: list[float]


def decisions(example: Example, parameters: Parameters) -> Iterator[Decision]:
    """Rolls out each clause's candidates, along the model's best hypothesis."""
    task = example.task
    search = BeamSearch(task, example.nodes, parameters, held_out=task.room_name)
    reference = outcome(task, task.actions, example.states[-1])
    hypothesis = search.start
    while hypothesis.todo:
        options = list(search.expand(hypothesis, CANDIDATES, _MARGIN))
        if len(options) > 1:
            rollouts = (search.beam(1, option)[0] for option in options)
            rewards = [
                agreement(outcome(task, each.actions, each.state), reference) for each in rollouts
            ]
            forms = (option.steps[-1].form for option in options)
            yield Decision([form.features for form in forms if form], rewards)
        hypothesis = options[0]


def fit_weights(data: Sequence[Decision], extra_features: bool) -> Features:
    """Returns the weights that maximise the expected reward, regularised towards the starter's."""
    data = [
        Decision([_kept(each, extra_features) for each in features], rewards)
        for features, rewards in data
    ]
    return fitted(data, _kept(STARTER_WEIGHTS, extra_features), _L2)


def fitted(data: Sequence[Decision], start: Features, l2: float) -> Features:
    """Returns the weights that maximise the expected reward, with a penalty for leaving `start`."""
    data = [decision for decision in data if max(decision.rewards) > min(decision.rewards)]
    candidates = [features for decision in data for features in decision.features]
    names = [*dict.fromkeys([*start, *(name for each in candidates for name in each)])]
    prior = np.array([start.get(name, 0.0) for name in names])
    weights = prior + _adam_ascent(data, names, prior, l2) if data else prior
    return {n: round(float(x), 4) for n, x in zip(names, weights, strict=True) if abs(x) > 1e-3}


def _kept(features: Features, extra_features: bool) -> Features:
    if extra_features:
        return features
    return {name: value for name, value in features.items() if not name.startswith(EXTRA)}


def _adam_ascent(
    data: Sequence[Decision], names: list[str], prior: np.ndarray, l2: float
) -> np.ndarray:
    """Returns the change to `prior` that Adam finds, on the whole batch.

    The matrix is kept sparse.
    """
    column_of = {name: column for column, name in enumerate(names)}
    candidates = (features for decision in data for features in decision.features)
    cells = [
        (row, column_of[name], value)
        for row, features in enumerate(candidates)
        for name, value in features.items()
    ]
    rows, columns, values = map(np.array, zip(*cells, strict=True))
    rewards = np.concatenate([decision.rewards for decision in data])
    sizes = [len(decision.rewards) for decision in data]
    starts, owner = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(data)), sizes)
    change, mean, square = np.zeros((3, len(names)))
    for step in range(1, _STEPS + 1):
        scores = np.bincount(rows, values * (prior + change)[columns], len(rewards))
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[owner])
        probabilities = odds / np.add.reduceat(odds, starts)[owner]
        score_gradients = probabilities * (
            rewards - np.add.reduceat(probabilities * rewards, starts)[owner]
        )
        gradient = np.bincount(columns, values * score_gradients[rows], len(names)) - l2 * change
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.99 * square + 0.01 * gradient**2
        rate = _LEARNING_RATE * (1 - step / _STEPS)
        change = change + rate * (mean / (1 - 0.9**step)) / (
            np.sqrt(square / (1 - 0.99**step)) + 1e-8
        )
    return np.asarray(change)
