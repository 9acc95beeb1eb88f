import json
import os
import subprocess
import sys

import pytest

import pyrecipe
from pyrecipe.actions.model import recipe_model
from pyrecipe.cli import main

PREDICT = [sys.executable, "-m", "pyrecipe", "predict", "--format", "jsonl"]


def predict(*inputs, **options):
    result = subprocess.run([*PREDICT, *inputs], capture_output=True, text=True, **options)
    return result.returncode, list(map(json.loads, result.stdout.splitlines())), result.stderr


def test_a_folder_is_read_past_its_faults_and_the_status_shows_them(tmp_path):
    (tmp_path / "a.html").write_text("<html><body><h1>Not found</h1></body></html>")
    (tmp_path / "b.txt").write_text("Faites fondre le beurre dans une casserole.")
    (tmp_path / "c.txt").write_text("Chop the onion.")
    status, records, errors = predict(tmp_path)
    assert status == 1
    assert [record["actions"] for record in records] == [None, ["chop"]]
    assert records[1]["source"] == f"{tmp_path}/c.txt:1"
    no_recipe, foreign = errors.splitlines()
    assert "a.html: no recipe" in no_recipe
    assert "b.txt:1: not read: the text is not English (fr)" in foreign


@pytest.mark.parametrize("line", ["Chop the onion.", '{"text": "Chop the onion."}'])
def test_a_result_comes_while_the_input_is_still_open(line):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["timeout", "60", *PREDICT, "-"], text=True, **pipes) as process:
        for _ in range(2):
            print(line, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["actions"] == ["chop"]


def test_workers_keep_the_order_and_what_came_before_a_bad_line(tmp_path):
    texts = [f"{verb} {number} onions." for number in range(6000) for verb in ("Chop", "Fry")]
    path = tmp_path / "many.jsonl"
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts) + "{oops\n")
    status, records, errors = predict(path, env=os.environ | {"OMP_NUM_THREADS": "2"})
    assert (status, errors.count("\n")) == (1, 1)
    assert "many.jsonl:12001" in errors
    assert [(record["text"], record["actions"]) for record in records] == [
        (record["text"], record["actions"]) for record in pyrecipe.load().predict(texts)
    ]


def test_another_device_gets_the_torch_model(monkeypatch, tmp_path, capsys):
    asked = []
    monkeypatch.setattr(recipe_model, "find_device", lambda name: asked.append(name) or "cpu")
    (path := tmp_path / "a.txt").write_text("Chop the onion.")
    assert main(["predict", str(path), "--format", "jsonl", "--device", "cuda"]) == 0
    assert asked == ["cuda"]
    assert json.loads(capsys.readouterr().out)["actions"] == ["chop"]
