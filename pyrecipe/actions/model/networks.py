"""The two networks. Each maps a batch to logits by name: `actions` and `states` for every
sentence and label, and from the tagger also `tags` and `phrases`, for every token."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from pyrecipe.actions.data.batch import Batch
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.data.span_tags import FIRST_ROLE
from pyrecipe.actions.data.vocabulary import UNK
from pyrecipe.actions.settings import Settings
from pyrecipe.nn import GRU, OneHotGRU

_RARE = -2.0  # The first logit of a tag, so that one which no sentence teaches stays off.


class Dropout(nn.Dropout):
    """Dropout that draws 16 random bits a value on the CPU. Torch's 64 cost a tenth of a step."""

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p and input.is_cpu):
            return super().forward(input)
        bits = torch.empty(input.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        draws = bits.view(torch.int16)[: input.numel()].view(input.shape)
        is_kept = draws >= int(self.p * 2**16) - 2**15
        return input * is_kept.to(input.dtype).mul_(1 / (1 - self.p))


class Head(nn.Module):
    """An MLP with one hidden layer, from a sentence's vector to a logit for each label."""

    def __init__(self, input_size: int, hidden_size: int, labels: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(input_size, hidden_size)
        self.output = nn.Linear(hidden_size, labels)

    def forward(self, sentences: Tensor) -> Tensor:
        # Most targets are 0, and RMSprop's large first steps towards them kill ReLU units.
        logits: Tensor = self.output(self.hidden(sentences).tanh())
        return logits


class Network(nn.Module):
    """The base of both networks: dropout, and a head for each kind of label."""

    def __init__(self, settings: Settings, encoding: Encoding, width: int) -> None:
        super().__init__()
        self.inputs = len(encoding.inputs)
        self.word_dropout = settings.word_dropout
        self.dropout = Dropout(settings.dropout)
        self.heads = nn.ModuleDict(
            {kind: Head(width, settings.head_size, len(v)) for kind, v in encoding.labels.items()}
        )

    def drop_words(self, features: Tensor) -> Tensor:
        """Reads some words as UNK in training, so that context learns to stand in for them.

        The later a feature, the fewer of those words lose it too.
        """
        if not (self.training and self.word_dropout):
            return features
        tokens, count = features.shape
        rates = torch.arange(count, 0, -1, device=features.device) * (self.word_dropout / count)
        return features.masked_fill(torch.rand(tokens, 1, device=features.device) < rates, UNK)

    def classify(self, sentences: Tensor) -> dict[str, Tensor]:
        return {kind: head(sentences) for kind, head in self.heads.items()}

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

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        words = self.drop_words(batch.features)[:, 0]
        states, final = self.first(batch.packed(words))
        for layer in self.upper:
            states, final = layer(batch.packed(self.dropout(states.data)))
        return self.classify(self.dropout(final[0]))


class Tagger(Network):
    """Bidirectional GRUs over summed feature embeddings.

    Each token is scored for the labels that it would name: `melt` for "melted", `location:bowl`
    for "bowl". What is learned of one word so carries over to the others. The heads read the
    sentence as a whole, and answer for labels that are no word of it. A label's logit is the
    largest of these answers.
    """

    def __init__(self, settings: Settings, encoding: Encoding) -> None:
        widths = [settings.embedding_size, *(2 * size for size in settings.hidden_sizes)]
        super().__init__(settings, encoding, widths[-1])
        sparse = settings.optimizer == "rmsprop"
        self.embedding = nn.Embedding(self.inputs, widths[0], sparse=sparse)
        nn.init.normal_(self.embedding.weight, std=settings.input_std)
        self.layers = nn.ModuleList(
            GRU(below, width // 2, bidirectional=True) for below, width in pairwise(widths)
        )
        self.tag = nn.Linear(widths[-1], len(self.heads))
        self.phrases = None
        if encoding.roles is not None:
            self.phrases = nn.Linear(widths[-1], FIRST_ROLE + len(encoding.roles))
            nn.init.constant_(self.phrases.bias, _RARE)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        tokens = self.embedding(self.drop_words(batch.features)).sum(dim=1)
        for layer in self.layers:
            tokens = layer(batch.packed(self.dropout(tokens)))[0].data
        # Spare token slots go into one more row, which is then dropped.
        pooled = tokens.new_zeros(batch.size + 1, tokens.shape[1]).scatter_reduce(
            0, batch.rows[:, None].expand_as(tokens), tokens, "amax", include_self=False
        )[:-1]
        tags = self.tag(tokens)
        logits = {"tags": tags[:, :1]}  # Spans tell where the actions are, but not the states.
        if self.phrases is not None:
            logits["phrases"] = self.phrases(tokens)
        for index, (kind, whole) in enumerate(self.classify(self.dropout(pooled)).items()):
            cells = batch.rows * whole.shape[1] + batch.named[:, index]
            largest = (
                pad(whole, (0, 0, 0, 1)).flatten().scatter_reduce(0, cells, tags[:, index], "amax")
            )
            logits[kind] = largest.view(batch.size + 1, -1)[:-1]
        return logits


NETWORKS: dict[str, Callable[[Settings, Encoding], Network]] = {
    "one-hot": OneHotNetwork,
    "tagger": Tagger,
}
