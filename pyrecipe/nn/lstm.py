"""`torch.nn.LSTM` on the fused kernels."""

from torch import Tensor, nn

from pyrecipe.nn.frozen import FrozenLayer
from pyrecipe.nn.layer import RecurrentLayer


class LSTM(RecurrentLayer[tuple[Tensor, Tensor]], nn.LSTM):
    """`torch.nn.LSTM`, with all that `GRU` adds. Off the CPU it runs torch's own kernel."""

    _cell, _state_count = "lstm", 2

    def freeze(self, int8: bool = False) -> FrozenLayer[tuple[Tensor, Tensor]]:
        """Returns a snapshot for inference on the CPU, as `GRU.freeze` does."""
        return FrozenLayer.of(self, int8)
