"""The tan loss, forward and backward. It is a kernel on CUDA only."""

import pytest
import torch

from benchmarks.paper_step import eager_tan_loss
from benchmarks.results import OURS
from benchmarks.workload import ACTIONS
from pyrecipe.nn import TanLoss

LOSSES = {
    OURS: lambda: TanLoss(from_logits=True),
    "eager PyTorch": lambda: eager_tan_loss,
    "torch.compile": lambda: torch.compile(eager_tan_loss, dynamic=True, fullgraph=True),
}


@pytest.mark.parametrize("size", [8, 64, 256])
@pytest.mark.sides({side: [] for side in LOSSES})
def test_loss(timer, variant, device, size):
    if device.type != "cuda":
        pytest.skip("on the CPU the loss is plain torch operations")
    loss = LOSSES[variant.side]()
    logits = torch.randn(size, ACTIONS, device=device, dtype=variant.dtype, requires_grad=True)
    target = (torch.rand(size, ACTIONS, device=device) < 0.01).float()
    traffic = 2 * logits.nbytes + target.nbytes
    # Apart, since without a graph the launches are nearly all of the time.
    work = "Tan loss in a graph" if variant.graphed else "Tan loss"
    timer(
        work,
        f"batch {size}",
        [lambda: torch.autograd.grad(loss(logits, target), logits)],
        0,
        traffic,
    )
