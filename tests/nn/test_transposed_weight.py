"""With `sparse=True`, a change to `weight_ih_l0` does what it does to a dense layer, or raises."""

import copy
from operator import setitem

import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations, prune
from torch.testing import assert_close

from pyrecipe.nn import OneHotGRU

NAMES = "weight_ih_l0", "weight_ih_l0_reverse"


def multiply(layer, name):
    weight = getattr(layer, name)
    weight *= 2
    setattr(layer, name, weight)


def multiply_data(layer, name):
    getattr(layer, name).data *= 2


def replace_then_change(weight):
    weight.data = torch.randn(15, 7)
    weight.add_(1)


def of_weight(change):
    return lambda layer, name: change(getattr(layer, name))


CHANGES = [
    lambda w: setattr(w, "data", torch.randn(15, 7)),
    lambda w: setattr(w, "requires_grad", False),
    lambda w: w.requires_grad_(False).add_(1),
    lambda w: w.data.copy_(torch.randn(15, 7)),
    lambda w: w.detach().clamp_(-0.1, 0.1),
    lambda w: w.detach().numpy().fill(0.5),
    lambda w: setitem(w, (slice(5), 2), 1),
    lambda w: w.chunk(3)[1].zero_(),
    lambda w: torch.mul(w, 2, out=w),
    lambda w: torch._foreach_mul_([w], 2),
    nn.init.orthogonal_,
    nn.init.eye_,
    nn.init.zeros_,
    replace_then_change,
]


@pytest.mark.parametrize("change", [*map(of_weight, CHANGES), multiply, multiply_data])
def test_a_change_reaches_the_layer(change):
    results = []
    for sparse in False, True:
        torch.manual_seed(0)
        layer = OneHotGRU(7, 5, bidirectional=True, sparse=sparse)
        with torch.no_grad():
            for name in NAMES:
                change(layer, name)
        assert all(parameter.is_contiguous() for parameter in layer.parameters())
        trained = sum(parameter.requires_grad for parameter in layer.parameters())
        results.append((layer.state_dict(), layer(torch.arange(7)), trained))
    assert_close(*results)


@pytest.mark.parametrize("init", [nn.init.xavier_uniform_, nn.init.kaiming_normal_])
def test_random_initialisers_see_torchs_shape(init):
    layers = [OneHotGRU(2000, 5, sparse=sparse) for sparse in (False, True)]
    for layer in layers:
        init(layer.weight_ih_l0)
    assert_close(*(layer.weight_ih_l0.std().item() for layer in layers), rtol=0.03, atol=0)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda w: w.grad,
        lambda w: setattr(w, "grad", None),
        lambda w: w.register_hook(print),
        lambda w: w.register_post_accumulate_grad_hook(print),
        lambda w: w.retain_grad(),
        lambda w: w.set_(torch.zeros(15, 7)),
        lambda w: w.resize_(3),
        lambda w: w.detach_(),
    ],
)
def test_what_cannot_reach_it_names_the_parameter(misuse):
    with pytest.raises(RuntimeError, match=r"use embedding\.weight"), torch.no_grad():
        misuse(OneHotGRU(7, 5, sparse=True).weight_ih_l0)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda layer, name: setattr(layer, name, nn.Parameter(torch.zeros(15, 7))),
        lambda layer, name: layer.register_parameter(name, nn.Parameter(torch.zeros(15, 7))),
        lambda layer, name: prune.l1_unstructured(layer, name, 0.5),
        parametrizations.weight_norm,
        delattr,
        of_weight(lambda w: torch.optim.SGD([w])),
        of_weight(lambda w: torch.utils.swap_tensors(w, torch.zeros(15, 7))),
    ],
)
def test_it_cannot_be_replaced(misuse):
    errors = AttributeError, KeyError, RuntimeError, TypeError, ValueError
    with pytest.raises(errors), torch.no_grad():
        misuse(OneHotGRU(7, 5, sparse=True), NAMES[0])


def test_it_reads_as_a_plain_tensor_with_a_gradient():
    layer = OneHotGRU(7, 5, sparse=True)
    layer.weight_ih_l0.square().sum().backward()
    assert_close(layer.embedding.weight.grad, 2 * layer.embedding.weight)
    assert type(layer.weight_ih_l0 + 1) is type(copy.deepcopy(layer.weight_ih_l0)) is torch.Tensor
    assert "grad_fn" in repr(layer.weight_ih_l0)
    with torch.inference_mode():
        assert torch.equal(layer.weight_ih_l0, layer.embedding.weight.t())
