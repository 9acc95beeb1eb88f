"""A trained model: it predicts, is scored, and is saved and loaded."""

import dataclasses
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from pyrecipe.actions.corpus import Batch
from pyrecipe.actions.encoding import Encoding, Tokens
from pyrecipe.actions.examples import KINDS, action_name, batched, name_of, read_examples
from pyrecipe.actions.networks import NETWORKS, Network
from pyrecipe.actions.runtime import find_device, seeded, total_memory
from pyrecipe.actions.settings import Settings
from pyrecipe.actions.storage import MODEL, ModelFolder, read_model
from pyrecipe.actions.vocabulary import UNK
from pyrecipe.errors import InputError
from pyrecipe.text import Data, Recipe, Record, records, tokenize
from pyrecipe.text.lines import PathName

Input = str | Mapping[str, object] | Record


class Readings(NamedTuple):
    """What a model makes of some sentences."""

    labels: dict[str, list[set[str]]]
    probabilities: dict[str, NDArray[np.float32]]  # [sentences, labels], by vocabulary id
    positions: list[list[int]]  # of the tokens that are tagged as actions


class RecipeModel(nn.Module):
    """Reads a sentence's actions and state changes. Made by `Trainer.fit` or `load`."""

    def __init__(self, settings: Settings, encoding: Encoding) -> None:
        super().__init__()
        self.settings = settings
        self.encoding = encoding
        self.is_replica = False  # of the model that process 0 has, after training on several
        with seeded(torch.device("cpu"), settings.seed, "weights"):
            self.network = _network(settings, encoding)
        self.eval()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        logits: dict[str, Tensor] = self.network(batch)
        return logits

    def predict(self, inputs: Iterable[Input]) -> list[dict[str, Any]]:
        """A record with `text`, `actions` and `states` for each sentence of `inputs`.

        `inputs` holds sentences, sentence records and recipes. Only recipes are split.
        """
        return [record for batch in self.predict_batches(inputs) for record in batch]

    def predict_batches(self, inputs: Iterable[Input]) -> Iterator[list[dict[str, Any]]]:
        """`predict`, a few hundred sentences at a time, for input of any size."""
        for texts in batched(_texts(inputs)):
            labels = self.read([tokenize(text) for text in texts]).labels
            yield [
                {"text": text} | {kind: sorted(labels[kind][row]) for kind in KINDS}
                for row, text in enumerate(texts)
            ]

    def evaluate(self, data: Data, split: str | None = None) -> dict[str, dict[str, Any]]:
        """Scores against the labels that `data` gives, for each kind of label that it has."""
        from pyrecipe.actions.evaluation import score  # Imports numba, which `predict` can spare.

        examples = read_examples(data, self.encoding.lexicon)
        scores = score(self, (e for e in examples if e.labels and split in (None, e.split)))
        if not scores:
            where = f" in the split {split!r}" if split else ""
            raise InputError(f"{name_of(data)}: no labelled sentence{where} to score")
        return scores

    def save(self, path: PathName, *, overwrite: bool = False) -> None:
        """Write the model into the folder `path`. An earlier model stays unless `overwrite`.

        Of the processes that trained it together, only process 0 writes.
        """
        if self.is_replica:
            return
        folder = ModelFolder(path)
        with folder.claim(overwrite=overwrite):
            folder.remove_run()
            folder.write_model(self.describe(), self.network.state_dict())

    def describe(self) -> dict[str, Any]:
        """All of the model but its weights, as JSON."""
        return {"settings": dataclasses.asdict(self.settings), "encoding": self.encoding.to_json()}

    def read(self, sentences: Sequence[Tokens]) -> Readings:
        """Run the network on one batch of tokenized sentences, which may be empty ones."""
        encoding, threshold = self.encoding, self.settings.threshold
        probabilities, tags = self._probabilities(sentences)
        labels: dict[str, list[set[str]]] = {kind: [set() for _ in sentences] for kind in KINDS}
        for kind, vocabulary in encoding.labels.items():
            for row, label in np.argwhere(probabilities[kind] > threshold).tolist():
                if label != UNK:
                    labels[kind][row].add(vocabulary.name(label))

        positions: list[list[int]] = [[] for _ in sentences]
        for row, position in tags:
            lemma = action_name(sentences[row][position], encoding.lexicon)
            if lemma in encoding.labels["actions"] or (encoding.open_actions and lemma.isalpha()):
                labels["actions"][row].add(lemma)
                positions[row].append(position)
        return Readings(labels, probabilities, positions)

    @torch.no_grad()
    def _probabilities(
        self, sentences: Sequence[Tokens]
    ) -> tuple[dict[str, NDArray[np.float32]], list[list[int]]]:
        """Each label's probability, and the (sentence, position) of each tagged token."""
        probabilities = {
            kind: np.zeros((len(sentences), len(vocabulary)), np.float32)
            for kind, vocabulary in self.encoding.labels.items()
        }
        if not any(sentences):
            return probabilities, []
        corpus = self.encoding.corpus(sentences)
        present = corpus.lengths.nonzero()[:, 0]
        batch, (order, tokens, _) = corpus.batch(present, corpus.capacity(present))
        was_training = self.training
        try:
            logits = self.eval()(batch.to(self.device))
        finally:
            self.train(was_training)
        for kind in KINDS:
            scores = logits[kind].float().sigmoid().cpu()
            probabilities[kind][order.numpy()] = scores.numpy()
        if "tags" not in logits:
            return probabilities, []
        tagged = (logits["tags"][:, 0].float().sigmoid() > self.settings.threshold).cpu()
        rows = order[batch.rows[tagged]]
        places = torch.stack([rows, tokens[tagged] - corpus.starts[rows]], dim=1)
        return probabilities, places.tolist()


def load(path: PathName | None = None, device: str | torch.device = "cpu") -> RecipeModel:
    """The model that `train` or `RecipeModel.save` wrote into the folder `path`."""
    if path is None:
        raise InputError(
            "no model was named, and none is bundled: train one with `pyrecipe train DATA --out "
            "DIR`, then pass --model DIR, or call load(DIR)"
        )
    device = find_device(device)
    description, weights = read_model(path)
    try:
        settings = Settings().replace(**description["settings"])
        model = RecipeModel(settings, Encoding.from_json(description["encoding"]))
        model.network.load_state_dict(weights)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{path}: {MODEL} is damaged, or does not fit its weights") from error
    return model.to(device)


def check_size(settings: Settings, encoding: Encoding, device: torch.device) -> None:
    """Refuse a network that `device` could never train, without allocating it."""
    with torch.device("meta"):
        weights = sum(weight.nbytes for weight in _network(settings, encoding).parameters())
    needed = 3 * weights  # With their gradients and mean squares.
    if needed > (total := total_memory(device)):
        raise InputError(
            f"training this model needs over {needed / 1e9:,.1f} GB, and {device} has "
            f"{total / 1e9:,.1f}; lower hidden_sizes, head_size or embedding_size"
        )


def _network(settings: Settings, encoding: Encoding) -> Network:
    labels = {kind: len(vocabulary) for kind, vocabulary in encoding.labels.items()}
    network: Network = NETWORKS[settings.encoder](settings, len(encoding.inputs), labels)
    return network


def _texts(inputs: Iterable[Input]) -> Iterator[str]:
    if isinstance(inputs, str | bytes | os.PathLike | Mapping) or not isinstance(inputs, Iterable):
        raise InputError(
            f"predict takes a list, not a bare {type(inputs).__name__}: pass [sentence] or "
            "[record], or pyrecipe.read(path) for a file"
        )
    for record in records({"text": item} if isinstance(item, str) else item for item in inputs):
        sentences = record.sentences() if isinstance(record, Recipe) else [record]
        yield from (sentence.text for sentence in sentences)
