"""Layers that stand in for torch's."""

from pyrecipe.nn.gru import GRU
from pyrecipe.nn.loss import TanLoss
from pyrecipe.nn.one_hot_gru import OneHotGRU

__all__ = ["GRU", "OneHotGRU", "TanLoss"]
