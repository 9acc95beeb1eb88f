"""Export replaces only what it may, and says why it cannot write."""

import os
import sys

import onnx
import pytest

from pyrecipe.actions.model.export import writer
from pyrecipe.actions.model.export.writer import export_onnx
from pyrecipe.errors import InputError, PyrecipeError


@pytest.fixture
def model(trainer, sentences, monkeypatch):
    """Its graph will be empty, since torch's exporter takes seconds."""
    monkeypatch.setattr("pyrecipe.actions.model.export.graph.to_onnx", lambda *_: onnx.ModelProto())
    return trainer(epochs=1).fit(sentences)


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


@pytest.mark.parametrize("package", ["onnx", "onnxscript"])
def test_the_message_names_the_missing_packages(model, tmp_path, monkeypatch, package):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(PyrecipeError, match="pip install onnx onnxscript"):
        export_onnx(model, tmp_path / "a.onnx")
