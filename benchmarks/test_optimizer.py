"""RMSprop and clipping on many small tensors, where the cost of each tensor counts most."""

from functools import partial

import pytest
import torch

from benchmarks.results import OURS
from pyrecipe import optim

PEER = "torch's foreach"
TENSORS = 200

pytestmark = [pytest.mark.sides({OURS: [], PEER: []}), pytest.mark.parametrize("size", [64, 1024])]


@pytest.fixture
def parameters(variant, device, size):
    weights = [torch.randn(size, device=device, dtype=variant.dtype) for _ in range(TENSORS)]
    for weight in weights:
        weight.grad = torch.randn_like(weight)
    return weights


def test_update(timer, variant, parameters, size):
    kind = optim.RMSprop if variant.side == OURS else torch.optim.RMSprop
    optimizer = kind(parameters, 1e-4, eps=1e-3, foreach=True, capturable=variant.graphed)
    work = "Optimizer in a graph" if variant.graphed else "Optimizer"
    timer(work, f"RMSprop, {TENSORS} tensors of {size}", [optimizer.step] * 10)


def test_clipping(timer, variant, parameters, size):
    clipping = optim if variant.side == OURS else torch.nn.utils
    call = partial(clipping.clip_grad_norm_, parameters, 1.0, foreach=True)
    work = "Optimizer in a graph" if variant.graphed else "Optimizer"
    timer(work, f"clip_grad_norm_, {TENSORS} tensors of {size}", [call] * 10)
