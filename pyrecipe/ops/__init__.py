"""The kernels as torch operators (`torch.ops.pyrecipe`), each beside a plain PyTorch reference."""

from pyrecipe.ops.clip import clip_norm_
from pyrecipe.ops.clip_reference import clip_norm_reference_
from pyrecipe.ops.diagnosis import diagnose
from pyrecipe.ops.recurrent import recurrent
from pyrecipe.ops.recurrent_cell import recurrent_cell
from pyrecipe.ops.recurrent_reference import recurrent_reference
from pyrecipe.ops.rmsprop import rmsprop_, rmsprop_rows_
from pyrecipe.ops.rmsprop_reference import rmsprop_reference_
from pyrecipe.ops.tan_loss import tan_loss
from pyrecipe.ops.tan_loss_reference import tan_loss_reference

__all__ = [
    "clip_norm_",
    "clip_norm_reference_",
    "diagnose",
    "recurrent",
    "recurrent_cell",
    "recurrent_reference",
    "rmsprop_",
    "rmsprop_reference_",
    "rmsprop_rows_",
    "tan_loss",
    "tan_loss_reference",
]
