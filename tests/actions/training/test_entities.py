"""Models that learn entities: alone, in any domain, or beside a recipe's actions."""

import itertools
import json
import re

import pytest
import torch

import pyrecipe
from pyrecipe.cli import main
from pyrecipe.errors import DoubtfulReading, InputError

SMALL = {"hidden_sizes": (16,), "embedding_size": 16, "batch_size": 16, "min_steps": 20}
QUICK = SMALL | {"epochs": 4, "lr": 0.02, "verbose": False}


def record(marked, **more):
    """Turns "[Ann|PER] left" into a record."""
    text, entities = "", []
    for before, words, name in re.findall(r"([^[]*)(?:\[([^|]*)\|([^]]*)\])?", marked):
        text += before + words
        entities += [{"span": [len(text) - len(words), len(text)], "type": name}] * bool(name)
    return {"text": text, "entities": entities} | more


PEOPLE = ["Ann", "Bo Chen", "Dina", "Ed van Fay", "Gus", "Hal Ito"]
PLACES = ["Rome", "New Delhi", "Oslo", "La Paz", "Quito"]
NEWS = [
    record(frame.format(f"[{person}|PER]", f"[{place}|Lieu dit]"))
    for frame in ("{} flew to {} today.", "Do not let {} visit {}.", "{} habite à {}.")
    for person, place in itertools.product(PEOPLE, PLACES)
]
UNSEEN = record("[Zoe Quist|PER] flew to [Lima|Lieu dit] today.")


@pytest.fixture(scope="module")
def news_model():
    return pyrecipe.Trainer(**QUICK).fit(NEWS)


@pytest.fixture
def saved(news_model, tmp_path):
    news_model.save(tmp_path / "model")
    return tmp_path / "model"


def test_new_names_are_found_and_nothing_of_the_kitchen(news_model):
    assert news_model.settings.encoder == "entities"
    for each in UNSEEN, NEWS[31], NEWS[-1], record(""):
        (prediction,) = news_model.predict([each["text"]])
        assert prediction == each | {"actions": None, "states": None, "events": []}
    encoding = news_model.describe()["encoding"]
    assert (encoding["lexicon"], encoding["spelling"]) == ({"lines": []}, "")


def test_scores_by_type(news_model):
    wrong = record("[Bo|PER] Chen flew to [Rome|Lieu dit] [today|DAY].")
    partial = record("Ann flew to [Oslo|Lieu dit] today.", entities_among=["Lieu dit"])
    ((kind, scores),) = news_model.evaluate([UNSEEN, wrong, partial, {"text": "Ann"}]).items()
    assert (kind, scores["sentences"], scores["given"], scores["predicted"]) == (
        "entities",
        3,
        6,
        5,
    )
    assert scores["micro_f1"] == pytest.approx(8 / 11)
    by_type = {name: each["f1"] for name, each in scores["types"].items()}
    assert by_type == {"DAY": 0, "Lieu dit": 1, "PER": 0.5}
    assert scores["macro_f1"] == 0.5
    mistakes = [(each["error"], each["entity"]) for each in scores["types"]["PER"]["mistakes"]]
    assert mistakes == [("missed", "Bo"), ("extra", "Bo Chen")]


def test_the_reader_and_the_export_agree_with_the_model(news_model, saved, tmp_path):
    texts = [each["text"] for each in (*NEWS[::7], UNSEEN)] + ["", "Ωμέγα 🧪 " * 40]
    expected = news_model.predict(texts)
    assert pyrecipe.Reader(saved).predict(texts) == pyrecipe.load(saved).predict(texts) == expected
    onnxruntime = pytest.importorskip("onnxruntime")
    network, vocabulary = pyrecipe.export_onnx(news_model, tmp_path / "news.onnx")
    session = onnxruntime.InferenceSession(network)
    assert pyrecipe.load_onnx(session, vocabulary).predict(texts) == expected


@pytest.mark.parametrize("style", ["table", "csv", "html", "jsonl"])
def test_the_command_reads_any_text_and_shows_the_entities(saved, tmp_path, capsys, style):
    (tmp_path / "news.txt").write_text(f"Note: {NEWS[0]['text']}\n\n{UNSEEN['text']}\n")
    main(["predict", str(tmp_path / "news.txt"), "--model", str(saved), "--format", style])
    shown = {"jsonl": r'\[18,22\],"type":"Lieu dit"'}.get(style, r"Lieu dit\W[^\n]{0,12}Lima")
    assert re.search(shown, capsys.readouterr().out)


def test_the_commands_take_a_brat_folder(tmp_path, capsys, no_curve):
    for number, each in enumerate(NEWS):
        text, path = each["text"], tmp_path / f"{number}.txt"
        spans = [(*entity["span"], entity["type"][:3]) for entity in each["entities"]]
        path.write_text(text, "utf-8")
        lines = (f"T{a}\t{name} {a} {b}\t{text[a:b]}\n" for a, b, name in spans)
        path.with_suffix(".ann").write_text("".join(lines), "utf-8")
    (tmp_path / "unlabelled.txt").write_text("Melt the butter.")
    out = str(tmp_path / ".model")
    options = "--epochs 3 --lr 0.02 --hidden-sizes 16 --min-steps 20 --min-valid 1"
    main(["train", str(tmp_path), "--out", out, *options.split()])
    notes = capsys.readouterr().err
    assert "1 sentences that do not give them are left out" in notes
    assert "valid entities F1" in notes
    assert "actions F1" not in notes
    main(["evaluate", str(tmp_path / "7.ann"), "--model", out])
    assert re.search(r"PER +100.0 +100.0 +100.0 +1 +1\n", capsys.readouterr().out)


def test_a_resumed_run_repeats_an_unbroken_one(tmp_path, no_curve):
    def fit(epochs, **options):
        trainer = pyrecipe.Trainer(**QUICK | {"epochs": epochs, "min_steps": 1, "min_valid": 1})
        return trainer.fit(NEWS, **options).state_dict()

    fit(2, out=tmp_path)
    torch.testing.assert_close(fit(4, out=tmp_path, resume=True), fit(4), rtol=0, atol=0)
    with pytest.raises(InputError, match="the training data has changed"):
        pyrecipe.Trainer(**QUICK | {"min_steps": 1, "min_valid": 1}).fit(
            [each | {"entities": each["entities"][:1]} for each in NEWS], out=tmp_path, resume=True
        )


def test_averaging_keeps_a_mean_of_the_epochs(trainer):
    first, second = (trainer(epochs=n, averaging=0, valid_share=0).fit(NEWS) for n in (1, 2))
    both = trainer(epochs=2, averaging=0.5, valid_share=0).fit(NEWS)
    weights = (model.network.entities.weight for model in (first, second, both))
    torch.testing.assert_close(next(weights).lerp(next(weights), 0.75), next(weights))


def test_nested_entities_are_learned_where_the_data_has_them():
    whole = [{"span": [0, len(each["text"])], "type": "event"} for each in NEWS]
    nested = [e | {"entities": [*e["entities"], w]} for e, w in zip(NEWS, whole, strict=True)]
    scores = pyrecipe.Trainer(**QUICK).fit(nested).evaluate(nested)["entities"]
    assert scores["micro_f1"] > 0.95


def test_fine_tuning_adds_a_type_or_replaces_them_all(news_model):
    def tuned(data):
        return pyrecipe.Trainer(start_from=news_model, epochs=3, min_steps=30, lr=0.005).fit(data)

    days = [record(e["text"].replace("today", "[today|DAY]")) for e in NEWS[::3]]
    model = tuned([each | {"entities_among": ["DAY"]} for each in days])
    (found,) = model.predict([NEWS[1]["text"]])
    assert [each["type"] for each in found["entities"]] == ["PER", "Lieu dit", "DAY"]
    assert tuned(days).encoding.entities == ("DAY",)


def test_another_domain_takes_only_weights_from_the_bundled_model():
    trainer = pyrecipe.Trainer(start_from="bundled", epochs=1, min_steps=1, lr=1e-9)
    model, bundled = trainer.fit(NEWS), pyrecipe.load()
    assert model.encoding.entities_only
    assert (model.encoding.spelling, model.encoding.is_english) == ((), False)
    torch.testing.assert_close(*(each.network.layers.state_dict() for each in (model, bundled)))


def test_foods_tools_and_times_are_the_bundled_models_entities():
    marked = record(
        "Bake [the pie|food] in [the oven|tool] at [350 F|temperature] for [an hour|time]."
    )
    model = pyrecipe.load()
    assert model.predict([marked["text"]])[0]["entities"] == marked["entities"]
    scores = model.evaluate([record("Fry [the eggs|food] in a pan for [2 minutes|time].")])
    assert {name: each["f1"] for name, each in scores["entities"]["types"].items()} == {
        "food": 1,
        "time": 1,
    }


def test_a_recipe_model_learns_foods_as_phrases_and_other_types_beside_them(sentences):
    for each in sentences:
        each |= record(f"{each['actions'][0]} [2|count] [{each['recipe']}|food].")
    (found,) = pyrecipe.Trainer(**QUICK).fit(sentences).predict(["chop 2 figs."])
    assert found["entities"] == record("chop [2|count] [figs|food].")["entities"]
    assert (found["actions"], found["events"][0]["foods"]) == (["chop"], ["figs"])


def test_training_on_predictions_adds_no_type(trainer, capsys):
    records = json.loads(json.dumps(pyrecipe.load().predict(["Boil the eggs for 5 minutes."] * 2)))
    records[0]["entities"].pop(0)
    assert trainer().fit(records).encoding.entities == ()
    assert "in 1 sentences the food or tool entities differ" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("preset", "data", "message"),
    [
        ("paper", NEWS, "the paper's network cannot learn"),
        ("default", [record("Nobody came.")], "no sentence has an entity"),
        ("entities", [{"text": "Stir.", "actions": ["stir"]}], "no sentence has an entity"),
    ],
)
def test_data_that_the_network_cannot_learn_is_refused(trainer, preset, data, message):
    with pytest.raises(InputError, match=message):
        trainer(preset).fit(data)


def test_scoring_a_model_of_other_types_is_refused():
    with pytest.raises(InputError, match=r"\['Lieu dit', 'PER'\], and the model finds \['food'"):
        pyrecipe.load().evaluate([UNSEEN])


def test_a_model_of_entities_alone_is_not_scored_on_actions(news_model):
    assert [*news_model.evaluate([UNSEEN | {"actions": ["fly"]}])] == ["entities"]
    with pytest.raises(InputError, match="has no entities, which are all the model finds"):
        news_model.evaluate([{"text": "Stir.", "actions": ["stir"]}])


def test_scoring_the_train_split_with_the_others_is_reported(news_model, recwarn):
    data = [NEWS[0] | {"split": "train"}, UNSEEN | {"split": "test"}]
    news_model.evaluate(data, "train")
    assert not recwarn
    with pytest.warns(DoubtfulReading, match="choose one with --split"):
        news_model.evaluate(data)


def test_entities_within_words_are_reported(trainer, capsys):
    trainer().fit([record("我在[北京|LOC]工作")])
    assert "such as '北京', start or end within a word" in capsys.readouterr().err


def test_a_score_against_generated_labels_is_not_called_f1(trainer, recipes, capsys):
    fitter = trainer()
    fitter.fit(recipes)
    notes = capsys.readouterr().err
    assert "do not measure accuracy" in notes
    assert "valid actions agreement" in notes
    assert "F1" not in notes
    assert not [key for key in fitter.log[-1] if key.endswith("f1")]
