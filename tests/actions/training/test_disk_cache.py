"""Training data lives in temporary files, and passes through memory a part at a time."""

import io
import json
import tracemalloc

import pytest
import torch

from pyrecipe.actions.data.examples import read_examples
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.training.disk_cache import ExampleCache


def assert_same(model, other):
    torch.testing.assert_close(model.state_dict(), other.state_dict(), rtol=0, atol=0)


def test_a_spool_gives_back_what_it_took(sentences, recipes):
    odd = {"text": 'Sauté "it"\nwell', "states": [], "states_among": ["a b"], "split": "dev"}
    examples = list(read_examples([*sentences * 10, odd, *recipes], Lexicon.load()))
    spool = ExampleCache(iter(examples))
    assert list(zip(spool, spool, strict=True)) == [(e, e) for e in examples]
    assert (len(spool), spool.count(given=False)) == (425, 24)
    assert (spool.count("actions", given=True), spool.count("states", given=True)) == (400, 401)
    assert spool.has_splits


@pytest.mark.parametrize("given", [False, True])
def test_one_kind_of_example_is_found_in_pure_and_mixed_blocks(sentences, recipes, given):
    records = [*sentences * 10, *recipes * 30, sentences[0]]
    examples = list(read_examples(records, Lexicon.load()))
    cache, expected = ExampleCache(examples), [e for e in examples if e.given == given]
    assert list(cache.each(given=given)) == list(cache.only(given=given)) == expected
    assert not cache.only(given=given).only(given=not given)
    assert not cache.has_splits


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_size_of_a_chunk_changes_nothing(trainer, sentences, recipes, monkeypatch, preset):
    sentences[3]["actions_among"] = ["bake"]
    del sentences[9]["states"]
    whole = trainer(preset).fit(sentences + recipes)
    monkeypatch.setattr("pyrecipe.actions.training.dataset._CHUNK", 7)
    assert_same(trainer(preset).fit(sentences + recipes), whole)


def test_data_is_read_only_once(trainer, sentences, recipes, monkeypatch):
    expected = trainer().fit(sentences + recipes, sentences[:5])
    lines = "\n".join(map(json.dumps, sentences + recipes))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(lines.encode())))
    assert_same(trainer().fit("-", iter(sentences[:5])), expected)


def test_pythons_memory_does_not_grow_with_the_data(trainer, monkeypatch):
    monkeypatch.setattr("pyrecipe.actions.training.dataset._CHUNK", 256)
    fit = trainer(epochs=1, batch_size=256, max_valid=10).fit

    def peak(count):
        tracemalloc.start()
        try:
            fit({"title": str(n), "steps": ["Boil the eggs."]} for n in range(count))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    fit([{"title": str(n), "steps": ["Boil."]} for n in range(9)])  # Imports and compiles.
    small, large = peak(1000), peak(5000)
    assert large - small < 4000 * 25  # A sentence alone takes several hundred bytes.
