"""Reads recipes with an exported model in ONNX Runtime, without torch."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from pyrecipe.actions.data.array_batch import ArrayBatch
from pyrecipe.actions.data.span_tags import Integers
from pyrecipe.actions.layers import Floats
from pyrecipe.actions.model.export.vocabulary import DIGEST_KEY, VOCABULARY, digest, token_id
from pyrecipe.actions.model.reader import Reader
from pyrecipe.errors import InputError
from pyrecipe.storage import PathName
from pyrecipe.text.label_keys import KINDS


class Session(Protocol):
    """What is needed of `onnxruntime.InferenceSession`."""

    def run(self, output_names: None, input_feed: dict[str, Any], /) -> Sequence[Any]: ...

    def get_outputs(self) -> Sequence[Any]: ...

    def get_modelmeta(self) -> Any: ...


def load_onnx(session: Session, vocabulary: PathName) -> Reader:
    """Returns a `Reader` whose network is an exported model's.

    `session` has the ONNX file open, and `vocabulary` is the JSON file that was written beside it.
    """
    if not hasattr(session, "get_modelmeta"):
        raise InputError(
            f"load_onnx takes an onnxruntime.InferenceSession, not a {type(session).__name__}"
        )
    path = Path(vocabulary)
    try:
        document = VOCABULARY.parse(path.read_bytes(), path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if "model" not in document:
        raise InputError(f"{path}: is from an earlier pyrecipe, and has no lexicon; export again")
    if session.get_modelmeta().custom_metadata_map.get(DIGEST_KEY) != digest(document):
        raise InputError(f"{path}: is damaged, or was not exported with this network")
    return Reader.from_network(_OnnxNetwork(session, document), document["model"])


class _OnnxNetwork:
    def __init__(self, session: Session, vocabulary: dict[str, Any]) -> None:
        self._session, self._vocabulary = session, vocabulary
        self._names = [output.name for output in session.get_outputs()]

    def __call__(self, batch: ArrayBatch) -> dict[str, Floats]:
        ids = self._ids(batch)
        logits: dict[str, Floats] = {}
        for start, end in _of_like_length(batch.lengths):
            own = np.flatnonzero((start <= batch.rows) & (batch.rows < end))
            cells, lengths = (batch.rows[own] - start, batch.steps[own]), batch.lengths[start:end]
            padded = np.zeros((end - start, lengths[0], *ids.shape[1:]), np.int64)
            padded[cells] = ids[own]
            outputs = self._session.run(None, {"ids": padded, "lengths": lengths})
            for name, output in zip(self._names, outputs, strict=True):
                if name in KINDS:
                    found = _logit(np.pad(output, ((0, 0), (1, 0))))  # UNK has no column there.
                    count, places = len(batch), np.arange(start, end)
                else:
                    found = _logit(output[cells])[:, None] if name == "tags" else output[cells]
                    count, places = len(ids), own
                if name not in logits:
                    logits[name] = np.empty((count, found.shape[1]), np.float32)
                logits[name][places] = found
        return logits

    def _ids(self, batch: ArrayBatch) -> Integers:
        if "features" in self._vocabulary:
            return batch.features
        types = [token_id(word.token, self._vocabulary) for word in batch.encoded.words]
        return np.array(types, np.int64)[batch.types]


def _of_like_length(lengths: Integers) -> Iterator[tuple[int, int]]:
    """Cuts falling `lengths` into ranges, so that padding never doubles a sentence."""
    start = 0
    while start < len(lengths):
        end = int(np.count_nonzero(2 * lengths > lengths[start]))
        yield start, end
        start = end


def _logit(probabilities: Floats) -> Floats:
    bounded = probabilities.clip(0, 1)  # A runtime's sigmoid may overshoot by a rounding error.
    with np.errstate(divide="ignore"):
        logits: Floats = np.log(bounded) - np.log1p(-bounded)
    return logits
