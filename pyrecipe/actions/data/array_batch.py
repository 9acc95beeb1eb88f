"""A batch of sentences as NumPy arrays: what any network is given to read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyrecipe.actions.data.features import Encoded
from pyrecipe.actions.data.span_tags import Integers


class Packing:
    """Orders sequences that are laid end to end as a `PackedSequence` does, without empty ones."""

    def __init__(self, lengths: Integers) -> None:
        # Where each sequence, and below each token, lies in the caller's order.
        self.sentences = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        self.lengths = lengths[self.sentences]
        self.batch_sizes = len(self) - np.bincount(self.lengths).cumsum()[:-1]
        # The step and the sequence of each token.
        self.steps: Integers = np.repeat(np.arange(len(self.batch_sizes)), self.batch_sizes)
        firsts = self.batch_sizes.cumsum() - self.batch_sizes
        self.rows: Integers = np.arange(len(self.steps)) - firsts[self.steps]
        self.tokens = (lengths.cumsum() - lengths)[self.sentences][self.rows] + self.steps

    def __len__(self) -> int:
        return len(self.lengths)

    @property
    def slots(self) -> Integers:
        """Where each of the caller's tokens lies once packed: the inverse of `tokens`."""
        slots: Integers = np.empty_like(self.tokens)
        slots[self.tokens] = np.arange(len(slots))
        return slots


class ArrayBatch(Packing):
    """The sentences that have tokens, longest first, with the tokens in `PackedSequence` order."""

    def __init__(self, encoded: Encoded) -> None:
        super().__init__(encoded.lengths)
        self.encoded = encoded
        self.types: Integers = encoded.types[self.tokens]

    @property
    def features(self) -> Integers:
        """[tokens, features] input ids. The word is the first."""
        return self.encoded.features.take(self.types, axis=0)

    @property
    def named(self) -> Integers:
        """[tokens, 2] the ids of the action and the state that each token would name, or 0."""
        return self.encoded.named.take(self.types, axis=0)

    def pad(self, packed: NDArray[Any]) -> NDArray[Any]:
        """Turns [tokens, ...] into [sentences, steps, ...], with zeros after each sentence."""
        padded = np.zeros((len(self), len(self.batch_sizes), *packed.shape[1:]), packed.dtype)
        padded[self.rows, self.steps] = packed
        return padded

    def pack(self, padded: NDArray[Any]) -> NDArray[Any]:
        """Turns [sentences, steps, ...] into [tokens, ...]."""
        return padded[self.rows, self.steps]
