import numpy as np
import pytest

from pyrecipe.errors import InputError
from pyrecipe.text import Recipe, Sentence, as_record


def test_missing_labels_are_unknown_and_empty_ones_are_none():
    sentence = as_record({"text": "Wait.", "actions": [], "note": 1}, "record 1")
    assert sentence == Sentence(
        "Wait.", actions=(), states=None, place="record 1", keys=("text", "actions", "note")
    )


def test_untidy_values_give_the_tidy_record():
    value = {
        "Text": "Melt it.",
        " ACTIONS": ["melt ", "melt", ""],
        "states": None,
        "action_spans": [[0.0, 4.0]],
        "recipe": 7,
        "split": "Dev ",
    }
    sentence = as_record(value, "")
    assert (sentence.actions, sentence.states) == (("melt",), None)
    assert (sentence.action_spans, sentence.recipe, sentence.split) == (((0, 4),), "7", "dev")


@pytest.mark.parametrize(
    "entity",
    [
        {"span": [4, 8], "type": "Food"},
        {"span": [3.0, 8.0], "type": " Food", "text": "salt"},
        [4, 8, "Food"],
        {"start": 4, "end": 8, "label": "Food"},
        {"id": 1, "start_offset": 4, "end_offset": 8, "label": "Food"},
        (np.int64(4), np.int32(8), "Food"),
    ],
)
def test_entities_as_tools_write_them(entity):
    sentence = as_record({"text": "Add salt.", "entities": [entity, entity]}, "")
    assert sentence.entities == ((4, 8, "Food"),)


@pytest.mark.parametrize(
    "entity", ["salt", {"span": [4, 8]}, {"span": [4, 8], "type": ""}, [4, 80, "Food"]]
)
def test_a_faulty_entity_is_refused(entity):
    with pytest.raises(InputError, match=r"a:1: each \w+ of 'entities' must"):
        as_record({"text": "Add salt.", "entities": [entity]}, "a:1")


def test_records_pass_through():
    for record in Sentence("Stir."), Recipe(steps=("Stir.",)):
        assert as_record(record, "") is record


def test_a_recipes_sentences_share_a_name_that_only_its_content_decides():
    value = {"title": "Tea", "steps": ["Boil. Pour.", "Wait."], "split": "test"}
    sentences = as_record(value, "a:1", "a").sentences()
    assert [(s.text, s.actions, s.split, s.place) for s in sentences] == [
        (text, None, "test", "a:1") for text in ("Boil.", "Pour.", "Wait.")
    ]
    (name,) = {sentence.recipe for sentence in sentences}
    assert as_record(value, "b:9", "b").sentences()[0].recipe == name
    assert as_record(value | {"title": "Coffee"}, "a:1", "a").sentences()[0].recipe != name


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (["Stir."], "expected an object"),
        ({"sentence": "Stir.", "text": None}, r"needs 'text'.*\['sentence'\]"),
        ({"text": 3}, "'text' must be a string, found 3"),
        ({"text": "a", "Text": "b"}, "'text' appears twice"),
        ({"text": "a", "steps": []}, "not both"),
        ({"text": "a", "actions": "stir"}, "'actions' must be a list, found 'stir'"),
        ({"text": "a", "states": [1]}, "each item of 'states' must be a string"),
        ({"text": "a", "split": "valid"}, "train, dev or test, found 'valid'"),
        ({"text": "a", "recipe": ["x"]}, "'recipe' must be a string"),
        ({"text": "a\ud83d"}, "lone surrogate"),
        ({"text": "a" * 100_001}, "at most 100,000 characters"),
        ({"steps": "Stir.\n" * 1000}, "'steps' must be a list"),
        ({"steps": [], "actions": ["stir"]}, "a recipe has no labels"),
        *(
            ({"text": "Stir.", "action_spans": [span]}, "start < end <= 5")
            for span in ([0, 6], [2, 2], [-1, 2], [0], 0, "04", [0, 1.5], [0, float("nan")])
        ),
    ],
)
def test_a_bad_record_gets_one_short_line(value, cause):
    with pytest.raises(InputError, match=f"^record 3: .*{cause}") as caught:
        as_record(value, "record 3")
    assert str(caught.value).isprintable()
    assert len(str(caught.value)) < 200
