"""Accelerated calls give torch's results, and those that are passed on give torch's errors too."""

import re
from contextlib import nullcontext

import pytest
import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence
from torch.utils._pytree import tree_map

from pyrecipe.nn import accelerate
from pyrecipe.nn.acceleration import kernels, rule
from tests.nn.acceleration.helpers import (
    CELLS,
    LAYERS,
    MODULES,
    floats,
    module_and_input,
    reasons,
    same_as_torch,
    with_gradients,
)

pytestmark = pytest.mark.usefixtures("at_any_size")
OPTIONS = [
    {},
    {"bias": False, "batch_first": True},
    {"num_layers": 3, "bidirectional": True, "dropout": 0.4},
    {"num_layers": 2, "dropout": 0.4, "batch_first": True, "dtype": torch.float64},
]
FORMS = {
    "padded": lambda input, _: input,
    "unbatched": lambda input, _: input[0],
    "one step": lambda input, first: input.narrow(int(first), 0, 1).clone(),
    "packed": lambda input, first: pack_padded_sequence(
        input, [2, 3, 1, 3, 1][: input.shape[not first]], first, enforce_sorted=False
    ),
}


def state_like(module, input):
    last = module(input)
    last = last[1] if isinstance(module, nn.RNNBase) else last
    return tree_map(lambda state: torch.randn_like(state, requires_grad=True), last)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("name", LAYERS)
def test_layers(name, options, form):
    layer, input = module_and_input(name, **options)
    input = FORMS[form](input, layer.batch_first)
    floats(input)[0].requires_grad_()
    hx = state_like(layer, input)
    acceleration = same_as_torch(lambda: with_gradients(layer, input, hx))
    assert (acceleration.taken, acceleration.passed) == ({name: 1}, {})


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("bias", [True, False])
def test_projections(bias):
    layer, input = module_and_input("lstm", proj_size=2, num_layers=2, bias=bias)
    assert same_as_torch(lambda: with_gradients(layer, input)).taken


@pytest.mark.parametrize("is_batched", [True, False])
@pytest.mark.parametrize("bias", [True, False])
@pytest.mark.parametrize("name", CELLS)
def test_cells(name, bias, is_batched):
    cell, input = module_and_input(name, bias=bias)
    input = (input if is_batched else input[0]).requires_grad_()
    hx = state_like(cell, input)
    assert same_as_torch(lambda: with_gradients(cell, input, hx)).taken == {name: 1}


@pytest.mark.parametrize("name", ["gru", "rnn_tanh"])
def test_a_loop_of_single_steps_whose_outputs_are_changed_in_place(name):
    layer, input = module_and_input(name)

    def run():
        hx, loss = None, 0
        for step in input.split(1):
            output, hx = layer(step, hx)
            loss = loss + output.mul_(2).sin().sum()
        return hx, torch.autograd.grad(loss, [*layer.parameters()])

    assert same_as_torch(run).taken == {name: 5}


@pytest.mark.parametrize("missing", ["bias_ih", "bias_hh"])
def test_a_cell_with_one_bias(missing):
    cell, input = module_and_input("gru_cell")
    setattr(cell, missing, None)
    same_as_torch(lambda: with_gradients(cell, input))


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("name", MODULES)
def test_inference(name, mode):
    module, input = module_and_input(name)
    assert same_as_torch(mode()(lambda: module(input))).taken == {name: 1}


def test_dropout_is_off_in_eval():
    layer, input = module_and_input("gru", num_layers=2, dropout=0.5)
    assert same_as_torch(lambda: layer.eval()(input)).taken


@pytest.mark.parametrize("batch_first", [False, True])
@pytest.mark.parametrize("name", LAYERS)
def test_results_have_torchs_strides(name, batch_first):
    layer, input = module_and_input(name, batch_first=batch_first, bidirectional=True)
    assert same_as_torch(lambda: [result.stride() for result in floats(layer(input))]).taken


@pytest.mark.parametrize("name", ["gru", "gru_cell"])
def test_an_output_may_be_changed_in_place(name):
    module, input = module_and_input(name)

    def run():
        return torch.autograd.grad(floats(module(input))[0].mul_(2).sum(), [*module.parameters()])

    assert same_as_torch(run).taken


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.complex64])
@pytest.mark.parametrize("name", ["gru", "lstm", "gru_cell"])
def test_other_types(name, dtype):
    module, input = module_and_input(name, dtype=dtype)
    same_as_torch(lambda: module(input), 0.02)


@pytest.mark.parametrize("mode", [nullcontext, torch.no_grad])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("name", MODULES)
def test_autocast_gives_torchs_types(name, dtype, mode, monkeypatch):
    if not torch.ops.mkldnn._is_mkldnn_bf16_supported():  # Torch's LSTM would raise an error.
        monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    module, input = module_and_input(name)
    inputs = [input.to(dtype)]
    if name in LAYERS:
        inputs.append(FORMS["packed"](inputs[0], False))
    with torch.autocast("cpu"), mode():
        same_as_torch(lambda: floats([module(each) for each in inputs]), 0.03)


@pytest.mark.parametrize("name", MODULES)
def test_an_empty_batch(name):
    module, input = module_and_input(name)
    assert reasons(same_as_torch(lambda: module(input[..., :0, :]))) == {rule.EMPTY}


def test_a_negated_view():
    layer, input = module_and_input("gru")
    assert reasons(same_as_torch(lambda: layer(input._neg_view()))) == {kernels.NOT_DENSE}


def gru(input, hx, weights, has_biases=True, layers=1):
    return torch.gru(input, hx, weights, has_biases, layers, 0.0, False, False, False)


BAD_CALLS = {
    "no steps": lambda w: gru(torch.ones(0, 3, 4), torch.ones(1, 3, 6), w),
    "width": lambda w: gru(torch.ones(5, 3, 7), torch.ones(1, 3, 6), w),
    "integers": lambda w: gru(torch.ones(5, 3, 4).long(), torch.ones(1, 3, 6), w),
    "state's type": lambda w: gru(torch.ones(5, 3, 4), torch.ones(1, 3, 6).double(), w),
    "state's shape": lambda w: gru(torch.ones(5, 3, 4), torch.ones(1, 2, 6), w),
    "layers": lambda w: gru(torch.ones(5, 3, 4), torch.ones(1, 3, 6), w, layers=2),
    "biases": lambda w: gru(torch.ones(5, 3, 4), torch.ones(1, 3, 6), w, has_biases=False),
    "step's state": lambda w: gru(torch.ones(1, 3, 4), torch.ones(1, 2, 6), w),
    "step's layers": lambda w: gru(torch.ones(1, 3, 4), torch.ones(2, 3, 6), w),
    "cell's width": lambda w: torch.gru_cell(torch.ones(3, 7), torch.ones(3, 6), *w),
    "cell's batch": lambda w: torch.gru_cell(torch.ones(3, 4), torch.ones(2, 6), *w),
    "cell's type": lambda w: torch.gru_cell(torch.ones(3, 4).double(), torch.ones(3, 6), *w),
    "cell's integers": lambda w: torch.gru_cell(torch.ones(3).long(), torch.ones(3, 6), *w),
    "one state": lambda w: torch.lstm_cell(torch.ones(3, 4), [torch.ones(3, 6)], *w),
}


@pytest.mark.parametrize("call", BAD_CALLS)
def test_bad_input_gets_torchs_error(call):
    weights = list(nn.GRU(4, 6).parameters())
    with pytest.raises((RuntimeError, IndexError)) as expected:
        BAD_CALLS[call](weights)
    with accelerate(), pytest.raises(expected.type, match=re.escape(str(expected.value))) as found:
        BAD_CALLS[call](weights)
    assert found.value.__context__ is None
