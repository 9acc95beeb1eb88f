"""One dense layer, forward and backward. On a GPU, nn.GRU is cuDNN with flattened weights."""

from functools import partial

import pytest
import torch
from torch.nn.utils.rnn import PackedSequence, pad_packed_sequence

from benchmarks.paper_step import VOCABULARY
from benchmarks.results import OURS
from benchmarks.workload import batches
from pyrecipe.nn import GRU

pytestmark = pytest.mark.sides({OURS: [], "nn.GRU": ["padded"]})


@pytest.fixture
def time_layer(timer, variant, device):
    def time(work, case, hidden, all_batch_sizes):
        kind = GRU if variant.side == OURS else torch.nn.GRU
        layer = kind(hidden, hidden, device=device, dtype=variant.dtype)

        def both_passes(leaf, batch_sizes):
            if leaf.dim() == 3:
                output = layer(leaf)[0]
            else:
                output = layer(PackedSequence(leaf, batch_sizes))[0].data
            torch.autograd.grad(output, [leaf, *layer.parameters()], leaf.detach())

        calls, products = [], 0
        for batch_sizes in all_batch_sizes:
            tokens = int(batch_sizes.sum())
            leaf = torch.randn(tokens, hidden, device=device, dtype=variant.dtype)
            # With nothing to pad, packing would only slow a CPU's nn.GRU down.
            is_full = device.type == "cpu" and batch_sizes[0] == batch_sizes[-1]
            if variant.option == "padded" or is_full:
                leaf = pad_packed_sequence(PackedSequence(leaf, batch_sizes))[0]
            calls.append(partial(both_passes, leaf.requires_grad_(), batch_sizes))
            products += 2 * tokens - int(batch_sizes[0])
        timer(work, case, calls, flops=18 * hidden**2 * products / len(calls))

    return time


@pytest.mark.parametrize("size", [8, 64, 256])
@pytest.mark.parametrize("hidden", [256, 800, 1600])
def test_sentences(time_layer, corpus, device, size, hidden):
    sizes = [batch.ids.batch_sizes for batch in batches(size, VOCABULARY, corpus, device)]
    time_layer("Dense layer on sentences", f"hidden {hidden}, batch {size}", hidden, sizes)


@pytest.mark.parametrize("hidden", [64, 256, 800])
def test_long_sequences(time_layer, hidden):
    time_layer(
        "Dense layer on 8 sequences of 512", f"hidden {hidden}", hidden, [torch.full((512,), 8)]
    )
