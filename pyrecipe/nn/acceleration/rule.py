"""Which calls are left to torch's kernels, for their type or their size."""

import torch
from torch import Tensor

SLOWER = "torch is as fast at this size"
OTHER_TYPE = "a data type other than float32 and float64"
AUTOCAST = "autocast"
EMPTY = "an empty batch"

_TYPES = torch.float32, torch.float64

# Our kernels take longer to start than torch's, and less for each step and each multiply-add.
# These are in multiply-adds by W_hh: what a step saves, and what a call must save.
_STEP = 20_000
_LEAST_GATED, _LEAST_ELMAN = 60_000, 180_000


def reason_to_pass(name: str, weight_hh: Tensor, steps: int, batch: int) -> str | None:
    """Returns why torch should run this call of its operator `name`, or None if we should."""
    if weight_hh.dtype not in _TYPES:
        return OTHER_TYPE
    if torch.is_autocast_enabled("cpu"):
        return AUTOCAST
    if not batch:
        return EMPTY
    is_training = weight_hh.requires_grad and torch.is_grad_enabled()
    return None if is_faster(name, is_training, steps, batch * weight_hh.numel()) else SLOWER


def is_faster(name: str, is_training: bool, steps: int, multiply_adds: int) -> bool:
    """Whether our kernels beat torch's on `steps` steps of so many multiply-adds each."""
    saving = steps * (_STEP + multiply_adds)
    if name.startswith("rnn"):  # Torch takes its step in only four operations.
        return saving >= _LEAST_ELMAN
    # Torch is slower still to start when it records gates for autograd, or calls oneDNN's LSTM.
    return is_training or name == "lstm" or saving >= _LEAST_GATED
