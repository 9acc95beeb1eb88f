"""A cell stepped in a loop, forward and backward, with a loss on every step's output."""

import pytest
import torch

from benchmarks.results import OURS
from pyrecipe import nn

PEER = "torch's cell"
STEPS = 40


@pytest.mark.sides({OURS: [], PEER: []})
@pytest.mark.parametrize("batch", [1, 32])
@pytest.mark.parametrize("hidden", [64, 128, 256, 512])
@pytest.mark.parametrize("name", ["GRUCell", "LSTMCell", "RNNCell"])
def test_loop(timer, variant, device, name, hidden, batch):
    if device.type != "cpu":
        pytest.skip("off the CPU our cells are torch's")
    cell = getattr(nn if variant.side == OURS else torch.nn, name)(hidden, hidden)
    frames = [torch.randn(batch, hidden, requires_grad=True) for _ in range(STEPS)]

    def loop():
        hx, outputs = None, []
        for frame in frames:
            hx = cell(frame, hx)
            outputs.append(hx[0] if name == "LSTMCell" else hx)
        torch.autograd.grad(torch.stack(outputs).sum(), [*frames, *cell.parameters()])

    timer(f"Cell, {STEPS} steps", f"{name}, {hidden} units, batch {batch}", [loop] * 3)
