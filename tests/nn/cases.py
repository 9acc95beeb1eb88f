"""Runs one of our layers beside float64 nn.GRU, and compares every result and gradient."""

from contextlib import contextmanager
from dataclasses import dataclass

import torch
from hypothesis import strategies as st
from torch import nn
from torch.nn.functional import one_hot
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from pyrecipe.nn import GRU, OneHotGRU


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
    if case.initial:
        states = case.layers * (1 + case.bidirectional)
        leaves["initial"] = place(torch.randn(states, batch, case.hidden)).requires_grad_()
    initial = leaves.get("initial")

    if case.layout == "padded":
        output, last = layer(input, initial)
    elif case.layout == "lengths" and not peer:
        output, last = layer(input, initial, lengths=case.lengths)
    else:
        packed = pack_padded_sequence(input, case.lengths, case.batch_first, enforce_sorted=False)
        output, last = layer(packed, initial)
        output, _ = pad_packed_sequence(output, case.batch_first)

    results = {"output": output, "last": last}
    used = [result for name, result in results.items() if case.uses in (name, "both")]
    torch.autograd.backward(used, [place(torch.randn(result.shape)) for result in used])
    return results | {name: leaf.grad for name, leaf in leaves.items()} | weight_gradients(layer)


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
