"""Grounds instructions in a room: text to postconditions to a robot's plan (Misra et al. 2015).

Imports numpy only to train or evaluate, and never torch.
"""

from pyrecipe.ground.model import Grounder, load, simulate, train

__all__ = ["Grounder", "load", "simulate", "train"]
