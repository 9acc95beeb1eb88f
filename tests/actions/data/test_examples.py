"""From records to the tensors that training reads."""

import json

import pytest
import torch
from torch.nn.utils.rnn import pack_sequence

from pyrecipe.actions.data.examples import read_examples
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.data.tensors import encode_corpus, encode_labels
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.settings import PRESETS, Settings
from pyrecipe.actions.training.disk_cache import ExampleCache
from pyrecipe.actions.training.label_conflicts import drop_actions, reconcile
from pyrecipe.actions.training.splits import hold_out, reserve
from pyrecipe.errors import InputError
from pyrecipe.text import Sentence

LEXICON = Lexicon.load()


def examples_of(data):
    return ExampleCache(read_examples(data, LEXICON))


def split(examples, valid, settings, note=print):
    return hold_out(*reserve(examples, valid, settings, note), settings)


def targets_of(record, others=()):
    examples = examples_of([record, *others])
    encoding = Encoding.build(examples, LEXICON, Settings())
    corpus, first = encode_corpus([e.tokens for e in examples], encoding), torch.tensor([0])
    _, packing = corpus.batch(first, corpus.capacity(first))
    return encode_labels(list(examples), encoding).targets(packing)


def test_a_file_with_no_label_key_is_refused_with_its_keys(tmp_path):
    path = tmp_path / "mine.jsonl"
    path.write_text(json.dumps({"text": "Stir.", "verbs": ["stir"]}))
    with pytest.raises(InputError, match=r"mine\.jsonl:1: .* found the keys 'text', 'verbs'"):
        examples_of([{"text": "Mix.", "actions": ["mix"]}, path])


def test_batches_are_in_packed_order():
    sentences = [["a"], ["b", "c", "d"], ["e", "f"], ["g", "h", "i"]]
    examples = examples_of({"text": " ".join(words), "actions": []} for words in sentences)
    encoding = Encoding.build(examples, LEXICON, PRESETS["paper"].replace(min_count=1))
    corpus, chosen = encode_corpus(sentences, encoding), torch.tensor([0, 3, 2])
    batch, packing = corpus.batch(chosen, corpus.capacity(chosen))
    assert packing.sentences.tolist() == [3, 2, 0]
    ids = [torch.tensor([encoding.inputs.id(word) for word in sentences[i]]) for i in (3, 2, 0)]
    expected = pack_sequence(ids)
    assert torch.equal(batch.features[:, 0], expected.data)
    assert torch.equal(batch.batch_sizes, expected.batch_sizes)
    assert batch.rows.tolist() == [0, 1, 2, 0, 1, 0]


@pytest.mark.parametrize(
    ("labels", "values", "weights"),
    [
        ({"actions": ["oil"], "action_spans": [[0, 3]]}, [1, 0, 0, 0], [1, 1, 1, 1]),
        ({"actions": ["oil"]}, [0, 0, 0, 0], [0, 1, 1, 0]),
        ({"actions": ["GREASE"]}, [0, 0, 0, 0], [1, 1, 1, 1]),
        ({"actions": [], "actions_among": ["pan"]}, [0, 0, 0, 0], [0, 1, 0, 0]),
        ({"states": []}, [0, 0, 0, 0], [0, 0, 0, 0]),
    ],
)
def test_tags_are_taught_only_where_they_are_known(labels, values, weights):
    tags = targets_of({"text": "Oil pan with oil"} | labels)["tags"]
    assert (tags.value[:, 0].tolist(), tags.weight[:, 0].tolist()) == (values, weights)


def test_unknown_labels_have_no_weight():
    record = {"text": "Go.", "states": ["b"], "states_among": ["a", "b"]}
    targets = targets_of(record, [{"text": "Go.", "actions": ["go"], "states": ["a", "c"]}])
    assert targets["states"].value.tolist() == [[0, 0, 1, 0]]
    assert targets["states"].weight.tolist() == [[0, 1, 1, 0]]
    assert not targets["actions"].weight.any()


@pytest.mark.parametrize("seed", range(3))
def test_a_split_keeps_recipes_whole(sentences, seed):
    settings = Settings(seed=seed, valid_share=0.25, min_valid=1)
    train, valid = split(examples_of(sentences), None, settings)
    assert (len(train), len(valid)) == (30, 10)
    assert not {e.recipe for e in train} & {e.recipe for e in valid}


def test_the_paper_draws_a_subset_and_splits_it_90_to_10():
    recipes = [{"steps": [f"Boil {n} eggs. Serve."]} for n in range(50)]
    train, valid = split(examples_of(recipes), None, PRESETS["paper"].replace(subset=20))
    assert (len(train), len(valid)) == (2 * 18, 2 * 2)


def test_dev_and_test_are_never_learned_from(sentences):
    sentences[0]["split"], sentences[5]["split"] = "dev", "test"
    train, valid = split(examples_of(sentences), None, Settings())
    assert [e.split for e in valid] == ["dev"]
    assert len(train) == 30  # Their recipes' other sentences stay on their side.


def test_only_given_labels_choose_the_model(sentences, recipes):
    for own in (None, examples_of([{"steps": ["Fry it."]}])):
        train, valid = split(examples_of(sentences + recipes), own, Settings(min_valid=1))
        assert [e.given for e in valid] == [True] * 5
        assert sum(not e.given for e in train) == 24


def test_the_held_out_recipes_are_bounded(sentences):
    settings = Settings(valid_share=0.5, min_valid=1, max_valid=2)
    train, valid = split(examples_of(sentences), None, settings)
    assert (len(train), len(valid)) == (30, 10)


def test_little_data_is_all_learned_from(sentences):
    train, valid = split(examples_of(sentences), None, Settings())
    assert (len(train), len(valid)) == (40, 0)


def test_the_earlier_file_settles_a_convention():
    def file(source, action):
        return [Sentence("Bring to a boil.", (action,), ("hot",), source=source)] * 10

    notes = []
    undisputed = Sentence("Stir.", ("stir",), (), source="second")
    examples = examples_of([*file("first", "boil"), *file("second", "bring"), undisputed])
    examples = list(reconcile(examples, notes.append))
    assert ["actions" in e.labels for e in examples] == [True] * 10 + [False] * 10 + [True]
    assert all("states" in e.labels for e in examples)
    assert ["second has bring" in note and "10 of its" in note for note in notes] == [True]

    alone = examples_of(file("second", "bring"))
    assert list(reconcile(alone, notes.append)) == list(alone)


def test_dropping_an_action_is_reported():
    notes = []
    examples = examples_of([{"text": "Stir; do not boil.", "actions": ["not", "stir"]}])
    (example,) = drop_actions(examples, ["not"], LEXICON, notes.append)
    assert (example.labels["actions"].names, example.positions) == ({"stir"}, (0,))
    assert notes == ["left out the action 'not', 1 of the given labels (setting: not_actions)"]


def test_validation_data_is_not_learned_from(recipes):
    def file(source, *texts):
        return [Sentence(text, (), recipe="0", source=source) for text in texts]

    notes, valid = [], [*file("dev", "Chop."), recipes[0]]
    data = [*file("train", "Stir."), *file("dev", "Chop.", "Fry."), *recipes[:2]]
    train, _ = split(examples_of(data), examples_of(valid), Settings(), notes.append)
    # Neither an id nor a sentence in common makes two recipes the same.
    assert list(train) == list(examples_of([data[0], recipes[1]]))
    assert notes == ["left out 5 sentences of 2 recipes that are also in the validation data"]


def test_sentences_that_follow_their_recipe_into_a_split_are_counted(sentences):
    notes, dev = [], {"text": "Go.", "actions": [], "recipe": "figs", "split": "dev"}
    train, _ = split(examples_of([*sentences, dev]), None, Settings(), notes.append)
    assert len(train) == 35
    assert ["left out 5 sentences" in note and "figs" in note for note in notes] == [True]


def test_an_empty_file_among_others_is_refused(sentences, tmp_path):
    (tmp_path / "empty.jsonl").touch()
    with pytest.raises(InputError, match=r"empty\.jsonl: no recipe found"):
        examples_of([*sentences, tmp_path / "empty.jsonl"])


def test_a_sentence_with_nothing_judged_is_not_scored(sample_model):
    blank = {"text": "Stir.", "actions": [], "actions_among": [], "states": []}
    assert list(sample_model.evaluate([blank])) == ["states"]
