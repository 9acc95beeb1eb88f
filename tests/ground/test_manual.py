"""The room and the lexical entry in docs/grounding.md work. test_docs.py runs its commands."""

import json
import re

from pyrecipe.ground.semantics.lexicon import Entry, starter_lexicon
from tests.paths import ROOT


def blocks(language):
    page = (ROOT / "docs" / "grounding.md").read_text()
    found = re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)
    assert found
    return found


def test_the_room_works(run):
    result = run("Heat the coffee.", json.loads(blocks("json")[0]))
    assert result["postconditions"] == ["In Stein Zapper", "state Zapper MicrowaveIsOn"]


def test_the_entry_is_in_the_lexicon():
    assert Entry(blocks("text")[0].splitlines()[1]) in starter_lexicon()["simmer"]
