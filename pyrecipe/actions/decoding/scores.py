"""Runs a network on encoded sentences, and puts its answers in their order."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrecipe.actions.data.array_batch import ArrayBatch
from pyrecipe.actions.data.features import Encoded, Encoding
from pyrecipe.actions.layers import Floats
from pyrecipe.errors import InputError, NonFiniteOutput

# Maps a batch to logits by name, in the batch's order. `output_shapes` says which.
Network = Callable[[ArrayBatch], Mapping[str, NDArray[Any]]]

_SURE = 1e30  # A logit far beyond any real one, and far below overflow.


class Scores(NamedTuple):
    """A network's outputs for some sentences, whose tokens are laid end to end."""

    labels: dict[str, Floats]  # [sentences, labels] logits, by vocabulary id
    verbs: Floats | None = None  # [tokens] the probability of naming an action
    phrases: Floats | None = None  # [tokens, tags] logits
    changes: Floats | None = None  # [tokens, states] logits, for the encoding's `changes`
    entities: Floats | None = None  # [tokens, 4 * types] logits


def score(encoded: Encoded, network: Network, encoding: Encoding) -> Scores:
    """Returns the network's scores. An empty sentence gets probabilities of 0."""
    labels = {
        kind: np.full((len(encoded.lengths), len(vocabulary)), -_SURE, np.float32)
        for kind, vocabulary in encoding.labels.items()
    }
    if not len(encoded.types):
        return Scores(labels)
    batch = ArrayBatch(encoded)
    outputs, shapes = network(batch), output_shapes(batch, encoding)
    logits = {name: _finite(_output(outputs, name, shape)) for name, shape in shapes.items()}
    for kind in encoding.heads:
        labels[kind][batch.sentences] = logits[kind]
    if encoding.words_only:
        return Scores(labels)
    slots = batch.slots
    by_token = {k: logits[k].take(slots, axis=0) for k in encoding.tag_widths}
    verbs = sigmoid(logits["tags"][slots, 0]) if "tags" in logits else None
    return Scores(labels, verbs, **by_token)


def output_shapes(batch: ArrayBatch, encoding: Encoding) -> dict[str, tuple[int, int]]:
    """Returns the name and the shape of each array of logits that a network must give."""
    shapes = {kind: (len(batch), len(labels)) for kind, labels in encoding.heads.items()}
    if not (encoding.words_only or encoding.entities_only):
        shapes["tags"] = len(batch.tokens), 1
    return shapes | {name: (len(batch.tokens), n) for name, n in encoding.tag_widths.items()}


def _output(outputs: Mapping[str, NDArray[Any]], name: str, shape: tuple[int, int]) -> Floats:
    found = list(np.shape(outputs[name])) if name in outputs else "none"
    if found != list(shape):
        raise InputError(f"the network must give {name!r} of shape {list(shape)}, and gave {found}")
    return np.asarray(outputs[name], np.float32)


def _finite(logits: Floats) -> Floats:
    """Bounds logits so that decoding can add them, and reads NaN as a sure "no"."""
    if logits.min() >= -_SURE and logits.max() <= _SURE:
        return logits
    if np.isnan(logits).any():
        message = "some of the network's outputs are NaN, and give no label; its weights are bad"
        warnings.warn(NonFiniteOutput(message), stacklevel=1)
    return np.nan_to_num(logits, nan=-_SURE).clip(-_SURE, _SURE)


def sigmoid(logits: Floats) -> Floats:
    with np.errstate(over="ignore", under="ignore"):
        probabilities: Floats = np.reciprocal(np.exp(-logits) + np.float32(1))
    return probabilities
