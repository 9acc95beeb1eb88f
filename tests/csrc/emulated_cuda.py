"""Tests of the CUDA back end on the emulator, with CPU tensors as the device's memory.

test_cuda_builds.py builds the emulator under each sanitizer, and runs this file on it.
"""

import ctypes
from contextlib import nullcontext
from types import SimpleNamespace

import _pyrecipe_cuda
import pytest
import torch
from hypothesis import HealthCheck, given, settings

from pyrecipe import ops
from pyrecipe.nn import GRU, OneHotGRU
from pyrecipe.ops import cuda, cuda_build, first_use
from pyrecipe.optim import RMSprop
from tests.nn import test_packed_buffer
from tests.nn.cases import Case, assert_matches_torch, cases, errors, run
from tests.optim import test_optim


class Properties(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_int) for name in ("processors", "shared", "cooperative", "launches")
    ]


DEVICE = Properties.in_dll(ctypes.CDLL(_pyrecipe_cuda.__file__), "emulated_device")
CPU = torch.device("cpu")
RAGGED = (4, 4, *[3] * 8, *[2] * 25, 1, 1)  # Two passes, then fewer tiles at each step.
SUMS_BYTES, SPAN_BYTES = 49152, 3072


class Everything(set):
    def __contains__(self, _):
        return True


@pytest.fixture(autouse=True)
def _emulated(monkeypatch):
    monkeypatch.setattr(ops, "cpu", cuda, raising=False)  # What `find_backend` gives CPU tensors.
    monkeypatch.setattr(torch.cuda, "device", nullcontext)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda _: SimpleNamespace(cuda_stream=0))
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (9, 0))
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
    monkeypatch.setattr(torch.backends.cudnn.rnn, "fp32_precision", "ieee")
    monkeypatch.setattr(first_use, "_passed", Everything())
    # New memory holds NaN, so a value that no kernel writes shows.
    torch.use_deterministic_algorithms(True)
    DEVICE.processors, DEVICE.shared, DEVICE.cooperative = 12, 227 << 10, 1
    cuda.plan.cache_clear()
    torch.manual_seed(0)


@pytest.fixture(params=["persistent", "general"])
def path(request):
    DEVICE.cooperative = request.param == "persistent"
    return request.param


def test_small(path):
    """The test that a planted fault has to fail."""
    assert_matches_torch(Case(37, RAGGED[:12], "sparse", initial=True), dtype=torch.float16)


@pytest.mark.parametrize("dtype", cuda.DTYPES, ids=str)
def test_each_format(path, dtype):
    assert_matches_torch(Case(50, RAGGED, "one-hot", bidirectional=True, initial=True), dtype=dtype)


def test_tf32_follows_cudnns_setting(path):
    case = Case(50, RAGGED[:12])
    exact = max(errors(case).values())
    torch.backends.cudnn.rnn.fp32_precision = "tf32"
    rounded = max(errors(case).values())
    assert exact < 2e-6
    assert exact <= rounded < 1e-3


@settings(
    max_examples=12,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(case=cases(max_hidden=40, max_batch=40, max_length=3))
def test_any_case(path, case):
    assert_matches_torch(case)


def test_weights_that_overflow_shared_memory_and_a_group_with_two_passes():
    DEVICE.shared = SUMS_BYTES + SPAN_BYTES
    plan = cuda.plan(CPU, "bfloat16", True, 70, len(RAGGED), 4, True)
    assert (plan.persistent, plan.groups, plan.resident_spans, plan.spans) == (True, 1, 1, 3)
    assert_matches_torch(Case(70, RAGGED, initial=True), dtype=torch.bfloat16)


def test_more_blocks_than_processors_take_the_general_path():
    DEVICE.processors = 2
    assert not cuda.plan(CPU, "float32", False, 40, 3, 3, True).persistent
    assert_matches_torch(Case(40, (3, 2, 2)))


def test_deep_enough_for_every_warp_to_take_a_second_round():
    DEVICE.processors = 36
    torch.backends.cudnn.rnn.fp32_precision = "tf32"
    assert max(errors(Case(530, (2, 2), "sparse")).values()) < 1e-3


def test_long_enough_for_the_steps_to_go_in_two_launches():
    assert_matches_torch(Case(3, (258, 40), "sparse", uses="last"))


def test_both_paths_give_the_same_bits(monkeypatch):
    case = Case(20, RAGGED[:9], "sparse")
    persistent, before = run(case), DEVICE.launches
    GRU(3, 20)(torch.randn(9, 2, 3))
    assert DEVICE.launches - before == 2  # The steps' table, then the whole recurrence.
    monkeypatch.setenv(cuda_build.PATH_VARIABLE, "general")
    general = run(case)
    assert all(torch.equal(persistent[name], general[name]) for name in general)


@pytest.mark.parametrize(
    ("processors", "shared", "expected"),
    [(132, 227 << 10, (True, 50)), (108, 163 << 10, (True, 38)), (40, 64 << 10, (False, 0))],
    ids=["H100", "A100", "T4"],
)
@pytest.mark.parametrize("backward", [False, True])
def test_the_papers_first_layer_on_real_cards(processors, shared, expected, backward):
    DEVICE.processors, DEVICE.shared = processors, shared
    plan = cuda.plan(CPU, "float16", backward, 1600, 256, 40, True)
    assert (plan.persistent, plan.resident_spans) == expected


@pytest.mark.parametrize("sparse", [False, True])
def test_a_float32_table_feeds_a_16_bit_recurrence(sparse):
    """As under autocast."""
    table = torch.randn(5, 30, requires_grad=True)
    operands = torch.tensor([4, 1, 4]), table, torch.randn(30, 10).half(), None, None, None
    results = []
    for gru in ops.gru, ops.gru_reference:
        output, _ = gru(*operands, torch.tensor([2, 1]), 2, sparse=sparse)
        results.append([output, torch.autograd.grad(output.sum(), table)[0].to_dense()])
    torch.testing.assert_close(*results, rtol=1e-2, atol=1e-2)


@pytest.fixture
def all_on_device(monkeypatch):
    monkeypatch.setattr(cuda, "_is_on_device", lambda _: True)


@pytest.mark.usefixtures("all_on_device")
@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_buffers_with_their_sizes_on_the_device(path, kind):
    test_packed_buffer.test_a_buffer_gives_the_packed_sequences_results(CPU, kind)


@pytest.mark.usefixtures("all_on_device")
@pytest.mark.parametrize("sizes", [[2, 3], [3, 1], [2, -1], [2, 2, 2]])
def test_bad_sizes_fail_on_the_device(sizes):
    layer = GRU(3, 4)
    with pytest.raises(RuntimeError, match="batch_sizes must"):
        layer(test_packed_buffer.PackedBuffer(torch.randn(5, 3), torch.tensor(sizes), 2))


@pytest.mark.parametrize("id", [-1, 7])
def test_a_bad_id_fails_on_the_device(id):
    with pytest.raises(RuntimeError, match="token id is out of range"):
        OneHotGRU(7, 4)(torch.tensor([[0, id]]))


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"momentum": 0.8, "centered": True, "weight_decay": 0.1, "maximize": True}]
)
@pytest.mark.parametrize("on_device", [False, True])
def test_rmsprop(monkeypatch, dense, options, on_device):
    monkeypatch.setattr(cuda, "_is_on_device", lambda _: on_device)
    ours, theirs = (
        test_optim.Run(kind, (6, 1030), **options).take(range(4), dense)
        for kind in (RMSprop, torch.optim.RMSprop)
    )
    test_optim.assert_same_run(ours, theirs)


@pytest.mark.parametrize("count", [0, 30])
def test_clipping(count):
    test_optim.test_clipping_is_torchs_on_the_dense_gradient(CPU, 0.5, 2, count)


@pytest.mark.parametrize("format", ["float32", "tf32", "float16", "bfloat16"])
def test_first_use_passes_once_and_disturbs_nothing(monkeypatch, format):
    monkeypatch.setattr(first_use, "_passed", set())
    random_state = torch.get_rng_state()
    with torch.inference_mode():
        first_use.verify_gru(CPU, format, True, 40)
    launches = DEVICE.launches
    first_use.verify_gru(CPU, format, True, 40)
    assert (len(first_use._passed), DEVICE.launches) == (2, launches)  # The token sums too.
    assert torch.equal(torch.get_rng_state(), random_state)


def test_first_use_stops_a_wrong_kernel_and_names_the_way_out(monkeypatch):
    def faulty(queue, plan, recurrence, inputs, vocabulary, ids, bias_ih, *rest):
        sound(
            queue,
            plan,
            recurrence,
            inputs,
            vocabulary,
            ids,
            0 if plan.persistent else bias_ih,
            *rest,
        )

    sound = _pyrecipe_cuda.gru_forward
    monkeypatch.setattr(_pyrecipe_cuda, "gru_forward", faulty)
    monkeypatch.setattr(first_use, "_passed", set())
    with pytest.raises(
        RuntimeError, match=r"differs from its reference.*PYRECIPE_CUDA_PATH=general"
    ):
        GRU(3, 4)(torch.randn(2, 1, 3))
    monkeypatch.setenv("PYRECIPE_CUDA_PATH", "general")
    assert_matches_torch(Case(4, (2,)))


def test_first_use_allows_for_tf32_in_torchs_products(monkeypatch):
    def rounded(*operands, out):
        return exact(*(each.half().float() for each in operands), out=out)  # TF32's 10 bits.

    exact = torch.mm
    monkeypatch.setattr(torch, "mm", rounded)
    monkeypatch.setattr(first_use, "_passed", set())
    with pytest.raises(RuntimeError, match="differs from its reference"):
        first_use.verify_gru(CPU, "float32", True, 40)
    monkeypatch.setattr(torch.backends.cuda, "matmul", SimpleNamespace(fp32_precision="tf32"))
    first_use.verify_gru(CPU, "float32", True, 40)


def test_first_use_is_not_captured(monkeypatch):
    monkeypatch.setattr(first_use, "_passed", set())
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
    with pytest.raises(RuntimeError, match="once before capturing"):
        GRU(3, 4)(torch.randn(2, 1, 3))
