"""What `rmsprop_` computes, in plain PyTorch."""

from typing import Any

from torch import Tensor


def rmsprop_reference_(
    weight: Tensor,
    grad: Tensor,
    mean_square: Tensor,
    mean: Tensor | None,
    velocity: Tensor | None,
    lr: Tensor,
    *settings: Any,
) -> None:
    """Takes one step in place. `rmsprop_rows_` gives the same once its rows have caught up."""
    alpha, eps, weight_decay, momentum, maximize = settings
    grad = -grad if maximize else grad
    if weight_decay:
        grad = grad.add(weight, alpha=weight_decay)
    variance = mean_square.mul_(alpha).addcmul_(grad, grad, value=1 - alpha)
    if mean is not None:
        mean.lerp_(grad, 1 - alpha)
        variance = variance.addcmul(mean, mean, value=-1)
    scale = variance.sqrt() + eps
    if velocity is None:
        weight.addcdiv_(grad, scale, value=-float(lr))
    else:
        weight.add_(velocity.mul_(momentum).addcdiv_(grad, scale), alpha=-float(lr))
