"""Each fused part of a step gives what plain torch gives."""

import copy
import math

import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from pyrecipe.actions.data.batch import Capacity, Target
from pyrecipe.actions.model.operations import PLAIN
from pyrecipe.actions.training.cuda_graphs import shared_capacity
from pyrecipe.actions.training.fused.operations import FusedOperations, cross_entropy
from pyrecipe.actions.training.loop import TrainingLoop
from pyrecipe.actions.training.step import TrainStep
from tests.paths import EXAMPLES

FUSED = FusedOperations()
NETWORKS = [
    ("default", {"hidden_sizes": (9, 5)}),
    ("default", {"optimizer": "adamw", "embedding_size": 1, "head_size": 1}),
    ("paper", {"word_dropout": 0.3}),
    ("entities", {}),
]


@pytest.fixture
def loop_of(trainer, sentences, monkeypatch):
    """Trains on uneven sentences with every kind of label, and returns the loop."""
    made = []

    def make(*arguments):
        made.append(TrainingLoop(*arguments))
        return made[-1]

    monkeypatch.setattr("pyrecipe.actions.training.trainer.TrainingLoop", make)
    marked = [s | {"food_spans": [[0, 3]], "states_among": ["temperature:hot"]} for s in sentences]
    marked = [s | {"events": [{"span": [0, 3], "changes": s["states"]}]} for s in marked]
    marked = [s | {"entities": [[0, 8, "step"]]} for s in marked]
    short = {"text": "Chop, chop", "actions": ["chop"], "entities": [[0, 4, "verb"]]}
    data = [*marked[:9], short, *marked[9:], EXAMPLES / "sentences.jsonl"]

    def train(preset="default", **settings):
        trainer(preset, epochs=1, valid_share=0, **settings).fit(data)
        return made[-1]

    return train


@pytest.mark.parametrize("size", [1, 7, 64])
def test_the_cutter_gives_the_datasets_batch(loop_of, size):
    loop = loop_of()
    data, random = loop.train, torch.Generator().manual_seed(size)
    chosen = torch.randint(len(data.corpus), (size,), generator=random)
    expected = data.batch(chosen, data.corpus.capacity(chosen), 99)
    assert {"phrases", "changes"} <= expected.targets.keys()
    torch.testing.assert_close(loop.cut(chosen, 99), expected, rtol=0, atol=0)


@pytest.mark.parametrize("spare", [0, 5])
@pytest.mark.parametrize(("preset", "settings"), NETWORKS)
def test_the_logits_and_gradients_are_those_of_plain_torch(loop_of, preset, settings, spare):
    loop = loop_of(preset, dropout=0, **settings)
    network, chosen = loop.model.network.train(), torch.arange(0, 30, 2)
    needed = loop.train.corpus.capacity(chosen)
    batch = loop.train.batch(chosen, Capacity(*(each + spare for each in needed)), 1).batch
    torch.manual_seed(0)
    for weight in network.parameters():  # So that a tag often beats its head, and often does not.
        torch.nn.init.normal_(weight, std=0.4)

    def results(ops):
        torch.manual_seed(1)
        logits = network(batch, ops)
        loss = sum((each * torch.randn(each.shape)).sum() for each in logits.values())
        return logits, [grad.to_dense() for grad in torch.autograd.grad(loss, loop.step.parameters)]

    torch.testing.assert_close(results(FUSED), results(PLAIN), rtol=1e-4, atol=1e-4)


def test_cross_entropy_is_torchs_for_any_finite_logit():
    logits = torch.cat([torch.linspace(-30, 30, 2001), torch.tensor([0, 1e-9, 90, -90, 3e9, -3e9])])
    for value in 0.0, 0.25, 1.0:
        for logit in logits.view(-1, 1, 1)[::7].clone().requires_grad_():
            target = Target(torch.tensor([[value]]), torch.tensor([[0.5]]))
            doubles = (each.double() for each in (logit, *target))
            losses = (
                cross_entropy({"a": logit}, {"a": target}, 4),
                binary_cross_entropy_with_logits(*doubles).float() / 4,
            )
            torch.testing.assert_close(*losses, rtol=2e-6, atol=1e-12)
            grads = (torch.autograd.grad(3 * loss, logit) for loss in losses)
            torch.testing.assert_close(*grads, rtol=2e-6, atol=1e-7)


@pytest.mark.parametrize("logit", [math.nan, math.inf, -math.inf])
def test_a_logit_that_is_not_finite_spoils_the_loss(logit):
    logits = torch.zeros(3, 50).index_fill(1, torch.tensor(17), logit)
    target = Target(torch.zeros(3, 50), torch.ones(3, 50))
    assert not cross_entropy({"a": logits}, {"a": target}, 3).isfinite()


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.999])
def test_dropout_drops_its_share_and_keeps_the_mean(rate):
    torch.manual_seed(0)
    ones = torch.ones(1001, 999, requires_grad=True)
    dropped = FUSED.dropout(ones, rate)
    assert (dropped == 0).float().mean() == pytest.approx(rate, abs=2e-3)
    assert dropped.detach().mean() == pytest.approx(1, abs=0.1)
    assert torch.equal(torch.autograd.grad(dropped.sum(), ones)[0], dropped)


def test_dropout_follows_the_seed_and_draws_each_value_by_itself():
    def mask():
        return FUSED.dropout(torch.ones(4096, 64), 0.5) - 1

    torch.manual_seed(0)
    first, second = mask(), mask()
    torch.manual_seed(0)
    assert torch.equal(mask(), first)
    neighbours = [first.flatten().roll(shift) for shift in (1, 2, 3, 64, 192, 4096)]
    for other in second.flatten(), *neighbours:
        assert (first.flatten() * other).mean().abs() < 0.01  # Five standard errors.


@pytest.mark.parametrize("clip", [0, 0.01])
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_bound_update_repeats_the_optimizers(loop_of, preset, clip):
    loop = loop_of(preset, clip=clip)

    def trained(is_bound):
        step = TrainStep(copy.deepcopy(loop.model.network).train(), loop.settings, loop.group)
        torch.manual_seed(0)
        for sentences in torch.arange(24).split(4):
            if not is_bound:
                step.set_lr(loop.settings.lr)
            step(loop.cut(sentences, 4))
        state = step.optimizer.state_dict()
        return step.network.state_dict(), state["state"], state["deferred"]

    torch.testing.assert_close(trained(True), trained(False), rtol=0, atol=0)


@pytest.mark.parametrize("loss", ["cross-entropy", "tan"])
def test_the_step_that_a_gpu_takes_has_the_same_loss_and_gradients(loop_of, monkeypatch, loss):
    loop, chosen = loop_of(dropout=0, word_dropout=0, loss=loss), torch.arange(0, 30, 2)

    def results(labelled):
        value = loop.step.loss(labelled)
        return [value, *(g.to_dense() for g in torch.autograd.grad(value, loop.step.parameters))]

    expected = results(loop.cut(chosen, 20))
    monkeypatch.setattr(loop.step, "_is_fused", lambda: False)
    padded = loop.train.batch(chosen, shared_capacity(loop.train.corpus.capacity(chosen)), 20)
    torch.testing.assert_close(results(padded), expected)


@pytest.mark.parametrize("rows", [0, 1, 67])
@pytest.mark.parametrize(("width", "hidden"), [(1, 1), (17, 3), (2, 131), (515, 33)])
def test_the_products_take_any_shape_and_strides(rows, width, hidden):
    first, second = torch.nn.Linear(width, hidden), torch.nn.Linear(hidden, 1)
    input = torch.randn(width, 2 * rows, requires_grad=True)
    leaves = [input, *first.parameters(), *second.parameters()]

    def results(ops):
        strided = input.t()[::2]
        outputs = *ops.linear(strided, first, first), ops.mlp(strided, first, second)
        loss = outputs[0].sum() + outputs[1].t().square().mean(0).sum() + outputs[2].sum()
        return outputs, torch.autograd.grad(loss, leaves)

    torch.testing.assert_close(results(FUSED), results(PLAIN), rtol=1e-4, atol=1e-4)
