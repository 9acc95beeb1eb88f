"""Encoding, decoding and tracking around a network, whatever runs that."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from pyrecipe.actions.data.features import Encoding, Tokens
from pyrecipe.actions.decoding.labels import Decoded, decode_scores
from pyrecipe.actions.decoding.scores import Network, score
from pyrecipe.actions.model.parallel import map_batches
from pyrecipe.actions.model.predict import Input, Prediction, as_records, predict_batch


class Predictor:
    """Reads sentences and recipes with a `network` that was trained with this `encoding`."""

    def __init__(
        self, network: Network, encoding: Encoding, threshold: float, processes: int = 1
    ) -> None:
        self.network, self.encoding = network, encoding
        self.threshold, self.processes = threshold, processes

    def predict(self, inputs: Iterable[Input]) -> list[Prediction]:
        """Returns a record for each sentence of `inputs`, as docs/predictions.md describes it.

        `inputs` holds sentences, sentence records and recipes. Only recipes are split.
        """
        return [record for batch in self.predict_batches(inputs) for record in batch]

    def predict_batches(self, inputs: Iterable[Input]) -> Iterator[list[Prediction]]:
        """Yields `predict`'s records a few hundred at a time, for input of any size."""
        return map_batches(partial(predict_batch, self), as_records(inputs), self.processes)

    def decode(self, sentences: Sequence[Tokens]) -> Decoded:
        """Runs the network on one batch of tokenized sentences, and decodes its scores."""
        encoded = self.encoding.encode(sentences)
        scores = score(encoded, self.network, self.encoding)
        return decode_scores(encoded, scores, self.encoding, self.threshold)
