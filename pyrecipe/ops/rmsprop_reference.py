"""What `rmsprop_` computes for each parameter, in plain PyTorch."""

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
    if velocity is not None:
        velocity.mul_(momentum).addcdiv_(grad, scale)
    if not lr.is_cpu:  # Reading it would wait for the device, which a CUDA graph cannot do.
        weight.sub_((grad / scale if velocity is None else velocity) * lr.reshape(()))
    elif velocity is None:
        weight.addcdiv_(grad, scale, value=-float(lr))
    else:
        weight.add_(velocity, alpha=-float(lr))
