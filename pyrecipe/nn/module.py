"""What our layers and cells share as modules: reading their weights, freezing and scripting."""

from typing import NoReturn

from torch import nn
from torch.nn.utils.prune import BasePruningMethod
from torch.nn.utils.spectral_norm import SpectralNorm
from torch.nn.utils.weight_norm import WeightNorm

CELL_WEIGHTS = "weight_ih", "weight_hh", "bias_ih", "bias_hh"
WEIGHT_HOOKS = BasePruningMethod, SpectralNorm, WeightNorm  # Each computes a weight before a call.


def refresh_weights(module: nn.Module) -> None:
    """Runs the hooks in which pruning and the older norms compute a weight, as a call would."""
    for hook in module._forward_pre_hooks.values():
        if isinstance(hook, WEIGHT_HOOKS):
            hook(module, ())


def refuse_script(module: nn.Module) -> NoReturn:
    """Stands as `__prepare_scriptable__`, which `torch.jit.script` calls first."""
    raise RuntimeError(
        f"torch.jit.script cannot compile pyrecipe's {type(module).__name__}: script a model of "
        "torch's layers, as pyrecipe.nn.revert gives, and run it under pyrecipe.nn.accelerate()"
    )


def prepare_to_freeze(module: nn.Module, forward: object) -> None:
    """Refreshes the weights of a module, which must still have `forward` as its own."""
    if getattr(module.forward, "__func__", None) is not forward:
        raise TypeError(
            f"{type(module).__name__} has its own forward, which a frozen copy would lack"
        )
    refresh_weights(module)


def refuse_weight(name: str) -> None:
    """Raises if this attribute of a frozen layer or cell is a weight, which it would ignore."""
    if name.startswith((*CELL_WEIGHTS, "weight_hr")):
        raise AttributeError(f"a frozen layer's {name} cannot change; freeze the layer again")
