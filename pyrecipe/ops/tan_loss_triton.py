"""The tan loss and its derivative in one pass, a program for each row.

With e = p - target, the loss is s tan(c |e|), so its derivative in p is s c sign(e) / cos^2(c |e|).
From a logit x, p = sigmoid(x), and the derivative gains the factor sigmoid(x) sigmoid(-x).
"""

from contextlib import nullcontext

import torch
import triton
import triton.language as tl
from torch import Tensor

from pyrecipe.ops.tan_loss_reference import ANGLE, BAD_PREDICTION, BAD_TARGET, SCALE

_SCALE, _ANGLE = tl.constexpr(SCALE), tl.constexpr(ANGLE)
_BAD_PREDICTION, _BAD_TARGET = tl.constexpr(BAD_PREDICTION), tl.constexpr(BAD_TARGET)
MAX_BLOCK = 1024


# Triton drops device assertions unless `debug` is set.
@triton.jit(debug=True)  # type: ignore[untyped-decorator]
def tan_loss_kernel(
    predictions: tl.tensor,
    targets: tl.tensor,
    weights: tl.tensor,
    losses: tl.tensor,
    slopes: tl.tensor,
    labels: tl.int32,
    weight_row_stride: tl.int64,
    weight_label_stride: tl.int64,
    FROM_LOGITS: tl.constexpr,
    BLOCK: tl.constexpr,
    BLOCKS: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    total = tl.zeros([BLOCK], tl.float32)
    for block in range(BLOCKS):
        label = block * BLOCK + tl.arange(0, BLOCK)
        inside = label < labels
        at = row * labels + label
        x = tl.load(predictions + at, inside, other=0).to(tl.float32)
        target = tl.load(targets + at, inside, other=0).to(tl.float32)
        tl.device_assert(~((target < 0) | (target > 1)), _BAD_TARGET)
        scale = tl.where(inside, _SCALE, 0.0)
        if weights is not None:
            weight_at = row * weight_row_stride + label * weight_label_stride
            scale *= tl.load(weights + weight_at, inside, other=0).to(tl.float32)
        if FROM_LOGITS:
            p, not_p = tl.sigmoid(x), tl.sigmoid(-x)
            error = (1 - target) * p - target * not_p
            chain = p * not_p
        else:
            tl.device_assert(~((x < 0) | (x > 1)), _BAD_PREDICTION)
            error = x - target
            chain = 1.0
        angle = _ANGLE * tl.abs(error)
        cosine = tl.cos(angle)
        total += scale * tl.sin(angle) / cosine
        sign = (error > 0).to(tl.float32) - (error < 0).to(tl.float32)
        tl.store(slopes + at, scale * _ANGLE * sign * chain / (cosine * cosine), inside)
    tl.store(losses + row, tl.sum(total))


def launch(
    prediction: Tensor,
    target: Tensor,
    weight: Tensor | None,
    from_logits: bool,
    loss: Tensor,
    slope: Tensor,
) -> None:
    labels = prediction.shape[-1]
    if weight is not None:
        weight = weight.expand_as(prediction).reshape(-1, labels)
    block = min(MAX_BLOCK, triton.next_power_of_2(labels))
    # Triton launches on the current device, whichever one the tensors are on.
    with torch.cuda.device(prediction.device) if prediction.is_cuda else nullcontext():
        tan_loss_kernel[(loss.numel(),)](
            prediction.contiguous(),
            target.expand_as(prediction).contiguous(),
            weight,
            loss,
            slope,
            labels,
            *((0, 0) if weight is None else weight.stride()),
            FROM_LOGITS=from_logits,
            BLOCK=block,
            BLOCKS=triton.cdiv(labels, block),
            enable_fp_fusion=True,  # Triton 3.9 warns unless told, since its default is changing.
        )
