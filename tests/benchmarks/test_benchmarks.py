"""The benchmarks compare like with like. Nothing here is timed."""

import pytest
import torch

from benchmarks import paper_step, report
from benchmarks.results import OURS, Result, Run
from benchmarks.variants import Variant
from benchmarks.workload import batches


@pytest.mark.parametrize(
    ("side", "option"),
    [(paper_step.ONE_HOT, ""), (paper_step.ONE_HOT, "padded"), (paper_step.GATHER, "")],
)
def test_each_peer_computes_our_loss_and_gradient(monkeypatch, side, option):
    monkeypatch.setattr(paper_step, "FIRST", 12)
    monkeypatch.setattr(paper_step, "SECOND", 8)
    ours, peer = (
        paper_step.paper_model(Variant(name, "float32", torch.float32, option), 50, sparse=True)
        for name in (OURS, side)
    )
    weights = ours.state_dict()
    first = [weights.pop(key) for key in list(weights) if key.startswith("first.")]
    if side == paper_step.GATHER:
        names = "rows.weight", "recurrent.weight", "bias", "recurrent.bias"
        first[0] = first[0].t()
    else:
        names = [f"gru.{name}" for name in ours.first.state_dict()]
    peer.load_state_dict(weights | {f"first.{n}": w for n, w in zip(names, first, strict=True)})

    batch = batches(8, 50, None, "cpu")[0]
    losses = ours(batch, padded=False), peer(batch, padded=option == "padded")
    torch.testing.assert_close(*losses)
    sum(losses).backward()
    gradients = (model.second.weight_ih_l0.grad for model in (ours, peer))
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-4)


def test_a_side_counts_with_its_best_variant(tmp_path):
    results = [
        Result("Work", "small", OURS, "", 0.002, "s", floor=0.001),
        Result("Work", "small", "peer", "packed", 0.009, "s"),
        Result("Work", "small", "peer", "padded", 0.006, "s"),
        Result("Work", "large", "peer", "", 1.0, "s"),
    ]
    page = report.write(Run("cuda", "a card", "a rate", results), tmp_path).read_text("utf-8")
    assert "small | 2 ms | 6 ms (padded) | **3.0x** | 50% |" in " ".join(page.split())
    assert {path.suffix for path in tmp_path.iterdir()} == {".md", ".png"}
