"""Trains the goal network, on pyrecipe's GRU. Nothing else in the grounder imports torch."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pyrecipe.ground.goals import network
from pyrecipe.ground.goals.encoding import PAD, UNKNOWN, Array, Encoded, batched
from pyrecipe.nn import GRU

EPOCHS = 10
_LEAST_STEPS = 300  # so that a few examples are learned too
_BATCH, _LEARNING_RATE, _WEIGHT_DECAY, _DROPOUT = 64, 5e-3, 0.1, 0.25
_HIDDEN_WORDS, _HIDDEN_SORTS = 0.04, 0.12  # the shares that are made unknown in each step


class Labels(NamedTuple):
    """A text's goal, with each slot as the number of a sort in its room."""

    thing: int
    carrier: int
    target: int
    count_less_one: int
    states: tuple[bool, ...]


class _Network(nn.Module):
    def __init__(self, words: int, states: int) -> None:
        super().__init__()
        self.gru = GRU(network.WIDTH, network.HIDDEN, batch_first=True, bidirectional=True)
        for name, shape in network.weight_shapes(words, states).items():
            scale = {"words": 0.3, "pairs": 0.01, "carrier_query": 0.01}.get(name, 0.05)
            initial = torch.ones(shape) if name == "name_places" else scale * torch.randn(shape)
            self.register_parameter(name, nn.Parameter(initial))

    def forward(self, batch: Encoded, labels: Sequence[Labels]) -> Tensor:
        """Returns the mean negative log likelihood of the labels."""
        tensors = Encoded._make(map(torch.from_numpy, batch))
        lengths = torch.from_numpy((batch.words != PAD).sum(1))

        def recurrent(inputs: Tensor) -> Tensor:
            outputs = self.gru(functional.dropout(inputs, _DROPOUT), lengths=lengths)[0]
            return functional.dropout(outputs, _DROPOUT)

        weights, rows = dict(self.named_parameters()), torch.arange(len(labels))
        thing, carrier, target, count, states = map(torch.tensor, zip(*labels, strict=True))
        encoding = network.encoded(weights, tensors, recurrent, torch)
        carriers = network.carrier_logits(weights, encoding, rows, thing, target, torch)
        slots = (thing, carrier, target)
        counts, state_logits = network.label_logits(weights, encoding, rows, slots, torch)
        pair = thing * encoding.pairs.shape[2] + target
        loss = functional.cross_entropy(encoding.pairs.flatten(1), pair)
        loss = loss + functional.cross_entropy(carriers, carrier)
        loss = loss + functional.cross_entropy(counts, count)
        binary = functional.binary_cross_entropy_with_logits
        return loss + binary(state_logits, states.float(), reduction="sum") / len(labels)


def fit_network(
    texts: Sequence[Encoded], labels: Sequence[Labels], words: int, report: Callable[[str], None]
) -> dict[str, Array]:
    """Returns the weights that fit the labels. One machine always gives the same."""
    random = np.random.default_rng(0)
    per_epoch = -(-len(texts) // _BATCH)
    epochs = max(EPOCHS, -(-_LEAST_STEPS // per_epoch))
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.default_generator.manual_seed(0)
        model = _Network(words, len(labels[0].states))
        optimizer = torch.optim.AdamW(model.parameters(), weight_decay=_WEIGHT_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, _LEARNING_RATE, epochs * per_epoch, pct_start=0.15
        )
        for epoch in range(1, epochs + 1):
            total = 0.0
            for chosen in _batches(texts, random):
                batch = _with_unknowns(batched([texts[index] for index in chosen]), random)
                loss = model(batch, [labels[index] for index in chosen])
                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(model.parameters(), 2.0)
                optimizer.step()
                schedule.step()
                total += loss.item()
            if epoch % (epochs // EPOCHS) == 0:
                report(f"Learning goals, epoch {epoch} of {epochs}: loss {total / per_epoch:.3f}")
    return {name: weight.numpy() for name, weight in model.state_dict().items()}


def _batches(texts: Sequence[Encoded], random: np.random.Generator) -> Iterator[Array]:
    """Yields the indices of each batch, whose texts are of about one length."""
    lengths = np.array([len(text.words) for text in texts])
    order = np.argsort(lengths * random.uniform(0.6, 1.4, len(texts)))
    for start in random.permutation(range(0, len(order), _BATCH)):
        yield order[start : start + _BATCH]


def _with_unknowns(batch: Encoded, random: np.random.Generator) -> Encoded:
    """Hides some words, and some objects' names with the words that use them.

    So the network learns to go by what a word matches, as it must for objects that it never saw.
    """
    sorts = random.random(batch.names.shape[:2]) < _HIDDEN_SORTS
    words = (batch.matches[..., :2].any(3) & sorts[:, None]).any(2)
    words |= random.random(words.shape) < _HIDDEN_WORDS
    return batch._replace(
        words=np.where(words & (batch.words != PAD), UNKNOWN, batch.words),
        names=np.where(sorts[..., None] & (batch.names != PAD), UNKNOWN, batch.names),
    )
