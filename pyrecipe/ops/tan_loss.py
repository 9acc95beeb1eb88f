"""Equation 5 of Wan and Choe (2020): the sum over labels of 10 tan(0.499 pi |target - p|)."""

import math
import os
import shutil
import warnings
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from pyrecipe.ops.library import LIBRARY, define
from pyrecipe.ops.modes import is_transformed

SCALE = 10.0
ANGLE = 0.499 * math.pi
BAD_PREDICTION = "a prediction is outside [0, 1]; pass from_logits=True if these are logits"
BAD_TARGET = "a target is outside [0, 1]"


def _triton_problem() -> str | None:
    if find_spec("triton") is None:
        return "Triton is not installed"
    if not ("CC" in os.environ or shutil.which("gcc") or shutil.which("clang")):
        return "Triton needs a C compiler (gcc, clang or CC) and finds none"
    return None


TRITON_PROBLEM = _triton_problem()  # A constant, since torch.compile warns of a cached function.


def tan_loss(
    prediction: Tensor, target: Tensor, weight: Tensor | None = None, from_logits: bool = False
) -> Tensor:
    """The loss of each row of [..., labels], in float32 (or float64, for float64 predictions)."""
    if prediction.dim() == 0 or target.shape != prediction.shape:
        raise ValueError(
            f"prediction and target must have one shape, [..., labels], not "
            f"{list(prediction.shape)} and {list(target.shape)}"
        )
    if not prediction.is_floating_point():
        raise TypeError(f"the prediction must be floating point, not {prediction.dtype}")
    if weight is not None:
        weight = weight.expand_as(prediction)
    others = [target] if weight is None else [target, weight]
    if any(other.device != prediction.device for other in others):
        raise RuntimeError(f"the target and weight must be on {prediction.device} too")
    # The kernel differentiates the prediction only.
    fits_kernel = prediction.dtype != torch.float64 and not any(t.requires_grad for t in others)
    if prediction.is_cuda and fits_kernel and not is_transformed():
        if not TRITON_PROBLEM:
            return _FUSED(prediction, target, weight, from_logits)[0]  # type: ignore[no-any-return]
        warnings.warn(f"{TRITON_PROBLEM}, so the tan loss is not fused", stacklevel=2)
    if not from_logits:
        _check_unit_range(prediction, BAD_PREDICTION)
    _check_unit_range(target, BAD_TARGET)
    return tan_loss_reference(prediction, target, weight, from_logits)


def _check_unit_range(values: Tensor, message: str) -> None:
    """NaN passes, and shows in the loss: that is how a training loop learns that it diverged."""
    if is_transformed():  # vmap cannot branch on values.
        return
    outside = ((values < 0) | (values > 1)).any()
    if not values.is_cpu or torch.compiler.is_compiling():
        torch._assert_async(~outside, message)
    elif outside:
        raise ValueError(message)


def tan_loss_reference(
    prediction: Tensor, target: Tensor, weight: Tensor | None = None, from_logits: bool = False
) -> Tensor:
    # Near pi/2 the tangent needs more digits of the angle than 16-bit floats have.
    dtype = torch.promote_types(prediction.dtype, torch.float32)
    prediction, target = prediction.to(dtype), target.to(dtype)
    if from_logits:
        # Through `sigmoid` the gradient would be p (1 - p), which is 0 once p rounds to 1.
        p, not_p = logsigmoid(prediction).exp(), logsigmoid(-prediction).exp()
        error = (1 - target) * p - target * not_p
    else:
        error = prediction - target
    losses = SCALE * torch.tan(ANGLE * error.abs())
    return (losses if weight is None else losses * weight.to(dtype)).sum(-1)


def _results(prediction: Tensor, *_: Any) -> tuple[Tensor, Tensor]:
    shape = prediction.shape
    loss, slope = (prediction.new_empty(s, dtype=torch.float32) for s in (shape[:-1], shape))
    return loss, slope


def _fused(
    prediction: Tensor, target: Tensor, weight: Tensor | None, from_logits: bool
) -> tuple[Tensor, Tensor]:
    from pyrecipe.ops.tan_loss_triton import launch

    loss, slope = _results(prediction)
    if prediction.numel() == 0:
        return loss.zero_(), slope
    if prediction.is_cuda:
        from pyrecipe.ops.first_use import verify_tan_loss

        verify_tan_loss(prediction.device)
    launch(prediction, target, weight, from_logits, loss, slope)
    return loss, slope


def _remember(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
    ctx.save_for_backward(output[1], *inputs[:3])
    ctx.from_logits = inputs[3]
    ctx.mark_non_differentiable(output[1])
    ctx.set_materialize_grads(False)


def _differentiate(ctx: Any, d_loss: Tensor | None, _: None) -> tuple[Tensor | None, ...]:
    if d_loss is None:  # Stands for zeros, since gradients are not materialized.
        return None, None, None, None
    slope, prediction, target, weight = ctx.saved_tensors
    if torch.is_grad_enabled():  # create_graph=True
        loss = tan_loss_reference(prediction, target, weight, ctx.from_logits)
        (gradient,) = torch.autograd.grad(loss, prediction, d_loss, create_graph=True)
    else:
        gradient = (slope * d_loss[..., None]).to(prediction.dtype)
    return gradient, None, None, None


_FUSED = define(
    "tan_loss(Tensor prediction, Tensor target, Tensor? weight, bool from_logits) "
    "-> (Tensor loss, Tensor slope)",
    _fused,
    _results,
)
torch.library.register_autograd(_FUSED, _differentiate, setup_context=_remember, lib=LIBRARY)
