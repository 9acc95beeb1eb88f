"""`freeze(model)` gives a copy that computes the same, and leaves the model as it was."""

import copy
import warnings

import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations, prune
from torch.testing import assert_close

from pyrecipe.nn import GRU, FrozenCell, FrozenGRU, FrozenLayer, OneHotGRU, freeze
from tests.nn.kinds import each_kind, input_for, pair, recurrent_weight, state_for

pytestmark = pytest.mark.filterwarnings(
    "error:layers left", "error:the model has no", "ignore::FutureWarning"
)


@each_kind
@pytest.mark.parametrize("owner", [0, 1], ids=["ours", "torch's"])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda layer, name: None,
        parametrizations.weight_norm,
        parametrizations.spectral_norm,
        nn.utils.weight_norm,
        nn.utils.spectral_norm,
        lambda layer, name: prune.l1_unstructured(layer, name, 0.5),
    ],
    ids=["plain", "weight_norm", "spectral_norm", "old weight_norm", "old spectral_norm", "pruned"],
)
def test_a_model_that_is_one_layer(kind, owner, wrap):
    layer = pair(kind)[owner]
    wrap(layer, recurrent_weight(layer))
    inputs = input_for(layer), state_for(layer, 3)
    layer(*inputs)
    for parameter in layer.parameters():  # As an optimizer would, after the last call.
        parameter.data.mul_(1.5)
    before, own_class = copy.deepcopy(layer.state_dict()), type(layer)
    frozen = freeze(layer)
    assert isinstance(frozen, (FrozenLayer, FrozenCell))
    assert not list(frozen.parameters())
    assert (type(layer), layer.training) == (own_class, True)
    assert all(parameter.requires_grad for parameter in layer.parameters())
    assert_close(layer.state_dict(), before, rtol=0, atol=0)
    assert_close(frozen(*inputs), layer.eval()(*inputs))


class Initialised(nn.LSTM):
    def __init__(self):
        super().__init__(6, 6, 2, dropout=0.5, batch_first=True)
        self.scale = 2


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = OneHotGRU(7, 6, sparse=True)
        self.shared = nn.ModuleList([nn.GRU(6, 6)] * 2)
        self.unregistered = [self.shared[0]]
        self.last, self.cell = Initialised(), nn.GRUCell(6, 4)
        self.head = nn.utils.weight_norm(nn.Linear(4, 2))

    def forward(self, x):
        self.last.flatten_parameters()
        for layer in self.first, *self.shared, *self.unregistered, self.last:
            x = layer(x)[0]
        return self.head(self.cell(x[-1] * self.last.scale))


@pytest.mark.parametrize("int8", [False, True])
def test_a_whole_model(int8):
    model, ids = Model().double(), torch.randint(7, (5, 3))
    frozen = freeze(model, int8)
    assert frozen.shared[0] is frozen.shared[1] is frozen.unregistered[0]
    assert type(frozen.first) is type(frozen.shared[0]) is FrozenGRU
    assert frozen.last.int8 is int8
    assert not any(isinstance(m, (nn.RNNBase, nn.RNNCellBase)) for m in frozen.modules())
    assert not any(m.training for m in frozen.modules())
    assert_close(frozen(ids), model.eval()(ids).float(), rtol=0, atol=0.02 if int8 else 1e-5)


@pytest.mark.parametrize("kind", ["lstm", "gru cell"])
def test_forward_hooks_are_kept_through_copies_too(kind):
    layer = pair(kind)[1]
    layer.register_forward_pre_hook(lambda _, a, k: ((2 * a[0],), k), with_kwargs=True)
    handle = layer.register_forward_hook(lambda _, inputs, results: -results[0])
    input = input_for(layer)
    expected, frozen = layer(input), freeze(layer)
    handle.remove()
    assert_close([frozen(input), copy.deepcopy(frozen)(input)], [expected] * 2)


def test_a_layer_with_its_own_forward_is_named_and_left():
    class Doubled(nn.GRU):
        def forward(self, input):
            return 2 * super().forward(input)[0]

    model = nn.Sequential(Doubled(2, 3), GRU(3, 3))
    with pytest.warns(UserWarning, match=r"were: 0 \(Doubled has its own forward\)$"):
        frozen = freeze(model)
    assert [type(layer) for layer in frozen] == [Doubled, FrozenGRU]
    assert frozen[0] is not model[0]
    input = torch.randn(4, 2)
    assert_close(frozen(input), model(input))


def test_a_model_with_nothing_to_freeze_gets_a_warning():
    with pytest.warns(UserWarning, match="no recurrent layer or cell"):
        freeze(nn.Linear(2, 3))
    with warnings.catch_warnings(action="ignore"), pytest.raises(TypeError, match="not dict"):
        freeze({})


class WeightDrop(nn.Module):
    """Sets a layer's recurrent weight before each call, as AWD-LSTM does."""

    def __init__(self, layer, put):
        super().__init__()
        self.layer, self.name, self.put = layer, recurrent_weight(layer), put
        self.raw = layer._parameters.pop(self.name)

    def forward(self, inputs):
        self.put(self.layer, self.name, nn.functional.dropout(self.raw, 0.5, self.training) + 0)
        return self.layer(inputs)


def put_in_parameters(layer, name, weight):
    layer._parameters[name] = weight
    if isinstance(layer, nn.RNNBase):  # Torch's layer does not look again for one that was missing.
        layer._init_flat_weights()


each_way_to_set = pytest.mark.parametrize("put", [setattr, put_in_parameters])


@each_way_to_set
@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRUCell])
@pytest.mark.parametrize("was_called", [False, True])
def test_a_layer_whose_weights_a_wrapper_sets_is_left(kind, put, was_called):
    model, inputs = WeightDrop(kind(3, 4), put), torch.randn(5, 3)
    if was_called:
        model(inputs)
    with pytest.warns(UserWarning, match="other code sets its weight_hh"):
        frozen = freeze(model)
    assert_close(frozen(inputs), model.eval()(inputs))


@each_way_to_set
@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRUCell])
def test_a_new_weight_is_not_ignored(kind, put):
    layer = kind(3, 4)
    frozen, name = freeze(layer), recurrent_weight(layer)

    def call_with_a_new_weight():
        put(frozen, name, getattr(layer, name))
        frozen(torch.randn(5, 3))

    with pytest.raises(AttributeError, match="cannot change"):
        call_with_a_new_weight()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_scripted_layer_is_named_as_such():
    scripted = torch.jit.script(torch.nn.GRU(3, 5))
    for model, name in (scripted, "the model"), (torch.nn.ModuleDict({"rnn": scripted}), "rnn"):
        with pytest.raises(TypeError, match=f"{name} is scripted.*freeze the original"):
            freeze(model)
