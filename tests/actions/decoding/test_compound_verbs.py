"""A verb with a hyphen is one action, in predictions and in training data."""

import pytest

import pyrecipe
from pyrecipe.actions.data.examples import read_examples
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text.english.morphology import verb_stems


@pytest.fixture(scope="module")
def reader():
    return pyrecipe.Reader()


@pytest.mark.parametrize(
    ("text", "verbs"),
    [
        ("Stir-fry the pork.", {"Stir-fry": "stir-fry"}),
        ("Pre-heat the oven.", {"Pre-heat": "pre-heat"}),
        ("Deep-fry the fish, and fry the eggs.", {"Deep-fry": "deep-fry", "fry": "fry"}),
        ("Stir, and keep stir-frying.", {"Stir": "stir", "stir-frying": "stir-fry"}),
        ("Remove from the pan - drain well.", {"Remove": "remove", "drain": "drain"}),
    ],
)
def test_it_is_one_event_whose_span_has_the_prefix(reader, text, verbs):
    (record,) = reader.predict([text])
    assert {text[slice(*e["span"])]: e["action"] for e in record["events"]} == verbs
    assert record["actions"] == sorted(verbs.values())


def test_it_is_negated_whole(reader):
    (record,) = reader.predict(["Do not over-mix."])
    assert [(e["action"], e["negated"]) for e in record["events"]] == [("over-mix", True)]
    assert record["actions"] == []


def test_no_compound_spans_two_sentences(reader):
    assert reader.predict(["Stir-", "Fry the eggs."])[1]["actions"] == ["fry"]


def test_its_record_teaches_the_last_word(reader):
    (example,) = read_examples(reader.predict(["Stir-fry the pork."]), Lexicon.load())
    assert (example.positions, example.labels["actions"].names) == ((2,), {"stir-fry"})
    assert [phrase.verb for phrase in example.spans.phrases[1:]] == [2]


def test_a_closed_label_set_is_learned_and_kept(trainer):
    verbs = "stir-fry", "chop", "serve"
    foods = "figs", "nuts", "eggs", "peas"
    data = [{"text": f"{v} the {food}", "actions": [v]} for v in verbs for food in foods]
    model = trainer(action_set="closed", min_steps=30, valid_share=0, lr=0.02).fit(data)
    (event,) = model.predict(["stir-fry the nuts"])[0]["events"]
    assert (event["action"], event["span"]) == ("stir-fry", [0, 8])
    assert "fry" not in model.predict(["fry the nuts"])[0]["actions"]


@pytest.mark.parametrize(
    ("form", "stem"),
    [("prunes", "prune"), ("pruned", "prune"), ("tidied", "tidy"), ("prodded", "prod")],
)
def test_a_verb_that_no_lexicon_has_loses_its_ending(form, stem):
    assert stem in verb_stems(form)
