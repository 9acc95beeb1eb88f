"""Swaps the GRUs of a model between torch's and ours, in place."""

import warnings
from typing import TypeVar

from torch import nn
from torch.nn.utils import parametrize

from pyrecipe.nn.gru import GRU

Model = TypeVar("Model", bound=nn.Module)


def convert(model: Model) -> Model:
    """Makes each `nn.GRU` of `model` one of ours, and return `model`.

    Only the layers' class changes, so their parameters, hooks and parametrizations stay, and so
    does every reference to them. A subclass of `nn.GRU` is left alone, and named in a warning.
    """
    _swap(model, nn.GRU, GRU)
    return model


def revert(model: Model) -> Model:
    """Undoes `convert`. A subclass of our `GRU`, as `OneHotGRU` is, is left alone."""
    _swap(model, GRU, nn.GRU)
    return model


def _swap(model: nn.Module, old: type[nn.GRU], new: type[nn.GRU]) -> None:
    if not isinstance(model, nn.Module):
        raise TypeError(f"expected a torch.nn.Module, not {type(model).__name__}")
    left = []
    for name, layer in model.named_modules():
        if not isinstance(layer, nn.GRU) or isinstance(layer, GRU) != (old is GRU):
            continue
        kind = parametrize.type_before_parametrizations(layer)
        if kind is old and "forward" not in vars(layer):
            layer.__class__ = new if type(layer) is old else _with_base(type(layer), new)
        else:
            reason = "its forward is patched" if kind is old else f"the subclass {kind.__name__}"
            left.append(f"{name or 'the model'} ({reason})")
    if left:
        warnings.warn(f"GRUs left as they were: {', '.join(left)}", stacklevel=3)


def _with_base(parametrized: type, base: type[nn.GRU]) -> type[nn.GRU]:
    """Copies the class that `parametrize` made onto another base. Deep copies share the old."""
    return type(parametrized.__name__, (base,), dict(vars(parametrized)))
