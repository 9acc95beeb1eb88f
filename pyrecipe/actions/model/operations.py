"""The operations that the networks are written in, in plain torch.

Training on the CPU swaps in fused ones, and export swaps in those for padded sentences.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pyrecipe.actions.data.batch import Batch
from pyrecipe.actions.data.vocabulary import UNK


class Operations:
    """None reads a value back, and all shapes follow from the batch's, as a CUDA graph needs."""

    def drop_words(self, features: Tensor, rate: float) -> Tensor:
        """Reads a share of the words as UNK. The later a feature, the fewer of them lose it too."""
        tokens, count = features.shape
        rates = torch.arange(count, 0, -1, device=features.device) * (rate / count)
        return features.masked_fill(torch.rand(tokens, 1, device=features.device) < rates, UNK)

    def embed(self, embedding: nn.Embedding, features: Tensor) -> Tensor:
        """Sums the rows of each token's [tokens, features] ids."""
        rows: Tensor = embedding(features)
        return rows.sum(dim=1)

    def dropout(self, input: Tensor, rate: float) -> Tensor:
        return functional.dropout(input, rate)

    def linear(self, input: Tensor, *layers: nn.Linear) -> tuple[Tensor, ...]:
        """Applies each of `layers` to the same rows."""
        return tuple(layer(input) for layer in layers)

    def mlp(self, input: Tensor, hidden: nn.Linear, output: nn.Linear) -> Tensor:
        # Most targets are 0, and RMSprop's large first steps towards them kill ReLU units.
        logits: Tensor = output(hidden(input).tanh())
        return logits

    def recur(self, layer: nn.Module, tokens: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        """Runs a recurrent layer, and returns a row for each token, and the last states."""
        output, last = layer(batch.packed(tokens))
        return output.data, last

    def max_pool(self, tokens: Tensor, batch: Batch) -> Tensor:
        """Returns the largest value that each column takes in each sentence."""
        # Spare token slots go into one more row, which is then dropped.
        return tokens.new_zeros(batch.size + 1, tokens.shape[1]).scatter_reduce(
            0, batch.rows[:, None].expand_as(tokens), tokens, "amax", include_self=False
        )[:-1]

    def max_with_tags(self, logits: Tensor, tags: Tensor, column: int, batch: Batch) -> Tensor:
        """Raises each of the [sentences, labels] `logits` to the tags of the tokens that name it.

        `column` picks the kind of label, in both `tags` and `batch.named`.
        """
        cells = batch.rows * logits.shape[1] + batch.named[:, column]
        padded = functional.pad(logits, (0, 0, 0, 1))
        largest = padded.flatten().scatter_reduce(0, cells, tags[:, column], "amax")
        return largest.view(padded.shape)[:-1]


PLAIN = Operations()
