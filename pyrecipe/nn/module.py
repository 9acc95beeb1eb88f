"""What our layers and cells share as modules: reading their weights, and being frozen."""

from torch import nn
from torch.nn.utils.prune import BasePruningMethod
from torch.nn.utils.spectral_norm import SpectralNorm
from torch.nn.utils.weight_norm import WeightNorm


def refresh_weights(module: nn.Module) -> None:
    """Runs the hooks in which pruning and the older norms compute a weight, as a call would."""
    for hook in module._forward_pre_hooks.values():
        if isinstance(hook, (BasePruningMethod, SpectralNorm, WeightNorm)):
            hook(module, ())


def prepare_to_freeze(module: nn.Module, forward: object) -> None:
    """Refreshes the weights of a module, which must still have `forward` as its own."""
    if getattr(module.forward, "__func__", None) is not forward:
        raise TypeError(
            f"{type(module).__name__} has its own forward, which a frozen copy would lack"
        )
    refresh_weights(module)
