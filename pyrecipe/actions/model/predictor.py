"""Encoding, decoding and tracking around a network, whatever runs that."""

from collections.abc import Iterable, Iterator, Sequence

from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.data.token_index import TokenIndex, Tokens, index_texts, index_tokens
from pyrecipe.actions.decoding.events import parse
from pyrecipe.actions.decoding.labels import Decoded
from pyrecipe.actions.decoding.scores import Network, score
from pyrecipe.actions.gc_threshold import infrequent_gc
from pyrecipe.actions.model.parallel import map_batches
from pyrecipe.actions.model.predict import (
    Input,
    Passage,
    Prediction,
    as_passages,
    predictions_of,
)
from pyrecipe.actions.tracking.flow_features import Layout
from pyrecipe.actions.tracking.flow_model import Flow, bundled_flow_model
from pyrecipe.actions.tracking.ingredient_list import IngredientList
from pyrecipe.actions.tracking.tracker import Tracker


class Predictor:
    """Reads sentences and recipes with a `network` that was trained with this `encoding`."""

    def __init__(
        self, network: Network, encoding: Encoding, threshold: float, processes: int = 1
    ) -> None:
        self.network, self.encoding = network, encoding
        self.threshold, self.processes = threshold, processes

    @infrequent_gc()
    def predict(self, inputs: Iterable[Input]) -> list[Prediction]:
        """Returns a record for each sentence of `inputs`, as docs/predictions.md describes it.

        `inputs` holds sentences, sentence records and recipes. Only recipes are split.
        """
        return [record for batch in self.predict_batches(inputs) for record in batch]

    def predict_batches(self, inputs: Iterable[Input]) -> Iterator[list[Prediction]]:
        """Yields `predict`'s records a thousand or so at a time, for input of any size."""
        return map_batches(self._predict_batch, as_passages(inputs), self.processes)

    def predict_each(self, batch: Sequence[Passage]) -> Iterator[list[Prediction]]:
        """Runs the network on one batch, and yields the records of each passage in turn."""
        sentences = [passage.sentences() for passage in batch]
        texts = [text for own in sentences for _, text in own]
        index, spans = index_texts(texts)
        decoded = self.decode_index(index)
        parses = parse(texts, spans, decoded, self.encoding)
        lists = [IngredientList(passage.ingredients or ()) for passage in batch]
        flows: Iterable[Flow | None] = [None] * len(batch)
        if self.encoding.roles is not None:
            steps = [step for own in sentences for step, _ in own]
            layout = Layout(list(map(len, sentences)), steps, [each.keys for each in lists])
            flows = bundled_flow_model().flows(texts, spans, decoded, layout)
        for passage, own, flow, listed in zip(batch, sentences, flows, lists, strict=True):
            tracker = flow and Tracker(flow, listed)
            yield predictions_of(passage, own, parses, tracker, self.encoding)

    def decode(self, sentences: Sequence[Tokens]) -> Decoded:
        """Runs the network on one batch of tokenized sentences, and decodes its scores."""
        return self.decode_index(index_tokens(sentences))

    @infrequent_gc()
    def _predict_batch(self, batch: Sequence[Passage]) -> list[Prediction]:
        return [record for own in self.predict_each(batch) for record in own]

    def decode_index(self, index: TokenIndex) -> Decoded:
        """Runs the network on sentences whose tokens are indexed, and decodes its scores."""
        encoded = self.encoding.encode(index)
        scores = score(encoded, self.network, self.encoding)
        return Decoded(encoded, scores, self.encoding, self.threshold)
