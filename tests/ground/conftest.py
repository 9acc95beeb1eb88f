import json
from pathlib import Path

import pytest

import pyrecipe.ground
from pyrecipe.ground.tasks import SAMPLE_ROOMS
from tests.paths import PUBLIC_DATA

ROOMS = Path(__file__).with_name("rooms")


@pytest.fixture(scope="session")
def trained(demonstrations):
    return pyrecipe.ground.train(demonstrations)


@pytest.fixture(scope="session")
def tell_me_dave():
    path = PUBLIC_DATA / "tellmedave" / "train.jsonl"
    if not path.is_file():
        pytest.skip("needs Tell Me Dave's demonstrations, which are for research only")
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="session")
def run():
    """Grounds with the starter model, and checks the plan. Adds the `final` state."""
    starter = pyrecipe.ground.load()

    def checked(text, room="kitchen", model=starter, *, partial=False):
        if isinstance(room, str):
            folder = ROOMS if (ROOMS / f"{room}.json").is_file() else SAMPLE_ROOMS
            room = json.loads((folder / f"{room}.json").read_text())
        result = model.run(room, text, partial=partial)
        [replay] = pyrecipe.ground.simulate([room | {"actions": result["actions"]}])
        assert result["complete"] == (result["reason"] is None)
        return result | {"final": set(replay["states"][-1]), "states": replay["states"]}

    return checked
