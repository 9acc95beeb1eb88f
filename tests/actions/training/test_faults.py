"""Kills, full disks, read-only folders and damaged files: one clear line, and nothing is lost."""

import errno
import io
import itertools
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import safetensors.torch
import torch

import pyrecipe
from pyrecipe.actions.model.loading import MODEL
from pyrecipe.actions.model.serialization import CHECKPOINT, ModelFolder
from pyrecipe.cli import main
from pyrecipe.errors import InputError
from tests.actions.model.test_serialization import FORMATS
from tests.actions.training.test_checkpointer import contents

KILLS = int(os.environ.get("PYRECIPE_KILLS", "5"))
NO_SPACE = os.strerror(errno.ENOSPC)
SMALL = "--hidden-sizes", 4, "--head-size", 4, "--embedding-size", 4, "--min-steps", 1
ODD_VALUES = None, True, -1, 0, 65_536, 10**30, 0.5, float("nan"), "", "x", [], [1], [[]], {}

pytestmark = pytest.mark.usefixtures("no_curve")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs fork and /dev/full")


@pytest.fixture
def data(tmp_path, sentences, recipes):
    for name, records in {"sentences": sentences, "recipes": recipes}.items():
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    return tmp_path / "sentences.jsonl"


@pytest.fixture
def command(capsys):
    """Gives None if the command succeeds, and otherwise its one line."""

    def call(*arguments):
        status, error = main(list(map(str, arguments))), capsys.readouterr().err
        assert status == 0 or (status, error.count("\n")) == (1, 1)
        return error if status else None

    return call


@pytest.fixture
def out(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def train(command, data, out):
    """`out` holds a finished run, and this trains into it again."""

    def call(*options, out=out):
        return command("train", data, "--out", out, "--quiet", *SMALL, "--epochs", 2, *options)

    assert call() is None
    return call


def failing_at(number, function, failure):
    counter = itertools.count()
    return lambda *arguments: (failure if next(counter) == number else function)(*arguments)


def no_space(*_):
    raise OSError(errno.ENOSPC, NO_SPACE)


@needs_linux
@pytest.mark.slow
def test_a_killed_run_leaves_a_model_and_resumes_bit_for_bit(data):
    script = Path(__file__).with_name("killed_runs.py")
    result = subprocess.run(
        [sys.executable, script, str(KILLS)],
        cwd=data.parent,
        env=os.environ | {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    print(result.stdout)
    kills = json.loads(result.stdout)
    assert sum(kills.values()) == KILLS
    assert kills["in a save"] >= KILLS // 3


def test_a_disk_that_fills_at_any_write(train, out, tmp_path, monkeypatch):
    new = "--seed", 1
    assert train(*new, out=tmp_path / "whole") is None
    for number in itertools.count():
        folder = shutil.copytree(out, tmp_path / str(number))
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", failing_at(number, os.fsync, no_space))
            if (message := train(*new, "--overwrite", out=folder)) is None:
                break
        assert message.startswith(f"pyrecipe: {folder}{os.sep}")
        assert message.endswith(f": {NO_SPACE}\n")
        pyrecipe.load(folder)
        if number == 0:
            assert contents(folder) == contents(out)
        else:
            assert train(*new, "--resume", out=folder) is None
            assert contents(folder).keys() == contents(tmp_path / "whole").keys()
    assert number > 8


@pytest.mark.parametrize("number", [0, 1])
def test_a_full_disk_costs_save_and_export_nothing(train, command, out, monkeypatch, number):
    other, before, fsync = pyrecipe.load(FORMATS / "2"), contents(out), os.fsync
    monkeypatch.setattr(os, "fsync", failing_at(number, fsync, no_space))
    with pytest.raises(OSError, match=NO_SPACE):
        other.save(out, overwrite=True)
    monkeypatch.setattr(os, "fsync", failing_at(number, fsync, no_space))
    message = command("export", "--model", out, "--onnx", out / "a.onnx")
    assert message == f"pyrecipe: {out / 'a.onnx'}{'.json' * number}: {NO_SPACE}\n"
    assert contents(out) == before


class FullFile(io.BytesIO):
    write = no_space


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_full_disk_for_temporary_files(train, out, monkeypatch):
    before, messages = contents(out), []
    for number in itertools.count():
        with monkeypatch.context() as patch:
            full = failing_at(number, tempfile.TemporaryFile, lambda: io.BufferedRandom(FullFile()))
            patch.setattr(tempfile, "TemporaryFile", full)
            if (message := train("--overwrite")) is None:  # This file stayed empty, or is past all.
                if number > 20:
                    break
                before = contents(out)
                continue
        messages.append(message)
        assert contents(out) == before
    assert len(messages) > 5
    place = f"temporary files in {tempfile.gettempdir()} (TMPDIR chooses the folder)"
    assert set(messages) == {f"pyrecipe: {place}: {NO_SPACE}\n"}


@needs_linux
@pytest.mark.parametrize("copies", [1, 30])
@pytest.mark.parametrize(
    "arguments", [["predict"], ["predict", "--format", "jsonl"], ["evaluate", "--format", "json"]]
)
def test_a_full_disk_for_standard_output(command, data, monkeypatch, arguments, copies):
    with Path("/dev/full").open("w") as full:  # Closing it fails if any text is still waiting.
        monkeypatch.setattr(sys, "stdout", full)
        message = command(*arguments, *[data] * copies, "--model", FORMATS / "2")
    assert message == f"pyrecipe: cannot write the output: {NO_SPACE}\n"


@pytest.mark.parametrize("name", ["", "new/model"])
def test_a_read_only_folder_is_refused_before_training(train, out, monkeypatch, name):
    before, access = contents(out), os.access
    monkeypatch.setattr(os, "access", lambda path, mode: path != out and access(path, mode))
    assert f"{out}: is read-only" in train("--overwrite", out=out / name)
    assert contents(out) == before


@pytest.mark.parametrize("option", ["--overwrite", "--resume"])
def test_a_second_run_is_refused(train, out, option):
    before = contents(out)
    with ModelFolder(out).claim(overwrite=True):
        assert train(option) == f"pyrecipe: {out}: another run is writing to this folder\n"
    assert contents(out) == before


def test_a_run_cannot_replace_the_model_that_it_starts_from(train, out):
    before = contents(out)
    assert "holds the model to start from" in train("--start-from", out, "--overwrite")
    assert contents(out) == before


@pytest.mark.parametrize("pattern", [MODEL, "weights-*", CHECKPOINT])
def test_a_truncated_or_foreign_file(train, command, data, out, pattern):
    (path,) = out.glob(pattern)
    whole = path.read_bytes()
    foreign = safetensors.torch.save({"a": torch.ones(1)}), b"[" * 100_000, b"{}", b"\xff\xfe"
    for content in *foreign, *(whole[:size] for size in (0, 7, 300, len(whole) // 2, -1)):
        path.write_bytes(content)
        before = contents(out)
        if pattern == CHECKPOINT:
            assert f"{path}: is " in train("--resume")
        else:
            assert f"{path}: is " in command("predict", data, "--model", out)
        assert contents(out) == before


def test_a_checkpoint_with_any_byte_changed(train, out):
    path, draw = out / CHECKPOINT, random.Random(0)
    whole = path.read_bytes()
    for place in draw.sample(range(len(whole)), 40):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        assert f"{path}: " in train("--resume")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "upgrade pyrecipe"),
        ({"identity": 1}, "damaged"),
        ({"state": []}, "damaged"),
    ],
)
def test_a_checkpoint_with_another_document(train, out, change, message):
    path = out / CHECKPOINT
    with safetensors.safe_open(path, "pt") as file:
        document = json.loads(file.metadata()["pyrecipe"])
    tensors = safetensors.torch.load(path.read_bytes())
    for checksums in document["checksums"], None:
        metadata = {"pyrecipe": json.dumps(document | change | {"checksums": checksums})}
        path.write_bytes(safetensors.torch.save(tensors, metadata))
        before = contents(out)
        assert message in train("--resume")
        assert contents(out) == before


def variants(value):
    """`value` with any one part replaced or left out."""
    yield from ODD_VALUES
    if isinstance(value, dict):
        for key, item in value.items():
            yield {name: other for name, other in value.items() if name != key}
            yield from (value | {key: variant} for variant in variants(item))
    elif isinstance(value, list) and value:
        yield from ([variant, *value[1:]] for variant in variants(value[0]))
        yield value * 10_000


def test_any_value_in_the_description_is_refused_or_works(tmp_path):
    folder = shutil.copytree(FORMATS / "2", tmp_path / "model")
    refusals = []
    for document in variants(json.loads((folder / MODEL).read_text())):
        (folder / MODEL).write_text(json.dumps(document))
        try:
            model = pyrecipe.load(folder)
        except InputError as error:
            refusals.append(str(error))
        else:
            (record,) = model.predict(["Melt the butter, and chop the nuts."])
            assert all(type(label) is str for label in record["actions"] + record["states"])
    assert len(refusals) > 500
    assert all(message.startswith(str(folder)) for message in refusals)
