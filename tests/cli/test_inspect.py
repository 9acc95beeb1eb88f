"""The `inspect` command, and what commands say about an empty file."""

import json
import subprocess
import sys

import pytest

from pyrecipe.cli import main

TEA = "Tea\nBy Sam Cook\n\n1 bag\n\n1. Boil [red]the\x07 water.\nWarning: it is hot.\n2. Pour.\n"


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tea.txt").write_text(TEA)
    (tmp_path / "empty.jsonl").write_text("\n")
    (tmp_path / "a.jsonl").write_text('{"text": "Stir."}\n{"title": "Tea", "steps": ["Pour."]}\n')
    return lambda *arguments: (main(list(arguments)), *capsys.readouterr())


def test_each_line_has_its_kind_and_a_reason(command):
    status, out, err = command("inspect", "tea.txt", "a.jsonl", "--format", "jsonl")
    rows = [json.loads(line) for line in out.splitlines()]
    assert (status, err) == (0, "")
    assert [(row["record"], row["line"], row["kind"]) for row in rows] == [
        *[(1, 1, "title"), (1, 2, "furniture"), (1, 4, "ingredient"), (1, 6, "step")],
        *[(1, 7, "note"), (1, 8, "step"), (2, 1, "step"), (3, 2, "title"), (3, 2, "step")],
    ]
    assert all(row["reason"] and row["text"] for row in rows)


def test_the_table_shows_text_as_text(command):
    status, out, _ = command("inspect", "tea.txt")
    assert (status, out.splitlines()[0]) == (0, "tea.txt:1")
    assert r"Boil [red]the\x07 water." in out
    assert all(map(str.isprintable, out.splitlines()))


def test_a_faulty_file_does_not_stop_the_others(command):
    status, out, err = command("inspect", "missing.md", "tea.txt")
    assert (status, err.count("\n"), "missing.md" in err, "Pour." in out) == (1, 1, True, True)


def test_it_needs_no_model(command):
    code = "import sys, pyrecipe.cli as c; c.main(['inspect', 'tea.txt']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "numpy"} & set(modules)


@pytest.mark.parametrize(
    "arguments",
    [
        "inspect",
        "predict",
        "evaluate",
        "train --out model",
        "ground run",
        "ground simulate",
        "ground evaluate",
        "ground compare",
        "ground train --out model",
    ],
)
def test_an_empty_file_gets_a_message(command, arguments):
    status, out, err = command(*arguments.split(), "empty.jsonl")
    assert (status > 0, out) == (True, "")
    assert err.startswith("pyrecipe: empty.jsonl: ")
    assert err.count("\n") == 1
