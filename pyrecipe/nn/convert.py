"""Swaps the recurrent layers and cells of a model between torch's and ours, in place."""

import warnings
from typing import TypeVar

from torch import nn
from torch.nn.utils import parametrize

from pyrecipe.nn.cells import GRUCell, LSTMCell, RNNCell
from pyrecipe.nn.gru import GRU
from pyrecipe.nn.lstm import LSTM
from pyrecipe.nn.profilers import register_with_profilers
from pyrecipe.nn.rnn import RNN

Model = TypeVar("Model", bound=nn.Module)
Classes = dict[type[nn.Module], type[nn.Module]]

OURS: Classes = {
    nn.GRU: GRU,
    nn.LSTM: LSTM,
    nn.RNN: RNN,
    nn.GRUCell: GRUCell,
    nn.LSTMCell: LSTMCell,
    nn.RNNCell: RNNCell,
}
_TORCHS: Classes = {ours: torchs for torchs, ours in OURS.items()}
register_with_profilers(OURS)


def convert(model: Model) -> Model:
    """Makes each of torch's recurrent layers and cells in `model` ours, and returns `model`.

    Only the layers' class changes, so their parameters, hooks and parametrizations stay, and so
    does every reference to them. A subclass is left alone, and named in a warning. It also warns
    of a model that has no recurrent layer.
    """
    if not recurrent_modules(model):
        warnings.warn(
            "the model has no recurrent layer or cell to convert; pyrecipe.nn.accelerate() also "
            "reaches those that are built later, scripted or called as functions",
            stacklevel=2,
        )
    warn_of_layers_left(_swap(model, OURS), "; pyrecipe.nn.accelerate() speeds those up too")
    return model


def revert(model: Model) -> Model:
    """Undoes `convert`. A subclass of one of ours, as `OneHotGRU` is, is left alone."""
    warn_of_layers_left(_swap(model, _TORCHS))
    return model


def recurrent_modules(model: nn.Module) -> list[tuple[str, nn.Module]]:
    """Returns each recurrent layer and cell once, torch's and ours, with its name."""
    if not isinstance(model, nn.Module):
        raise TypeError(f"expected a torch.nn.Module, not {type(model).__name__}")
    return [(name, m) for name, m in model.named_modules() if issubclass(type(m), tuple(OURS))]


def warn_of_layers_left(reasons: dict[str, str], advice: str = "") -> None:
    if reasons:
        listed = ", ".join(f"{name or 'the model'} ({why})" for name, why in reasons.items())
        warnings.warn(f"layers left as they were: {listed}{advice}", stacklevel=3)


def _swap(model: nn.Module, classes: Classes) -> dict[str, str]:
    """Returns, by name, why each layer that it leaves was left."""
    left = {}
    for name, layer in recurrent_modules(model):
        if issubclass(type(layer), tuple(_TORCHS)) != (classes is _TORCHS):
            continue
        kind = parametrize.type_before_parametrizations(layer)
        if kind not in classes:
            left[name] = f"the subclass {kind.__name__}"
        elif "forward" in vars(layer):
            left[name] = "its forward is patched"
        else:
            new = classes[kind]
            layer.__class__ = new if type(layer) is kind else _with_base(type(layer), new)
    return left


def _with_base(parametrized: type, base: type[nn.Module]) -> type[nn.Module]:
    """Copies the class that `parametrize` made onto another base. Deep copies share the old."""
    return type(parametrized.__name__, (base,), dict(vars(parametrized)))
