"""Runs a saved layer on NumPy arrays. Nothing here imports torch."""

from pyrecipe.runtime.layer import Layer, Stream, load
from pyrecipe.runtime.weights import StackWeights

__all__ = ["Layer", "StackWeights", "Stream", "load"]
