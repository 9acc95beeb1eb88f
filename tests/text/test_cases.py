"""Small model-written files that an earlier release misread, with their right results."""

import json
import re
from pathlib import Path

import pytest

from pyrecipe.text import read, split_sentences

FOLDER = Path(__file__).with_name("cases")
CASES = json.loads(FOLDER.with_suffix(".json").read_text(encoding="utf-8"))


def words(texts):
    return re.findall(r"\w+", " ".join(texts))


@pytest.mark.parametrize("name", CASES)
def test_case(name):
    """`may` lists remarks that may come out too. With `any_split`, only the words count."""
    case, recipes = CASES[name], read(FOLDER / name)
    found = [text for recipe in recipes for step in recipe.steps for text in split_sentences(step)]
    found = [text for text in found if not any(may in text for may in case.get("may", ()))]
    if case.get("any_split"):
        assert words(found) == words(case["steps"])
    else:
        assert found == case["steps"]
    assert len(recipes) == case.get("recipes", len(recipes))
    if "ingredients" in case:
        assert [item for recipe in recipes for item in recipe.ingredients] == case["ingredients"]
