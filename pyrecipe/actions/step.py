"""One training step, which reads nothing back from the device."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from pyrecipe.actions.corpus import Batch, Target
from pyrecipe.actions.networks import Network
from pyrecipe.actions.settings import Settings
from pyrecipe.nn import TanLoss
from pyrecipe.optim import RMSprop, clip_grad_norm_


def _cross_entropy(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, target, weight, reduction="sum")


class Step:
    """Forward, loss, backward, clip and update."""

    def __init__(self, network: Network, settings: Settings) -> None:
        self.network = network
        self.clip = settings.clip
        self.parameters = list(network.parameters())
        self.summed_loss: Callable[[Tensor, Tensor, Tensor], Tensor] = (
            TanLoss(from_logits=True, reduction="sum") if settings.loss == "tan" else _cross_entropy
        )
        self.optimizer: torch.optim.Optimizer = (
            RMSprop(self.parameters, lr=settings.lr, alpha=settings.alpha)
            if settings.optimizer == "rmsprop"
            else torch.optim.AdamW(self.parameters, settings.lr, (0.9, settings.alpha), fused=True)
        )

    def set_lr(self, lr: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = lr

    def __call__(self, batch: Batch, targets: dict[str, Target]) -> Tensor:
        """Returns the loss: the sum over outputs and labels, as a mean over sentences."""
        logits = self.network(batch)
        losses = [self.summed_loss(logits[name], *targets[name]) for name in logits]
        loss = torch.stack(losses).sum() / len(logits["actions"])
        self.optimizer.zero_grad()
        loss.backward()
        if self.clip:
            clip_grad_norm_(self.parameters, self.clip)
        self.optimizer.step()
        return loss.detach()
