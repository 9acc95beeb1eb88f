"""What is particular to the one-block path."""

import pytest
import torch

from pyrecipe import ops
from pyrecipe.nn import GRU, PackedBuffer
from pyrecipe.ops.cuda import runtime
from tests.csrc.emulated.device import DEVICE, GPUS, plan
from tests.nn import test_gru_numerics
from tests.nn.cases import Case, assert_matches_torch, errors

LARGEST = {  # In 16 bits, and in 32.
    "H100": (192, 128),
    "A100": (192, 128),
    "4090": (160, 128),
    "T4": (128, 128),
}


@pytest.fixture(autouse=True)
def _block(force):
    force("block")


def test_small():
    """The test that a planted fault has to fail."""
    case = Case(19, (3, 3, 2, 1, 1), bidirectional=True, initial=True)
    assert_matches_torch(case, dtype=torch.float16)


@pytest.mark.parametrize(
    ("dtype", "hidden"),
    [
        (torch.float16, 192),
        (torch.bfloat16, 131),
        (torch.float16, 128),
        (torch.float32, 113),
        (torch.float32, 1),
    ],
    ids=str,
)
def test_each_format_at_the_ends_of_its_sizes(dtype, hidden):
    assert_matches_torch(Case(hidden, (3, 2), "sparse", initial=True), dtype=dtype)


def test_tf32_with_weights_beyond_the_registers():
    torch.backends.cudnn.rnn.fp32_precision = "tf32"
    assert max(errors(Case(128, (3, 2), initial=True)).values()) < 2e-3


@pytest.mark.parametrize("table_type", runtime.FORMATS, ids=str)
@pytest.mark.parametrize("dtype", runtime.FORMATS, ids=str)
def test_a_table_in_any_format_feeds_any_recurrence(table_type, dtype):
    weights = [[torch.randn(30, 5).to(table_type), (torch.randn(30, 10) / 4).to(dtype)]]
    operands = "gru", torch.tensor([4, 1, 4]), weights, [], torch.tensor([2, 1]), 2
    torch.testing.assert_close(
        ops.recurrent(*operands), ops.recurrent_reference(*operands), rtol=0, atol=2e-2
    )


@pytest.mark.parametrize("scale", [1e-6, 0.3, 1.0, 1e4, 1e30])
def test_activations_are_accurate_from_tiny_to_saturated(scale):
    test_gru_numerics.test_activations_are_accurate_from_tiny_to_saturated("cpu", scale)


@pytest.mark.usefixtures("all_on_device")
def test_steps_without_tokens_are_skipped():
    """The emulator would take minutes over them."""
    layer, input = GRU(3, 20, bidirectional=True).half(), torch.randn(6, 3).half()
    results = []
    for spare in 0, 20_000:
        output, last = layer(PackedBuffer(input, torch.tensor([3, 2, 1] + [0] * spare), 3))
        results.append([output.data, last, *torch.autograd.grad(last.sum(), layer.parameters())])
    torch.testing.assert_close(*results, rtol=0, atol=0)


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("format", ["float16", "bfloat16", "tf32", "float32"])
def test_it_takes_every_size_up_to_the_largest(gpu, format):
    DEVICE.processors, DEVICE.shared = GPUS[gpu]
    sizes = [hidden for hidden in range(1, 260) if plan("block", format, hidden, 64)]
    assert sizes == list(range(1, LARGEST[gpu]["32" in format] + 1))


@pytest.mark.parametrize(("batch", "blocks", "rounds"), [(1, 2, 1), (80, 40, 1), (81, 42, 2)])
def test_the_plan_counts_blocks_and_their_waves(batch, blocks, rounds):
    DEVICE.processors, DEVICE.shared = GPUS["T4"]
    found = plan("block", "tf32", 96, batch, directions=2)
    assert (found.weights_on_chip, found.blocks, found.rounds) == (True, blocks, rounds)
