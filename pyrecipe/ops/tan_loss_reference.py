"""What `tan_loss` computes, in plain PyTorch."""

import math

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

SCALE = 10.0
ANGLE = 0.499 * math.pi
BAD_PREDICTION = "a prediction is outside [0, 1]; pass from_logits=True if these are logits"
BAD_TARGET = "a target is outside [0, 1]"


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
