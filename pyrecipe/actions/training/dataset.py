"""The training data, encoded into mapped files, and the order in which an epoch visits it."""

import copy
import math
from collections.abc import Callable, Iterator
from typing import Self

import torch
from torch import Tensor

from pyrecipe.actions.data.batch import (
    Capacity,
    Corpus,
    CorpusLabels,
    LabelledBatch,
    LabelTable,
    Target,
)
from pyrecipe.actions.data.examples import Example, batched
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.data.tensors import encode_corpus, encode_labels
from pyrecipe.actions.settings import Settings
from pyrecipe.actions.training.disk_cache import ExampleCache
from pyrecipe.actions.training.memory_map import Columns, concatenate
from pyrecipe.text.label_keys import KINDS

# The sentences that are in memory at a time.
_CHUNK = 4096

# A handful of given sentences should not fill a quarter of every batch.
_MOST_REPEATS = 10

# In tokens. Small data of longer sentences is repeated less, so that it costs no more than this.
_LONG_SENTENCE = 100


class Dataset:
    """Encodes examples once, and cuts shuffled batches from them."""

    def __init__(self, examples: ExampleCache, encoding: Encoding, settings: Settings) -> None:
        corpus, tags, visits = Columns(starts="types", types="features"), Columns(), Columns()
        labels = {kind: Columns(starts="ids", mask_ids="masks") for kind in KINDS}
        repeats = _repeater(examples, settings)
        for number, chunk in enumerate(batched(examples, _CHUNK)):
            corpus.append(encode_corpus(list(map(encoding.tokens_of, chunk)), encoding).tensors())
            encoded = encode_labels(chunk, encoding)
            tags.append(encoded.tags._asdict() | encoded.by_token)
            for kind, table in encoded.tables.items():
                labels[kind].append(table.tensors())
            times = torch.tensor(list(map(repeats, chunk)))
            visits.append({"sentences": torch.repeat_interleave(times) + number * _CHUNK})
        self.corpus = Corpus(**corpus.finish())
        finished = {kind: columns.finish() for kind, columns in labels.items()}
        tables = {k: LabelTable(**t, most=int(t["counts"].max())) for k, t in finished.items()}
        by_token = tags.finish()
        self.labels = CorpusLabels(tables, Target(*map(by_token.pop, Target._fields)), by_token)

        self._visits = visits.finish()["sentences"]
        self._batch_size = settings.batch_size
        fewest = (settings.min_steps - 1) * settings.batch_size + 1
        mean_length = len(self.corpus.types) / len(self.corpus)
        rounds = math.ceil(fewest * min(_LONG_SENTENCE / mean_length, 1) / len(self._visits))
        # Room for each epoch's permutation: small data is visited several times over.
        self._order = concatenate(map(torch.zeros_like, self._visits.split(_CHUNK) * rounds))
        self.steps = math.ceil(len(self._order) / settings.batch_size)

    @property
    def nbytes(self) -> int:
        """The size of the tensors that `to` moves."""
        tables = self.corpus, *self.labels.tables.values()
        tensors = (tensor for table in tables for tensor in table.tensors().values())
        tags = *self.labels.tags, *self.labels.by_token.values()
        return sum(tensor.nbytes for tensor in (*tensors, *tags))

    def to(self, device: torch.device) -> Self:
        """Returns a copy that cuts its batches on `device`."""
        moved = copy.copy(self)
        moved.corpus, moved.labels = self.corpus.to(device), self.labels.to(device)
        return moved

    def shuffle(self) -> Iterator[Tensor]:
        """Draws an epoch's order now, and yields the sentence indices of each batch."""
        order, size = torch.randperm(len(self._order), out=self._order), self._batch_size
        return (
            self._visits[order[start : start + size] % len(self._visits)]
            for start in range(0, len(order), size)
        )

    def batch(self, sentences: Tensor, capacity: Capacity, global_size: int) -> LabelledBatch:
        """Cuts `sentences`, which are this process's share of `global_size`, with their targets."""
        batch, packing = self.corpus.batch(sentences, capacity)
        return LabelledBatch(batch, self.labels.targets(packing), global_size)

    def empty_batch(self) -> LabelledBatch:
        """Returns a batch with no loss and no gradient, for a process whose share is empty."""
        first = torch.tensor([0])
        labelled = self.batch(first, self.corpus.capacity(first), 1)
        for target in labelled.targets.values():
            target.weight.zero_()
        return labelled


def _repeater(examples: ExampleCache, settings: Settings) -> Callable[[Example], int]:
    """Returns a function that says how many times an epoch visits an example.

    Sentence records are repeated to be `given_share` of the epoch. A kind of label that only some
    sentences have is repeated to get the `min_steps` that it would get alone, or it is not learned.
    """
    share = settings.given_share
    for_given = _times(
        examples.count(given=False) * share / (1 - share), examples.count(given=True)
    )
    wanted, for_kind = (settings.min_steps - 1) * settings.batch_size, {}
    for kind in (*KINDS, "entities"):
        count = examples.count(kind, given=True) + examples.count(kind, given=False)
        for_kind[kind] = _times(min(wanted, len(examples)), count)
    return lambda example: max(
        for_given if example.given else 1, *map(for_kind.__getitem__, example.kinds)
    )


def _times(wanted: float, count: int) -> int:
    return min(max(round(wanted / max(count, 1)), 1), _MOST_REPEATS)
