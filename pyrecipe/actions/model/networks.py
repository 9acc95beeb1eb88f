"""The networks. Each maps a batch to logits by name: `actions` and `states` for every sentence
and label, and `tags`, `phrases`, `changes` and `entities` for every token, where it has them."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn

from pyrecipe.actions.data.batch import Batch
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.model.operations import PLAIN, Operations
from pyrecipe.actions.settings import Settings
from pyrecipe.nn import GRU, OneHotGRU

_RARE = -2.0  # The first logit of a tag, so that one which no sentence teaches stays off.
_RARER = -4.0  # Of an entity's tag: a token has at most one of dozens.


class Head(nn.Module):
    """An MLP with one hidden layer, from a sentence's vector to a logit for each label."""

    def __init__(self, input_size: int, hidden_size: int, labels: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(input_size, hidden_size)
        self.output = nn.Linear(hidden_size, labels)

    def forward(self, sentences: Tensor, ops: Operations = PLAIN) -> Tensor:
        return ops.mlp(sentences, self.hidden, self.output)


class Network(nn.Module):
    """The base of all networks: dropout, and a head for each kind of label."""

    def __init__(self, settings: Settings, encoding: Encoding, width: int) -> None:
        super().__init__()
        self.inputs = len(encoding.inputs)
        self.dropout, self.word_dropout = settings.dropout, settings.word_dropout
        self.heads = nn.ModuleDict(
            {kind: Head(width, settings.head_size, len(v)) for kind, v in encoding.heads.items()}
        )

    def features(self, batch: Batch, ops: Operations) -> Tensor:
        """Hides some words in training, so that context learns to stand in for them."""
        is_dropping = self.training and self.word_dropout
        return ops.drop_words(batch.features, self.word_dropout) if is_dropping else batch.features

    def drop(self, rows: Tensor, ops: Operations) -> Tensor:
        return ops.dropout(rows, self.dropout) if self.training and self.dropout else rows

    def classify(self, sentences: Tensor, ops: Operations) -> dict[str, Tensor]:
        sentences = self.drop(sentences, ops)
        return {kind: head(sentences, ops) for kind, head in self.heads.items()}

    @torch.no_grad()
    def set_prior_bias(self, kind: str, frequencies: Tensor) -> None:
        """Sets a head's bias so that it begins by predicting each label's frequency."""
        self.get_parameter(f"heads.{kind}.output.bias").copy_(frequencies.logit())


class OneHotNetwork(Network):
    """Wan and Choe's model: one-hot words, stacked GRUs, and the heads on the final state."""

    def __init__(self, settings: Settings, encoding: Encoding) -> None:
        sizes = settings.hidden_sizes
        super().__init__(settings, encoding, sizes[-1])
        self.first = OneHotGRU(self.inputs, sizes[0], sparse=settings.optimizer == "rmsprop")
        # nn.GRU's weights have variance 1 / 3H, as if H inputs were active; a one-hot has one.
        self.first.weight_ih_l0.detach().mul_(settings.input_std * (3 * sizes[0]) ** 0.5)
        self.upper = nn.ModuleList(GRU(below, size) for below, size in pairwise(sizes))

    def forward(self, batch: Batch, ops: Operations = PLAIN) -> dict[str, Tensor]:
        states, final = ops.recur(self.first, self.features(batch, ops)[:, 0], batch)
        for layer in self.upper:
            states, final = ops.recur(layer, self.drop(states, ops), batch)
        return self.classify(final[0], ops)


class TokenNetwork(Network):
    """The base of both taggers: bidirectional GRUs over summed feature embeddings."""

    def __init__(self, settings: Settings, encoding: Encoding) -> None:
        widths = [settings.embedding_size, *(2 * size for size in settings.hidden_sizes)]
        super().__init__(settings, encoding, widths[-1])
        self.width, sparse = widths[-1], settings.optimizer == "rmsprop"
        self.embedding = nn.Embedding(self.inputs, widths[0], sparse=sparse)
        nn.init.normal_(self.embedding.weight, std=settings.input_std)
        self.layers = nn.ModuleList(
            GRU(below, width // 2, bidirectional=True) for below, width in pairwise(widths)
        )

    @property
    def token_layers(self) -> dict[str, nn.Linear]:
        """The layer behind each output that has a row for every token."""
        layers = {name: each for name, each in self._modules.items() if isinstance(each, nn.Linear)}
        return {"tags" if name == "tag" else name: layer for name, layer in layers.items()}

    def add_token_layers(self, encoding: Encoding) -> None:
        for name, width in encoding.tag_widths.items():
            layer = nn.Linear(self.width, width)
            nn.init.constant_(layer.bias, _RARER if name == "entities" else _RARE)
            self.add_module(name, layer)

    def read(self, batch: Batch, ops: Operations) -> Tensor:
        tokens = ops.embed(self.embedding, self.features(batch, ops))
        for layer in self.layers:
            tokens = ops.recur(layer, self.drop(tokens, ops), batch)[0]
        return tokens

    def tag_tokens(self, tokens: Tensor, ops: Operations) -> dict[str, Tensor]:
        layers = self.token_layers
        return dict(zip(layers, ops.linear(tokens, *layers.values()), strict=True))


class EntityTagger(TokenNetwork):
    """Tags entities, and nothing else."""

    def __init__(self, settings: Settings, encoding: Encoding) -> None:
        super().__init__(settings, encoding)
        self.add_token_layers(encoding)

    def forward(self, batch: Batch, ops: Operations = PLAIN) -> dict[str, Tensor]:
        return self.tag_tokens(self.drop(self.read(batch, ops), ops), ops)


class Tagger(TokenNetwork):
    """The default preset's network, which reads recipes.

    Each token is scored for the labels that it would name: `melt` for "melted", `location:bowl`
    for "bowl". What is learned of one word so carries over to the others. The heads read the
    sentence as a whole, and answer for labels that are no word of it. A label's logit is the
    largest of these answers. A state that was labelled on verbs is scored on each token, and there
    alone, so that the sentence has it just where one of its verbs does.
    """

    change_ids: Tensor

    def __init__(self, settings: Settings, encoding: Encoding) -> None:
        super().__init__(settings, encoding)
        self.tag = nn.Linear(self.width, len(self.heads))
        self.add_token_layers(encoding)
        if encoding.changes:
            self.register_buffer("change_ids", torch.tensor(encoding.change_ids), persistent=False)

    def forward(self, batch: Batch, ops: Operations = PLAIN) -> dict[str, Tensor]:
        tokens = self.read(batch, ops)
        logits = self.tag_tokens(tokens, ops)
        tags = logits["tags"]
        logits["tags"] = tags[:, :1]  # Spans tell where the actions are, but not the states.
        wholes = self.classify(ops.max_pool(tokens, batch), ops)
        for column, (kind, whole) in enumerate(wholes.items()):
            logits[kind] = ops.max_with_tags(whole, tags, column, batch)
        if "changes" in logits:
            caused = ops.max_pool(logits["changes"], batch).to(logits["states"].dtype)
            logits["states"] = logits["states"].index_copy(1, self.change_ids, caused)
        return logits


NETWORKS: dict[str, Callable[[Settings, Encoding], Network]] = {
    "one-hot": OneHotNetwork,
    "tagger": Tagger,
    "entities": EntityTagger,
}
