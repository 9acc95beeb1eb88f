"""The persistent path's tilings, its plans on real GPUs, and its barrier."""

import pytest
import torch

from pyrecipe.nn import GRU
from tests.csrc.emulated.device import DEVICE, GPUS, plan
from tests.nn.cases import Case, assert_matches_torch, errors

SPAN_BYTES = 3072  # Of a block's weights, for each 64 bytes of a row.


@pytest.fixture(autouse=True)
def _persistent(force):
    force("persistent")


def summary(*shape):
    found = plan("persistent", *shape)
    return found and (found.blocks, found.rounds, found.weights_on_chip)


def ragged(batch):
    return tuple(3 - 3 * row // batch for row in range(batch))


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32], ids=["mma", "fma"])
@pytest.mark.parametrize(
    ("batch", "rounds"), [(7, 1), (15, 1), (29, 1), (59, 2)], ids=["1", "2", "4", "4+4"]
)
def test_each_count_of_tiles(dtype, batch, rounds):
    """The tests that a planted fault has to fail."""
    DEVICE.processors = 3
    assert summary("float16", 35, batch) == (3, rounds, True)
    assert_matches_torch(Case(35, ragged(batch), "sparse", initial=True), dtype=dtype)


@pytest.mark.parametrize("initial", [False, True])
def test_groups_that_start_and_end_at_different_steps(initial):
    assert summary("float16", 20, 21, 2) == (12, 1, True)
    case = Case(20, ragged(21), bidirectional=True, initial=initial)
    assert_matches_torch(case, dtype=torch.float16)


def test_two_groups_of_trios_in_reverse():
    assert summary("float16", 33, 43, 2) == (12, 1, True)
    case = Case(33, ragged(43), bidirectional=True, initial=True)
    assert_matches_torch(case, dtype=torch.float16)


@pytest.mark.parametrize(("processors", "launches"), [(4, 1), (3, 2)])
def test_the_directions_share_a_launch_if_the_device_holds_both(processors, launches):
    DEVICE.processors = processors
    assert summary("float32", 20, 3, 2) == (4 // launches, launches, True)
    before = DEVICE.launches
    GRU(3, 20, bidirectional=True)(torch.randn(2, 3, 3))
    assert DEVICE.launches - before == launches
    assert_matches_torch(Case(20, ragged(3), bidirectional=True, initial=True))


def test_groups_whose_weights_overflow_shared_memory():
    DEVICE.shared = 12288 + SPAN_BYTES
    assert summary("bfloat16", 70, 11) == (10, 1, False)
    assert_matches_torch(Case(70, ragged(11), initial=True), dtype=torch.bfloat16)


def test_deep_enough_for_a_warp_to_load_twice():
    DEVICE.processors = 33
    torch.backends.cudnn.rnn.fp32_precision = "tf32"
    assert max(errors(Case(520, (2, *[1] * 8), "sparse", width=2)).values()) < 2e-3


@pytest.mark.parametrize(
    ("setting", "value", "hidden", "batch"),
    [("processors", 2, 40, 3), ("processors", 3, 40, 65), ("cooperative", 0, 4, 1)],
    ids=["too many units", "too many rounds", "no cooperative launches"],
)
def test_there_is_no_plan_for_what_the_device_cannot_hold(setting, value, hidden, batch):
    setattr(DEVICE, setting, value)
    assert summary("float32", hidden, batch) is None


def test_a_barrier_that_waits_too_long_traps():
    layer, input = GRU(3, 20), torch.randn(2, 1, 3)
    DEVICE.lost_arrivals = 1
    with pytest.raises(RuntimeError, match=r"grid barrier timed out.*PYRECIPE_CUDA_PATH=general"):
        layer(input)


@pytest.mark.parametrize(
    ("gpu", "format", "batch", "largest"),
    [
        ("H100", "float16", 8, 2112),
        ("H100", "float16", 32, 2112),
        ("H100", "tf32", 8, 1136),
        ("A100", "float16", 8, 1600),
        ("A100", "float16", 32, 1472),
        ("A100", "tf32", 8, 800),
        ("4090", "float16", 8, 928),
        ("4090", "float16", 32, 928),
        ("4090", "tf32", 8, 464),
        ("T4", "float16", 8, 544),
        ("T4", "float16", 32, 416),
        ("T4", "float32", 8, 272),
    ],
)
def test_the_largest_layer_that_stays_on_chip(gpu, format, batch, largest):
    DEVICE.processors, DEVICE.shared = GPUS[gpu]
    assert plan("persistent", format, largest, batch).weights_on_chip
    larger = plan("persistent", format, largest + 1, batch)
    assert not (larger and larger.weights_on_chip)


@pytest.mark.parametrize(
    ("gpu", "shape", "expected"),
    [
        ("H100", ("float16", 1600, 8), (100, 1, True)),
        ("H100", ("bfloat16", 1600, 64), (100, 2, True)),
        ("H100", ("tf32", 1600, 64), (100, 2, False)),
        ("H100", ("float16", 800, 64), (100, 1, True)),
        ("H100", ("tf32", 800, 64), (100, 1, True)),
        ("H100", ("float16", 800, 32, 2), (100, 1, True)),
        ("H100", ("float16", 256, 64), (128, 1, True)),
        ("A100", ("float16", 1600, 8), (100, 1, True)),
        ("A100", ("float16", 800, 32), (100, 1, True)),
        ("A100", ("tf32", 256, 24, 2), (96, 1, True)),
        ("4090", ("float16", 800, 64), (100, 1, True)),
        ("4090", ("float16", 512, 32), (128, 1, True)),
        ("4090", ("tf32", 512, 32), (128, 1, False)),
        ("T4", ("float32", 96, 48), (36, 1, True)),
        ("T4", ("float16", 256, 32), (32, 1, True)),
        ("T4", ("float16", 512, 8), (32, 1, True)),
        ("T4", ("float16", 800, 8), None),
    ],
    ids=str,
)
def test_the_multiprocessors_and_rounds_of_typical_layers(gpu, shape, expected):
    DEVICE.processors, DEVICE.shared = GPUS[gpu]
    assert summary(*shape) == expected
