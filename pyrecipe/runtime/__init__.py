"""Runs a saved layer on NumPy arrays. Nothing here imports torch."""

from pyrecipe.runtime.layer import Layer, Stream, load

__all__ = ["Layer", "Stream", "load"]
