import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

import pyrecipe
from pyrecipe.actions.training.step import TrainStep
from pyrecipe.cli import main
from pyrecipe.ops import diagnose
from tests.paths import EXAMPLES

SENTENCES = str(EXAMPLES / "sentences.jsonl")
SMALL = ["--hidden-sizes", "16", "--head-size", "16", "--min-steps", "30", "--lr", "0.01"]
COMMAND = [sys.executable, "-m", "pyrecipe"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("model"))
    assert main(["train", SENTENCES, "--out", folder, *SMALL, "--epochs", "4", "--quiet"]) == 0
    return folder


@pytest.fixture
def run(capsys):
    def call(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return call


def imported_by(*arguments):
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.split("|")[-1].strip() for line in result.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    assert not imported_by("train", "--help") & {"torch", "numpy", "rich"}


def test_predict_imports_no_torch_no_compiler_and_no_plotting(model):
    modules = imported_by("predict", SENTENCES, "--model", model)
    assert {"numpy", "torch"} & modules == {"numpy"}
    assert not modules & {"torch._dynamo", "numba", "matplotlib", "triton"}


def test_version(run):
    assert run("--version") == (0, f"pyrecipe {pyrecipe.__version__}\n", "")


def test_train_passes_on_every_kind_of_setting(run, tmp_path):
    options = "--preset paper --hidden-sizes 6,4 --epochs 1 --lr 1e-3 --no-prior-bias"
    status, out, err = run("train", SENTENCES, "--out", tmp_path, *options.split())
    assert (status, out) == (0, "")
    assert "given, 0 generated" in err
    expected = pyrecipe.Trainer("paper", hidden_sizes=(6, 4), epochs=1, lr=1e-3, prior_bias=False)
    assert pyrecipe.load(tmp_path).settings == expected.settings


def test_predict_reads_standard_input(run, model, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Melt the butter. Stir.\n")))
    status, out, _ = run("predict", "-", "--model", model, "--format", "jsonl")
    records = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert records == [
        record | {"source": "<stdin>:1"}
        for record in pyrecipe.load(model).predict([{"steps": ["Melt the butter. Stir."]}])
    ]
    assert records[0]["actions"] == ["melt"]


def test_the_table_shows_text_as_text(run, model, tmp_path):
    path = tmp_path / "odd.jsonl"
    path.write_text(json.dumps({"text": "Stir [/b] :pizza: \x1b[2J"}))
    status, out, _ = run("predict", path, "--model", model)
    assert status == 0
    assert r"Stir [/b] :pizza: \x1b[2J" in out
    assert "\x1b" not in out


def test_evaluate(run, model):
    scores = pyrecipe.load(model).evaluate(SENTENCES)
    assert json.loads(run("evaluate", SENTENCES, "--model", model, "--format", "json")[1]) == scores
    table = run("evaluate", SENTENCES, "--model", model)[1]
    for expected in ("empty prediction", "errors", f"{100 * scores['states']['micro_f1']:.1f}"):
        assert expected in table


def test_a_file_that_training_skips_is_named_and_shows_in_the_status(run, tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "a.html").write_text("<html><h1>Not found</h1></html>")
    (data / "b.txt").write_text("Chop the onion.")
    status, _, err = run("train", data, "--out", tmp_path / "m", *SMALL, "--epochs", 1, "--quiet")
    assert (status, err.count("\n")) == (1, 1)
    assert err.startswith(f"pyrecipe: {data}/a.html: no recipe")
    assert pyrecipe.load(tmp_path / "m").settings.epochs == 1


def test_doctor(run):
    status, out, _ = run("doctor")
    assert status == 0
    assert all(name in out for name, _ in diagnose())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "required: COMMAND"),
        ("evaluate {bad} --model {model}", "bad.jsonl:2: not valid JSON"),
        ("predict {tmp}/none.txt --model {model}", "none.txt: cannot be read"),
        ("evaluate {good} --model {tmp}", "no model here"),
        ("evaluate {good} --model {model} --split test", "no labelled sentence"),
        ("train {bad} --out {tmp}/m", "bad.jsonl:2: not valid JSON"),
        ("train {good} --out {model}", "--overwrite"),
        ("train {good} --out {model} --quiet --resume", "cannot resume: the setting hidden_sizes"),
        ("train {good} --out {bad}/m --quiet", "Not a directory"),
        ("train {good} --out {tmp}/m --epochs 0", "epochs must be"),
        ("train {good} --out {tmp}/m --hidden-sizes a", "invalid numbers value"),
        ("train {good} --out {tmp}/m --epoch 3", "unrecognized arguments"),
        ("train {good} --out {tmp}/m --device cuda:99", "not available"),
        ("train {good} --out {tmp}/m --quiet --lr 1e38", "stopped being finite"),
    ],
)
def test_bad_input_gives_one_line(run, model, tmp_path, arguments, message):
    bad = tmp_path / "bad.jsonl"
    bad.write_text('{"text": "Stir.", "actions": []}\n{"text": \n')
    places = {"bad": bad, "good": SENTENCES, "model": model, "tmp": tmp_path}
    status, out, err = run(*(word.format(**places) for word in arguments.split()))
    assert status != 0
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


def test_divergence_fails_but_keeps_the_model(run, tmp_path, monkeypatch):
    set_lr, rates = TrainStep.set_lr, iter([0.01, 1e35])
    monkeypatch.setattr(TrainStep, "set_lr", lambda step, _: set_lr(step, next(rates)))
    status, _, err = run("train", SENTENCES, "--out", tmp_path, *SMALL, "--quiet")
    assert (status, err.count("\n")) == (1, 1)
    assert "finite in epoch 2; try a lower lr; kept the model of epoch 1" in err
    assert all(weight.isfinite().all() for weight in pyrecipe.load(tmp_path).parameters())


@pytest.mark.parametrize("style", ["table", "jsonl"])
def test_a_closed_pipe_ends_quietly(model, style):
    command = [*COMMAND, "predict", *[SENTENCES] * 30, "--model", model, "--format", style]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_resumes_to_the_same_model(run, model, tmp_path, stop, status):
    train = ["train", SENTENCES, "--out", str(tmp_path), *SMALL, "--epochs", "4"]
    with subprocess.Popen([*COMMAND, *train], stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "epoch 1/4" in line)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
        assert process.wait() == status
    pyrecipe.load(tmp_path)
    assert run(*train, "--resume")[0] == 0
    assert (tmp_path / "model.json").read_text() == Path(model, "model.json").read_text()


def test_export_replaces_files_only_when_told_to(run, model, tmp_path):
    path = tmp_path / "a.onnx"
    command = "export", "--model", model, "--onnx", path
    assert run(*command) == (0, "", f"Wrote {path} and {path}.json\n")
    exported = path.read_bytes()
    path.write_text("changed")
    status, _, message = run(*command)
    assert (status, message.count("\n"), path.read_text()) == (1, 1, "changed")
    assert run(*command, "--overwrite")[0] == 0
    assert path.read_bytes() == exported


@pytest.mark.parametrize("epochs_done", [0, 1])
def test_an_interrupt_offers_resume_only_if_that_works(run, tmp_path, monkeypatch, epochs_done):
    train = ["train", SENTENCES, "--out", tmp_path, *SMALL, "--quiet"]
    run(*train, "--epochs", "1")
    monkeypatch.setattr(
        TrainStep, "set_lr", Mock(side_effect=[None] * epochs_done + [KeyboardInterrupt])
    )
    status, _, err = run(*train, "--seed", "1", "--overwrite")
    assert (status, "--resume" in err) == (130, bool(epochs_done))


def test_an_error_of_one_process_is_reported_by_it(run, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert "no model" in run("predict", SENTENCES, "--model", "nowhere")[2]


def test_export_onnx_is_a_name_of_the_package():
    assert pyrecipe.export_onnx.__module__ == "pyrecipe.actions.model.export.writer"


def run_with_closed(descriptor, *arguments):
    command = ["sh", "-c", f'exec "$@" {descriptor}>&-', "sh", *COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("command", [["predict", "-"], ["ground", "run", "-"]])
def test_a_closed_standard_input_is_named(command):
    result = run_with_closed(0, *command)
    assert result.returncode == 1
    assert result.stderr == "pyrecipe: <stdin>: cannot be read: standard input is closed\n"


@pytest.mark.parametrize(
    "command",
    [
        ["predict", SENTENCES, "--format", "csv"],
        ["ground", "run", "--room", "kitchen", "--text", "Open the fridge."],
        ["--help"],
    ],
)
def test_a_closed_standard_output_is_named(command):
    result = run_with_closed(1, *command)
    assert result.returncode == 1
    assert result.stderr == "pyrecipe: cannot write the output: standard output is closed\n"


def test_a_command_that_prints_no_results_needs_no_standard_output(tmp_path):
    result = run_with_closed(
        1, "ground", "train", EXAMPLES / "demonstrations.jsonl", "--out", tmp_path
    )
    assert result.returncode == 0
    assert (tmp_path / "grounding.json").is_file()


def test_messages_stay_out_of_the_results_when_standard_error_is_closed():
    result = run_with_closed(2, "ground", "run", "missing.jsonl")
    assert (result.returncode, result.stdout) == (1, "")


@pytest.mark.parametrize("fault", ["closed pipe", "full disk"])
def test_training_goes_on_when_its_progress_cannot_be_written(tmp_path, fault):
    reader, writer = os.pipe()
    os.close(reader)
    train = ["train", SENTENCES, "--out", str(tmp_path), *SMALL, "--epochs", "1"]
    with os.fdopen(writer, "w") as pipe, Path("/dev/full").open("w") as full:
        result = subprocess.run([*COMMAND, *train], stderr=full if fault == "full disk" else pipe)
    assert result.returncode == 0
    pyrecipe.load(tmp_path)


def test_an_unfinished_table_is_refused_until_its_blanks_are_explained(run, model, tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text("text,actions\n" + "Chop it.,chop\n" * 4 + "Stir it.,\n" * 20)
    for command in ["train", path, "--out", tmp_path / "m"], ["evaluate", path, "--model", model]:
        status, _, error = run(*command)
        assert (status, error.count("\n")) == (1, 1)
        assert "labels.csv:6: 20 of 24 rows" in error
    options = ["--model", model, "--format", "json", "--blank-labels"]
    for meaning, count in ("none", 24), ("unknown", 4):
        assert (
            json.loads(run("evaluate", path, *options, meaning)[1])["actions"]["sentences"] == count
        )
    train = ["train", path, "--out", tmp_path / "m", *SMALL, "--epochs", "1"]
    assert "4 sentences to learn from" in run(*train, "--blank-labels", "unknown")[2]
