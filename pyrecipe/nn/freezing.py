"""Makes a copy of a model for inference, with its recurrent layers and cells frozen."""

import copy
import warnings
from itertools import chain
from typing import Any, cast

from torch import Tensor, jit, nn

from pyrecipe.nn.convert import OURS, recurrent_modules, warn_of_layers_left
from pyrecipe.nn.module import CELL_WEIGHTS, WEIGHT_HOOKS

_PLAIN_FORWARDS = {kind.forward for pair in OURS.items() for kind in pair}
# Where a module keeps its forward hooks, and how each is called.
_HOOK_TABLES = [name for name in vars(nn.Module()) if name.startswith("_forward_")]


def freeze(model: nn.Module, int8: bool = False) -> Any:
    """Returns a copy of `model` for inference, with each recurrent layer and cell frozen.

    The copy is in eval mode, on the CPU in float32, and needs no gradients. It keeps the forward
    hooks, and a layer that was shared is still shared. A layer with a `forward` of its own, or
    with weights that other code sets, is copied as it is, and named in a warning.
    """
    names = [name for name, _ in recurrent_modules(model)]
    if scripted := _scripted_layer(model):
        raise TypeError(
            f"{scripted} is scripted or traced, so it cannot be frozen: freeze the original model, "
            "or run this one under pyrecipe.nn.accelerate()"
        )
    if not names:
        warnings.warn("the model has no recurrent layer or cell to freeze", stacklevel=2)
    twin, left = _copy_of(model).cpu().float().eval().requires_grad_(False), {}
    for name in reversed(names):  # A layer's children before the layer, which drops them.
        layer = twin.get_submodule(name)
        if reason := _reason_to_leave(layer):
            left[name] = reason
        else:
            _replace(layer, _frozen(layer, int8))
    warn_of_layers_left(dict(reversed(left.items())))
    return twin


def _scripted_layer(model: nn.Module) -> str | None:
    """Names the first TorchScript module that is a recurrent layer or cell, or is the model."""
    if isinstance(model, jit.ScriptModule):
        return "the model"
    for name, module in model.named_modules():
        # A subclass has another name, but the same weights.
        if isinstance(module, jit.ScriptModule) and any(
            own.startswith("weight_hh") for own, _ in module.named_parameters(recurse=False)
        ):
            return str(name)
    return None


def _reason_to_leave(layer: Any) -> str | None:
    if getattr(layer.forward, "__func__", None) not in _PLAIN_FORWARDS:
        return f"{type(layer).__name__} has its own forward"
    is_cell = isinstance(layer, nn.RNNCellBase)
    for name in CELL_WEIGHTS if is_cell else chain(*layer._all_weights):
        if _is_set_by_other_code(layer, name):
            return f"other code sets its {name}"
    return None


def _is_set_by_other_code(layer: nn.Module, name: str) -> bool:
    """Whether a weight is a plain tensor, or is missing, as when a wrapper drops some of it out."""
    hooks = (hook for hook in layer._forward_pre_hooks.values() if isinstance(hook, WEIGHT_HOOKS))
    if any(name in vars(hook).values() for hook in hooks):
        return False
    held = vars(layer).get(name, layer._parameters.get(name))
    return not hasattr(layer, name) if held is None else not isinstance(held, nn.Parameter)


def _copy_of(model: nn.Module) -> nn.Module:
    """Copies even the weights that pruning and the norms compute, which `deepcopy` refuses."""
    held = (
        tensor
        for module in model.modules()
        for tensor in chain(
            vars(module).values(),
            vars(module).get("_flat_weights", ()),
            module._parameters.values(),
        )
    )
    computed = {id(t): t.detach().clone() for t in held if isinstance(t, Tensor) and t.grad_fn}
    return copy.deepcopy(model, computed)


def _frozen(layer: Any, int8: bool) -> Any:
    ours = next(own for torchs, own in OURS.items() if isinstance(layer, torchs))
    if not isinstance(layer, ours):  # Its own class stays a base, since it may compute the weights.
        layer.__class__ = type(ours.__name__, (ours, type(layer)), {})
    return cast(Any, ours).freeze(layer, int8)


def _replace(layer: nn.Module, frozen: nn.Module) -> None:
    """Turns `layer` into `frozen` in place, so that every reference to it stays good."""
    for key, hook in list(layer._forward_pre_hooks.items()):
        if isinstance(hook, WEIGHT_HOOKS):
            del layer._forward_pre_hooks[key]
    own = vars(layer)
    settings = {k: v for k, v in own.items() if k[0] != "_" and not isinstance(v, Tensor)}
    state = settings | vars(frozen) | {name: own[name] for name in _HOOK_TABLES}
    layer.__class__ = type(frozen)
    own.clear()
    own.update(state)
