"""A model of format version 1 keeps what it learned under that version's singulars."""

import json
from pathlib import Path

import pytest

import pyrecipe.ground
from pyrecipe.ground.serialization import FILE

ROOM = {"objects": {"Spud_1": ["IsGraspable"], "Spud_2": ["IsGraspable"]}, "states": []}


def version_1(folder, **tables):
    document = json.loads((Path(__file__).with_name("model-v1") / FILE).read_text())
    (folder / FILE).write_text(json.dumps(document | tables))
    return pyrecipe.ground.load(folder)


@pytest.mark.parametrize(
    ("plural", "key"),
    [("dominoes", "dominoe"), ("endives", "endif"), ("quiches", "quich"), ("tubers", "tuber")],
)
def test_a_learned_translation_still_applies(run, tmp_path, plural, key):
    model = version_1(tmp_path, translations={key: {"Spud_2": 1.0}})
    assert run(f"Take the {plural}.", ROOM, model)["postconditions"] == ["Grasping Robot Spud_2"]


def test_weights_are_copied_but_never_replace_those_of_the_true_singular(tmp_path):
    weights = {
        "+word potatoe A": 1,
        "+word potatoe B": 2,
        "+word potato B": 3,
        "+amount endif 2": 4,
    }
    added = {"+word potato A": 1, "+amount endive 2": 4}
    assert version_1(tmp_path, weights=weights).parameters.weights == weights | added
