import json
import warnings

import pytest
import torch

from pyrecipe.errors import KernelFallback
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


@pytest.fixture(autouse=True)
def _on_our_kernels(request, monkeypatch):
    """Keeps a GPU test from passing on a fallback, and one that takes `device` on cuDNN."""
    if request.node.get_closest_marker("gpu"):
        warnings.simplefilter("error", KernelFallback)
        if "device" in request.fixturenames:
            monkeypatch.setattr("pyrecipe.nn.cudnn.accepts", lambda *_: False)


@pytest.fixture
def kitchen():
    """The grounder's sample kitchen, as a JSON object."""
    # Not at the top: the GPU tests must run without the grounder's dependencies.
    from pyrecipe.ground.tasks import SAMPLE_ROOMS

    return json.loads((SAMPLE_ROOMS / "kitchen.json").read_text())


@pytest.fixture(scope="session")
def demonstrations():
    """Nine model-labelled demonstrations in three small rooms."""
    return EXAMPLES / "demonstrations.jsonl"


# These need the emulator's build of the CUDA module, on which tests/csrc runs them.
collect_ignore = ["csrc/emulated"]
