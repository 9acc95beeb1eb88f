"""The benchmarks compare like with like. Nothing here is timed."""

import pytest
import torch

from benchmarks import paper_step, plain_epoch, report, test_trainer_epoch
from benchmarks.results import OURS, Result, Run
from benchmarks.variants import TF32, Variant, tf32_matmul, variants
from benchmarks.workload import batches
from pyrecipe.actions.settings import PRESETS, Settings
from pyrecipe.actions.training.loop import TrainingLoop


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


def test_torchs_default_settings_come_first():
    gpu, sides = torch.device("cuda"), {OURS: []}
    assert variants(gpu, sides)[0].precision == "float32"
    assert TF32 not in {variant.precision for variant in variants(gpu, sides)}
    assert variants(gpu, sides, with_tf32=True)[-1].precision == TF32
    with tf32_matmul(True):
        assert torch.backends.cuda.matmul.allow_tf32
    assert not torch.backends.cuda.matmul.allow_tf32


def test_the_plain_epoch_has_the_trainers_batches_loss_and_gradient(monkeypatch):
    loops, timed, results = [], [], []
    monkeypatch.setattr(test_trainer_epoch, "sentence_count", lambda _: 40)
    monkeypatch.setitem(
        PRESETS,
        "default",
        Settings(hidden_sizes=(8, 8), batch_size=16, min_steps=1),
    )
    monkeypatch.setattr(
        "pyrecipe.actions.training.trainer.TrainingLoop",
        lambda *given: loops.append(TrainingLoop(*given)) or loops[-1],
    )
    monkeypatch.setattr(
        test_trainer_epoch,
        "epoch_seconds",
        lambda *given: timed.append(given[1]) or plain_epoch.epoch_seconds(*given),
    )
    cpu = torch.device("cpu")
    test_trainer_epoch.test_default_preset(results.append, None, cpu)
    (loop,), (ready,) = loops, timed
    assert [result.side for result in results] == [OURS, plain_epoch.PLAIN]
    assert len(ready) == loop.train.steps

    ours, plain = loop.model.network, plain_epoch.plain_network(loop.model.network)
    assert {type(layer) for layer in plain.layers} == {torch.nn.GRU}
    losses = loop.step.loss(ready[0]), plain_epoch.plain_loss(plain, ready[0], torch.float32)
    torch.testing.assert_close(*losses)
    sum(losses).backward()
    torch.testing.assert_close(ours.embedding.weight.grad.to_dense(), plain.embedding.weight.grad)
