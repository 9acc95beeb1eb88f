"""A trained model: it predicts, is scored, and is saved and loaded."""

import dataclasses
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from pyrecipe.actions.data.array_batch import ArrayBatch
from pyrecipe.actions.data.batch import Batch
from pyrecipe.actions.data.blank_labels import BlankLabels
from pyrecipe.actions.data.examples import Example, name_of, read_examples
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.data.token_index import Tokens
from pyrecipe.actions.decoding.labels import Decoded
from pyrecipe.actions.layers import Floats
from pyrecipe.actions.model import array_networks
from pyrecipe.actions.model.loading import load_saved
from pyrecipe.actions.model.networks import NETWORKS
from pyrecipe.actions.model.predict import Input, Prediction
from pyrecipe.actions.model.predictor import Predictor
from pyrecipe.actions.model.serialization import ModelFolder
from pyrecipe.actions.runtime import find_device, seeded, total_memory
from pyrecipe.actions.settings import Settings
from pyrecipe.errors import InputError
from pyrecipe.storage import PathName
from pyrecipe.text import Data
from pyrecipe.text.files import warn_doubtful
from pyrecipe.text.io.fields import show
from pyrecipe.text.label_keys import RECIPE_TYPES


class RecipeModel(nn.Module):
    """Reads a sentence's actions, state changes and entities. Made by `Trainer.fit` or `load`."""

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
        return self.predictor().predict(inputs)

    def predict_batches(self, inputs: Iterable[Input]) -> Iterator[list[Prediction]]:
        """Yields `predict`'s records a thousand or so at a time, for input of any size."""
        return self.predictor().predict_batches(inputs)

    def evaluate(
        self, data: Data, split: str | None = None, *, blank_labels: BlankLabels | None = None
    ) -> dict[str, dict[str, Any]]:
        """Scores the model against `data`, for each kind of label that it gives.

        `blank_labels` is as in `Trainer`.
        """
        from pyrecipe.actions.evaluation.scorer import score  # Late, as it imports numba.

        examples = read_examples(data, self.encoding.lexicon, blank_labels)
        splits: set[str | None] = set()

        def chosen() -> Iterator[Example]:
            for example in examples:
                if example.kinds and split in (None, example.split):
                    splits.add(example.split)
                    yield example

        scores = score(self, chosen())
        if not scores:
            where = f" in the split {split!r}" if split else ""
            raise InputError(f"{name_of(data)}: no labelled sentence{where} to score")
        if self.encoding.entities_only:
            if "entities" not in scores:
                raise InputError(f"{name_of(data)}: has no entities, which are all the model finds")
            scores = {"entities": scores["entities"]}
        if scores.keys() == {"entities"}:
            self._check_types(scores["entities"]["types"], name_of(data))
        if "train" in splits and not splits.isdisjoint(("dev", "test")):
            warn_doubtful(
                f"{name_of(data)}: its train split is scored together with the others, which "
                "flatters a model that learned from it; choose one with --split"
            )
        return scores

    def _check_types(self, scored: dict[str, Any], source: str) -> None:
        """Refuses data of another scheme, whose F1 of 0 would say nothing of the model."""
        given = [name for name, counts in scored.items() if counts["given"]]
        known = {*self.encoding.entities, *(() if self.encoding.roles is None else RECIPE_TYPES)}
        if given and known.isdisjoint(given):
            raise InputError(
                f"{source}: has entities of the types {show(given)}, and the model finds "
                f"{show(sorted(known)) if known else 'none'}; pass --model with one that was "
                "trained on them"
            )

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
        return self.predictor().decode(sentences)

    def predictor(self) -> Predictor:
        return Predictor(self._logits, self.encoding, self.settings.threshold)

    @torch.no_grad()
    def _logits(self, arrays: ArrayBatch) -> dict[str, Floats]:
        parts = arrays.features, arrays.named, arrays.rows, arrays.batch_sizes
        features, named, rows, batch_sizes = map(torch.from_numpy, parts)
        batch = Batch(features, named, rows, batch_sizes, len(arrays)).to(self.device)
        was_training = self.training
        try:
            outputs = self.eval()(batch)
        finally:
            self.train(was_training)
        return {name: output.float().cpu().numpy() for name, output in outputs.items()}


def load(path: PathName | None = None, device: str | torch.device = "cpu") -> RecipeModel:
    """Loads the bundled model, or the one that `train` or `save` wrote into the folder `path`."""
    device = find_device(device)
    settings, encoding, weights = load_saved(path)
    model = RecipeModel(settings, encoding)
    model.network.load_state_dict({name: torch.from_numpy(each) for name, each in weights.items()})
    return model.to(device)


def check_size(settings: Settings, encoding: Encoding, device: torch.device) -> None:
    """Refuses a network that `device` could never train, without allocating it."""
    shapes = array_networks.NETWORKS[settings.encoder].weight_shapes(settings, encoding)
    weights = torch.float32.itemsize * sum(map(math.prod, shapes.values()))
    needed = 3 * weights  # With their gradients and mean squares.
    if needed > (total := total_memory(device)):
        raise InputError(
            f"training this model needs over {needed / 1e9:,.1f} GB, and {device} has "
            f"{total / 1e9:,.1f}; lower hidden_sizes, head_size or embedding_size"
        )
