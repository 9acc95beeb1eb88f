"""The example in docs/export.md, run on each network, gives the model's own results."""

import os
import re
import sys

import numpy as np
import onnx
import pytest
import torch

from pyrecipe.actions.model.export import writer
from pyrecipe.actions.model.export.writer import export_onnx
from pyrecipe.errors import InputError, PyrecipeError
from pyrecipe.text import read, tokenize
from tests.paths import ROOT

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Before the example imports ONNX Runtime.
from pyrecipe.text.english.negation_cues import NEGATIONS

SENTENCES = ROOT / "examples" / "sentences.jsonl"
TEXTS = [
    *(record.text for record in read(SENTENCES)),
    "",
    "Zorble 12345 1/2 blarfing qwerty's § ½ ñandú in a wok, then sautéed and unchopped it.",
    "Chop " * 300,
]


@pytest.fixture
def example(tmp_path, monkeypatch):
    """Exports a model, runs the example on it, and returns the example's names."""
    monkeypatch.chdir(tmp_path)

    def run(model):
        export_onnx(model, "actions.onnx")
        page = (ROOT / "docs" / "export.md").read_text("utf-8")
        names = {}
        exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
        return names

    return run


@pytest.fixture
def model(trainer, sentences):
    return trainer(epochs=1).fit(sentences)


@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        ("default", {"action_set": "open", "min_count": 3}),
        ("default", {"action_set": "closed", "hidden_sizes": (8, 5), "optimizer": "adamw"}),
        ("paper", {}),
        ("paper", {"hidden_sizes": (7,), "optimizer": "adamw"}),
    ],
)
def test_onnx_runtime_gives_the_models_results(trainer, example, preset, settings):
    model = trainer(preset, epochs=1, **settings).fit(SENTENCES)
    torch.manual_seed(0)
    for weight in model.parameters():  # So that every weight matters, and labels abound.
        torch.nn.init.normal_(weight, std=0.4)
    names = example(model)
    onnx.checker.check_model("actions.onnx", full_check=True)

    every_word = [[word] for word in model.encoding.lexicon.verbs]
    for batch in [*map(tokenize, TEXTS), *every_word], [["chop"]], [[]]:
        actual = names["probabilities"](batch)
        for kind, expected in model.decode(batch).probabilities.items():
            np.testing.assert_allclose(actual[kind], expected[:, 1:], atol=1e-5)
    texts = [text for text in TEXTS if NEGATIONS.isdisjoint(tokenize(text))]
    records = model.predict(texts)
    assert any(record["actions"] for record in records)
    assert list(names["predict"](texts)) == [
        {key: record[key] for key in ("text", "actions", "states")} for record in records
    ]


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_padding_is_not_read_and_a_kind_may_have_no_labels(trainer, sentences, example, preset):
    model = trainer(preset).fit([sentence | {"states": []} for sentence in sentences])
    session = example(model)["session"]

    def run(ids):
        return session.run(["actions", "states"], {"ids": [ids], "lengths": [2]})

    (actions, states), (padded, _) = run([3, 4]), run([3, 4, -100, 10**9])
    np.testing.assert_allclose(padded, actions, atol=1e-6)
    assert states.shape == (1, 0)


def test_the_papers_graph_has_no_one_hot_and_no_identity_matrix(trainer, sentences, tmp_path):
    model = trainer("paper").fit(sentences)
    path, _ = export_onnx(model, tmp_path / "model.onnx")
    graph = onnx.load(path).graph
    (step,) = (each.g for node in graph.node for each in node.attribute if each.name == "body")
    assert not {"OneHot", "EyeLike", "Equal"} & {node.op_type for node in [*graph.node, *step.node]}
    numbers = sum(np.prod(each.dims) for each in [*graph.initializer, *step.initializer])
    assert numbers <= sum(weight.numel() for weight in model.parameters())


@pytest.mark.parametrize("name", ["a.onnx", "a.onnx.json"])
def test_an_existing_file_stays(model, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name}: exists; --overwrite"):
        export_onnx(model, tmp_path / "a.onnx")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "mine"}


def test_overwriting_spares_a_json_file_of_another_kind(model, tmp_path):
    model.save(tmp_path)
    with pytest.raises(InputError, match=r"model\.json: is not a pyrecipe vocabulary"):
        export_onnx(model, tmp_path / "model", overwrite=True)


def test_a_failed_write_leaves_the_earlier_export(model, tmp_path, monkeypatch):
    paths = export_onnx(model, tmp_path / "new" / "a.onnx")
    before = {path: (path.stat().st_ino, path.read_bytes()) for path in paths}
    synced = []

    def fail_second(descriptor):
        if synced:
            raise OSError("the disk is full")
        synced.append(descriptor)

    monkeypatch.setattr(os, "fsync", fail_second)
    with pytest.raises(OSError, match="full"):
        export_onnx(model, paths[0], overwrite=True)
    files = (tmp_path / "new").iterdir()
    assert {path: (path.stat().st_ino, path.read_bytes()) for path in files} == before


@pytest.mark.parametrize(("name", "cause"), [("", "empty"), (".", "folder"), ("new/", "folder")])
def test_the_path_must_name_a_file(model, tmp_path, monkeypatch, name, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        export_onnx(model, name, overwrite=True)


def test_a_model_too_large_for_onnx_is_refused(model, tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_MOST_BYTES", 100)
    with pytest.raises(InputError, match="holds 2 GB"):
        export_onnx(model, tmp_path / "a.onnx")


def test_without_onnx_the_message_names_the_package(model, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(PyrecipeError, match="pip install onnx"):
        export_onnx(model, tmp_path / "a.onnx")
