"""Which calls are left to torch's kernels, for their type or their size."""

import torch
from torch import Tensor

PADDED, PACKED, CELL = "padded", "packed", "cell"

SLOWER = "torch is as fast at this size"
OTHER_TYPE = "a data type other than float32 and float64"
AUTOCAST = "autocast"
EMPTY = "an empty batch"


def reason_to_pass(
    cell: str, form: str, input: Tensor, weight_hh: Tensor, steps: int, batch: int
) -> str | None:
    """Returns why torch should run this call, or None if we should."""
    if weight_hh.dtype not in (torch.float32, torch.float64):
        return OTHER_TYPE
    if torch.is_autocast_enabled("cpu"):
        return AUTOCAST
    if not batch:
        return EMPTY
    return None
