"""Swaps the recurrent layers and cells of a model between torch's and ours, in place."""

import warnings
from typing import TypeVar

from torch import nn
from torch.nn.utils import parametrize

from pyrecipe.nn.cells import GRUCell, LSTMCell, RNNCell
from pyrecipe.nn.gru import GRU
from pyrecipe.nn.lstm import LSTM
from pyrecipe.nn.rnn import RNN

Model = TypeVar("Model", bound=nn.Module)
Classes = dict[type[nn.Module], type[nn.Module]]

_OURS: Classes = {
    nn.GRU: GRU,
    nn.LSTM: LSTM,
    nn.RNN: RNN,
    nn.GRUCell: GRUCell,
    nn.LSTMCell: LSTMCell,
    nn.RNNCell: RNNCell,
}
_TORCHS: Classes = {ours: torchs for torchs, ours in _OURS.items()}


def convert(model: Model) -> Model:
    """Makes each of torch's recurrent layers and cells in `model` ours, and returns `model`.

    Only the layers' class changes, so their parameters, hooks and parametrizations stay, and so
    does every reference to them. A subclass is left alone, and named in a warning.
    """
    _swap(model, _OURS)
    return model


def revert(model: Model) -> Model:
    """Undoes `convert`. A subclass of one of ours, as `OneHotGRU` is, is left alone."""
    _swap(model, _TORCHS)
    return model


def _swap(model: nn.Module, classes: Classes) -> None:
    if not isinstance(model, nn.Module):
        raise TypeError(f"expected a torch.nn.Module, not {type(model).__name__}")
    left = []
    for name, layer in model.named_modules():
        is_ours = issubclass(type(layer), tuple(_TORCHS))
        if not issubclass(type(layer), tuple(_OURS)) or is_ours != (classes is _TORCHS):
            continue
        kind = parametrize.type_before_parametrizations(layer)
        if kind in classes and "forward" not in vars(layer):
            new = classes[kind]
            layer.__class__ = new if type(layer) is kind else _with_base(type(layer), new)
        else:
            reason = (
                "its forward is patched" if kind in classes else f"the subclass {kind.__name__}"
            )
            left.append(f"{name or 'the model'} ({reason})")
    if left:
        warnings.warn(f"layers left as they were: {', '.join(left)}", stacklevel=3)


def _with_base(parametrized: type, base: type[nn.Module]) -> type[nn.Module]:
    """Copies the class that `parametrize` made onto another base. Deep copies share the old."""
    return type(parametrized.__name__, (base,), dict(vars(parametrized)))
