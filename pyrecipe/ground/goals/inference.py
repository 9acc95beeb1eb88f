"""Runs the goal network on NumPy arrays, and lists its likeliest goals."""

from collections.abc import Mapping, Sequence
from heapq import nlargest
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from pyrecipe.ground.goals import network
from pyrecipe.ground.goals.encoding import Array, Sort, batched, encode, sorts_of
from pyrecipe.ground.world.room import Room
from pyrecipe.ground.world.terms import State
from pyrecipe.runtime import Layer, StackWeights

_LEAST = 0.001  # the probability below which a goal is not listed
_GUESSES = 40


class Guess(NamedTuple):
    """A goal: `number` of `thing` have `states`, and are at `target`, perhaps in a `carrier`."""

    probability: float
    thing: Sort
    carrier: Sort
    target: Sort
    number: int
    states: tuple[str, ...]


def packed(weights: Mapping[str, Array]) -> bytes:
    """Returns the weights as they are stored, in half precision."""
    return safetensors.numpy.save({name: x.astype(np.float16) for name, x in weights.items()})


class Predictor:
    """The network, ready to run."""

    def __init__(self, content: bytes, words: Sequence[str], states: Sequence[str]) -> None:
        try:
            stored = safetensors.numpy.load(content)
        except SafetensorError as error:
            raise ValueError(error) from None
        weights = {name: array.astype(np.float32) for name, array in stored.items()}
        prefix = network.RECURRENT
        own = {name.removeprefix(prefix): x for name, x in weights.items() if prefix in name}
        self._gru = Layer(StackWeights.of("gru", own, batch_first=True))
        shapes = {name: array.shape for name, array in weights.items() if prefix not in name}
        sizes = (self._gru.input_size, self._gru.hidden_size, self._gru.bidirectional)
        fits = shapes == network.weight_shapes(len(words), len(states))
        fits &= sizes == (network.WIDTH, network.HIDDEN, True)
        if not fits or not all(np.isfinite(array).all() for array in weights.values()):
            raise ValueError("the weights do not fit the network")
        self._weights, self._states = weights, states
        self._ids = {word: number for number, word in enumerate(words)}

    def guesses(self, tokens: Sequence[str], room: Room, state: State) -> list[Guess]:
        """Returns the likeliest goals, the best first."""
        batch = batched([encode(tokens, room, state, self._ids)])
        weights, sorts = self._weights, sorts_of(room)
        encoding = network.encoded(weights, batch, lambda x: self._gru(x)[0], np)
        chances, _, pairs = _likely(encoding.pairs.reshape(1, -1), np.ones(1))
        things, targets = np.divmod(pairs, len(sorts))
        logits = network.carrier_logits(weights, encoding, 0 * pairs, things, targets, np)
        chances, kept, carriers = _likely(logits, chances)
        slots = (things[kept], carriers, targets[kept])
        counts, states = network.label_logits(weights, encoding, 0 * kept, slots, np)
        found = [
            Guess._make((float(p * q), *(sorts[slot[row]] for slot in slots), int(count) + 1, own))
            for p, row, count in zip(*_likely(counts, chances), strict=True)
            for q, own in self._state_sets(states[row])
            if p * q >= _LEAST
        ]
        return nlargest(_GUESSES, found, key=lambda guess: guess.probability)

    def _state_sets(self, logits: Array) -> list[tuple[float, tuple[str, ...]]]:
        """Returns the likely sets of states, with their probabilities."""
        sets: list[tuple[float, tuple[str, ...]]] = [(1.0, ())]
        for state, chance in zip(self._states, (1 + np.tanh(logits / 2)) / 2, strict=True):
            with_it = [(p * float(chance), (*states, state)) for p, states in sets]
            without = [(p * float(1 - chance), states) for p, states in sets]
            sets = [each for each in with_it + without if each[0] >= _LEAST]
        return sets


def _likely(logits: Array, chances: Array) -> tuple[Array, Array, Array]:
    """Extends rows that have these `chances`. Returns each likely cell's chance, row and column."""
    odds = np.exp(logits - logits.max(1, keepdims=True))
    joint = odds * (chances / odds.sum(1))[:, None]
    rows, columns = np.nonzero(joint >= min(_LEAST, joint.max()))
    return joint[rows, columns], rows, columns
