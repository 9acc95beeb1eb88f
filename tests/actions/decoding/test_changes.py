"""States that are learned for each verb, from a record's `events`."""

import itertools

import numpy as np
import pytest

import pyrecipe
from pyrecipe.actions.data.change_tags import to_change_tags
from pyrecipe.actions.data.examples import read_examples
from pyrecipe.actions.data.span_tags import UNKNOWN
from pyrecipe.actions.decoding.changes import assign_changes, states_of
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.errors import InputError

# The lexicon would give each of these to the other verb.
EFFECTS = {"chop": ["temperature:hot"], "melt": ["shape:separated"], "serve": []}
SMALL = {"hidden_sizes": (16,), "head_size": 8, "embedding_size": 16, "batch_size": 8}
STEADY = {"dropout": 0, "word_dropout": 0, "valid_share": 0, "lr": 0.01, "verbose": False}


def record(first, second, food):
    text = f"{first} the {food} and {second}."
    spans = [0, len(first)], [len(text) - len(second) - 1, len(text) - 1]
    return {
        "text": text,
        "actions": [first, second],
        "states": EFFECTS[first] + EFFECTS[second],
        "events": [
            {"span": span, "changes": EFFECTS[verb]}
            for span, verb in zip(spans, (first, second), strict=True)
        ],
    }


@pytest.fixture(scope="module")
def model():
    pairs = itertools.permutations(EFFECTS, 2)
    records = [record(*pair, food) for pair in pairs for food in ("figs", "nuts", "eggs")]
    return pyrecipe.Trainer(**SMALL, **STEADY, epochs=3).fit(records)


def changes(model, text):
    (found,) = model.predict([text])
    return found["states"], {e["action"]: list(e["changes"]) for e in found["events"]}


def example(**keys):
    return next(read_examples([{"text": "Chop it and melt it."} | keys], Lexicon.load()))


def test_a_state_goes_to_the_verb_that_it_was_learned_on(model, tmp_path):
    model.save(tmp_path / "model")
    expected = {verb: EFFECTS[verb] for verb in ("melt", "chop")}
    for each in model, pyrecipe.load(tmp_path / "model"), pyrecipe.Reader(tmp_path / "model"):
        assert changes(each, "Melt the figs and chop.")[1] == expected


def test_no_verb_inherits_the_state_of_a_negated_one(model):
    states, events = changes(model, "Melt the figs and never chop.")
    assert (states, events) == (["shape:separated"], {"melt": ["shape:separated"], "chop": []})


def test_fine_tuning_keeps_the_verbs_states_and_learns_from_sentences(model):
    corrections = [{"text": "Serve the nuts.", "actions": ["serve"], "states": ["temperature:hot"]}]
    tuned = pyrecipe.Trainer(start_from=model, **STEADY, labeller="lexicon", epochs=1)
    tuned = tuned.fit([*corrections, record("melt", "chop", "figs")])
    assert changes(tuned, "Serve the nuts.")[1] == {"serve": ["temperature:hot"]}
    assert changes(tuned, "Melt the figs and chop.")[1]["melt"] == ["shape:separated"]


def test_corrected_states_overrule_the_events_and_places_are_left_out():
    events = [{"span": [12, 16], "changes": {"a:b": [], "c:d": [], "location:pan": []}}]
    assert example(states=["a:b", "location:pan"], events=events).changes == ((3, "a:b"),)
    assert example(events=events).changes == ()


@pytest.mark.parametrize("events", ["a party", 3, ["x"], [{"span": None, "changes": {"a:b": []}}]])
def test_events_of_another_shape_are_ignored(events):
    assert example(states=["a:b"], events=events).changes == ()


def test_an_event_beyond_the_text_is_refused():
    with pytest.raises(InputError, match="each span of 'events'"):
        example(states=["a:b"], events=[{"span": [12, 99], "changes": ["a:b"]}])


def test_a_state_without_a_verb_is_unknown_on_every_token():
    tags = to_change_tags(((1, "a"),), {"a", "b"}, "abc".__contains__, 2, "abcd")
    assert tags.tolist() == [[0, UNKNOWN, 0, UNKNOWN], [1, UNKNOWN, 0, UNKNOWN]]


def test_a_label_goes_to_every_likely_verb_or_else_the_likeliest():
    logits = np.array([[2, -3], [1, -2], [5, 5]], np.float32)
    is_label = np.array([[True, True], [True, True], [False, True]])
    caused = assign_changes(logits, np.array([0, 0, 2]), is_label, 0.5)
    assert states_of(caused, "ab") == [("a",), ("a", "b"), ("b",)]
