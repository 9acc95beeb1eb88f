"""One model's training, an epoch at a time."""

import math
import time
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from pyrecipe.actions.evaluation import score
from pyrecipe.actions.examples import Example
from pyrecipe.actions.model import RecipeModel
from pyrecipe.actions.progress import Advance
from pyrecipe.actions.replay import Replay
from pyrecipe.actions.runtime import seeded
from pyrecipe.actions.step import Step

# Reading the loss waits for the device, so it is done no more often than this.
_SECONDS_BETWEEN_READS = 0.2

# A handful of given sentences should not fill a quarter of every batch.
_MOST_REPEATS = 10


class NotFinite(ArithmeticError):
    """The loss or the weights have stopped being finite."""


class Run:
    """The model in training, its optimizer, its log, and the weights that are worth keeping."""

    def __init__(self, model: RecipeModel, train: list[Example], valid: list[Example]) -> None:
        self.model, self.settings, self.valid = model, model.settings, valid
        self.corpus = model.encoding.corpus([example.tokens for example in train])
        answers = model.encoding.answers(train)
        if self.settings.prior_bias:
            for kind, table in answers.labels.items():
                model.network.start_at(kind, table.frequencies())
        self.step = Step(model.network, self.settings, self.corpus, answers)
        self.take_step = Replay(self.step) if model.device.type == "cuda" else self.step
        self.sentences = self._sentences_of_an_epoch(train)
        self.steps_per_epoch = math.ceil(len(self.sentences) / self.settings.batch_size)

        self.log: list[dict[str, Any]] = []
        self.best_score: float | None = None
        self.kept: dict[str, Tensor] = {}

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
        with seeded(self.model.device, settings.seed, "epoch", epoch):
            loss = self._learn(advance)
        seconds = round(time.perf_counter() - start, 3)
        self.log.append(
            {"epoch": epoch, "kept_epoch": self.kept_epoch}
            | {"loss": loss, "lr": lr, "seconds": seconds}
        )
        if self.valid and epoch % settings.check_every == 0:
            self.check()
        elif self.best_score is None:
            self._keep()

    def check(self) -> None:
        """Validate the latest epoch, and keep its weights if they are the best or nearly so."""
        scores = score(self.model, self.valid)
        error = sum(kind["error"] for kind in scores.values())
        if not math.isfinite(error):
            return
        f1 = {kind: scores[kind]["micro_f1"] for kind in scores}
        self.log[-1] |= {"valid_error": error} | {f"valid_{k}_f1": v for k, v in f1.items()}
        latest = fmean(f1.values()) if self.settings.select == "f1" else -error
        self.best_score = latest if self.best_score is None else max(self.best_score, latest)
        if latest >= self.best_score - self.settings.tolerance:
            self._keep()

    def state_dict(self) -> dict[str, Any]:
        is_kept = self.kept_epoch == self.epoch
        return {
            "log": self.log,
            "best_score": self.best_score,
            "kept": self.kept,
            "latest": None if is_kept else self.model.network.state_dict(),
            "optimizer": self.step.optimizer.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.log, self.best_score, self.kept = state["log"], state["best_score"], state["kept"]
        self.model.network.load_state_dict(state["latest"] or self.kept)
        self.step.load_optimizer(state["optimizer"])

    def finish(self) -> RecipeModel:
        """The model, with the weights that were kept."""
        self.model.network.load_state_dict(self.kept)
        self.model.zero_grad()
        return self.model.eval()

    @torch.enable_grad()
    def _learn(self, advance: Advance) -> float:
        """One pass over the shuffled sentences. Returns the mean loss."""
        self.model.train()
        device = self.model.device
        shuffled = self.sentences[torch.randperm(len(self.sentences))]
        total, last_read = torch.zeros((), device=device), -math.inf
        here, there = (
            order.split(self.settings.batch_size) for order in (shuffled, shuffled.to(device))
        )
        for steps, (sentences, on_device) in enumerate(zip(here, there, strict=True), start=1):
            total += self.take_step(on_device, self.corpus.capacity(sentences))
            now = time.perf_counter()
            if now - last_read > _SECONDS_BETWEEN_READS or steps == self.steps_per_epoch:
                loss, last_read = total.item() / steps, now
                if not math.isfinite(loss):
                    raise NotFinite
                advance(self.epoch * self.steps_per_epoch + steps, loss)
        # No loss has seen the last update yet.
        if not all(parameter.isfinite().all() for parameter in self.model.parameters()):
            raise NotFinite
        return loss

    def _keep(self) -> None:
        weights = self.model.network.state_dict()
        self.kept = {name: weight.to("cpu", copy=True) for name, weight in weights.items()}
        self.log[-1]["kept_epoch"] = self.epoch

    def _sentences_of_an_epoch(self, train: list[Example]) -> Tensor:
        """Each sentence's index, as many times as an epoch visits it."""
        settings, given = self.settings, torch.tensor([example.given for example in train])
        wanted = int((~given).sum()) * settings.given_share / (1 - settings.given_share)
        repeats = min(max(round(wanted / max(int(given.sum()), 1)), 1), _MOST_REPEATS)
        sentences = torch.arange(len(train)).repeat_interleave(torch.where(given, repeats, 1))
        fewest = (settings.min_steps - 1) * settings.batch_size + 1
        return sentences.repeat(math.ceil(fewest / len(sentences)))
