import os
import subprocess
import sys

import pytest

import pyrecipe
from pyrecipe.actions.data.examples import read_examples
from pyrecipe.errors import DoubtfulReading
from tests.text.formats.helpers import zipped

DOUBTFUL = "Title: Tea\n\n  Boil the water. Pour it.\nMMMMM\nStir in the milk.\n"


def test_predict_prints_each_doubt_once_with_workers(tmp_path):
    (tmp_path / "a.mmf").write_text(DOUBTFUL * 3_000)
    result = subprocess.run(
        [sys.executable, "-m", "pyrecipe", "predict", "--format", "jsonl", "a.mmf"],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=os.environ | {"OMP_NUM_THREADS": "2"},
    )
    assert (result.returncode, result.stdout.count("\n")) == (0, 6_000)
    lines = [line.partition("a.mmf:")[2].partition(":")[0] for line in result.stderr.splitlines()]
    assert lines == [str(number) for number in range(5, 15_001, 5)]


def test_a_recipe_that_was_read_does_not_warn_again(tmp_path):
    (tmp_path / "a.mmf").write_text(DOUBTFUL)
    with pytest.warns(DoubtfulReading) as caught:
        pyrecipe.load().predict(pyrecipe.read(tmp_path / "a.mmf"))
    assert len(caught) == 1


def test_training_data_gives_only_its_first_doubts(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"a.mmf": DOUBTFUL * 25}))
    with pytest.warns(DoubtfulReading) as caught:
        examples = list(read_examples(tmp_path / "a.zip", pyrecipe.load().encoding.lexicon))
    assert (len(examples), len(caught)) == (50, 11)
    assert "a.zip: 15 more doubts are not shown" in str(caught[-1].message)
