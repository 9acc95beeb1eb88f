import json

import pytest
import torch

from pyrecipe.ground.tasks import SAMPLE_ROOMS
from tests.paths import EXAMPLES


@pytest.fixture(autouse=True)
def _seeded_and_in_true_float32(monkeypatch):
    torch.manual_seed(0)
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


@pytest.fixture(scope="session", params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return torch.device(request.param)


@pytest.fixture
def kitchen():
    """The grounder's sample kitchen, as a JSON object."""
    return json.loads((SAMPLE_ROOMS / "kitchen.json").read_text())


@pytest.fixture(scope="session")
def demonstrations():
    """Nine model-labelled demonstrations in three small rooms."""
    return EXAMPLES / "demonstrations.jsonl"


# These need the emulator's build of the CUDA module, on which tests/csrc runs them.
collect_ignore = ["csrc/emulated"]
