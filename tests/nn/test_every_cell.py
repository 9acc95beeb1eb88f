"""Each kind of layer and cell against torch's in float64, with resets and empty sequences."""

import pytest
import torch
from hypothesis import given, settings
from torch.nn.utils.rnn import pack_padded_sequence

from pyrecipe import nn
from pyrecipe.ops import devices
from tests.nn.cases import (
    CELLS,
    Case,
    as_hx,
    as_states,
    assert_matches_torch,
    cell_cases,
    make_layer,
    threads,
)

MIXED = tuple(1 + index * 5 % 9 for index in range(67))
each_cell = pytest.mark.parametrize("cell", CELLS)
each_cell_class = pytest.mark.parametrize("name", ["GRUCell", "LSTMCell", "RNNCell"])


@settings(max_examples=200, deadline=None, derandomize=True)
@given(case=cell_cases())
def test_any_case_matches_float64_torch(device, case):
    assert_matches_torch(case, device, torch.float64 if case.cell == "rnn_relu" else torch.float32)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(case=cell_cases(max_hidden=9).filter(lambda case: case.cell != "gru"))
def test_off_the_cpu_torchs_kernel_gives_the_same(case):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(devices, "on_gpu", lambda tensor: tensor.is_cpu)
        assert_matches_torch(case, dtype=torch.float64)


@pytest.mark.parametrize("count", [1, 2, 3, 7])
@pytest.mark.parametrize(("hidden", "batch"), [(70, 67), (330, 5)])
@pytest.mark.parametrize(("cell", "projected"), [("lstm", 0), ("lstm", 45), ("rnn_tanh", 0)])
def test_any_number_of_threads(count, hidden, batch, cell, projected):
    case = Case(hidden, MIXED[:batch], initial=True, cell=cell, projected=projected, resets=True)
    with threads(count):
        assert_matches_torch(case)


@each_cell
@pytest.mark.parametrize("mode", ["training", "inference", "frozen", "int8"])
def test_an_infinite_recurrent_weight_gives_nan_as_in_torch(cell, mode):
    layer, peer = (make_layer(Case(5, (), cell=cell), peer) for peer in (False, True))
    with torch.no_grad():
        layer.weight_hh_l0[1, 2] = torch.inf
    peer.load_state_dict(layer.state_dict())
    layer = layer.freeze(int8=mode == "int8") if mode in ("frozen", "int8") else layer
    input = torch.randn(3, 2, 11)
    with torch.set_grad_enabled(mode == "training"):
        assert torch.equal(layer(input)[0].isnan(), peer(input)[0].isnan())


@each_cell
@pytest.mark.parametrize("mode", ["inference", "frozen", "int8", "steps"])
def test_inference_gives_the_training_pass_results(cell, mode):
    case = Case(37, (), layers=2, cell=cell, projected=20 * (cell == "lstm"))
    layer, input, resets = make_layer(case), torch.randn(6, 9, 11), torch.rand(6, 9) < 0.3
    expected = layer(input, resets=resets)
    layer = layer.freeze(int8=mode == "int8") if mode in ("frozen", "int8") else layer
    with torch.no_grad():
        found = layer(input, resets=resets)
        if mode == "steps":
            outputs, hx = [], None
            for frame, mask in zip(input, resets, strict=True):
                output, hx = layer.step(frame, hx, mask)
                outputs.append(output)
            found = torch.stack(outputs), hx
    torch.testing.assert_close(found, expected, rtol=0, atol=3e-2 if mode == "int8" else 1e-5)


@each_cell_class
@pytest.mark.parametrize("bias", [False, True])
@pytest.mark.parametrize("shape", [(4, 7), (4, 3, 7)], ids=["unbatched", "batched"])
def test_a_cell_in_a_loop_matches_torchs(device, name, bias, shape):
    input, results = torch.randn(shape, dtype=torch.float64, device=device), []
    for module in nn, torch.nn:
        torch.manual_seed(0)
        cell, hx = getattr(module, name)(7, 5, bias).to(device, torch.float64), None
        for frame in input:
            hx = cell(frame, hx)
        sum(state.square().sum() for state in as_states(hx)).backward()
        results.append([hx, [parameter.grad for parameter in cell.parameters()]])
    torch.testing.assert_close(*results)


@each_cell_class
def test_a_frozen_cell_is_called_like_the_cell(name):
    cell, input = getattr(nn, name)(7, 5), torch.randn(3, 7)
    with torch.no_grad():
        hx = cell(input)
        torch.testing.assert_close(cell.freeze()(input, hx), cell(input, hx))


def test_every_sequence_may_be_empty_and_its_padding_is_never_read():
    layer, hx = nn.LSTM(3, 4), (torch.randn(1, 2, 4), torch.randn(1, 2, 4))
    output, last = layer(torch.full((5, 2, 3), torch.nan), hx, lengths=[0, 0])
    output.sum().backward()
    torch.testing.assert_close((output, last), (torch.zeros(5, 2, 4), hx), rtol=0, atol=0)
    assert not any(parameter.grad.any() for parameter in layer.parameters())


@pytest.mark.parametrize(
    ("options", "resets", "error", "message"),
    [
        ({}, torch.zeros(5, 2), TypeError, "torch.bool, not torch.float32"),
        ({}, [[True] * 2] * 5, TypeError, "torch.bool, not list"),
        ({}, torch.zeros(2, 5, dtype=torch.bool), ValueError, r"shape \[5, 2\], not \[2, 5\]"),
        ({"bidirectional": True}, torch.zeros(5, 2, dtype=torch.bool), ValueError, "one direction"),
    ],
)
def test_bad_resets_are_refused(options, resets, error, message):
    with pytest.raises(error, match=message):
        nn.LSTM(3, 4, **options)(torch.zeros(5, 2, 3), resets=resets)


@pytest.mark.parametrize("lengths", [[4, 4], [3, 5]])
def test_a_mask_that_was_packed_with_other_lengths_is_refused(lengths):
    input = pack_padded_sequence(torch.zeros(5, 2, 3), [5, 3])
    resets = pack_padded_sequence(torch.zeros(5, 2).bool(), lengths, enforce_sorted=False)
    with pytest.raises(ValueError, match="packed with the input's lengths"):
        nn.LSTM(3, 4)(input, resets=resets)


@each_cell
def test_resets_equal_the_loop_that_recurrent_ppo_uses(cell):
    layer, peer = (make_layer(Case(5, (), layers=2, cell=cell), peer) for peer in (False, True))
    peer.load_state_dict(layer.state_dict())
    input, starts = torch.randn(16, 4, 11), torch.rand(16, 4) < 0.2
    with torch.no_grad():
        initial = hx = peer(input)[1]
    outputs = []
    for frame, start in zip(input, starts, strict=True):
        output, hx = peer(frame[None], as_hx([~start[:, None] * s for s in as_states(hx)]))
        outputs.append(output)
    torch.testing.assert_close(layer(input, initial, resets=starts), (torch.cat(outputs), hx))
