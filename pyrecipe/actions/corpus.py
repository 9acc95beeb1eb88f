"""Sentences as flat tensors, and the batches that are cut from them."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor


class Batch(NamedTuple):
    """What a network reads. Tokens are in `PackedSequence` order, longest sentence first."""

    features: Tensor  # [tokens, features] input ids; the word is the first
    named: Tensor  # [tokens, 2] the action and the state that each token would name, or UNK
    rows: Tensor  # [tokens] the sentence that each token is in
    batch_sizes: Tensor  # [steps] on the CPU


class Target(NamedTuple):
    """What a network should answer. Where `weight` is 0 the answer is unknown."""

    value: Tensor
    weight: Tensor


class Packing(NamedTuple):
    """Where the sentences and tokens of a batch lie in the corpus."""

    sentences: Tensor
    tokens: Tensor


@dataclass(frozen=True)
class Corpus:
    """Encoded sentences, none of them empty, laid end to end."""

    starts: Tensor  # [sentences]
    lengths: Tensor  # [sentences]
    types: Tensor  # [tokens] indices of distinct tokens, into the next two
    features: Tensor  # [types, features]
    named: Tensor  # [types, 2]

    def __len__(self) -> int:
        return len(self.lengths)

    def batch(self, sentences: Tensor, device: torch.device) -> tuple[Batch, Packing]:
        lengths, order = self.lengths[sentences].sort(descending=True, stable=True)
        sentences = sentences[order]
        is_token = torch.arange(int(lengths[0]))[:, None] < lengths
        steps, rows = is_token.nonzero(as_tuple=True)
        tokens = self.starts[sentences][rows] + steps
        types = self.types[tokens]
        features, named = self.features[types], self.named[types]
        batch = Batch(features.to(device), named.to(device), rows.to(device), is_token.sum(1))
        return batch, Packing(sentences, tokens)


@dataclass(frozen=True)
class LabelTable:
    """One kind of label for every sentence, without a dense [sentences, labels] matrix."""

    ids: Tensor  # [sentences, most labels] padded with the number of labels
    masks: Tensor  # [distinct masks, labels] 1 where a label was judged
    mask_ids: Tensor  # [sentences]

    def target(self, sentences: Tensor, device: torch.device) -> Target:
        size = self.masks.shape[1]
        padded = torch.zeros(len(sentences), size + 1).scatter_(1, self.ids[sentences], 1.0)
        weight = self.masks[self.mask_ids[sentences]]
        return Target(padded[:, :size].contiguous().to(device), weight.to(device))

    def frequencies(self) -> Tensor:
        """How often each label is given where it is judged, smoothed away from 0 and 1."""
        given = self.ids.flatten().bincount(minlength=self.masks.shape[1] + 1)[:-1]
        judged = self.mask_ids.bincount(minlength=len(self.masks)).float() @ self.masks
        return (given + 0.5) / (judged + 1)


@dataclass(frozen=True)
class Answers:
    """The labels of a corpus."""

    labels: dict[str, LabelTable]
    tags: Target  # [tokens, 1] whether each token names an action

    def targets(self, packing: Packing, device: torch.device) -> dict[str, Target]:
        """A target for each output that a network may have."""
        targets = {kind: t.target(packing.sentences, device) for kind, t in self.labels.items()}
        targets["tags"] = Target(*(part[packing.tokens].float().to(device) for part in self.tags))
        return targets
