"""The folder of a run: what it holds, what it protects, and resuming from it."""

import itertools
import json
import math

import pytest
import torch

import pyrecipe
from pyrecipe.actions.model.serialization import ModelFolder
from pyrecipe.actions.training import checkpoint
from pyrecipe.actions.training.step import TrainStep
from pyrecipe.actions.training.trainer import DivergenceWarning
from pyrecipe.errors import InputError, PyrecipeError

STEPS_PER_EPOCH = 5


def model_files(folder):
    """The model's description, which names its weights by their digest."""
    return (folder / "model.json").read_bytes()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def at_step(monkeypatch):
    """Calls `event(step)` before the training step of the given number."""

    def install(number, event):
        original, counter = TrainStep.__call__, itertools.count(1)

        def call(step, *arguments):
            if next(counter) == number:
                event(step)
            return original(step, *arguments)

        monkeypatch.setattr(TrainStep, "__call__", call)

    return install


def interrupt(step):
    raise KeyboardInterrupt


def poison(step):
    step.network.get_parameter("heads.states.output.bias").data.fill_(math.nan)


def test_a_run_leaves_a_model_a_log_and_a_curve(trainer, sentences, tmp_path):
    model = trainer().fit(sentences, out=tmp_path)
    assert pyrecipe.load(tmp_path).evaluate(sentences) == model.evaluate(sentences)
    log = [json.loads(line) for line in (tmp_path / "training-log.jsonl").read_text().splitlines()]
    assert [row["epoch"] for row in log] == [1, 2]
    assert log[1]["loss"] < log[0]["loss"]
    assert (tmp_path / "training-curve.png").read_bytes().startswith(b"\x89PNG")
    ModelFolder(tmp_path).check(overwrite=True)  # Each file is recognised as ours.


@pytest.mark.usefixtures("no_curve")
class TestResume:
    @pytest.mark.parametrize("step", [2, 8, 18])
    @pytest.mark.parametrize(
        ("preset", "settings"), [("default", {}), ("paper", {}), ("paper", {"optimizer": "adamw"})]
    )
    def test_it_equals_an_unbroken_run(
        self, trainer, sentences, tmp_path, at_step, preset, settings, step
    ):
        fit = trainer(preset, epochs=5, **settings).fit
        fit(sentences, out=tmp_path / "whole")
        at_step(step, interrupt)
        with pytest.raises(KeyboardInterrupt):
            fit(sentences, out=tmp_path / "broken")
        if step > STEPS_PER_EPOCH:
            pyrecipe.load(tmp_path / "broken")
        fit(sentences, out=tmp_path / "broken", resume=True)
        assert model_files(tmp_path / "broken") == model_files(tmp_path / "whole")

    @pytest.mark.parametrize("preset", ["default", "paper"])
    def test_more_epochs_equal_a_longer_run(self, trainer, sentences, tmp_path, preset):
        trainer(preset, epochs=6).fit(sentences, out=tmp_path / "long")
        for epochs in (3, 3, 6):
            trainer(preset, epochs=epochs).fit(sentences, out=tmp_path / "short", resume=True)
        assert model_files(tmp_path / "short") == model_files(tmp_path / "long")
        with pytest.raises(InputError, match="6 epochs are done"):
            trainer(preset, epochs=5).fit(sentences, out=tmp_path / "long", resume=True)

    def test_the_tagger_resumes_too(self, trainer, sentences, recipes, tmp_path, at_step, capsys):
        fit = trainer(labeller="tagger").fit
        fit(sentences + recipes, out=tmp_path / "whole")
        at_step(100, interrupt)
        with pytest.raises(KeyboardInterrupt):
            fit(sentences + recipes, out=tmp_path / "broken")
        fit(sentences + recipes, out=tmp_path / "broken", resume=True)
        assert "resuming the tagger after epoch 3" in capsys.readouterr().err
        assert model_files(tmp_path / "broken") == model_files(tmp_path / "whole")

    def test_changes_are_refused(self, trainer, sentences, tmp_path):
        trainer().fit(sentences, out=tmp_path)
        before = contents(tmp_path)
        with pytest.raises(InputError, match=r"hidden_sizes was \[8\], and is now \[9\]"):
            trainer(hidden_sizes=[9]).fit(sentences, out=tmp_path, resume=True)
        with pytest.raises(InputError, match="training data has changed"):
            trainer().fit([s | {"states": []} for s in sentences], out=tmp_path, resume=True)
        assert contents(tmp_path) == before

    def test_a_checkpoint_has_each_mean_square_once(self, trainer, sentences, tmp_path):
        trainer().fit(sentences, out=tmp_path)
        saved = checkpoint.read_state(tmp_path / "checkpoint.safetensors")["optimizer"]
        without = [key for key, state in saved["state"].items() if "square_avg" not in state]
        assert without == list(saved["deferred"]) != []

    def test_a_truncated_checkpoint_is_named(self, trainer, sentences, tmp_path):
        trainer().fit(sentences, out=tmp_path)
        path = tmp_path / "checkpoint.safetensors"
        path.write_bytes(path.read_bytes()[:-9])
        with pytest.raises(InputError, match=r"checkpoint\.safetensors: is truncated"):
            trainer().fit(sentences, out=tmp_path, resume=True)

    def test_a_model_with_no_checkpoint_is_left_alone(self, trainer, sentences, tmp_path):
        trainer().fit(sentences).save(tmp_path)
        with pytest.raises(InputError, match="no checkpoint"):
            trainer().fit(sentences, out=tmp_path, resume=True)


@pytest.mark.usefixtures("no_curve")
class TestOut:
    def test_an_earlier_model_is_replaced_only_when_told(self, trainer, sentences, tmp_path):
        mine = {"notes.txt": b"a", "weights-0123456789abcdef.safetensors": b"b"}
        for name, content in mine.items():
            (tmp_path / name).write_bytes(content)
        trainer().fit(sentences, out=tmp_path)
        before = contents(tmp_path)
        with pytest.raises(InputError, match="holds an earlier model"):
            trainer(seed=1).fit(sentences, out=tmp_path)
        assert contents(tmp_path) == before
        trainer(seed=1).fit(sentences, out=tmp_path, overwrite=True)
        assert pyrecipe.load(tmp_path).settings.seed == 1
        assert mine.items() <= contents(tmp_path).items()

    @pytest.mark.parametrize(
        "name", ["model.json", "checkpoint.safetensors", "training-log.jsonl", "training-curve.png"]
    )
    def test_no_other_file_is_ever_replaced(self, trainer, sentences, tmp_path, name):
        (tmp_path / name).write_text("{}")
        with pytest.raises(InputError, match="will not be overwritten"):
            trainer().fit(sentences, out=tmp_path, overwrite=True)
        with pytest.raises(InputError, match="is a file"):
            trainer().fit(sentences, out=tmp_path / name, overwrite=True)
        assert contents(tmp_path) == {name: b"{}"}

    @pytest.mark.parametrize(("labeller", "step"), [("auto", 2), ("tagger", 8 * 30 + 2)])
    def test_an_earlier_run_stays_until_the_new_one_has_a_model(
        self, trainer, sentences, recipes, tmp_path, at_step, labeller, step
    ):
        trainer().fit(sentences, out=tmp_path)
        before, new = contents(tmp_path), trainer(labeller=labeller)
        with pytest.raises(InputError, match="needs sentences"):
            trainer(labeller="tagger").fit(recipes, out=tmp_path, overwrite=True)
        at_step(step, interrupt)
        with pytest.raises(KeyboardInterrupt):
            new.fit(sentences + recipes, out=tmp_path, overwrite=True)
        assert (contents(tmp_path), new.can_resume) == (before, False)
        with pytest.raises(InputError, match="cannot resume"):
            new.fit(sentences + recipes, out=tmp_path, resume=True)

        new.fit(sentences + recipes, out=tmp_path, overwrite=True)
        assert new.can_resume
        assert (tmp_path / "checkpoint-tagger.safetensors").exists() == (labeller == "tagger")
        trainer().fit(sentences, out=tmp_path, overwrite=True)
        assert contents(tmp_path).keys() == before.keys()

    def test_two_runs_cannot_share_a_folder(self, trainer, sentences, tmp_path):
        with (
            ModelFolder(tmp_path).claim(overwrite=False),
            pytest.raises(InputError, match="another"),
        ):
            trainer().fit(sentences, out=tmp_path, overwrite=True)

    def test_a_loss_that_is_not_finite_keeps_the_last_good_model(
        self, trainer, sentences, tmp_path, at_step
    ):
        good = trainer().fit(sentences)
        at_step(2 * STEPS_PER_EPOCH + 1, poison)
        with pytest.warns(DivergenceWarning, match="finite in epoch 3.*kept the model of epoch"):
            kept = trainer(epochs=5).fit(sentences, out=tmp_path)
        for model in (kept, pyrecipe.load(tmp_path)):
            torch.testing.assert_close(model.state_dict(), good.state_dict(), rtol=0, atol=0)

    def test_with_no_good_model_it_is_an_error(self, trainer, sentences, tmp_path, at_step):
        at_step(1, poison)
        with pytest.raises(PyrecipeError, match="finite in epoch 1"):
            trainer().fit(sentences, out=tmp_path)
        assert not (tmp_path / "model.json").exists()


def test_a_checkpoint_keeps_any_nesting(tmp_path):
    state = {"a": {0: torch.arange(3), "tensor": (0.1, None)}, "b": [[True, "x"], {}]}
    path = tmp_path / "state"
    path.write_bytes(checkpoint.dump({"run": 1}, state))
    assert checkpoint.read_fingerprint(path) == {"run": 1}
    assert repr(checkpoint.read_state(path)) == repr(state)
