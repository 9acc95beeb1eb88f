"""The networks of networks.py for inference, on NumPy arrays and the CPU kernels."""

from itertools import accumulate, pairwise

import numpy as np

from pyrecipe.actions.data.array_batch import ArrayBatch
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.layers import Floats, Linear, Weights, gru
from pyrecipe.actions.settings import Settings
from pyrecipe.runtime.weights import StackShape, weight_shapes
from pyrecipe.text.label_keys import KINDS

Shapes = dict[str, tuple[int, ...]]


class ArrayNetwork:
    """The base of all networks: a head for each kind of label."""

    def __init__(
        self, settings: Settings, encoding: Encoding, weights: Weights, threads: int
    ) -> None:
        self._heads = {
            kind: [
                Linear(weights, f"heads.{kind}.{part}", threads) for part in ("hidden", "output")
            ]
            for kind in encoding.heads
        }

    @staticmethod
    def weight_shapes(settings: Settings, encoding: Encoding) -> Shapes:
        """Returns the name and the shape of each weight that a saved model must have."""
        raise NotImplementedError

    def __call__(self, batch: ArrayBatch) -> dict[str, Floats]:
        with np.errstate(all="ignore"):  # Decoding reports what bad weights give.
            return self._forward(batch)

    def _forward(self, batch: ArrayBatch) -> dict[str, Floats]:
        raise NotImplementedError

    def _classify(self, sentences: Floats) -> dict[str, Floats]:
        heads = self._heads.items()
        return {kind: output(np.tanh(hidden(sentences))) for kind, (hidden, output) in heads}


class OneHotNetwork(ArrayNetwork):
    def __init__(
        self, settings: Settings, encoding: Encoding, weights: Weights, threads: int
    ) -> None:
        super().__init__(settings, encoding, weights, threads)
        upper = range(len(settings.hidden_sizes) - 1)
        self._layers = [gru(weights, "first", threads, takes_ids=True)]
        self._layers += [gru(weights, f"upper.{index}", threads) for index in upper]

    @staticmethod
    def weight_shapes(settings: Settings, encoding: Encoding) -> Shapes:
        sizes = settings.hidden_sizes
        shapes = _head_shapes(settings, encoding, sizes[-1])
        shapes |= _gru_shapes("first", len(encoding.inputs), sizes[0], directions=1)
        for index, (below, size) in enumerate(pairwise(sizes)):
            shapes |= _gru_shapes(f"upper.{index}", below, size, directions=1)
        return shapes

    def _forward(self, batch: ArrayBatch) -> dict[str, Floats]:
        states = batch.features[:, 0]
        for layer in self._layers:
            states, final = layer.packed(states, batch.batch_sizes)
        return self._classify(final[0])


class EntityTagger(ArrayNetwork):
    def __init__(
        self, settings: Settings, encoding: Encoding, weights: Weights, threads: int
    ) -> None:
        super().__init__(settings, encoding, weights, threads)
        self._embedding = weights["embedding.weight"]
        layers = range(len(settings.hidden_sizes))
        self._layers = [gru(weights, f"layers.{index}", threads) for index in layers]
        self._by_token = {name: Linear(weights, name, threads) for name in encoding.tag_widths}

    @staticmethod
    def weight_shapes(settings: Settings, encoding: Encoding) -> Shapes:
        widths = [settings.embedding_size, *(2 * size for size in settings.hidden_sizes)]
        shapes: Shapes = {"embedding.weight": (len(encoding.inputs), widths[0])}
        for index, (below, width) in enumerate(pairwise(widths)):
            shapes |= _gru_shapes(f"layers.{index}", below, width // 2, directions=2)
        for name, outputs in encoding.tag_widths.items():
            shapes |= _linear_shapes(name, widths[-1], outputs)
        return shapes

    def _forward(self, batch: ArrayBatch) -> dict[str, Floats]:
        return self._tag_tokens(self._read(batch))

    def _read(self, batch: ArrayBatch) -> Floats:
        types = self._embedding.take(batch.encoded.features.T, axis=0).sum(axis=0)
        tokens: Floats = types.take(batch.types, axis=0)
        for layer in self._layers:
            tokens = layer.packed(tokens, batch.batch_sizes)[0]
        return tokens

    def _tag_tokens(self, tokens: Floats) -> dict[str, Floats]:
        return {name: layer(tokens) for name, layer in self._by_token.items()}


class Tagger(EntityTagger):
    def __init__(
        self, settings: Settings, encoding: Encoding, weights: Weights, threads: int
    ) -> None:
        super().__init__(settings, encoding, weights, threads)
        self._tag, self._change_ids = Linear(weights, "tag", threads), encoding.change_ids

    @staticmethod
    def weight_shapes(settings: Settings, encoding: Encoding) -> Shapes:
        width = 2 * settings.hidden_sizes[-1]
        shapes = _head_shapes(settings, encoding, width) | _linear_shapes("tag", width, len(KINDS))
        return shapes | EntityTagger.weight_shapes(settings, encoding)

    def _forward(self, batch: ArrayBatch) -> dict[str, Floats]:
        tokens = self._read(batch)
        tags, named = self._tag(tokens), batch.named
        logits = self._classify(_max_pool(tokens, batch))
        for index, whole in enumerate(logits.values()):
            cells = batch.rows * whole.shape[1] + named[:, index]
            np.maximum.at(whole.reshape(-1), cells, tags[:, index])
        logits["tags"] = tags[:, :1]
        logits |= self._tag_tokens(tokens)
        if self._change_ids:
            logits["states"][:, self._change_ids] = _max_pool(logits["changes"], batch)
        return logits


NETWORKS: dict[str, type[ArrayNetwork]] = {
    "one-hot": OneHotNetwork,
    "tagger": Tagger,
    "entities": EntityTagger,
}


def _max_pool(tokens: Floats, batch: ArrayBatch) -> Floats:
    """Returns the largest value that each column takes in each sentence."""
    pooled = tokens[: len(batch)].copy()
    for start, end in pairwise(accumulate(batch.batch_sizes.tolist())):
        active = pooled[: end - start]
        np.maximum(active, tokens[start:end], out=active)
    return pooled


def _gru_shapes(name: str, width: int, hidden: int, directions: int) -> Shapes:
    shapes = weight_shapes("gru", StackShape(width, hidden, 0, 1, directions, True, False))
    return {f"{name}.{key}": shape for key, shape in shapes.items()}


def _linear_shapes(name: str, inputs: int, outputs: int) -> Shapes:
    return {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}


def _head_shapes(settings: Settings, encoding: Encoding, width: int) -> Shapes:
    shapes: Shapes = {}
    for kind, labels in encoding.labels.items():
        shapes |= _linear_shapes(f"heads.{kind}.hidden", width, settings.head_size)
        shapes |= _linear_shapes(f"heads.{kind}.output", settings.head_size, len(labels))
    return shapes
