"""What `clip_norm_` computes, in plain PyTorch."""

import torch
from torch import Tensor


def clip_norm_reference_(
    dense: list[Tensor], rows: list[Tensor], values: list[Tensor], heights: list[int], limit: float
) -> tuple[Tensor, Tensor]:
    """Scales `dense` in place, and returns the norm and the scale."""
    summed = [
        own.new_zeros(height, *own.shape[1:]).index_add_(0, ids, own)
        for ids, own, height in zip(rows, values, heights, strict=True)
    ]
    norm = torch.cat([grad.flatten() for grad in dense + summed]).norm()
    scale = clip_scale(norm, limit)
    for grad in dense:
        grad.mul_(scale)
    return norm, scale


def clip_scale(norm: Tensor, max_norm: float) -> Tensor:
    """Returns the factor by which torch scales gradients that have this norm."""
    return (max_norm / (norm + 1e-6)).clamp(max=1.0)
