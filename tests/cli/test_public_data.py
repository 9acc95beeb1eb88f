"""`train`, `predict` and `evaluate` on each labelled public file, alone and together."""

import json

import pytest

from pyrecipe.cli import main
from tests.paths import PUBLIC_DATA

FILES = {
    "risec-train": "actions/risec-train.jsonl",
    "risec-dev": "actions/risec-dev.jsonl",
    "ricoreca": "actions/ricoreca.jsonl",
    "openpi": "states/openpi-food.jsonl",
    "ten-states": "states/dev-ten-states.jsonl",
}

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not PUBLIC_DATA.is_dir(), reason="the public data is not in ../shared/data"),
]


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("name", [*FILES, "together"])
def test_the_default_settings_learn_it(name, seed, tmp_path, capsys):
    paths = [PUBLIC_DATA / path for key, path in FILES.items() if name in (key, "together")]

    def run(command, *options):
        assert main([command, *map(str, (*paths, *options))]) == 0
        return capsys.readouterr().out

    run("train", "--out", tmp_path, "--seed", seed)
    records = run("predict", "--model", tmp_path, "--format", "jsonl").splitlines()
    assert len(records) == sum(len(path.read_bytes().splitlines()) for path in paths)
    scores = json.loads(run("evaluate", "--model", tmp_path, "--format", "json"))
    for kind, least in {"actions": 0.9, "states": 0.6}.items():
        assert kind not in scores or scores[kind]["micro_f1"] > least
    assert scores.keys() & {"actions", "states"}
