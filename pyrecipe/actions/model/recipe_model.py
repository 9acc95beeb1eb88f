"""A trained model: it predicts, is scored, and is saved and loaded."""

import dataclasses
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pyrecipe.actions.data.batch import Batch
from pyrecipe.actions.data.blank_labels import BlankLabels
from pyrecipe.actions.data.examples import name_of, read_examples
from pyrecipe.actions.data.features import Encoding, Tokens
from pyrecipe.actions.decoding.labels import Decoded, Scores, decode_scores
from pyrecipe.actions.model.networks import NETWORKS, could_hold
from pyrecipe.actions.model.predict import Input, Prediction, as_records, in_batches, predict_batch
from pyrecipe.actions.model.serialization import MODEL, ModelFolder, read_model
from pyrecipe.actions.runtime import find_device, seeded, total_memory
from pyrecipe.actions.settings import Settings
from pyrecipe.errors import InputError, NonFiniteOutput
from pyrecipe.storage import PathName
from pyrecipe.text import Data
from pyrecipe.text.label_keys import KINDS

BUNDLED = Path(__file__).with_name("bundled")

_SURE = 1e30  # A logit far beyond any real one, and far below overflow.


class RecipeModel(nn.Module):
    """Reads a sentence's actions and state changes. Made by `Trainer.fit` or `load`."""

    def __init__(self, settings: Settings, encoding: Encoding) -> None:
        super().__init__()
        self.settings = settings
        self.encoding = encoding
        self.is_replica = False  # of the model that process 0 has, after training on several
        with seeded(torch.device("cpu"), settings.seed, "weights"):
            self.network = NETWORKS[settings.encoder](settings, encoding)
        self.eval()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits: dict[str, Tensor] = self.network(batch)
        return logits

    def predict(self, inputs: Iterable[Input]) -> list[Prediction]:
        """Returns a record for each sentence of `inputs`, as docs/predictions.md describes it.

        `inputs` holds sentences, sentence records and recipes. Only recipes are split.
        """
        return [record for batch in self.predict_batches(inputs) for record in batch]

    def predict_batches(self, inputs: Iterable[Input]) -> Iterator[list[Prediction]]:
        """Yields `predict`'s records a few hundred at a time, for input of any size."""
        return (predict_batch(self, batch) for batch in in_batches(as_records(inputs)))

    def evaluate(
        self, data: Data, split: str | None = None, *, blank_labels: BlankLabels | None = None
    ) -> dict[str, dict[str, Any]]:
        """Scores the model against `data`, for each kind of label that it gives.

        `blank_labels` is as in `Trainer`.
        """
        from pyrecipe.actions.evaluation.scorer import (
            score,
        )  # Imports numba, which `predict` can spare.

        examples = read_examples(data, self.encoding.lexicon, blank_labels)
        scores = score(self, (e for e in examples if e.labels and split in (None, e.split)))
        if not scores:
            where = f" in the split {split!r}" if split else ""
            raise InputError(f"{name_of(data)}: no labelled sentence{where} to score")
        return scores

    def save(self, path: PathName, *, overwrite: bool = False) -> None:
        """Writes the model into the folder `path`. An earlier model stays unless `overwrite`.

        Of the processes that trained it together, only process 0 writes.
        """
        if self.is_replica:
            return
        folder = ModelFolder(path)
        with folder.claim(overwrite=overwrite):
            folder.write_model(self.describe(), self.network.state_dict(), ends_run=True)

    def describe(self) -> dict[str, Any]:
        """Returns all of the model but its weights, as JSON."""
        return {"settings": dataclasses.asdict(self.settings), "encoding": self.encoding.to_json()}

    def decode(self, sentences: Sequence[Tokens]) -> Decoded:
        """Runs the network on one batch of tokenized sentences, and decodes its scores."""
        return decode_scores(
            sentences, self._scores(sentences), self.encoding, self.settings.threshold
        )

    @torch.no_grad()
    def _scores(self, sentences: Sequence[Tokens]) -> Scores:
        probabilities = {
            kind: np.zeros((len(sentences), len(vocabulary)), np.float32)
            for kind, vocabulary in self.encoding.labels.items()
        }
        if not any(sentences):
            return Scores(probabilities)
        corpus = self.encoding.corpus(sentences)
        present = corpus.lengths.nonzero()[:, 0]
        batch, (order, tokens, _) = corpus.batch(present, corpus.capacity(present))
        was_training = self.training
        try:
            outputs = self.eval()(batch.to(self.device))
        finally:
            self.train(was_training)
        logits = {name: _finite(output.float().cpu()) for name, output in outputs.items()}
        for kind in KINDS:
            probabilities[kind][order.numpy()] = logits[kind].sigmoid().numpy()
        if "tags" not in logits:
            return Scores(probabilities)
        slots = torch.empty_like(tokens).scatter_(0, tokens, torch.arange(len(tokens)))
        phrases = logits["phrases"].index_select(0, slots).numpy() if "phrases" in logits else None
        return Scores(probabilities, logits["tags"][slots, 0].sigmoid().numpy(), phrases)


def _finite(logits: Tensor) -> Tensor:
    """Bounds logits so that decoding can add them, and reads NaN as a sure "no"."""
    if not logits.numel() or all(abs(extreme) <= _SURE for extreme in map(float, logits.aminmax())):
        return logits
    if logits.isnan().any():
        message = "some of the network's outputs are NaN, and give no label; its weights are bad"
        warnings.warn(NonFiniteOutput(message), stacklevel=1)
    return logits.nan_to_num(-_SURE).clamp(-_SURE, _SURE)


def load(path: PathName | None = None, device: str | torch.device = "cpu") -> RecipeModel:
    """Loads the bundled model, or the one that `train` or `save` wrote into the folder `path`."""
    path = BUNDLED if path is None else path
    device = find_device(device)
    description, weights = read_model(path)
    try:
        settings = Settings().replace(**description["settings"])
        encoding = Encoding.from_json(description["encoding"])
        if not could_hold(weights, settings, encoding):
            raise ValueError("the sizes are too large for the weights")
        model = RecipeModel(settings, encoding)
        model.network.load_state_dict(weights)
    except (AttributeError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path}: {MODEL} is damaged, or does not fit its weights") from error
    return model.to(device)


def check_size(settings: Settings, encoding: Encoding, device: torch.device) -> None:
    """Refuses a network that `device` could never train, without allocating it."""
    with torch.device("meta"):
        network = NETWORKS[settings.encoder](settings, encoding)
    weights = sum(weight.nbytes for weight in network.parameters())
    needed = 3 * weights  # With their gradients and mean squares.
    if needed > (total := total_memory(device)):
        raise InputError(
            f"training this model needs over {needed / 1e9:,.1f} GB, and {device} has "
            f"{total / 1e9:,.1f}; lower hidden_sizes, head_size or embedding_size"
        )
