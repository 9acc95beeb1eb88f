import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from pyrecipe.actions.corpus import Capacity
from pyrecipe.actions.replay import shared_capacity
from pyrecipe.actions.run import Run

each_preset = pytest.mark.parametrize("preset", ["default", "paper"])
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
NO_DROPOUT = {"dropout": 0, "word_dropout": 0}


@pytest.fixture
def uneven(sentences):
    """Sentences of several lengths."""
    return [s | {"text": s["text"] + " Now." * (index % 3)} for index, s in enumerate(sentences)]


@pytest.fixture
def runs(monkeypatch):
    """Every Run that training makes."""
    made = []

    def make(*arguments):
        made.append(Run(*arguments))
        return made[-1]

    monkeypatch.setattr("pyrecipe.actions.trainer.Run", make)
    return made


@settings(derandomize=True)
@given(st.integers(1, 10**6), st.integers(1, 10**4))
def test_a_shared_capacity_is_enough_and_wastes_little(tokens, steps):
    capacity = shared_capacity(Capacity(tokens, steps))
    assert tokens <= capacity.tokens <= max(tokens + 31, tokens * 1.125)
    assert steps <= capacity.steps
    assert shared_capacity(capacity) == capacity


@each_preset
def test_spare_capacity_changes_neither_loss_nor_gradients(trainer, uneven, runs, preset):
    trainer(preset, **NO_DROPOUT).fit(uneven)
    step, data, chosen = runs[0].step, runs[0].train, torch.tensor([7, 0, 11, 5])

    def results(capacity):
        loss = step.loss(data.lesson(chosen, capacity, 4))
        return [loss, *(grad.to_dense() for grad in torch.autograd.grad(loss, step.parameters))]

    needed = data.corpus.capacity(chosen)
    torch.testing.assert_close(results(shared_capacity(needed)), results(needed))


@each_preset
def test_one_batch_can_be_copied_over_another(trainer, uneven, runs, preset):
    """As a graph's input is."""
    trainer(preset, **NO_DROPOUT).fit(uneven)
    step, data = runs[0].step, runs[0].train
    first, second = (data.lesson(torch.arange(n, n + 4), Capacity(32, 64), 4) for n in (0, 7))
    assert step.loss(first) != step.loss(second)
    for buffer, tensor in zip(first.tensors(), second.tensors(), strict=True):
        buffer.copy_(tensor)
    assert step.loss(first) == step.loss(second)


@each_preset
def test_forward_and_backward_read_no_value(trainer, uneven, runs, preset):
    """Meta tensors have none, so whatever would wait for a GPU fails on them."""
    model = trainer(preset, optimizer="adamw").fit(uneven)
    step, lesson = runs[0].step, runs[0].train.lesson(torch.arange(4), Capacity(32, 64), 4)
    step.forward, step.device = model.network.to("meta").train(), torch.device("meta")
    step.loss(lesson).backward()
    assert all(parameter.grad.is_meta for parameter in model.parameters())


@each_preset
def test_bfloat16_training_follows_float32(trainer, uneven, preset):
    losses = []
    for precision in "float32", "bfloat16":
        fitter = trainer(preset, precision=precision)
        assert next(fitter.fit(uneven).parameters()).dtype == torch.float32
        losses.append(fitter.log[-1]["loss"])
    assert losses[0] != losses[1]
    assert losses[0] == pytest.approx(losses[1], rel=0.05)


@needs_gpu
@pytest.mark.gpu
@each_preset
@pytest.mark.parametrize("optimizer", ["rmsprop", "adamw"])
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_replayed_training_follows_the_cpu(trainer, uneven, preset, optimizer, precision):
    options = NO_DROPOUT | {"optimizer": optimizer, "precision": precision, "epochs": 3}
    here, there = (trainer(preset, device=device, **options) for device in ("cpu", "cuda"))
    here.fit(uneven)
    assert len(there.fit(uneven).predict(["Chop the figs.", ""])) == 2
    losses = [[row["loss"] for row in fitter.log] for fitter in (here, there)]
    assert losses[1] == pytest.approx(losses[0], rel=0.03)


@needs_gpu
@pytest.mark.gpu
@each_preset
def test_a_resumed_run_on_a_gpu_repeats_an_unbroken_one(trainer, uneven, tmp_path, preset):
    unbroken = trainer(preset, device="cuda", epochs=4).fit(uneven)
    trainer(preset, device="cuda").fit(uneven, out=tmp_path)
    resumed = trainer(preset, device="cuda", epochs=4).fit(uneven, out=tmp_path, resume=True)
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)
