"""The default preset's network and its training, in plain torch."""

import copy
import time

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import PackedSequence

from benchmarks.floors import finish
from pyrecipe.actions.data.batch import Batch, LabelledBatch
from pyrecipe.actions.model.networks import Tagger
from pyrecipe.actions.model.operations import Operations
from pyrecipe.actions.settings import Settings
from pyrecipe.nn import revert

EPOCH_WORK, PLAIN = "An epoch of the default preset", "plain torch"


class _PackedBatch(Batch):
    def packed(self, data: Tensor) -> PackedSequence:
        return PackedSequence(data, self.batch_sizes)


class _TunedOperations(Operations):
    def dropout(self, input: Tensor, rate: float) -> Tensor:
        """Draws 16 random bits a value on the CPU. Torch's 64 would cost a tenth of a step."""
        if not input.is_cpu:
            return super().dropout(input, rate)
        bits = torch.empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: input.numel()].view(input.shape)
        is_kept = draws >= int(rate * 2**16) - 2**15
        return input * is_kept.to(input.dtype).mul_(1 / (1 - rate))


def plain_network(network: Tagger) -> Tagger:
    """Returns a copy on nn.GRU, with the dense gradients that torch's RMSprop needs."""
    plain = revert(copy.deepcopy(network))
    plain.embedding.sparse = False
    for layer in plain.layers:
        layer.flatten_parameters()
    return plain


def plain_batch(labelled: LabelledBatch, device: torch.device) -> LabelledBatch:
    """Moves a batch with no spare tokens to `device`, apart from the sizes that nn.GRU reads."""
    moved = labelled.to(device)
    batch = _PackedBatch(*moved.batch._replace(batch_sizes=labelled.batch.batch_sizes))
    return moved._replace(batch=batch)


def plain_loss(network: Tagger, labelled: LabelledBatch, dtype: torch.dtype) -> Tensor:
    batch, targets, size = labelled
    with torch.autocast(batch.rows.device.type, dtype, enabled=dtype != torch.float32):
        logits = network(batch, _TunedOperations())
    losses = [
        binary_cross_entropy_with_logits(logits[name].float(), *targets[name], reduction="sum")
        for name in logits
    ]
    return torch.stack(losses).sum() / size


def epoch_seconds(
    network: Tagger, batches: list[LabelledBatch], settings: Settings, dtype: torch.dtype
) -> float:
    """Returns the best time of an epoch after the first, on batches that are cut beforehand."""
    parameters, times = list(network.train().parameters()), []
    optimizer = torch.optim.RMSprop(parameters, settings.lr, settings.alpha, foreach=True)
    for _ in range(settings.epochs):
        finish(parameters[0].device)
        start = time.perf_counter()
        for labelled in batches:
            optimizer.zero_grad()
            plain_loss(network, labelled, dtype).backward()
            nn.utils.clip_grad_norm_(parameters, settings.clip, foreach=True)
            optimizer.step()
        finish(parameters[0].device)
        times.append(time.perf_counter() - start)
    return min(times[1:])
