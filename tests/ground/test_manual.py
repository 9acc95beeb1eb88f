"""The examples in the manual's grounding page run as printed."""

import json
import re
import shlex

from pyrecipe.cli import main
from pyrecipe.ground.semantics.lexicon import Entry, starter_lexicon
from tests.paths import ROOT


def blocks(language):
    page = (ROOT / "docs" / "grounding.md").read_text()
    found = re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
    assert found
    return found


def test_the_commands_succeed(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks("console")).splitlines():
        assert main(shlex.split(line.removeprefix("$ "))[1:]) == 0


def test_the_python_holds():
    for block in blocks("python"):
        exec(block, {})


def test_the_room_works(run):
    result = run("Heat the coffee.", json.loads(blocks("json")[0]))
    assert result["postconditions"] == ["In Stein Zapper", "state Zapper MicrowaveIsOn"]


def test_the_entry_is_in_the_lexicon():
    assert Entry(blocks("text")[0].splitlines()[1]) in starter_lexicon()["simmer"]
