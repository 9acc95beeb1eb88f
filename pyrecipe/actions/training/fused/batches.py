"""Cuts a batch on the host with NumPy. It is what `Dataset.batch` gives with no spare slots."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from pyrecipe.actions.data.batch import Batch, Corpus, CorpusLabels, LabelledBatch, Target
from pyrecipe.actions.data.span_tags import UNKNOWN, Integers
from pyrecipe.actions.jit import compiled
from pyrecipe.actions.layers import Floats


class BatchCutter:
    """Holds NumPy's views of a dataset that is on the host."""

    def __init__(self, corpus: Corpus, labels: CorpusLabels) -> None:
        self._corpus = {name: tensor.numpy() for name, tensor in corpus.tensors().items()}
        self._tables = {
            kind: {name: tensor.numpy() for name, tensor in table.tensors().items()}
            for kind, table in labels.tables.items()
        }
        self._tags = [part.numpy() for part in labels.tags]
        self._by_token = {name: table.numpy() for name, table in labels.by_token.items()}

    def __call__(self, chosen: Tensor, global_size: int) -> LabelledBatch:
        corpus, sentences = self._corpus, chosen.numpy()
        sentences = sentences[np.argsort(-corpus["lengths"][sentences], kind="stable")]
        lengths = corpus["lengths"][sentences]
        is_token = np.arange(lengths[0])[:, None] < lengths
        steps, rows = np.divmod(np.flatnonzero(is_token), len(sentences))
        tokens = corpus["starts"][sentences][rows] + steps
        types = corpus["types"][tokens]
        inputs = corpus["features"].take(types, 0), corpus["named"].take(types, 0), rows
        features, named, owners, batch_sizes = map(torch.from_numpy, (*inputs, is_token.sum(1)))

        targets = {kind: _label_target(table, sentences) for kind, table in self._tables.items()}
        targets["tags"] = _target(*(part.take(tokens, 0) for part in self._tags))
        for name, table in self._by_token.items():
            tags = table.take(tokens, 0)
            targets[name] = _target(tags == 1, tags != UNKNOWN)
        batch = Batch(features, named, owners, batch_sizes, len(sentences))
        return LabelledBatch(batch, targets, global_size)


def _target(*parts: NDArray[np.bool_] | Floats) -> Target:
    return Target(*(torch.from_numpy(part.astype(np.float32, copy=False)) for part in parts))


def _label_target(table: dict[str, NDArray[Any]], sentences: Integers) -> Target:
    weight = table["masks"].take(table["mask_ids"][sentences], 0)
    value = np.zeros(weight.shape, np.float32)
    _mark(table["starts"][sentences], table["counts"][sentences], table["ids"], value)
    return _target(value, weight)


@compiled
def _mark(starts: Integers, counts: Integers, ids: Integers, value: Floats) -> None:
    for row in range(len(starts)):
        for place in range(starts[row], starts[row] + counts[row]):
            value[row, ids[place]] = 1
