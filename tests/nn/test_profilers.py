"""Operation counters give our layers the count that they give torch's."""

import subprocess
import sys

import pytest
import torch
from torch.nn.utils.rnn import pack_padded_sequence
from torch.utils.flop_counter import FlopCounterMode

from pyrecipe.nn import GRU, OneHotGRU
from tests.nn.kinds import each_kind, each_layer, input_for, loss_of, pair, state_for


def flops(layer, *inputs, **options):
    """Of the forward pass, and of the backward pass."""
    with FlopCounterMode(display=False) as forward:
        loss = loss_of(layer(*inputs, **options))
    with FlopCounterMode(display=False) as backward:
        loss.backward()
    return forward.get_total_flops(), backward.get_total_flops()


@pytest.fixture(autouse=True)
def _without_onednn(monkeypatch):
    """Torch has no formula for oneDNN's LSTM, and would count nothing."""
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)


@each_kind
@pytest.mark.parametrize("trained", ["weights", "everything", "inputs"])
def test_flops_are_torchs(kind, trained):
    ours, theirs = (layer.requires_grad_(trained != "inputs") for layer in pair(kind))
    inputs = [input_for(ours, requires_grad=trained != "weights")]
    inputs += [state_for(ours, 3, requires_grad=True)] * (trained == "everything")
    assert flops(ours, *inputs) == flops(theirs, *inputs) > (0, 0)


@each_layer
def test_padding_is_not_counted(kind):
    (ours, theirs), input, lengths = pair(kind, bias=False), torch.randn(7, 3, 4), [6, 2, 6]
    packed = pack_padded_sequence(input, lengths, enforce_sorted=False)
    assert flops(ours, packed) == flops(ours, input, lengths=lengths) == flops(theirs, packed)


@pytest.mark.parametrize("sparse", [False, True])
def test_looking_up_ids_is_no_product(sparse):
    dense = flops(GRU(7, 5), torch.randn(6, 3, 7))
    found = flops(OneHotGRU(7, 5, sparse=sparse), torch.randint(7, (6, 3)))
    assert [a - b for a, b in zip(dense, found, strict=True)] == [2 * 18 * 7 * 15] * 2


def test_counters_that_are_imported_later_learn_of_our_classes(tmp_path):
    for package, module, table in (
        ("ptflops", "pytorch_ops", "MODULES_MAPPING"),
        ("thop", "profile", "register_hooks"),
    ):
        (tmp_path / package).mkdir()
        (tmp_path / package / "__init__.py").write_text(f"from .{module} import {table} as table")
        (tmp_path / package / f"{module}.py").write_text(
            f"import torch; {table} = {{torch.nn.LSTM: 1}}"
        )
    script = (
        f"import sys, torch, pyrecipe.nn as nn; sys.path.insert(0, {str(tmp_path)!r})\n"
        "assert 'torch.utils.flop_counter' not in sys.modules\n"
        "import ptflops, thop, torch.utils.flop_counter as counter\n"
        "assert ptflops.table == thop.table == {torch.nn.LSTM: 1, nn.LSTM: 1}\n"
        "assert torch.ops.pyrecipe.recurrent in counter.flop_registry"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
