"""Layers that stand in for torch's."""

from pyrecipe.nn.acceleration import Acceleration, accelerate
from pyrecipe.nn.cells import FrozenCell, GRUCell, LSTMCell, RNNCell
from pyrecipe.nn.convert import convert, revert
from pyrecipe.nn.freezing import freeze
from pyrecipe.nn.frozen import FrozenGRU, FrozenLayer
from pyrecipe.nn.gru import GRU
from pyrecipe.nn.loss import TanLoss
from pyrecipe.nn.lstm import LSTM
from pyrecipe.nn.one_hot_gru import OneHotGRU
from pyrecipe.nn.packing import PackedBuffer
from pyrecipe.nn.rnn import RNN

__all__ = [
    "GRU",
    "LSTM",
    "RNN",
    "Acceleration",
    "FrozenCell",
    "FrozenGRU",
    "FrozenLayer",
    "GRUCell",
    "LSTMCell",
    "OneHotGRU",
    "PackedBuffer",
    "RNNCell",
    "TanLoss",
    "accelerate",
    "convert",
    "freeze",
    "revert",
]
