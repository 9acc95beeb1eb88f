"""One training step, which reads nothing back from the device."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from pyrecipe.actions.data.batch import LabelledBatch
from pyrecipe.actions.model.networks import Network
from pyrecipe.actions.settings import Settings
from pyrecipe.actions.training.distributed import ProcessGroup
from pyrecipe.nn import TanLoss
from pyrecipe.optim import RMSprop, clip_grad_norm_


def _cross_entropy(logits: Tensor, target: Tensor, weight: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, target, weight, reduction="sum")


class TrainStep:
    """Runs the forward and backward passes on one batch, clips, and updates the weights."""

    def __init__(self, network: Network, settings: Settings, group: ProcessGroup) -> None:
        self.network, self.settings = network, settings
        self.forward = group.parallelize(network)
        self.parameters = list(network.parameters())
        self.device = self.parameters[0].device
        self.summed_loss: Callable[[Tensor, Tensor, Tensor], Tensor] = (
            TanLoss(from_logits=True, reduction="sum") if settings.loss == "tan" else _cross_entropy
        )
        # A graph would keep a number as it was at capture, but reads a tensor at each replay.
        captured = self.device.type == "cuda"
        lr = torch.tensor(settings.lr, device=self.device) if captured else settings.lr
        self.optimizer: torch.optim.Optimizer = (
            RMSprop(self.parameters, lr, settings.alpha, capturable=captured)
            if settings.optimizer == "rmsprop"
            else torch.optim.AdamW(
                self.parameters, lr, (0.9, settings.alpha), fused=True, capturable=captured
            )
        )

    def set_lr(self, lr: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = group["lr"].fill_(lr) if isinstance(group["lr"], Tensor) else lr

    def optimizer_state(self) -> dict[str, Any]:
        """Returns the optimizer's state, without the copies that only torch's RMSprop reads."""
        saved = self.optimizer.state_dict()
        for key in saved.get("deferred", ()):
            saved["state"][key] = {
                k: v for k, v in saved["state"][key].items() if k != "square_avg"
            }
        return saved

    def load_optimizer(self, state: dict[str, Any]) -> None:
        """Restores the optimizer's state, but not its options, which depend on the device."""
        groups = self.optimizer.state_dict()["param_groups"]
        self.optimizer.load_state_dict(state | {"param_groups": groups})

    def loss(self, labelled: LabelledBatch) -> Tensor:
        """Returns this process's part of the mean loss of a sentence, summed over its labels."""
        batch, targets, global_size = labelled.to(self.device)
        with self._precision():
            logits = self.forward(batch)
        losses = [self.summed_loss(logits[name].float(), *targets[name]) for name in logits]
        return torch.stack(losses).sum() / global_size

    def __call__(self, labelled: LabelledBatch) -> Tensor:
        loss = self.loss(labelled)
        self.optimizer.zero_grad()
        loss.backward()
        if self.settings.clip:
            clip_grad_norm_(self.parameters, self.settings.clip)
        self.optimizer.step()
        return loss.detach()

    def _precision(self) -> AbstractContextManager[Any]:
        if self.settings.precision == "float32":
            return nullcontext()
        return torch.autocast(self.device.type, torch.bfloat16, cache_enabled=False)
