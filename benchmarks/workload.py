"""Batches of sentences to time: drawn like real recipes', or taken from a corpus."""

from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence, pack_sequence, pad_sequence

from pyrecipe.text import Recipe, records, tokenize

ACTIONS, STATES = 384, 40  # About as many labels as the paper's data has.

# Fitted to the Wikibooks Cookbook: 13.7 tokens a sentence, and 350 distinct tokens in 850.
LOG_LENGTH_MEAN, LOG_LENGTH_DEVIATION = 2.5, 0.49
ZIPF_EXPONENT, ZIPF_OFFSET = 1.2, 2


@dataclass(frozen=True)
class Batch:
    ids: PackedSequence
    padded_ids: Tensor
    last_places: tuple[Tensor, Tensor]  # Of each sentence's last token in `padded_ids`.
    actions: Tensor
    states: Tensor

    @property
    def tokens(self) -> int:
        return len(self.ids.data)


def batches(size: int, vocabulary: int, corpus: Path | None, device: torch.device) -> list[Batch]:
    """The same batches for every contestant: at least 32 sentences, so lengths vary."""
    random = torch.Generator().manual_seed(size)
    made = []
    for _ in range(max(1, 32 // size)):
        if corpus is None:
            sentences = _drawn(size, vocabulary, random)
        else:
            pool = _ranked_sentences(corpus)
            chosen = torch.randint(len(pool), (size,), generator=random)
            sentences = [pool[index].clamp(max=vocabulary - 1) for index in chosen]
        sentences.sort(key=len, reverse=True)
        actions, states = (
            (torch.rand(size, labels, generator=random) < 2 / labels).float().to(device)
            for labels in (ACTIONS, STATES)
        )
        packed, padded = pack_sequence(sentences).to(device), pad_sequence(sentences).to(device)
        last_steps = torch.tensor([len(sentence) - 1 for sentence in sentences], device=device)
        last_places = last_steps, torch.arange(size, device=device)
        made.append(Batch(packed, padded, last_places, actions, states))
    return made


def _drawn(size: int, vocabulary: int, random: torch.Generator) -> list[Tensor]:
    lengths = torch.empty(size).log_normal_(LOG_LENGTH_MEAN, LOG_LENGTH_DEVIATION, generator=random)
    lengths = lengths.round().clamp(min=1).long()
    # By the inverse distribution, so that a larger vocabulary leaves later lengths as they were.
    below = ((torch.arange(vocabulary) + 1 + ZIPF_OFFSET) ** -ZIPF_EXPONENT).cumsum(0)
    draws = torch.rand(int(lengths.sum()), generator=random) * below[-1]
    return list(torch.searchsorted(below, draws).split(lengths.tolist()))


@cache
def _ranked_sentences(corpus: Path) -> list[Tensor]:
    """Each sentence as its tokens' ranks by frequency."""
    sentences = [
        tokens
        for record in records(corpus)
        for sentence in (record.sentences() if isinstance(record, Recipe) else [record])
        if (tokens := tokenize(sentence.text))
    ]
    counts = Counter(token for sentence in sentences for token in sentence)
    ranks = {token: rank for rank, (token, _) in enumerate(counts.most_common())}
    return [torch.tensor([ranks[token] for token in sentence]) for sentence in sentences]
