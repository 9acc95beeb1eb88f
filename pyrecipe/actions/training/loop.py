"""The training loop: runs epochs, validates, and keeps the best weights."""

import math
import time
import warnings
from collections.abc import Iterator
from contextlib import nullcontext
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pyrecipe.actions.evaluation.scorer import score
from pyrecipe.actions.model.recipe_model import RecipeModel
from pyrecipe.actions.runtime import seeded
from pyrecipe.actions.training.cuda_graphs import GraphedStep, fits_on_gpu
from pyrecipe.actions.training.dataset import Dataset
from pyrecipe.actions.training.disk_cache import ExampleCache
from pyrecipe.actions.training.distributed import ProcessGroup
from pyrecipe.actions.training.fused.batches import BatchCutter
from pyrecipe.actions.training.reporting import Advance, Note
from pyrecipe.actions.training.step import TrainStep
from pyrecipe.errors import NonFiniteOutput
from pyrecipe.ops.checks import check_ids
from pyrecipe.text.label_keys import KINDS

# Reading the loss waits for an accelerator. Steps, not seconds, since processes must stop as one.
_STEPS_BETWEEN_READS = 64


class NotFinite(ArithmeticError):
    """The loss or the weights have stopped being finite."""


class TrainingLoop:
    """Trains one model an epoch at a time, and holds its log and its best weights."""

    def __init__(
        self,
        model: RecipeModel,
        train: Dataset,
        valid: ExampleCache,
        group: ProcessGroup,
        note: Note,
    ) -> None:
        self.model, self.settings, self.group = model, model.settings, group
        self.train, self.valid = train, valid
        check_ids(train.corpus.features, model.network.inputs)  # Here a failure is recoverable.
        self.cut = BatchCutter(train.corpus, train.labels)
        self.step = TrainStep(model.network, self.settings, group)
        # A graph would not repeat what DistributedDataParallel does on the host.
        uses_graphs = (
            model.device.type == "cuda"
            and group.size == 1
            and fits_on_gpu(train, model.device, note)
        )
        self.graphed_step = GraphedStep(self.step, train) if uses_graphs else None
        if group.size > 1:
            self._warm_up_data_parallel()

        self.log: list[dict[str, Any]] = []
        self.best_score: float | None = None
        self.kept: dict[str, Tensor] = {}
        self.average: dict[str, Tensor] = {}  # With `averaging`, what is validated and kept.

    @property
    def epoch(self) -> int:
        """The number of epochs that are done."""
        return len(self.log)

    @property
    def kept_epoch(self) -> int:
        return self.log[-1]["kept_epoch"] if self.log else 0

    def train_epoch(self, advance: Advance) -> None:
        settings, epoch, start = self.settings, self.epoch + 1, time.perf_counter()
        lr = settings.lr * settings.lr_decay**self.epoch
        self.step.set_lr(lr)
        with self.group.lockstep(), seeded(self.model.device, settings.seed, "epoch", epoch):
            batches = self.train.shuffle()
            # All processes draw the same order, but each its own dropout.
            own = seeded(self.model.device, settings.seed, "epoch", epoch, self.group.rank)
            with nullcontext() if self.group.is_main else own:
                loss = self._train_on(batches, advance)
        seconds = round(time.perf_counter() - start, 3)
        self.log.append(
            {"epoch": epoch, "kept_epoch": self.kept_epoch}
            | {"loss": loss, "lr": lr, "seconds": seconds}
        )
        if settings.averaging:
            self._update_average()
        if self.valid and epoch % settings.check_every == 0:
            self.validate()
        elif self.best_score is None:
            self._keep()

    def validate(self) -> None:
        """Scores the latest epoch, and keeps its weights if they are the best or nearly so."""
        scores = self.group.broadcast(self._scores() if self.group.is_main else None)
        if scores is None:
            return
        errors = [scores[kind]["error"] for kind in KINDS if kind in scores]
        f1 = {kind: scores[kind]["micro_f1"] for kind in (*KINDS, "entities") if kind in scores}
        # Against generated labels, F1 says how well the model copies their maker, and no more.
        measure = "f1" if self.valid.count(given=True) else "agreement"
        self.log[-1] |= {"valid_error": sum(errors)} if errors else {}
        self.log[-1] |= {f"valid_{kind}_{measure}": value for kind, value in f1.items()}
        latest = -sum(errors) if errors and self.settings.select == "error" else fmean(f1.values())
        self.best_score = latest if self.best_score is None else max(self.best_score, latest)
        if latest >= self.best_score - self.settings.tolerance:
            self._keep()

    def state_dict(self) -> dict[str, Any]:
        is_kept = self.kept_epoch == self.epoch
        return {
            "log": self.log,
            "best_score": self.best_score,
            "kept": self.kept,
            "latest": None if is_kept and not self.average else self.model.network.state_dict(),
            "average": None if is_kept else self.average,
            "optimizer": self.step.optimizer_state(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.log, self.best_score, self.kept = state["log"], state["best_score"], state["kept"]
        self.model.network.load_state_dict(state["latest"] or self.kept)
        self.step.load_optimizer(state["optimizer"])
        if self.settings.averaging:
            self.average = state["average"] or self.kept

    def finish(self) -> RecipeModel:
        """Returns the model, with the weights that were kept."""
        self.model.network.load_state_dict(self.kept)
        self.model.zero_grad()
        self.model.is_replica = not self.group.is_main
        return self.model.eval()

    @torch.enable_grad()
    def _warm_up_data_parallel(self) -> None:
        """Runs one backward pass that changes nothing.

        DistributedDataParallel regroups its sums after the first pass, which changes their
        rounding. With that pass behind it, a resumed run repeats an unbroken one.
        """
        self.model.train()
        with self.group.lockstep(), seeded(self.model.device):
            self.step.loss(self.train.empty_batch()).backward()

    @torch.enable_grad()
    def _train_on(self, batches: Iterator[Tensor], advance: Advance) -> float:
        """Takes a step on each of `batches`, and returns the mean loss."""
        self.model.train()
        _keep_freed_memory()
        device, last = self.model.device, self.train.steps
        total, unread = 0.0, torch.zeros((), device=device)
        for steps, sentences in enumerate(batches, start=1):
            unread += self._take_step(sentences)
            if device.type == "cpu" or steps % _STEPS_BETWEEN_READS == 0 or steps == last:
                total += sum(self.group.all_gather(unread.item()))
                unread.zero_()
                if not math.isfinite(total):
                    raise NotFinite
                advance(self.epoch * last + steps, total / steps)
        # No loss has seen the last update yet.
        if not all(self.group.all_gather(all(p.isfinite().all() for p in self.model.parameters()))):
            raise NotFinite
        return total / last

    def _scores(self) -> dict[str, dict[str, Any]] | None:
        """Scores the validation data. Returns None if the network's outputs are not numbers."""
        latest = self._weights() if self.average else None
        try:
            if self.average:
                self.model.network.load_state_dict(self.average)
            with warnings.catch_warnings(action="error", category=NonFiniteOutput):
                return score(self.model, self.valid)
        except NonFiniteOutput:
            return None
        finally:
            if latest:
                self.model.network.load_state_dict(latest)

    def _take_step(self, sentences: Tensor) -> Tensor:
        if self.graphed_step:
            return self.graphed_step(sentences)
        mine = sentences[self.group.rank :: self.group.size]
        if not len(mine):
            return self.step(self.train.empty_batch())
        return self.step(self.cut(mine, len(sentences)))

    def _keep(self) -> None:
        self.kept = self.average or self._weights()
        self.log[-1]["kept_epoch"] = self.epoch

    def _weights(self) -> dict[str, Tensor]:
        weights = self.model.network.state_dict()
        return {name: weight.to("cpu", copy=True) for name, weight in weights.items()}

    def _update_average(self) -> None:
        """Mixes in the latest weights. The first epochs, which are the worst, fade faster."""
        share = max(1 - self.settings.averaging, 3 / (self.epoch + 2))
        self.average = {
            name: self.average.get(name, weight).lerp(weight, share)
            for name, weight in self._weights().items()
        }


def _keep_freed_memory() -> None:
    """Stops glibc from handing a step's memory back, only to fault it in again at the next step.

    It keeps up to twice the largest block, of under 32 MiB, that it has seen freed.
    """
    np.empty(31 << 20, np.uint8)
