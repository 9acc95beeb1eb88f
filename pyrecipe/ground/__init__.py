"""Grounds instructions in a room: text to postconditions to a robot's plan (Misra et al. 2015).

Imports torch only to learn goals.
"""

from pyrecipe.ground.model import Grounder, load, simulate, train

__all__ = ["Grounder", "load", "simulate", "train"]
