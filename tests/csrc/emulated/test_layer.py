"""What every path must get right."""

import pytest
import torch
from hypothesis import HealthCheck, given, settings

from pyrecipe import ops
from pyrecipe.nn import GRU, OneHotGRU, PackedBuffer
from pyrecipe.ops.cuda import first_use, gru_trial, paths, runtime
from pyrecipe.ops.cuda.rule import Call
from tests.csrc.emulated.device import CPU, DEVICE, RAGGED
from tests.nn import test_packed_buffer
from tests.nn.cases import (
    Case,
    assert_infinite_weights_give_nan,
    assert_matches_torch,
    cases,
    errors,
    run,
)

pytestmark = pytest.mark.usefixtures("path")


def test_small():
    """The test that a planted fault has to fail."""
    case = Case(37, RAGGED[:12], "sparse", initial=True)
    assert_matches_torch(case, dtype=torch.float16)


@pytest.mark.parametrize("dtype", runtime.FORMATS, ids=str)
def test_each_format(dtype):
    assert_matches_torch(Case(50, RAGGED, "one-hot", bidirectional=True, initial=True), dtype=dtype)


def test_tf32_follows_cudnns_setting_in_every_product():
    case = Case(50, RAGGED[:12])
    exact = errors(case)
    torch.backends.cudnn.rnn.fp32_precision = "tf32"
    rounded = errors(case)
    assert max(exact.values()) < 2e-6
    assert all(1e-5 < rounded[name] < 2e-3 for name in ("output", "input", "weight_ih_l0"))
    assert torch.get_float32_matmul_precision() == "highest"


@settings(
    max_examples=12,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(case=cases(max_hidden=40, max_batch=40, max_length=3))
def test_any_case(case):
    assert_matches_torch(case)


@pytest.mark.parametrize("uses", ["output", "last"])
def test_full_steps_in_both_directions(uses):
    case = Case(19, (3,) * 9, layout="padded", bidirectional=True, bias=False, uses=uses)
    assert_matches_torch(case)


def test_long_enough_for_the_steps_to_go_in_two_launches():
    assert_matches_torch(Case(3, (258, 40), "sparse", uses="last"))


def test_two_runs_give_the_same_bits():
    case = Case(20, RAGGED[:9], "sparse", bidirectional=True)
    first, second = run(case), run(case)
    assert all(torch.equal(first[name], second[name]) for name in first)


def test_inference_gives_trainings_results():
    layer, input = GRU(3, 20, bidirectional=True), torch.randn(3, 2, 3)
    with torch.no_grad():
        found = layer(input, lengths=[2, 1])
    torch.testing.assert_close(found, layer(input, lengths=[2, 1]), rtol=0, atol=0)


def test_weights_at_any_address_in_one_buffer():
    """As cuDNN's flat buffer leaves them."""
    layer, input = GRU(3, 16).half(), torch.randn(2, 2, 3).half()
    expected = torch.autograd.grad(layer(input)[0].sum(), layer.weight_hh_l0)
    for weight in layer.parameters():
        weight.data = torch.cat([weight.new_zeros(1), weight.data.flatten()])[1:].view_as(weight)
    found = torch.autograd.grad(layer(input)[0].sum(), layer.weight_hh_l0)
    torch.testing.assert_close(found, expected, rtol=0, atol=0)


def test_nan_stays_in_its_own_sequence():
    input = torch.randn(3, 3, 5)
    input[1, 2, 0] = torch.nan
    output, _ = GRU(5, 20).half()(input.half())
    assert output[1:, 2].isnan().all()
    assert output.isnan().sum() == 2 * 20


@pytest.mark.parametrize("format", first_use.TOLERANCES)
@pytest.mark.parametrize("initial", [False, True])
def test_an_infinite_recurrent_weight_gives_nan_as_in_torch(format, initial):
    torch.backends.cudnn.rnn.fp32_precision = "tf32" if format == "tf32" else "ieee"
    assert_infinite_weights_give_nan(CPU, getattr(torch, format, torch.float32), initial)


@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_resets_and_empty_sequences(kind):
    assert_matches_torch(Case(5, (3, 0, 4), kind, layout="lengths", initial=True, resets=True))


def test_a_kernels_static_shared_memory_is_allowed_for():
    DEVICE.static_shared = 1024
    assert_matches_torch(Case(20, (2, 1)))


@pytest.mark.parametrize("sparse", [False, True])
def test_a_float32_table_feeds_a_16_bit_recurrence(sparse):
    """As under autocast."""
    table = torch.randn((5, 30) if sparse else (30, 5), requires_grad=True)
    operands = torch.tensor([4, 1, 4]), [[table, torch.randn(30, 10).half()]], []
    results = []
    for recurrent in ops.recurrent, ops.recurrent_reference:
        output, _ = recurrent("gru", *operands, torch.tensor([2, 1]), 2, sparse=sparse)
        results.append([output, torch.autograd.grad(output.sum(), table)[0].to_dense()])
    torch.testing.assert_close(*results, rtol=1e-2, atol=1e-2)


@pytest.mark.usefixtures("all_on_device")
@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_buffers_with_their_sizes_on_the_device(kind):
    test_packed_buffer.test_a_buffer_gives_the_packed_sequences_results(CPU, kind)


@pytest.mark.usefixtures("all_on_device")
@pytest.mark.parametrize("sizes", [[2, 3], [3, 1], [2, -1], [2, 2, 2]])
def test_bad_sizes_fail_on_the_device(sizes):
    with pytest.raises(RuntimeError, match="batch_sizes must"):
        GRU(3, 4)(PackedBuffer(torch.randn(5, 3), torch.tensor(sizes), 2))


@pytest.mark.parametrize("id", [-1, 7])
def test_a_bad_id_fails_on_the_device(id):
    with pytest.raises(RuntimeError, match="token id is out of range"):
        OneHotGRU(7, 4)(torch.tensor([[0, id]]))


@pytest.mark.usefixtures("unchecked")
@pytest.mark.parametrize("format", first_use.TOLERANCES)
def test_it_passes_its_check_once_and_disturbs_nothing(path, format, monkeypatch):
    if format != "bfloat16":  # Whose errors have the most steps in which to add up.
        monkeypatch.setattr(gru_trial, "STEPS", 5)
    random_state, call = torch.get_rng_state(), Call(format, 20, 9, 5, 2, takes_ids=True)
    with torch.inference_mode():
        assert paths.choose(CPU, call, path) == path
    launches = DEVICE.launches
    assert paths.choose(CPU, call._replace(batch=12, steps=7), path) == path
    assert DEVICE.launches == launches
    assert torch.equal(torch.get_rng_state(), random_state)
