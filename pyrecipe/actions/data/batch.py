"""Sentences as flat tensors, and the batches that are cut from them.

Cutting runs on the device of the data. It reads no value back and its shapes follow from a
`Capacity`, so a CUDA graph can repeat it for other sentences.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import torch
from torch import Tensor

from pyrecipe.actions.data.span_tags import UNKNOWN
from pyrecipe.nn import PackedBuffer


class Capacity(NamedTuple):
    """The size of a batch's buffers. Token slots that its sentences do not fill are spare."""

    tokens: int
    steps: int


class Batch(NamedTuple):
    """A network's input. Tokens are in `PackedSequence` order, longest sentence first."""

    features: Tensor  # [tokens, features] input ids; the word is the first
    named: Tensor  # [tokens, 2] the action and the state that each token would name, or UNK
    rows: Tensor  # [tokens] the sentence that each token is in; `size` for a spare slot
    batch_sizes: Tensor  # [steps]
    size: int

    def packed(self, data: Tensor) -> PackedBuffer:
        return PackedBuffer(data, self.batch_sizes, self.size)

    def to(self, device: torch.device) -> "Batch":
        features, named, rows, batch_sizes = (t.to(device, non_blocking=True) for t in self[:-1])
        return Batch(features, named, rows, batch_sizes, self.size)


class Target(NamedTuple):
    """The targets of one output. Where `weight` is 0 the target is unknown."""

    value: Tensor
    weight: Tensor


class LabelledBatch(NamedTuple):
    """One process's inputs and targets for a training step."""

    batch: Batch
    targets: dict[str, Target]
    global_size: int  # the sentences of this step, in all processes

    def to(self, device: torch.device) -> "LabelledBatch":
        targets = {
            name: Target(*(part.to(device, non_blocking=True) for part in target))
            for name, target in self.targets.items()
        }
        return LabelledBatch(self.batch.to(device), targets, self.global_size)


class Packing(NamedTuple):
    """Where the sentences and tokens of a batch lie in the corpus."""

    sentences: Tensor
    tokens: Tensor
    is_spare: Tensor


@dataclass(frozen=True)
class _Table:
    def tensors(self) -> dict[str, Tensor]:
        return {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}

    def to(self, device: torch.device) -> Self:
        return replace(self, **{name: t.to(device) for name, t in self.tensors().items()})


@dataclass(frozen=True)
class Corpus(_Table):
    """Encoded sentences, none of them empty, laid end to end."""

    starts: Tensor  # [sentences]
    lengths: Tensor  # [sentences]
    types: Tensor  # [tokens] indices of distinct tokens, into the next two
    features: Tensor  # [types, features]
    named: Tensor  # [types, 2]

    def __len__(self) -> int:
        return len(self.lengths)

    def capacity(self, sentences: Tensor) -> Capacity:
        """Returns the buffer sizes for these sentences. It reads values, so call it on the host."""
        lengths = self.lengths[sentences]
        return Capacity(int(lengths.sum()), int(lengths.max()))

    def batch(self, sentences: Tensor, capacity: Capacity) -> tuple[Batch, Packing]:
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
class LabelTable(_Table):
    """One kind of label for every sentence, without a dense [sentences, labels] matrix."""

    starts: Tensor  # [sentences]
    counts: Tensor  # [sentences]
    ids: Tensor  # [given labels] those of each sentence, laid end to end
    masks: Tensor  # [distinct masks, labels] 1 where a label was judged
    mask_ids: Tensor  # [sentences]
    most: int  # the largest of `counts`

    def target(self, sentences: Tensor) -> Target:
        weight, size = self.masks[self.mask_ids[sentences]], self.masks.shape[1]
        places = torch.arange(self.most, device=weight.device)
        is_spare = places >= self.counts[sentences][:, None]
        ids = self.ids[(self.starts[sentences][:, None] + places).masked_fill(is_spare, 0)]
        # Spare places go into one more column, which is then dropped.
        value = weight.new_zeros(len(sentences), size + 1)
        value.scatter_(1, ids.masked_fill(is_spare, size), 1.0)
        return Target(value[:, :size].contiguous(), weight)

    def frequencies(self) -> Tensor:
        """Returns how often each label is given where it is judged, smoothed away from 0 and 1."""
        given = self.ids.bincount(minlength=self.masks.shape[1])
        judged = self.mask_ids.bincount(minlength=len(self.masks)).float() @ self.masks
        return ((given + 0.5) / (judged + 1)).clamp(max=1 - 1e-6)  # Millions round it to 1.


@dataclass(frozen=True)
class CorpusLabels:
    """The labels of a corpus."""

    tables: dict[str, LabelTable]
    tags: Target  # [tokens, 1] whether each token names an action
    by_token: dict[str, Tensor]  # [tokens, tags] of 0, 1 or UNKNOWN, for each further output

    def to(self, device: torch.device) -> "CorpusLabels":
        tables = {kind: table.to(device) for kind, table in self.tables.items()}
        tags = Target(*(part.to(device) for part in self.tags))
        return CorpusLabels(tables, tags, {k: v.to(device) for k, v in self.by_token.items()})

    def targets(self, packing: Packing) -> dict[str, Target]:
        """Returns a batch's targets, for each output that a network may have."""
        targets = {kind: t.target(packing.sentences) for kind, t in self.tables.items()}
        value, is_known = (part[packing.tokens] for part in self.tags)
        is_real = ~packing.is_spare[:, None]
        targets["tags"] = Target(value.float(), (is_known & is_real).float())
        for name, table in self.by_token.items():
            tags = table[packing.tokens]
            targets[name] = Target((tags == 1).float(), ((tags != UNKNOWN) & is_real).float())
        return targets
