"""Layers that stand in for torch's."""

from pyrecipe.nn.convert import convert, revert
from pyrecipe.nn.frozen import FrozenGRU
from pyrecipe.nn.gru import GRU
from pyrecipe.nn.loss import TanLoss
from pyrecipe.nn.one_hot_gru import OneHotGRU
from pyrecipe.nn.packing import PackedBuffer

__all__ = ["GRU", "FrozenGRU", "OneHotGRU", "PackedBuffer", "TanLoss", "convert", "revert"]
