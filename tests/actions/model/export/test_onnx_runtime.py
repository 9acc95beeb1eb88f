"""In ONNX Runtime, an export of each network gives the model's own results."""

import json
import os
import re
import runpy
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
import torch

import pyrecipe
from pyrecipe.actions.model.export.vocabulary import number_tokens, token_id
from pyrecipe.errors import InputError
from pyrecipe.text import read, tokenize
from pyrecipe.text.english.negation_cues import NEGATIONS
from tests.paths import EXAMPLES, ROOT

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Before anything imports ONNX Runtime.

SENTENCES = EXAMPLES / "sentences.jsonl"
TEXTS = [
    *(record.text for record in read(SENTENCES)),
    "",
    "Zorble 12345 1/2 blarfing qwerty's § ½ ñandú in a wok, then sautéed and unchopped it.",
    "Do not boil the milk; mlet the butter & keep zorbling.",
    "Chop " * 300,
]
NETWORKS = {
    "bundled": None,
    "open": ("default", {"action_set": "open", "min_count": 3}),
    "closed": ("default", {"action_set": "closed", "hidden_sizes": (8, 5), "optimizer": "adamw"}),
    "paper": ("paper", {"hidden_sizes": (12, 8)}),
    "one layer": ("paper", {"hidden_sizes": (7,), "optimizer": "adamw"}),
    "no states": ("default", {"hidden_sizes": (8,)}),
    "paper, no states": ("paper", {"hidden_sizes": (1, 1)}),
}
QUICK = "bundled", "paper"  # Each export takes seconds.


@pytest.fixture(
    scope="module",
    params=[pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in NETWORKS],
)
def exported(request, tmp_path_factory):
    """A model, the folder of its export, and the names of the released program, run there."""
    if NETWORKS[request.param] is None:
        model = pyrecipe.load()
    else:
        preset, settings = NETWORKS[request.param]
        data = list(map(json.loads, SENTENCES.read_text("utf-8").splitlines()))
        data = [each | {"states": []} for each in data] if "no states" in request.param else data
        small = {"epochs": 1, "min_steps": 1, "head_size": 16, "embedding_size": 8}
        model = pyrecipe.Trainer(preset, **{"hidden_sizes": (8,)} | small | settings).fit(data)
        torch.manual_seed(0)
        for weight in model.parameters():  # So that every weight matters, and labels abound.
            torch.nn.init.normal_(weight, std=0.4)
    with chdir(folder := tmp_path_factory.mktemp("export")):
        with torch.autocast("cpu"):  # Which must not get into the graph.
            pyrecipe.export_onnx(model.train(), "actions.onnx")
        assert model.training
        assert all(weight.requires_grad for weight in model.parameters())
        names = runpy.run_path(Path(__file__).with_name("released_program.py"))
    return SimpleNamespace(model=model.eval(), folder=folder, **names)


def assert_same_records(found, expected):
    def confidences(records):
        return [event.pop("confidence") for each in records for event in each.get("events", ())]

    assert confidences(found) == pytest.approx(confidences(expected), abs=1.1e-3)  # It is rounded.
    assert found == expected


def test_the_probabilities_are_the_models_at_any_batch_size_and_length(exported):
    model = exported.model
    every_word = [[word] for word in model.encoding.lexicon.verbs]
    for batch in [*map(tokenize, TEXTS), *every_word], [["chop"]], [[]]:
        corrected = [list(map(exported.speller.correct, tokens)) for tokens in batch]
        actual = exported.probabilities(corrected)
        for kind, expected in model.decode(batch).probabilities.items():
            np.testing.assert_allclose(actual[kind], expected[:, 1:], atol=1e-5)


def test_the_released_program_gives_the_models_labels(exported):
    texts = [text for text in TEXTS if NEGATIONS.isdisjoint(tokenize(text))]
    records = exported.model.predict(texts)
    assert any(record["actions"] for record in records)
    assert list(exported.predict(texts)) == [
        {key: record[key] for key in ("text", "actions", "states")} for record in records
    ]


def test_load_onnx_gives_the_models_records(exported):
    reader = pyrecipe.load_onnx(exported.session, exported.folder / "actions.onnx.json")
    for inputs in [*TEXTS, *read(EXAMPLES / "recipes.jsonl")], ["Stir"], [""], []:
        assert_same_records(reader.predict(inputs), exported.model.predict(inputs))


def test_a_long_sentence_pads_no_short_one(exported, monkeypatch):
    shapes, run = [], exported.session.run

    def noting(names, inputs):
        shapes.append(inputs["ids"].shape)
        return run(names, inputs)

    monkeypatch.setattr(exported.session, "run", noting)
    reader = pyrecipe.load_onnx(exported.session, exported.folder / "actions.onnx.json")
    reader.predict(["Stir it.", "Chop " * 300, "Stir.", "Mix " * 200])
    assert shapes == [(2, 300), (2, 3)]


def test_the_example_in_the_docs_imports_no_torch(exported):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/export.md").read_text("utf-8"), re.S)[1]
    code += "import sys; assert not {'torch', 'numba', 'onnx'} & set(sys.modules)"
    (exported.folder / "examples").symlink_to(EXAMPLES)
    subprocess.run([sys.executable, "-c", code], cwd=exported.folder, check=True)


def test_padding_is_not_read(exported):
    def run(ids):
        return exported.session.run(["actions", "states"], {"ids": [ids], "lengths": [2]})

    for found, expected in zip(run([3, 4, -100, 10**9]), run([3, 4]), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-6)


def test_the_graph_has_standard_operators_and_no_one_hot_or_identity_matrix(exported):
    path = exported.folder / "actions.onnx"
    onnx.checker.check_model(path, full_check=True)
    assert b"networks.py" not in path.read_bytes()  # As a stack trace would have, with its path.
    model = onnx.load(path)
    assert (model.ir_version, [each.version for each in model.opset_import]) == (8, [18])
    graph = model.graph
    graphs = [graph, *(each.g for node in graph.node for each in node.attribute if each.g.node)]
    nodes = [node for each in graphs for node in each.node]
    assert {node.domain for node in nodes} == {""}
    assert not {"OneHot", "EyeLike"} & {node.op_type for node in nodes}
    floats = [t for each in graphs for t in each.initializer if t.data_type == t.FLOAT and t.dims]
    weights = sum(weight.numel() for weight in exported.model.parameters())
    assert sum(np.prod(each.dims) for each in floats) <= weights + 10
    # Nor is one computed: the first layer of the paper's network is no GRU node.
    layers = len(exported.model.settings.hidden_sizes) - exported.model.encoding.words_only
    assert [node.op_type for node in nodes].count("GRU") == layers


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda document: document.update(threshold=0.9), "not exported with this network"),
        (lambda document: document.pop("words"), "is damaged"),
        (lambda document: document.pop("model"), "earlier pyrecipe.*export again"),
        (lambda document: document.update(version=99), "upgrade pyrecipe"),
        (dict.clear, "is not a pyrecipe vocabulary"),
    ],
)
def test_a_wrong_vocabulary_is_refused(exported, tmp_path, change, message):
    change(document := dict(exported.vocabulary))
    (path := tmp_path / "other.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match=f"other.json: .*{message}"):
        pyrecipe.load_onnx(exported.session, path)


def test_a_missing_vocabulary_and_a_path_for_a_session_are_refused(exported):
    with pytest.raises(InputError, match=r"nowhere\.json: No such file"):
        pyrecipe.load_onnx(exported.session, "nowhere.json")
    with pytest.raises(InputError, match="InferenceSession, not a str"):
        pyrecipe.load_onnx("actions.onnx", exported.folder / "actions.onnx.json")


def test_every_token_has_an_id_that_stands_for_its_features():
    encoding = pyrecipe.load().encoding
    numbering = number_tokens(encoding)
    stems = [*encoding.spelling, *encoding.labels["actions"].names, "", "é", "7", "-", "zq"]
    endings = "", "s", "ed", "ing", "ting", "ping", "'s", "1"
    tokens = [s[:cut] + ending for s in stems for cut in (None, -1) for ending in endings]
    words = encoding.words(list(filter(None, tokens)))
    stand_ins = [numbering.tokens[token_id(word.token, numbering.tables)] for word in words]
    pairs = zip(words, encoding.words(stand_ins), strict=True)
    assert [word.token for word, stand_in in pairs if word.ids != stand_in.ids] == []
