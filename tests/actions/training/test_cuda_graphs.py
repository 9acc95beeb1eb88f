import warnings
from contextlib import contextmanager, nullcontext
from unittest.mock import MagicMock

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from pyrecipe.actions.data.batch import Capacity
from pyrecipe.actions.training.cuda_graphs import GraphedStep, fits_on_gpu, shared_capacity
from pyrecipe.actions.training.loop import TrainingLoop
from pyrecipe.errors import KernelFallback
from pyrecipe.nn import GRU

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


@settings(derandomize=True)
@given(st.integers(1, 10**6), st.integers(1, 10**4))
def test_few_steps_are_spare_where_each_is_launched(tokens, steps):
    capacity = shared_capacity(Capacity(tokens, steps), launches_each_step=True)
    assert capacity.tokens == shared_capacity(Capacity(tokens, steps)).tokens
    assert steps <= capacity.steps <= max(steps + 7, steps * 1.125)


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
    assert "phrases" in model.network.token_layers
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
    captured = names[names.index("cuda.graph") : names.index("cuda.graph().__exit__")]
    assert names.index("collect") < names.index("cuda.graph")
    assert captured == ["cuda.graph", "cuda.graph().__enter__", "cut", "step"]
    assert (names.count("cut"), names.count("cuda.CUDAGraph().replay")) == (2, 1)
    assert calls.cut.call_args.args[0].tolist() == [5, 3]


class FakeCuda(MagicMock):
    """torch.cuda for the CPU. Each capture after the first `captures` fails, as torch's would."""

    def _get_child_mock(self, **options):
        return MagicMock(**options)

    def device(self, _):
        return nullcontext()

    @contextmanager
    def stream(self, stream):
        before, self.current = self.current, stream
        try:
            yield
        finally:
            self.current = before

    @contextmanager
    def graph(self, graph, pool, stream):
        before, self.current, self.is_capturing = self.current, stream, True
        self.captures -= 1
        try:
            yield
        finally:
            self.is_capturing = False
            if self.captures < 0:
                raise RuntimeError("operation failed due to a previous error during capture")
            self.current = before


@pytest.fixture
def fake_gpu(monkeypatch):
    """Makes training take its steps through GraphedStep. A replay there computes nothing."""
    fake, take = MagicMock(), GraphedStep._take
    fake.cuda = cuda = FakeCuda(current="default", is_capturing=False, captures=99, path="block")
    cuda.loops, cuda.taken, cuda.bindings = [], [], fake._C

    def make(*arguments):
        cuda.loops.append(loop := TrainingLoop(*arguments))
        loop.graphed_step = GraphedStep(loop.step, loop.train)
        return loop

    def take_or_record(self, sentences, capacity):
        if not cuda.is_capturing:
            cuda.taken.append(capacity)
            monkeypatch.setattr(GRU, "last_path", cuda.path)
            return take(self, sentences, capacity)
        if cuda.captures < 0:
            self.step.parameters[-1].grad.fill_(torch.nan)
            raise RuntimeError("operation not permitted when stream is capturing\nAdvice.")
        return torch.zeros(())

    monkeypatch.setattr("pyrecipe.actions.training.cuda_graphs.torch", fake)
    monkeypatch.setattr("pyrecipe.actions.training.cuda_graphs.gc", fake.gc)
    monkeypatch.setattr("pyrecipe.actions.training.trainer.TrainingLoop", make)
    monkeypatch.setattr(GraphedStep, "_take", take_or_record)
    monkeypatch.setattr(torch.Tensor, "pin_memory", torch.Tensor.clone)
    return cuda


@pytest.mark.parametrize("optimizer", ["rmsprop", "adamw"])
@pytest.mark.parametrize(
    ("path", "cause"), [("block", "when stream is capturing$"), ("reference", "on the host$")]
)
def test_training_goes_on_if_no_graph_can_be_captured(
    trainer, uneven, request, optimizer, path, cause
):
    expected = trainer(optimizer=optimizer, **NO_DROPOUT).fit(uneven)
    cuda = request.getfixturevalue("fake_gpu")
    cuda.captures, cuda.path = 0, path
    with pytest.warns(KernelFallback, match=cause) as caught:
        found = trainer(optimizer=optimizer, **NO_DROPOUT).fit(uneven)
    assert len(caught) == 1
    assert len(cuda.taken) == 2 * cuda.loops[0].train.steps
    assert cuda.captures == (0 if path == "reference" else -1)
    assert all(capacity.steps <= 8 for capacity in cuda.taken[1:])
    torch.testing.assert_close(found.state_dict(), expected.state_dict(), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("torch_cleans_up", [False, True])
def test_a_failed_capture_leaves_nothing_behind(trainer, uneven, fake_gpu, torch_cleans_up):
    trainer().fit(uneven)
    graphed, bindings = fake_gpu.loops[0].graphed_step, fake_gpu.bindings
    assert graphed.graphs
    fake_gpu.captures = 0
    bindings._cuda_endAllocateToPool.side_effect = RuntimeError if torch_cleans_up else None
    with pytest.warns(KernelFallback):
        assert graphed(torch.tensor([3])).isfinite()
    generator = fake_gpu.default_generators[0]
    generator.graphsafe_set_state.assert_called_once_with(generator.clone_state())
    assert bindings._cuda_releasePool.call_count == (not torch_cleans_up)
    assert fake_gpu.current == "default"
    assert not graphed.graphs
    assert all(parameter.grad is None for parameter in graphed.step.parameters)


@pytest.mark.parametrize(("path", "steps"), [("general", 8), ("block", 64), ("persistent", 64)])
def test_only_the_general_paths_graphs_have_tight_steps(trainer, uneven, fake_gpu, path, steps):
    fake_gpu.path = path
    trainer(epochs=3).fit(uneven)
    (loop,) = fake_gpu.loops
    assert {capacity.steps for _, capacity in loop.graphed_step.graphs} == {steps}
    assert len(fake_gpu.taken) + fake_gpu.CUDAGraph().replay.call_count == 3 * loop.train.steps


def test_adamw_does_not_warn_of_a_step_outside_a_graph(trainer, uneven, runs, monkeypatch):
    """Torch has such a warning, but starts each optimizer as if it had been given."""
    trainer(optimizer="adamw").fit(uneven)
    optimizer = runs[0].step.optimizer
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "current_stream", lambda: MagicMock(is_capturing=bool))
    optimizer.param_groups[0]["capturable"] = True
    with warnings.catch_warnings(action="error"):
        optimizer.step()
    vars(optimizer).pop("_warned_capturable_if_run_uncaptured")
    with pytest.warns(UserWarning, match="capturable"):  # So the test does reach it.
        optimizer.step()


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


@needs_gpu
@pytest.mark.gpu
@pytest.mark.parametrize("optimizer", ["rmsprop", "adamw"])
def test_training_survives_a_capture_that_cuda_refuses(trainer, uneven, monkeypatch, optimizer):
    def losses():
        fitter = trainer(device="cuda", optimizer=optimizer)
        fitter.fit(uneven)
        return [row["loss"] for row in fitter.log]

    def take_and_wait(*arguments):
        loss = take(*arguments)
        loss.item()
        return loss

    expected, take = losses(), GraphedStep._take
    with monkeypatch.context() as patch:
        patch.setattr(GraphedStep, "_take", take_and_wait)
        with pytest.warns(KernelFallback, match="without CUDA graphs"):
            assert losses() == pytest.approx(expected, rel=0.01)
    assert torch.cuda.current_stream() == torch.cuda.default_stream()
    torch.cuda.empty_cache()
    assert losses() == pytest.approx(expected, rel=0.01)  # With graphs again.
