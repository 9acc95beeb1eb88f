"""Every kind of layer and cell, ours and torch's, for tests that hold for them all."""

from functools import partial

import pytest
import torch

import pyrecipe.nn

LAYERS = {
    "gru": ("GRU", {}),
    "lstm": ("LSTM", {}),
    "projected": ("LSTM", {"proj_size": 3}),
    "tanh": ("RNN", {}),
    "relu": ("RNN", {"nonlinearity": "relu"}),
}
CELLS = {
    "gru cell": ("GRUCell", {}),
    "lstm cell": ("LSTMCell", {}),
    "relu cell": ("RNNCell", {"nonlinearity": "relu"}),
}
each_layer = pytest.mark.parametrize("kind", LAYERS)
each_cell = pytest.mark.parametrize("kind", CELLS)
each_kind = pytest.mark.parametrize("kind", LAYERS | CELLS)


def makers(kind):
    """Our constructor and torch's."""
    name, options = (LAYERS | CELLS)[kind]
    return [partial(getattr(package, name), **options) for package in (pyrecipe.nn, torch.nn)]


def pair(kind="gru", width=4, hidden=5, **options):
    """Ours and torch's, with the same weights. A layer is deep and bidirectional by default."""
    if kind in LAYERS:
        options = {"num_layers": 2, "bidirectional": True} | options
    ours, theirs = (make(width, hidden, **options) for make in makers(kind))
    ours.load_state_dict(theirs.state_dict())
    return ours, theirs


def is_cell(layer):
    return isinstance(layer, (torch.nn.RNNCellBase, pyrecipe.nn.FrozenCell))


def input_for(layer, steps=6, batch=3, **options):
    if is_cell(layer):
        return torch.randn(batch, layer.input_size, **options)
    shape = (batch, steps) if layer.batch_first else (steps, batch)
    if getattr(layer, "takes_ids", False):
        return torch.randint(layer.input_size, shape)
    return torch.randn(*shape, layer.input_size, **options)


def state_for(layer, *batch, **options):
    """A random `hx`."""
    count = () if is_cell(layer) else (layer.num_layers * (1 + layer.bidirectional),)
    h = torch.randn(*count, *batch, getattr(layer, "proj_size", 0) or layer.hidden_size, **options)
    if isinstance(layer, (torch.nn.LSTM, torch.nn.LSTMCell)):
        return h, torch.randn(*count, *batch, layer.hidden_size, **options)
    return h


def tensors_of(results):
    """The floating-point tensors in nested results."""
    if isinstance(results, torch.Tensor):
        return [results] if results.is_floating_point() else []
    return [tensor for each in results or () for tensor in tensors_of(each)]


def loss_of(results):
    return sum(tensor.square().sum() for tensor in tensors_of(results))


def recurrent_weight(layer):
    return "weight_hh" if is_cell(layer) else "weight_hh_l0"
