import pytest
import torch

from pyrecipe.nn.acceleration import rule
from tests.nn.acceleration.helpers import CELLS, MODULES, same_as_torch


@pytest.mark.parametrize(
    ("name", "hidden", "steps", "batch", "is_training", "is_taken"),
    [
        ("gru", 115, 1, 1, False, False),
        ("gru", 116, 1, 1, False, True),
        ("gru", 16, 1, 64, False, True),
        ("gru", 4, 3, 1, False, True),
        ("gru", 4, 1, 1, True, True),
        ("lstm", 4, 1, 1, False, True),
        ("lstm_cell", 64, 1, 1, False, False),
        ("lstm_cell", 64, 1, 1, True, True),
        ("gru_cell", 64, 1, 32, False, True),
        ("rnn_tanh", 32, 4, 1, True, False),
        ("rnn_tanh", 32, 9, 1, False, True),
        ("rnn_relu_cell", 256, 1, 1, True, False),
        ("rnn_relu_cell", 256, 1, 4, False, True),
    ],
)
def test_small_calls_are_left_to_torch(name, hidden, steps, batch, is_training, is_taken):
    module, input = MODULES[name](4, hidden), torch.randn(steps, batch, 4)
    with torch.set_grad_enabled(is_training):
        acceleration = same_as_torch(lambda: module(input[0] if name in CELLS else input))
    assert acceleration.taken == ({name: 1} if is_taken else {})
    assert acceleration.passed == ({} if is_taken else {(name, rule.SLOWER): 1})


@pytest.mark.parametrize("batch_first", [False, True])
def test_steps_are_told_from_sequences(batch_first):
    layer = torch.nn.RNN(4, 4, batch_first=batch_first)
    assert bool(same_as_torch(lambda: layer(torch.ones(1, 20, 4))).taken) == batch_first


@pytest.mark.parametrize(
    ("dtype", "obstacle", "steps", "reason"),
    [
        (torch.bfloat16, None, 4, None),
        (torch.bfloat16, None, 3, rule.SLOWER),
        (torch.bfloat16, "an old processor", 16, rule.NO_BFLOAT16),
        (torch.float16, None, 16, rule.OTHER_TYPE),
    ],
)
def test_lower_precision(monkeypatch, dtype, obstacle, steps, reason):
    monkeypatch.setattr(rule.bfloat16, "obstacle", lambda: obstacle)
    weight = torch.ones(192, 64)
    assert rule.reason_to_pass("gru", weight.to(dtype), steps, 8) == reason
    with torch.autocast("cpu", dtype):
        assert rule.reason_to_pass("gru", weight, steps, 8) == reason
        assert rule.reason_to_pass("gru", weight.double(), steps, 8) is None
