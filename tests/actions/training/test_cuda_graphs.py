from unittest.mock import MagicMock

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from pyrecipe.actions.data.batch import Capacity
from pyrecipe.actions.training.cuda_graphs import GraphedStep, fits_on_gpu, shared_capacity
from pyrecipe.actions.training.loop import TrainingLoop

each_preset = pytest.mark.parametrize("preset", ["default", "paper"])
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
NO_DROPOUT = {"dropout": 0, "word_dropout": 0}


@pytest.fixture
def uneven(sentences):
    """Sentences of several lengths."""
    return [s | {"text": s["text"] + " Now." * (index % 3)} for index, s in enumerate(sentences)]


@pytest.fixture
def runs(monkeypatch):
    """Every TrainingLoop that training makes."""
    made = []

    def make(*arguments):
        made.append(TrainingLoop(*arguments))
        return made[-1]

    monkeypatch.setattr("pyrecipe.actions.training.trainer.TrainingLoop", make)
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
        loss = step.loss(data.batch(chosen, capacity, 4))
        return [loss, *(grad.to_dense() for grad in torch.autograd.grad(loss, step.parameters))]

    needed = data.corpus.capacity(chosen)
    torch.testing.assert_close(results(shared_capacity(needed)), results(needed))


@each_preset
def test_cutting_forward_and_backward_read_no_value(trainer, uneven, runs, preset):
    """Meta tensors have none, so whatever would wait for a GPU fails on them."""
    model, meta = trainer(preset, optimizer="adamw").fit(uneven), torch.device("meta")
    step, data = runs[0].step, runs[0].train.to(meta)
    step.forward, step.device = model.network.to(meta).train(), meta
    step.loss(data.batch(torch.arange(4, device=meta), Capacity(32, 64), 4)).backward()
    assert all(parameter.grad.is_meta for parameter in model.parameters())


def test_phrases_suit_graphs_and_several_processes(trainer, uneven, runs):
    marked = [s | {"food_spans": [[0, s["text"].index(" ")]]} for s in uneven[::2]]
    model, meta = trainer(optimizer="adamw", **NO_DROPOUT).fit(marked + uneven[1::2]), "meta"
    step, data, chosen = runs[0].step, runs[0].train, torch.arange(4)
    assert model.network.phrases is not None
    needed = data.corpus.capacity(chosen)
    losses = [step.loss(data.batch(chosen, c, 4)) for c in (needed, shared_capacity(needed))]
    torch.testing.assert_close(*losses)
    # DistributedDataParallel waits for every gradient, from a process with no sentences too.
    assert not any(
        g.any() for g in torch.autograd.grad(step.loss(data.empty_batch()), step.parameters)
    )
    step.forward, step.device = model.network.to(meta).train(), torch.device(meta)
    step.loss(data.to(meta).batch(chosen.to(meta), Capacity(32, 64), 4)).backward()


def test_a_graph_cuts_its_batch_from_indices(trainer, uneven, runs, monkeypatch):
    trainer().fit(uneven)
    calls, data = MagicMock(), runs[0].train
    calls.step.device = torch.device("cpu")
    monkeypatch.setattr("pyrecipe.actions.training.cuda_graphs.torch", calls)
    monkeypatch.setattr("pyrecipe.actions.training.cuda_graphs.gc", calls)
    monkeypatch.setattr(torch.Tensor, "pin_memory", torch.Tensor.clone)
    replay = GraphedStep(calls.step, data)
    replay.on_device.batch = calls.cut
    for sentences in [0, 1], [5, 3]:
        replay(torch.tensor(sentences))
    names = [name for name, *_ in calls.mock_calls]
    captured = names[names.index("collect") : names.index("cuda.graph().__exit__")]
    assert captured == ["collect", "cuda.graph", "cuda.graph().__enter__", "cut", "step"]
    assert (names.count("cut"), names.count("cuda.CUDAGraph().replay")) == (2, 1)
    assert calls.cut.call_args.args[0].tolist() == [5, 3]


@pytest.mark.parametrize(("times", "expected"), [(2, False), (4, True)])
def test_data_goes_to_a_gpu_only_with_room_to_spare(
    trainer, uneven, runs, monkeypatch, times, expected
):
    trainer().fit(uneven)
    notes, data = [], runs[0].train
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (times * data.nbytes, 0))
    for name in "memory_reserved", "memory_allocated":
        monkeypatch.setattr(torch.cuda, name, lambda _: 0)
    assert fits_on_gpu(data, torch.device("cuda"), notes.append) == expected
    assert ["without CUDA graphs" in note for note in notes] == [True] * (not expected)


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
