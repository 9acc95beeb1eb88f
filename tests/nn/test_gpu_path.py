"""A layer on a GPU for which no kernels were built. CPU tensors stand in for the GPU's."""

import copy
import warnings

import pytest
import torch
from torch.nn.utils.parametrizations import weight_norm

from pyrecipe.errors import KernelFallback
from pyrecipe.nn import GRU, OneHotGRU, PackedBuffer, cudnn, gpu_path
from pyrecipe.ops import devices
from pyrecipe.ops.cuda import build, first_use, paths, runtime
from tests.nn.cases import Case, assert_matches_torch

pytestmark = pytest.mark.filterwarnings("ignore::pyrecipe.errors.KernelFallback")


@pytest.fixture(autouse=True)
def _without_kernels(monkeypatch):
    monkeypatch.setattr(devices, "on_gpu", lambda tensor: tensor.is_cpu)
    monkeypatch.setattr(build, "MODULE", "_pyrecipe_absent")
    monkeypatch.setattr(runtime, "capability", lambda _: 90)
    monkeypatch.setattr(
        torch.backends.cudnn, "is_acceptable", lambda _: torch.backends.cudnn.enabled
    )
    yield
    first_use.has_kernels.cache_clear()
    paths.choose.cache_clear()


@pytest.fixture
def calls(monkeypatch):
    """The arguments of each call of torch's own GRU."""
    made, gru = [], torch.gru
    monkeypatch.setattr(torch, "gru", lambda *arguments: made.append(arguments) or gru(*arguments))
    return made


@pytest.mark.parametrize("layout", ["padded", "packed", "lengths"])
@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("initial", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_dense_input_goes_to_torch_in_one_call(calls, layout, batch_first, initial, dtype):
    options = {"layers": 2, "bidirectional": True, "batch_first": batch_first, "initial": initial}
    assert_matches_torch(Case(5, (2, 4, 3), layout=layout, **options), dtype=dtype)
    assert len(calls) == 1


def test_unbatched_input_steps_and_lengths_short_of_the_padding():
    layer, peer, input = GRU(3, 4), torch.nn.GRU(3, 4), torch.randn(5, 2, 3)
    peer.load_state_dict(layer.state_dict())
    torch.testing.assert_close(layer(input[:, 0]), peer(input[:, 0]))
    torch.testing.assert_close(layer.step(input[0])[0], peer(input[:1])[0][0])
    torch.testing.assert_close(layer(input, lengths=[3, 3])[1], peer(input[:3])[1])
    assert layer.last_path == "cudnn"


@pytest.mark.parametrize("kind", ["one-hot", "sparse"])
def test_ids_take_the_reference(calls, kind):
    assert_matches_torch(Case(5, (2, 4, 3), kind, layers=2, bidirectional=True))
    assert not calls


def test_one_warning_names_the_fix():
    with warnings.catch_warnings(record=True, action="always") as caught:
        GRU(3, 4)(torch.randn(2, 1, 3))
        OneHotGRU(3, 8)(torch.zeros(5, 2, dtype=torch.int64))
    (warning,) = caught
    assert warning.category is KernelFallback
    assert "PYRECIPE_CUDA=ON pip install" in str(warning.message)


def test_a_buffer_and_a_disabled_cudnn_keep_away_from_it(monkeypatch):
    layer = GRU(3, 4)
    layer(PackedBuffer(torch.randn(4, 3), torch.tensor([2, 1, 0]), 2))
    assert layer.last_path == "reference"
    monkeypatch.setattr(torch.backends.cudnn, "enabled", False)
    layer(torch.randn(2, 1, 3))
    assert layer.last_path == "reference"


@pytest.mark.parametrize(
    ("training", "needs_grad", "expected"),
    [
        (True, True, (0.5, True)),
        (True, False, (0.5, True)),
        (False, True, (0, True)),
        (False, False, (0, False)),
    ],
)
def test_cudnn_keeps_what_backward_needs_in_eval_mode_too(calls, training, needs_grad, expected):
    with torch.set_grad_enabled(needs_grad):
        GRU(3, 4, 2, dropout=0.5).train(training)(torch.randn(2, 1, 3))
    assert calls[0][5:7] == expected


def test_cudnn_gets_the_weights_as_they_are_now():
    layer, input = weight_norm(GRU(3, 4), "weight_hh_l0"), torch.randn(3, 2, 3)
    reference = copy.deepcopy(layer)
    reference.cuda_path = "reference"
    for each in layer, reference:
        each(input)
        each.parametrizations.weight_hh_l0.original0.data.mul_(3)
    torch.testing.assert_close(layer(input), reference(input))
    others = {name: -weight for name, weight in layer.named_parameters()}
    found, expected = (torch.func.functional_call(m, others, input) for m in (layer, reference))
    torch.testing.assert_close(found, expected)
    assert (layer.last_path, reference.last_path) == ("cudnn", "reference")


def test_only_a_dense_layer_flattens_its_weights():
    assert GRU.flatten_parameters is torch.nn.GRU.flatten_parameters
    assert OneHotGRU.flatten_parameters is not torch.nn.GRU.flatten_parameters


@pytest.mark.parametrize(("dtype", "expected"), [(torch.float16, True), (torch.bfloat16, False)])
def test_cudnn_serves_autocast_in_float16_alone(monkeypatch, dtype, expected):
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda _: True)
    assert cudnn.accepts(torch.zeros(1), dtype) == expected


def test_bad_input_is_refused_before_cudnn_sees_it(calls):
    layer = GRU(3, 4)
    with pytest.raises(RuntimeError, match="input_size"):
        layer(torch.randn(2, 1, 5))
    with pytest.raises(RuntimeError, match="Expected hidden size"):
        layer(torch.randn(2, 1, 3), torch.randn(1, 2, 4))
    assert not calls


def test_a_path_that_cannot_run_or_does_not_exist_is_named(monkeypatch):
    layer, ids = OneHotGRU(3, 4), torch.zeros(2, 1, dtype=torch.int64)
    layer.cuda_path = "cudnn"
    with pytest.raises(RuntimeError, match="the cudnn path was asked for, but cannot run"):
        layer(ids)
    monkeypatch.setenv(paths.PATH_VARIABLE, "fastest")
    with pytest.raises(ValueError, match="PYRECIPE_CUDA_PATH must be one of auto, cudnn, block"):
        OneHotGRU(3, 4)(ids)


def test_a_compiled_layer_follows_the_environment_to_the_reference(monkeypatch):
    monkeypatch.setattr(paths, "has_general_path", lambda *_: True)
    monkeypatch.setenv(paths.PATH_VARIABLE, "reference")
    assert gpu_path.traced_path(torch.device("cpu"), torch.float32, False, "auto") == "reference"


def test_a_compiled_layer_takes_the_reference():
    layer, input = GRU(3, 4), torch.randn(3, 2, 3)
    torch.testing.assert_close(
        torch.compile(layer, backend="eager", fullgraph=True)(input), layer(input)
    )
