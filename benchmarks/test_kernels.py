"""Each kernel of the paper's first layer by itself, against its floor."""

from functools import partial

import pytest
import torch

from benchmarks.paper_step import FIRST, VOCABULARY
from benchmarks.results import OURS
from benchmarks.workload import batches
from pyrecipe import ops
from pyrecipe.ops.backend import Gradients, Layer, as_weights
from pyrecipe.ops.devices import layer_backend, update_backend
from pyrecipe.runtime.cells import cell_named

pytestmark = pytest.mark.sides({OURS: []})
WORK = "Kernels"
SETTINGS = torch.tensor(1e-4, dtype=torch.float64), 0.99, 1e-3, 0.0, 0.0, False


@pytest.fixture
def draw(variant, device):
    return lambda *shape: torch.rand(shape, device=device, dtype=variant.dtype) / FIRST**0.5


@pytest.mark.parametrize("size", [8, 64, 256])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_recurrence(timer, draw, corpus, device, direction, size):
    ids = batches(size, VOCABULARY, corpus, device)[0].ids
    tokens, table = len(ids.data), draw(VOCABULARY, 3 * FIRST)
    weights = as_weights([table.t(), draw(3 * FIRST, FIRST) / FIRST**0.5])
    layer = Layer(
        cell_named("gru"), ids.data, [weights], ids.batch_sizes, size, len(ids.batch_sizes)
    )
    output, last = draw(tokens, FIRST), [draw(1, size, FIRST)]
    saved, backend = draw(1, tokens, layer.cell.saved_width(FIRST)), layer_backend(table)
    if direction == "forward":
        call = partial(backend.forward, layer, [], output, last, saved)
    else:
        nothing = Gradients(None, [[None] * 5], [])
        call = partial(backend.backward, layer, output, last, saved, False, nothing)
    flops = 6 * FIRST**2 * (tokens - size)
    timer(WORK, f"{direction} recurrence, batch {size}", [call], flops, weights.weight_hh.nbytes)


def test_token_sums(timer, draw, corpus, device):
    ids = batches(256, VOCABULARY, corpus, device)[0].ids.data
    rows = draw(len(ids), 3 * FIRST)
    call = partial(update_backend(rows).sum_by_token, rows, ids, VOCABULARY, rows.dtype)
    traffic = rows.nbytes + len(ids.unique()) * rows[0].nbytes
    timer(WORK, "gradient by token, batch 256", [call], traffic=traffic)


def test_rmsprop(timer, draw):
    weight, grad, mean_square = (draw(VOCABULARY, 3 * FIRST) for _ in range(3))
    call = partial(ops.rmsprop_, [weight], [grad], [mean_square], [], [], [], *SETTINGS)
    timer(WORK, f"RMSprop, {weight.numel() / 1e6:.0f}M weights", [call], traffic=5 * weight.nbytes)
