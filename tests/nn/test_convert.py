"""`convert` and `revert` change a model's kernels, and nothing else."""

import copy
import warnings

import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations, parametrize, prune

from pyrecipe.nn import GRU, OneHotGRU, convert, revert
from tests.nn.kinds import each_kind, input_for, loss_of, pair, recurrent_weight, state_for

pytestmark = pytest.mark.filterwarnings("error:layers left", "error:the model has no")


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.GRU(4, 3, num_layers=2, bidirectional=True)
        self.shared = nn.ModuleList([nn.GRU(6, 6, bias=False)] * 2)

    def forward(self, x):
        for layer in self.first, *self.shared:
            x = layer(x)[0]
        return x


def legacy_weight_norm(layer, name):
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        nn.utils.weight_norm(layer, name)


each_wrapper = pytest.mark.parametrize(
    "wrap",
    [
        lambda layer, name: None,
        parametrizations.weight_norm,
        parametrizations.orthogonal,
        legacy_weight_norm,
        lambda layer, name: prune.l1_unstructured(layer, name, 0.5),
    ],
    ids=["plain", "weight_norm", "orthogonal", "legacy weight_norm", "pruned"],
)


@each_kind
@each_wrapper
def test_each_kind_is_swapped_and_computes_the_same(kind, wrap):
    ours, layer = pair(kind)
    classes = type(ours), type(layer)
    wrap(layer, recurrent_weight(layer))
    inputs = input_for(layer), state_for(layer, 3)

    def gradients():
        return torch.autograd.grad(loss_of(layer(*inputs)), list(layer.parameters()))

    expected = gradients()
    for swap, swapped in zip((convert, revert), classes, strict=True):
        assert parametrize.type_before_parametrizations(swap(layer)) is swapped
        torch.testing.assert_close(gradients(), expected, rtol=1e-5, atol=1e-4)


@each_wrapper
def test_training_goes_on_across_both_swaps(wrap):
    def train(*swaps):
        torch.manual_seed(0)
        model = Model().double()
        wrap(model.first, "weight_hh_l0")
        optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
        kinds = []
        for swap in swaps:
            assert swap(model) is model
            kinds.append({isinstance(layer, GRU) for layer in (model.first, *model.shared)})
            for _ in range(2):
                optimizer.zero_grad()
                model(torch.randn(5, 2, 4, dtype=torch.float64)).square().sum().backward()
                optimizer.step()
        return model.state_dict(), kinds

    expected, _ = train(*[nn.Module.train] * 4)
    actual, kinds = train(nn.Module.train, convert, convert, revert)
    assert kinds == [{False}, {True}, {True}, {False}]
    torch.testing.assert_close(actual, expected)


def test_a_bare_layer_keeps_its_hooks_and_gains_lengths():
    layer = nn.GRU(2, 3).eval()
    calls = []
    handle = layer.register_forward_hook(lambda *_: calls.append("forward"))
    layer.weight_hh_l0.register_hook(lambda _: calls.append("gradient"))
    assert type(convert(layer)) is GRU
    layer(torch.randn(4, 2, 2), lengths=[4, 1])[0].sum().backward()
    handle.remove()
    assert type(revert(layer)) is nn.GRU
    layer(torch.randn(4, 2, 2))
    assert (calls, layer.training) == (["forward", "gradient"], False)


def test_a_parametrization_stays_removable_and_a_copy_stays_unconverted():
    layer = parametrizations.weight_norm(nn.GRU(2, 3), "weight_ih_l0")
    twin = copy.deepcopy(layer)
    convert(layer)
    assert not isinstance(twin, GRU)
    parametrize.remove_parametrizations(layer, "weight_ih_l0")
    assert type(layer) is GRU
    x = torch.randn(4, 2)
    torch.testing.assert_close(layer(x), twin(x))


def test_subclasses_and_patched_layers_are_named_and_left():
    class Mine(nn.GRU):
        pass

    kinds = {"mine": Mine, "patched": nn.GRU, "plain": nn.GRU, "ids": OneHotGRU}
    model = nn.ModuleDict({name: kind(2, 3) for name, kind in kinds.items()})
    model.patched.forward = model.patched.forward
    with pytest.warns(
        UserWarning, match=r": mine \(the subclass Mine\), patched \([^,]*accelerate[^,]*$"
    ):
        convert(model)
    assert {name: type(layer) for name, layer in model.items()} == kinds | {"plain": GRU}
    with pytest.warns(UserWarning, match=r": ids \(the subclass OneHotGRU\)$"):
        revert(model)
    assert {name: type(layer) for name, layer in model.items()} == kinds


def test_a_model_with_nothing_to_convert_gets_a_warning():
    with pytest.warns(UserWarning, match=r"no recurrent layer.*accelerate") as caught:
        convert(nn.Sequential(nn.Linear(2, 3)))
    assert caught[0].filename == __file__


def test_only_a_module_converts():
    with pytest.raises(TypeError, match="not OrderedDict"):
        convert(nn.GRU(2, 3).state_dict())
