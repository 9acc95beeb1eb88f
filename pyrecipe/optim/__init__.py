"""An optimizer and gradient clipping that take sparse gradients as well as dense ones."""

from pyrecipe.optim.clip import clip_grad_norm_, clip_grad_value_
from pyrecipe.optim.rmsprop import RMSprop

__all__ = ["RMSprop", "clip_grad_norm_", "clip_grad_value_"]
