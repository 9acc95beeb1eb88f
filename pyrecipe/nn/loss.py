"""The tan loss as a module."""

from torch import Tensor, nn

from pyrecipe import ops


class TanLoss(nn.Module):
    """Wan and Choe's loss: 10 tan(0.499 pi |target - p|), summed over the last dimension.

    `reduction` ("mean", "sum" or "none") then applies over the batch. `weight` multiplies each
    label's term and broadcasts to the prediction's shape; a weight of 0 leaves a label out.
    """

    def __init__(self, from_logits: bool = False, reduction: str = "mean") -> None:
        super().__init__()
        if reduction not in ("mean", "sum", "none"):
            raise ValueError(f"reduction must be 'mean', 'sum' or 'none', not {reduction!r}")
        self.from_logits = from_logits
        self.reduction = reduction

    def forward(self, prediction: Tensor, target: Tensor, weight: Tensor | None = None) -> Tensor:
        losses = ops.tan_loss(prediction, target, weight, self.from_logits)
        if self.reduction == "none":
            return losses
        return losses.mean() if self.reduction == "mean" else losses.sum()

    def extra_repr(self) -> str:
        return f"from_logits={self.from_logits}, reduction={self.reduction!r}"
