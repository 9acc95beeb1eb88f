import json
import subprocess
import sys

import pytest
import torch

import pyrecipe
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.training.dataset import Dataset
from pyrecipe.actions.training.preparation import prepare_examples, read_usable
from pyrecipe.errors import InputError
from pyrecipe.text import Sentence
from tests.paths import EXAMPLES, PUBLIC_DATA

DATA = PUBLIC_DATA / "actions"


def prepared(data, fitter):
    examples = read_usable(data, fitter.lexicon, print)
    return prepare_examples(examples, None, fitter.settings, fitter.lexicon, print)


@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        ("paper", {}),
        ("paper", {"loss": "cross-entropy"}),
        ("default", {}),
        ("default", {"optimizer": "adamw", "hidden_sizes": (24, 24), "lr": 0.003, "epochs": 10}),
    ],
)
def test_it_learns(trainer, sentences, preset, settings):
    gentle = {
        "lr": 0.01,
        "lr_decay": 1,
        "dropout": 0,
        "word_dropout": 0,
        "min_steps": 60,
        "epochs": 4,
    }
    model = trainer(preset, **gentle | settings).fit(sentences)
    scores = model.evaluate(sentences)
    assert min(scores["actions"]["micro_f1"], scores["states"]["micro_f1"]) > 0.95


def test_it_learns_labels_that_are_no_word_of_the_text(trainer):
    words = {"screw": "fasten", "nail": "fasten", "saw": "divide", "split": "divide"}
    data = [
        {"text": f"Now {word} the {thing}.", "actions": [label]}
        for word, label in words.items()
        for thing in ("plank", "beam", "shelf", "door")
    ]
    model = trainer(lr=0.02, min_steps=40, valid_share=0).fit(data)
    records = model.predict(["Now nail the roof.", "Now saw the roof."])
    assert [(r["actions"], r["states"]) for r in records] == [(["fasten"], []), (["divide"], [])]


@pytest.mark.parametrize(("action_set", "expected"), [("auto", []), ("open", ["whisk"])])
def test_a_short_list_of_actions_is_closed(trainer, sentences, action_set, expected):
    model = trainer(lr=0.02, min_steps=40, action_set=action_set).fit(sentences)
    assert model.predict(["Whisk the eggs."])[0]["actions"] == expected


def test_the_seed_fixes_the_result_and_spares_the_callers_generator(trainer, sentences):
    def weights(seed):
        return torch.cat(
            [p.flatten() for p in trainer(seed=seed).fit(sentences).state_dict().values()]
        )

    before = torch.get_rng_state()
    first = weights(1)
    assert torch.equal(torch.get_rng_state(), before)
    torch.rand(3)
    assert torch.equal(weights(1), first)
    assert not torch.equal(weights(2), first)


def test_held_out_words_and_labels_stay_out_of_the_model(trainer, sentences):
    unseen = {"text": "Zap zap.", "actions": ["zap"], "states": ["zapped"]}
    data = [*sentences, unseen | {"split": "dev"}, unseen | {"split": "test"}]
    encoding = trainer(min_count=1).fit(data).encoding
    assert "zap" not in encoding.inputs
    assert "zap" not in encoding.labels["actions"]
    assert "zapped" not in encoding.labels["states"]


def test_the_paper_checks_every_second_epoch_and_keeps_the_least_error(trainer, sentences):
    wrong = [s | {"actions": ["serve"], "states": [], "recipe": "other"} for s in sentences[:4]]
    paper = trainer("paper", epochs=7, lr=0.02)
    model = paper.fit(sentences, valid=wrong)
    errors = {row["epoch"]: row["valid_error"] for row in paper.log if "valid_error" in row}
    assert list(errors) == [2, 4, 6, 7]
    assert paper.log[-1]["kept_epoch"] == min(errors, key=errors.get) < 7
    assert sum(kind["error"] for kind in model.evaluate(wrong).values()) == min(errors.values())


def test_it_reads_bosseluts_layout_and_keeps_to_its_splits(trainer, tmp_path):
    for name, verb in {"train": "stir", "dev": "chop", "test": "bake"}.items():
        recipe = {"id": name, "split": name, "text": {"0": [verb, "it"]}, "verb": {"0": [verb]}}
        (tmp_path / f"{name}.json").write_text(json.dumps(recipe | {"events": {}}))
    model = trainer().fit(tmp_path)
    assert model.encoding.labels["actions"].names == ["stir"]
    assert model.evaluate(tmp_path, "test")["actions"]["labels"]["bake"]["recall"] == 0


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "no sentences found"),
        ([{"text": "", "actions": []}], "no sentences found"),
        ([{"text": "Stir.", "actions": [], "split": "test"}], "dev or test split"),
        ([{"text": "Stir.", "actions": "stir"}], "record 1"),
    ],
)
def test_unusable_data_is_refused_before_a_folder_is_made(trainer, tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        trainer().fit(data, out=tmp_path / "model")
    assert not (tmp_path / "model").exists()


@pytest.mark.skipif(not DATA.is_dir(), reason="needs RISeC and RiCoRecA in ../shared/data")
def test_real_sentences_reach_f1_90():
    files = [DATA / "risec-train.jsonl", DATA / "ricoreca.jsonl"]
    model = pyrecipe.Trainer(epochs=4, verbose=False).fit(files)
    assert model.evaluate(DATA / "risec-dev.jsonl")["actions"]["micro_f1"] > 0.9


@pytest.mark.parametrize("split", ["dev", "test"])
def test_conventions_neither_read_nor_edit_a_split(trainer, split):
    held = Sentence("Bring to a boil.", ("boil", "not"), recipe="a", split=split, source="first")
    learned = Sentence("Bring to a boil.", ("bring",), recipe="b", source="second")
    fitter = trainer()
    data = [held] * 10 + [learned] * 10
    train, valid = prepared(data, fitter)
    assert [e.labels["actions"].names for e in train] == [{"bring"}] * 10
    assert [e.labels["actions"].names for e in valid] == [{"boil", "not"}] * 10 * (split == "dev")


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_model_too_large_for_the_machine_is_refused(trainer, sentences, monkeypatch, preset):
    monkeypatch.setattr("pyrecipe.actions.model.recipe_model.total_memory", lambda device: 1000)
    with pytest.raises(InputError, match="lower hidden_sizes"):
        trainer(preset).fit(sentences)


def test_a_labelled_sentence_over_the_limit_is_refused_with_its_place(trainer, sentences):
    long = {"text": "stir " * 17_000, "actions": ["stir"]}
    with pytest.raises(
        InputError, match=r"record 2: the sentence has 17,000 tokens.*at most 1,000"
    ):
        trainer().fit([sentences[0], long])


def test_an_unlabelled_sentence_over_the_limit_is_left_out(trainer, sentences, capsys):
    trainer().fit([*sentences, {"steps": ["Boil it.", "stir " * 17_000]}])
    report = capsys.readouterr().err
    assert "left out 1 sentences of over 1,000 tokens, the first at record 41" in report
    assert "40 given, 1 generated" in report


def test_a_few_long_sentences_are_repeated_no_more_than_their_length_needs(trainer):
    """Both epochs hold about as many tokens."""
    steps = []
    for length in 100, 1_000:
        fitter = trainer(min_steps=30, batch_size=64)
        data = [{"text": "stir " * length, "actions": ["stir"]}] * 2
        examples = prepared(data, fitter)[0]
        encoding = Encoding.build(examples, fitter.lexicon, fitter.settings)
        steps.append(Dataset(examples, encoding, fitter.settings).steps)
    assert steps == [30, 3]


def test_links_survive_the_actions_that_training_leaves_out(trainer):
    """The held-out sentences lose the action "not", which comes before the linked verb."""
    record = {
        "text": "Do not wait, and chop the figs.",
        "actions": ["not", "chop"],
        "action_spans": [[3, 6], [17, 21]],
        "food_spans": [[22, 30]],
        "tool_spans": [],
        "links": [{"action": [17, 21], "role": "PPT", "argument": [22, 30]}],
    }
    late = {
        "text": "The figs need not wait.",
        "actions": ["not"],
        "action_spans": [[14, 17]],
        "food_spans": [[0, 8]],
        "tool_spans": [],
        "links": [{"action": [14, 17], "role": "PPT", "argument": [0, 8]}],
    }
    data = [each | {"recipe": n} for n in range(20) for each in (record, late)]
    fitter = trainer(min_steps=60, lr=0.02)
    (predicted,) = fitter.fit(data).predict([record["text"]])
    assert fitter.log[-1]["valid_actions_f1"] == 1
    assert predicted["links"] == record["links"]


def test_a_kind_that_few_sentences_have_gets_the_steps_that_it_would_get_alone(trainer):
    fitter = trainer(min_steps=11, batch_size=10, valid_share=0)
    common = [{"text": f"Chop {n} figs.", "actions": ["chop"]} for n in range(200)]
    scarce = [{"text": f"Boil {n} eggs.", "states": ["temperature:hot"]} for n in range(20)]
    examples = prepared(common + scarce, fitter)[0]
    encoding = Encoding.build(examples, fitter.lexicon, fitter.settings)
    visits = torch.cat(list(Dataset(examples, encoding, fitter.settings).shuffle())).bincount()
    assert visits.tolist() == [1] * 200 + [5] * 20


def test_training_and_resuming_do_not_import_dynamo(tmp_path):
    """That takes as long as importing torch."""
    code = f"""
import sys, pyrecipe
for epochs in 1, 2:
    trainer = pyrecipe.Trainer(epochs=epochs, min_steps=1)
    trainer.fit({str(EXAMPLES / "sentences.jsonl")!r}, out={str(tmp_path)!r}, resume=True)
assert "torch._dynamo" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)
