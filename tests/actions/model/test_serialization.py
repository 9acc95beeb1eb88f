"""Each folder in `formats` was written by a release, and must open in every later one."""

import shutil
from pathlib import Path

import pytest

import pyrecipe
from pyrecipe.actions.model.loading import MODEL_FORMAT
from pyrecipe.actions.model.serialization import CHECKPOINT_FORMAT

FORMATS = Path(__file__).with_name("formats")

# Equation 4 for the states of the model's own sentences, as that release gave it.
ERRORS = {1: 0.276141, 2: 0.279685, 3: 0.011505}


def test_every_version_has_a_folder():
    assert list(ERRORS) == list(range(1, max(MODEL_FORMAT.version, CHECKPOINT_FORMAT.version) + 1))


@pytest.mark.parametrize("version", ERRORS)
def test_a_model_gives_what_it_gave(version):
    folder = FORMATS / str(version)
    scores = pyrecipe.load(folder).evaluate(folder / "sentences.jsonl")
    assert scores["states"]["error"] == pytest.approx(ERRORS[version], abs=1e-5)


@pytest.mark.parametrize("lexicon", [FORMATS / "lexicon.txt", None])
@pytest.mark.parametrize("version", ERRORS)
def test_a_checkpoint_resumes(version, lexicon, tmp_path, no_curve, capsys):
    folder = shutil.copytree(FORMATS / str(version), tmp_path / "run")
    sizes = {"hidden_sizes": (4,), "embedding_size": 4, "head_size": 4}
    trainer = pyrecipe.Trainer(epochs=3, lr=0.03, lexicon=lexicon, **sizes)
    model = trainer.fit(folder / "sentences.jsonl", out=folder, resume=True)
    assert "resuming the model after epoch 2" in capsys.readouterr().err
    assert model.predict(["Melt the nuts."])[0]["states"] == ["temperature:hot"]


def test_a_model_of_entities_opens_and_resumes(tmp_path, no_curve):
    folder = shutil.copytree(FORMATS / "3-entities", tmp_path / "run")
    data, sizes = folder / "sentences.jsonl", {"embedding_size": 4, "head_size": 4}
    assert pyrecipe.load(folder).evaluate(data)["entities"]["micro_f1"] == 1
    as_saved = {"lr": 0.03, "dropout": 0.4, "threshold": 0.35, "hidden_sizes": (4,)}
    trainer = pyrecipe.Trainer(epochs=3, **as_saved, **sizes)
    assert trainer.fit(data, out=folder, resume=True).evaluate(data)["entities"]["micro_f1"] == 1
