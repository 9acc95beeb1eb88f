"""Gradients that are sparse in their rows."""

import torch
from torch import Tensor


def sparse_gradient(indices: Tensor, values: Tensor, shape: torch.Size) -> Tensor:
    """Unchecked, like an embedding's. In torch 2.11, `sparse_coo_tensor` always warns of that."""
    gradient: Tensor = torch.ops.aten._sparse_coo_tensor_unsafe(
        indices, values, shape, dtype=values.dtype, layout=torch.sparse_coo, device=values.device
    )
    return gradient
