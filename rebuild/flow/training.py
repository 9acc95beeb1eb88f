"""Trains the flow network by teacher forcing."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from rebuild.flow.batches import Batch
from rebuild.flow.network import FlowNetwork

EPOCHS, LR, DROPOUT, WORD_DROPOUT, DECAY = 32, 8e-3, 0.2, 0.1, 0.15


def train(partitions: Sequence[Sequence[Batch]], vectors: Tensor) -> FlowNetwork:
    """Returns a network whose words start as `vectors`. Epochs take turns with the `partitions`."""
    torch.manual_seed(0)
    rng, numbers = random.Random(0), np.random.default_rng(0)
    network = FlowNetwork(len(vectors), DROPOUT)
    network.words.weight.detach().copy_(vectors)
    optimizer = torch.optim.AdamW(network.parameters(), LR, weight_decay=DECAY, fused=True)
    steps = EPOCHS * len(partitions[0])
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LR, steps, pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    for epoch in range(EPOCHS):
        batches = partitions[epoch % len(partitions)]
        for batch in rng.sample(batches, len(batches)):
            words = batch.input.words * (numbers.random(len(batch.input.words)) > WORD_DROPOUT)
            optimizer.zero_grad()
            _loss(network, batch._replace(input=batch.input._replace(words=words))).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            optimizer.step()
            schedule.step()
    return network.eval()


def _loss(network: FlowNetwork, batch: Batch) -> Tensor:
    text = network.encode(batch.input)
    is_candidate, logits = network.score(text, batch.graph)
    is_edge, carries_food = (each[is_candidate].float() for each in batch.graph)

    def binary(logits: Tensor, targets: Tensor, weights: Tensor | None = None) -> Tensor:
        return binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")

    edges = binary(logits[:, 0], is_edge) + binary(logits[:, 1], carries_food, is_edge)
    names = binary(text.tags[:, 0], batch.is_name)
    names += binary(text.tags[:, 1], batch.begins, batch.is_name)
    names += cross_entropy(text.tags[:, 2:], batch.owners, reduction="sum")
    return (edges + 0.5 * names) / len(batch.input.event_counts)
