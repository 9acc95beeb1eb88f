"""Finds this process's part of the tensors that FSDP2 has sharded."""

import sys
from typing import Any

from torch import Tensor


def is_sharded(tensor: Tensor) -> bool:
    """Whether it is a DTensor. Their module is slow to import, and without it there are none."""
    module = sys.modules.get("torch.distributed.tensor")
    return module is not None and isinstance(tensor, module.DTensor)


def are_sharded_alike(tensors: list[Any]) -> bool:
    """Whether an operation on each entry of these tensors can run on their local parts alone."""
    first = tensors[0]
    return all(
        is_sharded(tensor)
        and (tensor.device_mesh, tensor.placements) == (first.device_mesh, first.placements)
        for tensor in tensors
    ) and not any(placement.is_partial() for placement in first.placements)


def local_parts(tensors: list[Any]) -> list[Tensor]:
    return [tensor.to_local() for tensor in tensors]
