"""Which calls are left to torch's kernels, for their type or their size."""

import torch
from torch import Tensor

from pyrecipe.ops.cpu import bfloat16

SLOWER = "torch is as fast at this size"
OTHER_TYPE = "float16 or complex numbers"
NO_BFLOAT16 = "bfloat16, for which this processor has no kernels of ours"
EMPTY = "an empty batch"

# Our kernels take longer to start than torch's, and less for each step and each multiply-add.
# These are in multiply-adds by W_hh: what a step saves, and what a call must save.
_STEP = 20_000
_LEAST_GATED, _LEAST_ELMAN = 60_000, 180_000
_LEAST_BFLOAT16_STEPS = 4


def reason_to_pass(name: str, weight_hh: Tensor, steps: int, batch: int) -> str | None:
    """Returns why torch should run this call of its operator `name`, or None if we should."""
    if not batch:
        return EMPTY
    dtype = weight_hh.dtype
    if dtype is not torch.float64 and torch.is_autocast_enabled("cpu"):
        dtype = torch.get_autocast_dtype("cpu")
    if dtype is torch.bfloat16:
        if bfloat16.obstacle():
            return NO_BFLOAT16
        # Torch rounds the weights once for many calls, and we do for each.
        return None if steps >= _LEAST_BFLOAT16_STEPS else SLOWER
    if dtype is not torch.float32 and dtype is not torch.float64:
        return OTHER_TYPE
    is_training = weight_hh.requires_grad and torch.is_grad_enabled()
    return None if is_faster(name, is_training, steps, batch * weight_hh.numel()) else SLOWER


def is_faster(name: str, is_training: bool, steps: int, multiply_adds: int) -> bool:
    """Whether our kernels beat torch's on `steps` steps of so many multiply-adds each."""
    saving = steps * (_STEP + multiply_adds)
    if name.startswith("rnn"):  # Torch takes its step in only four operations.
        return saving >= _LEAST_ELMAN
    # Torch is slower still to start when it records gates for autograd, or calls oneDNN's LSTM.
    return is_training or name == "lstm" or saving >= _LEAST_GATED
