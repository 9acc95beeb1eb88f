"""One dense layer, forward and backward, on packed sentences."""

import pytest
import torch
from torch.nn.utils.rnn import PackedSequence

from benchmarks.paper_step import VOCABULARY
from benchmarks.results import OURS, Entry
from benchmarks.workload import batches
from pyrecipe.nn import GRU

LAYERS = {OURS: GRU, "nn.GRU": torch.nn.GRU}


@pytest.mark.parametrize("side", LAYERS)
@pytest.mark.parametrize("size", [8, 64, 256])
@pytest.mark.parametrize("hidden", [64, 256, 800])
def test_layer(timer, corpus, device, side, size, hidden):
    layer = LAYERS[side](hidden, hidden).to(device)
    inputs = [
        PackedSequence(
            torch.randn(batch.tokens, hidden, device=device, requires_grad=True),
            batch.ids.batch_sizes,
        )
        for batch in batches(size, VOCABULARY, corpus, device)
    ]

    def work():
        for input in inputs:
            output = layer(input)[0].data
            torch.autograd.grad(output, [input.data, *layer.parameters()], input.data)

    tokens = sum(len(input.data) for input in inputs) / len(inputs)
    entry = Entry("Dense layer, forward and backward", f"hidden {hidden}, batch {size}", side)
    timer(entry, work, len(inputs), flops=18 * hidden**2 * (2 * tokens - size))
