"""One training step, which reads nothing back from the device."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from pyrecipe.actions.data.batch import LabelledBatch, Target
from pyrecipe.actions.model.networks import Network
from pyrecipe.actions.model.operations import PLAIN
from pyrecipe.actions.settings import Settings
from pyrecipe.actions.training.distributed import ProcessGroup
from pyrecipe.actions.training.fused import operations as fused
from pyrecipe.actions.training.fused.update import BoundUpdate
from pyrecipe.nn import TanLoss
from pyrecipe.optim import RMSprop, clip_grad_norm_

_FUSED = fused.FusedOperations()
_SUMMED_TAN_LOSS = TanLoss(from_logits=True, reduction="sum")


def _cross_entropy(logits: dict[str, Tensor], targets: dict[str, Target], size: int) -> Tensor:
    # All outputs at once, since on a GPU each call is some ten kernels.
    columns = zip(
        *((output.float(), *targets[name]) for name, output in logits.items()), strict=True
    )
    joined, value, weight = (torch.cat([each.flatten() for each in column]) for column in columns)
    return binary_cross_entropy_with_logits(joined, value, weight, reduction="sum") / size


def _tan_loss(logits: dict[str, Tensor], targets: dict[str, Target], size: int) -> Tensor:
    losses = [_SUMMED_TAN_LOSS(output.float(), *targets[name]) for name, output in logits.items()]
    return torch.stack(losses).sum() / size


class TrainStep:
    """Runs the forward and backward passes on one batch, clips, and updates the weights."""

    def __init__(self, network: Network, settings: Settings, group: ProcessGroup) -> None:
        self.network, self.settings = network, settings
        self.forward = group.parallelize(network)
        self.parameters = list(network.parameters())
        self.device = self.parameters[0].device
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
        self._bound_update: BoundUpdate | None = None

    def set_lr(self, lr: float) -> None:
        self._bound_update = None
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
        self._bound_update = None
        groups = self.optimizer.state_dict()["param_groups"]
        self.optimizer.load_state_dict(state | {"param_groups": groups})

    def loss(self, labelled: LabelledBatch) -> Tensor:
        """Returns this process's part of the mean loss of a sentence, summed over its labels."""
        is_fused = self._is_fused()
        batch, targets, global_size = labelled if is_fused else labelled.to(self.device)
        with self._precision():
            logits = self.forward(batch, _FUSED if is_fused else PLAIN)
        if self.settings.loss == "tan":
            return _tan_loss(logits, targets, global_size)
        return (fused.cross_entropy if is_fused else _cross_entropy)(logits, targets, global_size)

    def __call__(self, labelled: LabelledBatch) -> Tensor:
        loss = self.loss(labelled)
        for parameter in self.parameters:  # `zero_grad` takes several times as long.
            parameter.grad = None
        loss.backward()
        (self._bound_update or self._update)()
        return loss.detach()

    def _update(self) -> None:
        if self.settings.clip:
            clip_grad_norm_(self.parameters, self.settings.clip)
        self.optimizer.step()
        if self._is_fused() and isinstance(self.optimizer, RMSprop):
            self._bound_update = BoundUpdate(self.optimizer, self.settings.clip)

    def _is_fused(self) -> bool:
        return self.device.type == "cpu" and self.parameters[0].dtype is torch.float32

    def _precision(self) -> AbstractContextManager[Any]:
        if self.settings.precision == "float32":
            return nullcontext()
        return torch.autocast(self.device.type, torch.bfloat16, cache_enabled=False)
