import json
from pathlib import Path

import pytest

import pyrecipe.ground
from pyrecipe.ground.tasks import SAMPLE_ROOMS

ROOT = Path(__file__).parents[2]


@pytest.fixture
def kitchen():
    return json.loads((SAMPLE_ROOMS / "kitchen.json").read_text())


@pytest.fixture(scope="session")
def demonstrations():
    """Nine model-labelled demonstrations in three small rooms."""
    return ROOT / "examples" / "demonstrations.jsonl"


@pytest.fixture(scope="session")
def trained(demonstrations):
    return pyrecipe.ground.train(demonstrations)


@pytest.fixture(scope="session")
def tell_me_dave():
    path = ROOT.parent / "shared" / "data" / "tellmedave" / "train.jsonl"
    if not path.is_file():
        pytest.skip("needs Tell Me Dave's demonstrations, which are for research only")
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="session")
def run():
    """Grounds with the starter model, and checks the plan. Adds the `final` state."""
    starter = pyrecipe.ground.load()

    def checked(text, room="kitchen", model=starter):
        if isinstance(room, str):
            room = json.loads((SAMPLE_ROOMS / f"{room}.json").read_text())
        result = model.run(room, text)
        [replay] = pyrecipe.ground.simulate([room | {"actions": result["actions"]}])
        assert result["complete"] == ("reason" not in result)
        return result | {"final": set(replay["states"][-1]), "states": replay["states"]}

    return checked
