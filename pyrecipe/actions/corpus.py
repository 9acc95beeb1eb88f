"""Sentences as flat tensors, and the batches that are cut from them."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from pyrecipe.nn import PackedBuffer


class Capacity(NamedTuple):
    """The size of a batch's buffers. Token slots that its sentences do not fill are spare."""

    tokens: int
    steps: int


class Batch(NamedTuple):
    """What a network reads. Tokens are in `PackedSequence` order, longest sentence first."""

    features: Tensor  # [tokens, features] input ids; the word is the first
    named: Tensor  # [tokens, 2] the action and the state that each token would name, or UNK
    rows: Tensor  # [tokens] the sentence that each token is in; `size` for a spare slot
    batch_sizes: Tensor  # [steps]
    size: int

    def packed(self, data: Tensor) -> PackedBuffer:
        return PackedBuffer(data, self.batch_sizes, self.size)


class Target(NamedTuple):
    """What a network should answer. Where `weight` is 0 the answer is unknown."""

    value: Tensor
    weight: Tensor


class Packing(NamedTuple):
    """Where the sentences and tokens of a batch lie in the corpus."""

    sentences: Tensor
    tokens: Tensor
    is_spare: Tensor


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

    def to(self, device: torch.device) -> "Corpus":
        return Corpus(*(tensor.to(device) for tensor in vars(self).values()))

    def capacity(self, sentences: Tensor) -> Capacity:
        """What these sentences need. This reads their lengths, so ask a corpus on the CPU."""
        lengths = self.lengths[sentences]
        return Capacity(int(lengths.sum()), int(lengths.max()))

    def batch(self, sentences: Tensor, capacity: Capacity) -> tuple[Batch, Packing]:
        """No shape here depends on the data, so a CUDA graph can repeat it for other sentences."""
        lengths, order = self.lengths[sentences].sort(descending=True, stable=True)
        sentences, device = sentences[order], lengths.device
        batch_sizes = (torch.arange(capacity.steps, device=device)[:, None] < lengths).sum(1)
        ends = batch_sizes.cumsum(0)
        slots = torch.arange(capacity.tokens, device=device)
        is_spare = slots >= ends[-1]
        slots = slots.masked_fill(is_spare, 0)  # They hold a copy of the first token.
        steps = torch.searchsorted(ends, slots, right=True)
        rows = slots - (ends - batch_sizes)[steps]
        tokens = self.starts[sentences][rows] + steps
        types = self.types[tokens]
        rows = rows.masked_fill(is_spare, len(sentences))
        batch = Batch(self.features[types], self.named[types], rows, batch_sizes, len(sentences))
        return batch, Packing(sentences, tokens, is_spare)


@dataclass(frozen=True)
class LabelTable:
    """One kind of label for every sentence, without a dense [sentences, labels] matrix."""

    ids: Tensor  # [sentences, most labels] padded with the number of labels
    masks: Tensor  # [distinct masks, labels] 1 where a label was judged
    mask_ids: Tensor  # [sentences]

    def to(self, device: torch.device) -> "LabelTable":
        return LabelTable(*(tensor.to(device) for tensor in vars(self).values()))

    def target(self, sentences: Tensor) -> Target:
        size = self.masks.shape[1]
        padded = self.masks.new_zeros(len(sentences), size + 1).scatter_(
            1, self.ids[sentences], 1.0
        )
        return Target(padded[:, :size].contiguous(), self.masks[self.mask_ids[sentences]])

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

    def to(self, device: torch.device) -> "Answers":
        labels = {kind: table.to(device) for kind, table in self.labels.items()}
        return Answers(labels, Target(*(part.to(device) for part in self.tags)))

    def targets(self, packing: Packing) -> dict[str, Target]:
        """A target for each output that a network may have."""
        targets = {kind: t.target(packing.sentences) for kind, t in self.labels.items()}
        value, is_known = (part[packing.tokens] for part in self.tags)
        targets["tags"] = Target(value.float(), (is_known & ~packing.is_spare[:, None]).float())
        return targets
