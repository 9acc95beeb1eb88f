"""Whatever a network outputs decodes to valid records and scores, in every output format."""

import copy
import csv
import io
import json
import math
import warnings

import lxml.html
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import pyrecipe
from pyrecipe.actions.data.examples import read_examples
from pyrecipe.actions.data.tensors import encode_labels
from pyrecipe.actions.training.weak_labels import add_weak_labels
from pyrecipe.cli.output import csv as csv_format
from pyrecipe.cli.output import html, jsonl, table
from pyrecipe.cli.scores import show_scores
from pyrecipe.errors import NonFiniteOutput
from pyrecipe.text import token_spans
from tests.cli.output.helpers import written

WORDS = """stir add pour bake drain remove preheat cover let boil mixing chopped the a it them dough
    sauce butter eggs yolks flour dry remaining ingredients pan bowl oven heat water in into with
    from of except and or not don't never without forget to meanwhile
    , . ; ( ) - 2 ½ é 水 = <b>"""
TEXTS = st.lists(st.sampled_from(WORDS.split()), max_size=14).map(" ".join)
RECIPES = st.fixed_dictionaries(
    {"ingredients": st.lists(TEXTS, max_size=4), "steps": st.lists(TEXTS, min_size=1, max_size=6)}
)
# The seed, the mean and spread of the logits, and the share that are no ordinary numbers.
NOISE = st.tuples(
    st.integers(0, 2**32),
    st.sampled_from([-3, -1, 0, 2]),
    st.sampled_from([0, 2, 1e38]),
    st.sampled_from([0, 0, 0.3]),
)
quick = settings(max_examples=100, deadline=None, derandomize=True)


@pytest.fixture(scope="module", params=["bundled", "no links", "no phrases", "paper"])
def model(request):
    if request.param == "bundled":
        return pyrecipe.load()
    record = {"text": "Stir the eggs.", "actions": ["stir", "a b"], "states": ["shape:hit", "x"]}
    record |= {"food_spans": [[5, 13]]} if request.param == "no links" else {}
    if request.param == "no phrases":
        record["events"] = [{"span": [0, 4], "changes": {"shape:hit": []}}]
    small = {"hidden_sizes": (4,), "head_size": 4, "epochs": 1, "min_steps": 1, "verbose": False}
    preset = "paper" if request.param == "paper" else "default"
    return pyrecipe.Trainer(preset, **small).fit([record])


def with_random_logits(model, noise):
    seed, mean, spread, odd_share = noise
    random = torch.Generator().manual_seed(seed)
    odd = torch.tensor([math.nan, math.inf, -math.inf])

    def draw(like):
        logits = mean + spread * torch.randn(like.shape, generator=random)
        is_odd = torch.rand(like.shape, generator=random) < odd_share
        return torch.where(is_odd, odd[torch.randint(3, like.shape, generator=random)], logits)

    noisy = copy.copy(model)
    noisy.forward = lambda batch: {name: draw(each) for name, each in model(batch).items()}
    return noisy


@pytest.fixture(autouse=True)
def _only_nan_warns():
    with warnings.catch_warnings(action="error"):
        warnings.simplefilter("ignore", NonFiniteOutput)
        yield


def assert_valid(record):
    if record["actions"] is None:
        assert record["language"]
        return
    events, edges = record["events"], {n for span in token_spans(record["text"]) for n in span}
    assert record["actions"] == sorted({e["action"] for e in events if not e["negated"]})
    assert {state for e in events for state in e["changes"]} <= set(record["states"])
    assert all(0 <= event["confidence"] <= 1 for event in events)
    verbs = [event["span"] for event in events if event["span"]]
    spans = sorted(verbs + record.get("food_spans", []) + record.get("tool_spans", []))
    offsets = [offset for span in spans for offset in span]
    assert offsets == sorted(offsets)
    assert edges.issuperset(offsets)
    assert all(link["action"] in verbs for link in record.get("links", ()))


@quick
@given(st.lists(TEXTS | RECIPES, min_size=1, max_size=4), NOISE)
def test_records_are_valid_in_every_format(model, inputs, noise):
    records = with_random_logits(model, noise).predict(inputs)
    for record in records:
        assert_valid(record)
    json.dumps(records, allow_nan=False)
    assert list(map(json.loads, jsonl.render(records).splitlines())) == records
    header, *rows = csv.reader(io.StringIO(written(csv_format, records)))
    assert [len(row) for row in rows] == [len(header)] * len(records)
    page = lxml.html.fromstring(written(html, records))
    shown = ["".join(each.text_content().split()) for each in page.xpath("//p[@class='text']")]
    assert shown == ["".join(record["text"].split()) for record in records]
    assert table.render(records).count("\n") >= sum(bool(record["text"]) for record in records)


@settings(quick, max_examples=25)
@given(st.lists(TEXTS, max_size=5), NOISE, NOISE)
def test_one_random_answer_is_scored_against_another(model, texts, first, second):
    labelled = with_random_logits(model, first).predict(["Stir the eggs.", *texts])
    scores = with_random_logits(model, second).evaluate(labelled)
    json.dumps(scores, allow_nan=False)
    assert all(0 <= each["micro_f1"] <= 1 for each in scores.values())
    assert scores["actions"]["sentences"] == sum(r["actions"] is not None for r in labelled)
    show_scores(scores)


@settings(quick, max_examples=25)
@given(st.lists(TEXTS, max_size=5), NOISE)
def test_random_answers_become_training_targets(model, steps, noise):
    encoding = model.encoding
    plain = list(read_examples([{"steps": ["Stir it.", *steps]}], encoding.lexicon))
    labellers = {"actions": "tagger", "states": "tagger"}
    tagger = with_random_logits(model, noise)
    examples = list(add_weak_labels(plain, labellers, encoding.lexicon, tagger))
    assert len(encode_labels(examples, encoding).tags.value) == sum(len(e.tokens) for e in plain)


def test_outputs_that_are_not_numbers_give_a_warning_and_no_labels():
    model = pyrecipe.load()
    torch.nn.init.constant_(model.network.embedding.weight, math.nan)
    with pytest.warns(NonFiniteOutput):
        (record,) = model.predict(["Chop the onion."])
    assert (record["actions"], record["states"], record["events"]) == ([], [], [])
