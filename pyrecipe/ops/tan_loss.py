"""Equation 5 of Wan and Choe (2020): the sum over labels of 10 tan(0.499 pi |target - p|)."""

import os
import shutil
import warnings
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops.cuda import first_use
from pyrecipe.ops.library import LIBRARY, define
from pyrecipe.ops.modes import constant_when_compiled, is_transformed
from pyrecipe.ops.tan_loss_reference import BAD_PREDICTION, BAD_TARGET, tan_loss_reference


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
    """Returns the loss of each row of [..., labels], in float32 unless the input is float64."""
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
        if TRITON_PROBLEM:
            warnings.warn(f"{TRITON_PROBLEM}, so the tan loss is not fused", stacklevel=2)
        elif _kernel_works(prediction.device):
            return _FUSED(prediction, target, weight, from_logits)[0]  # type: ignore[no-any-return]
    if not from_logits:
        _check_unit_range(prediction, BAD_PREDICTION)
    _check_unit_range(target, BAD_TARGET)
    return tan_loss_reference(prediction, target, weight, from_logits)


def _check_unit_range(values: Tensor, message: str) -> None:
    """Refuses values outside [0, 1]. NaN passes, so that a training loop sees it in the loss."""
    if is_transformed():  # vmap cannot branch on values.
        return
    outside = ((values < 0) | (values > 1)).any()
    if not values.is_cpu or torch.compiler.is_compiling():
        torch._assert_async(~outside, message)
    elif outside:
        raise ValueError(message)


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
    launch(prediction, target, weight, from_logits, loss, slope)
    return loss, slope


@constant_when_compiled
def _kernel_works(device: torch.device) -> bool:
    def trial() -> list[tuple[Tensor, Tensor]]:
        draw = first_use.exact_numbers(device)
        logits, target = draw(3, 70, scale=8).requires_grad_(), draw(3, 70) > 0
        loss = tan_loss_reference(logits, target, from_logits=True)
        expected = loss, *torch.autograd.grad(loss.sum(), logits)
        found = _fused(logits.detach().float(), target, None, True)
        return list(zip(found, expected, strict=True))

    # Near its pole the tangent magnifies the last bit of Triton's division a thousandfold.
    return first_use.passes(device, "tan loss", trial, tolerance=1e-3)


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
