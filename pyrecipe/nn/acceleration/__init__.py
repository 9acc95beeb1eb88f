"""Runs torch's own recurrent layers and cells on our kernels, and changes no model."""

from pyrecipe.nn.acceleration.handle import Acceleration, accelerate

__all__ = ["Acceleration", "accelerate"]
