"""Grounds instructions in a room: text to postconditions to a robot's plan (Misra et al. 2015).

Imports neither torch nor, until it trains or evaluates, numpy and numba.
"""

from pyrecipe.ground.model import Grounder, load, simulate, train

__all__ = ["Grounder", "load", "simulate", "train"]
