"""`torch.nn.RNN` on the fused kernels."""

from torch import Tensor, nn

from pyrecipe.nn.frozen import FrozenLayer
from pyrecipe.nn.layer import RecurrentLayer


class RNN(RecurrentLayer[Tensor], nn.RNN):
    """`torch.nn.RNN`, with all that `GRU` adds. Off the CPU it runs torch's own kernel."""

    @property
    def _cell(self) -> str:  # type: ignore[override]
        return self.mode.lower()

    def freeze(self, int8: bool = False) -> FrozenLayer[Tensor]:
        """Returns a snapshot for inference on the CPU, as `GRU.freeze` does."""
        return FrozenLayer.of(self, int8)
