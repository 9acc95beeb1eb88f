import itertools
import json
from pathlib import Path

import pytest
import torch

import pyrecipe
from pyrecipe.actions.model.serialization import ModelFolder
from pyrecipe.errors import InputError

SENTENCE = "Melt the butter and whisk in the brown sugar."


@pytest.fixture
def saved(sample_model, tmp_path):
    sample_model.save(tmp_path / "model")
    return tmp_path / "model"


def test_the_sample_model_reads_the_readme_sentence(sample_model):
    states = ["composition:composed", "temperature:hot"]
    (record,) = sample_model.predict([SENTENCE])
    assert (record["actions"], record["states"]) == (["melt", "whisk"], states)


def test_a_verb_that_training_never_saw_is_its_own_lemma(sample_model):
    assert "blanch" not in sample_model.encoding.labels["actions"]
    assert sample_model.predict(["Blanch the beans."])[0]["actions"] == ["blanch"]


def test_sentences_stay_whole_and_recipes_are_split(sample_model):
    inputs = ["Stir. Bake.", {"text": " ", "actions": ["x"]}, {"steps": ["Stir. Bake."]}, ""]
    records = sample_model.predict(inputs)
    assert [record["text"] for record in records] == ["Stir. Bake.", " ", "Stir.", "Bake.", ""]
    assert records[1] == {
        "text": " ",
        "actions": [],
        "states": [],
        "events": [],
        "action_spans": [],
    }
    assert sample_model.predict([""]) == [records[-1]]
    assert sample_model.predict([]) == []


def test_a_prediction_does_not_depend_on_its_batch(sample_model):
    texts = ["Chop the onion.", "", SENTENCE, "Serve."]
    assert sample_model.predict(texts) == [sample_model.predict([text])[0] for text in texts]


def test_predictions_stream(sample_model):
    assert next(sample_model.predict_batches(itertools.repeat(SENTENCE)))[0]["text"] == SENTENCE


@pytest.mark.parametrize("bare", [SENTENCE, Path("recipe.txt"), {"text": SENTENCE}, None])
def test_predict_refuses_anything_but_a_list(sample_model, bare):
    with pytest.raises(InputError, match="takes a list"):
        sample_model.predict(bare)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_saved_model_loads_the_same(trainer, sentences, tmp_path, preset):
    model = trainer(preset).fit(sentences)
    model.save(tmp_path)
    before = torch.get_rng_state()
    loaded = pyrecipe.load(tmp_path)
    assert torch.equal(torch.get_rng_state(), before)
    assert loaded.settings == model.settings
    assert loaded.evaluate(sentences) == model.evaluate(sentences)


def test_saving_replaces_a_model_only_when_told(trainer, sentences, saved):
    other = trainer().fit(sentences)
    with pytest.raises(InputError, match="holds an earlier model"):
        other.save(saved)
    other.save(saved, overwrite=True)
    assert pyrecipe.load(saved).settings == other.settings
    assert len(list(saved.glob("*.safetensors"))) == 1


def test_a_crash_between_the_two_files_leaves_the_old_model(
    sample_model, trainer, sentences, saved, monkeypatch
):
    staged = ModelFolder.staged

    def write_weights_only(self, name, content):
        if name == "model.json":
            raise OSError("disk full")
        return staged(self, name, content)

    monkeypatch.setattr(ModelFolder, "staged", write_weights_only)
    with pytest.raises(OSError, match="disk full"):
        trainer().fit(sentences).save(saved, overwrite=True)
    assert pyrecipe.load(saved).predict([SENTENCE]) == sample_model.predict([SENTENCE])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "format version 4.*upgrade"),
        ({"format": "other"}, "not a pyrecipe model"),
        ({"version": "2"}, "no format version"),
        ({"weights": "weights-0123456789abcdef.safetensors"}, "weights are missing"),
        ({"weights": "../\0"}, "names no weights"),
        ({"settings": {"hidden_sizes": [3]}}, "does not fit its weights"),
        ({"encoding": None}, "damaged"),
    ],
)
def test_a_bad_description_is_named(saved, change, message):
    path = saved / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=message):
        pyrecipe.load(saved)


@pytest.mark.parametrize("pattern", ["model.json", "*.safetensors"])
def test_a_truncated_file_is_named(saved, pattern):
    (path,) = saved.glob(pattern)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match=f"{path.name}: is truncated"):
        pyrecipe.load(saved)


def test_a_folder_with_no_model_is_named(tmp_path):
    with pytest.raises(InputError, match="no model here"):
        pyrecipe.load(tmp_path)
