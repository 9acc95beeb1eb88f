"""Runs the same code untouched and accelerated."""

import torch
from torch import nn
from torch.utils._pytree import tree_leaves

from pyrecipe.nn import accelerate

LAYERS = {
    "gru": nn.GRU,
    "lstm": nn.LSTM,
    "rnn_tanh": nn.RNN,
    "rnn_relu": lambda *sizes, **options: nn.RNN(*sizes, nonlinearity="relu", **options),
}
CELLS = {
    "gru_cell": nn.GRUCell,
    "lstm_cell": nn.LSTMCell,
    "rnn_tanh_cell": nn.RNNCell,
    "rnn_relu_cell": lambda *sizes, **options: nn.RNNCell(*sizes, nonlinearity="relu", **options),
}
MODULES = LAYERS | CELLS


def module_and_input(name, **options):
    shape = (3, 4) if name in CELLS else (5, 3, 4)
    like = {key: options[key] for key in ("dtype", "device") if key in options}
    return MODULES[name](4, 6, **options), torch.randn(shape, **like)


def floats(results):
    return [t for t in tree_leaves(results) if t is not None and t.dtype != torch.int64]


def loss_of(results):
    return sum(t.sin().sum() for t in floats(results))


def with_gradients(module, *inputs):
    results = module(*inputs)
    leaves = [t for t in (*floats(inputs), *module.parameters()) if t.requires_grad]
    return floats(results), torch.autograd.grad(loss_of(results), leaves)


def same_as_torch(function, tolerance=2e-5):
    """Checks the values and types that `function` returns, and returns the acceleration."""
    torch.manual_seed(1)
    expected = function()
    with accelerate() as acceleration:
        torch.manual_seed(1)
        found = function()
    torch.testing.assert_close(found, expected, rtol=tolerance, atol=tolerance)
    return acceleration


def reasons(acceleration):
    assert not acceleration.taken
    return {reason for _, reason in acceleration.passed}
