"""Runs one of our layers beside torch's in float64, and compares every result and gradient."""

from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise

import torch
from hypothesis import strategies as st
from torch import nn
from torch.nn.functional import one_hot
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from pyrecipe.nn import GRU, LSTM, RNN, OneHotGRU

CELLS = "gru", "lstm", "rnn_tanh", "rnn_relu"


@dataclass(frozen=True)
class Case:
    hidden: int
    lengths: tuple[int, ...]
    kind: str = "dense"  # Or "one-hot", or "sparse".
    width: int = 11
    layout: str = "packed"  # Or "lengths", or "padded".
    layers: int = 1
    bidirectional: bool = False
    bias: bool = True
    batch_first: bool = False
    initial: bool = False
    uses: str = "both"  # The results that the loss takes: or "output", or "last".
    cell: str = "gru"  # Or "lstm", "rnn_tanh" or "rnn_relu", for dense input.
    projected: int = 0
    resets: bool = False


def cases(max_hidden=70, max_batch=20, max_length=7):
    return st.builds(
        Case,
        hidden=st.integers(1, max_hidden),
        lengths=st.lists(st.integers(1, max_length), min_size=1, max_size=max_batch).map(tuple),
        kind=st.sampled_from(["dense", "one-hot", "sparse"]),
        width=st.integers(1, 40),
        layout=st.sampled_from(["packed", "lengths", "padded"]),
        layers=st.integers(1, 2),
        bidirectional=st.booleans(),
        bias=st.booleans(),
        batch_first=st.booleans(),
        initial=st.booleans(),
        uses=st.sampled_from(["both", "output", "last"]),
    )


@st.composite
def cell_cases(draw, **limits):
    """Cases for every cell, some with resets or empty sequences."""
    case, cell = draw(cases(**limits)), draw(st.sampled_from(CELLS))
    case = replace(case, cell=cell, kind=case.kind if cell == "gru" else "dense")
    if cell == "lstm" and draw(st.booleans()):
        case = replace(case, projected=draw(st.integers(0, case.hidden - 1)))
    if case.layout == "lengths" and draw(st.booleans()):
        case = replace(case, lengths=(0, *case.lengths, 0))
    return replace(case, resets=not case.bidirectional and draw(st.booleans()))


@contextmanager
def threads(count):
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def relative_error(found, expected, least=1e-3):
    """Against the largest value, so that one wrong element shows."""
    assert found.shape == expected.shape
    expected = expected.detach().cpu().double()
    difference = found.detach().cpu().double() - expected
    return float(difference.abs().max() / expected.abs().max().clamp(min=least))


def weight_gradients(layer):
    """By nn.GRU's names and in its layout."""
    found = {}
    for name, parameter in layer.named_parameters():
        grad = torch.zeros_like(parameter) if parameter.grad is None else parameter.grad.to_dense()
        if name.startswith("embedding"):
            name, grad = name.replace("embedding", "weight_ih_l0").removesuffix(".weight"), grad.t()
        found[name] = grad
    return found


def make_layer(case, peer=False):
    options = {
        "num_layers": case.layers,
        "bias": case.bias,
        "batch_first": case.batch_first,
        "bidirectional": case.bidirectional,
    }
    if case.cell == "lstm":
        options["proj_size"] = case.projected
        return (nn.LSTM if peer else LSTM)(case.width, case.hidden, **options)
    if case.cell != "gru":
        options["nonlinearity"] = case.cell.removeprefix("rnn_")
        return (nn.RNN if peer else RNN)(case.width, case.hidden, **options)
    if peer or case.kind == "dense":
        return (nn.GRU if peer else GRU)(case.width, case.hidden, **options)
    return OneHotGRU(case.width, case.hidden, sparse=case.kind == "sparse", **options)


def run(case, device="cpu", dtype=torch.float32, peer=False, rounded_to=None):
    """Every result and gradient, by name. The numbers depend on the case alone."""
    torch.manual_seed(case.hidden)

    def place(tensor):
        return tensor.to(rounded_to or dtype).to(device, dtype)

    layer = place(make_layer(case, peer))
    batch, steps = len(case.lengths), max(case.lengths)
    shape = (batch, steps) if case.batch_first else (steps, batch)
    leaves = {}
    if case.kind == "dense":
        input = leaves["input"] = place(torch.randn(*shape, case.width)).requires_grad_()
    else:
        input = torch.randint(case.width, shape)
        input = place(one_hot(input, case.width)) if peer else input.to(device)
    count = case.layers * (1 + case.bidirectional)
    sizes = (case.projected or case.hidden, case.hidden)[: 1 + (case.cell == "lstm")]
    initial = [place(torch.randn(count, batch, n)).requires_grad_() for n in sizes * case.initial]
    leaves |= dict(zip(["initial", "initial c"], initial, strict=False))
    resets = (torch.rand(shape) < 0.3).to(device) if case.resets else None

    if peer and (case.resets or 0 in case.lengths):
        initial = initial or [place(torch.zeros(count, batch, size)) for size in sizes]
        output, last = _each_sequence_alone(layer, case, input, initial, resets)
    else:
        output, last = _call(layer, case, input, as_hx(initial), resets, peer)

    results = {"output": output} | dict(zip(["last", "last c"], as_states(last), strict=False))
    used = [result for name, result in results.items() if case.uses in (name.split()[0], "both")]
    torch.autograd.backward(used, [place(torch.randn(result.shape)) for result in used])
    gradients = {
        name: torch.zeros_like(t) if t.grad is None else t.grad for name, t in leaves.items()
    }
    return results | gradients | weight_gradients(layer)


def as_hx(states):
    return tuple(states) if len(states) > 1 else next(iter(states), None)


def as_states(hx):
    return [hx] if isinstance(hx, torch.Tensor) else list(hx)


def _call(layer, case, input, hx, resets, peer):
    def pack(padded):
        return pack_padded_sequence(padded, case.lengths, case.batch_first, enforce_sorted=False)

    options = {} if resets is None else {"resets": resets}
    if case.layout == "padded":
        return layer(input, hx, **options)
    if case.layout == "lengths" and not peer:
        return layer(input, hx, lengths=case.lengths, **options)
    output, last = layer(pack(input), hx, **{name: pack(mask) for name, mask in options.items()})
    return pad_packed_sequence(output, case.batch_first)[0], last


def _each_sequence_alone(layer, case, input, initial, resets):
    """What resets and empty sequences mean, in calls of torch's layer."""
    steps, outputs, lasts = max(case.lengths), [], []
    for index, length in enumerate(case.lengths):
        length = steps if case.layout == "padded" else length
        rows, states = (
            input.select(int(not case.batch_first), index),
            [s[:, index] for s in initial],
        )
        marks = [] if resets is None else resets.select(int(not case.batch_first), index)[:length]
        cuts = [step for step, is_reset in enumerate(marks) if is_reset]
        pieces = []
        for start, end in pairwise(sorted({0, length, *cuts})):
            states = [0 * state for state in states] if start in cuts else states
            piece, hx = layer(rows[start:end], as_hx(states))
            pieces, states = [*pieces, piece], as_states(hx)
        padding = rows.new_zeros(steps - length, (1 + case.bidirectional) * initial[0].shape[2])
        outputs.append(torch.cat([*pieces, padding]))
        lasts.append(states)
    last = [torch.stack(each, dim=1) for each in zip(*lasts, strict=True)]
    return torch.stack(outputs, dim=int(not case.batch_first)), as_hx(last)


def errors(case, device="cpu", dtype=torch.float32, peer=False):
    found = run(case, device, dtype, peer)
    expected = run(case, dtype=torch.float64, peer=True, rounded_to=dtype)
    assert found.keys() == expected.keys()
    assert {value.dtype for value in found.values()} == {dtype}
    return {name: relative_error(found[name], expected[name]) for name in expected}


TOLERANCE = {torch.float64: 1e-11, torch.float32: 1e-4, torch.float16: 8e-3, torch.bfloat16: 5e-2}


def assert_matches_torch(case, device="cpu", dtype=torch.float32):
    found = errors(case, device, dtype)
    assert all(error < TOLERANCE[dtype] for error in found.values()), found


def assert_infinite_weights_give_nan(device, dtype, initial):
    """A GRU has NaN just where torch's has, from each sequence's first step in either direction."""
    case = Case(20, (3, 1, 2), layout="lengths", bidirectional=True)
    layer, peer = make_layer(case), make_layer(case, peer=True)
    with torch.no_grad():
        layer.weight_hh_l0[1, 2] = torch.inf
        layer.weight_hh_l0_reverse[57, 19] = -torch.inf
    peer.load_state_dict(layer.state_dict())
    given = [torch.randn(3, 3, case.width), *[torch.zeros(2, 3, case.hidden)] * initial]
    input, *states = (tensor.to(device, dtype) for tensor in given)
    found = _call(layer.to(device, dtype), case, input, as_hx(states), None, False)
    expected = _call(peer, case, given[0], as_hx(given[1:]), None, True)
    assert expected[0][0, :, 1].isnan().all()
    for ours, theirs in zip(found, expected, strict=True):
        assert torch.equal(ours.isnan().cpu(), theirs.isnan())
