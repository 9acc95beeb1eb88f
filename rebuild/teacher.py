"""The teacher of actions and spans: a pretrained encoder, fine-tuned to tag tokens."""

import random
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from pyrecipe.actions.data.examples import read_examples
from pyrecipe.actions.data.span_tags import FIRST_ROLE, UNKNOWN, to_tags
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text import Sentence, token_spans

ENCODER = "FacebookAI/roberta-base"
EPOCHS = 5
BATCH = 16
_ACTION_WEIGHT = 3.0  # It is one tag in thirty, and the one that matters most.


class Teacher(nn.Module):
    """Gives each token a logit for being an action's verb, and then those of its span tags."""

    def __init__(self, roles: Sequence[str], *, bfloat16: bool = False) -> None:
        super().__init__()
        self.roles, self.bfloat16 = list(roles), bfloat16
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODER)
        self.encoder = AutoModel.from_pretrained(ENCODER, add_pooling_layer=False)
        self.encoder.embeddings.requires_grad_(False)
        self.tag = nn.Linear(self.encoder.config.hidden_size, 1 + FIRST_ROLE + len(roles))
        nn.init.constant_(self.tag.bias, -2.0)

    def forward(self, texts: Sequence[str]) -> Tensor:
        """Returns [tokens of all texts, tags] logits, each from a token's first word piece."""
        pieces = self.tokenizer(
            [f" {text}" for text in texts],
            padding=True,
            truncation=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        ends = pieces.pop("offset_mapping")[:, :, 1].cummax(1).values
        starts = [torch.tensor([start + 1 for start, _ in token_spans(text)]) for text in texts]
        starts = pad_sequence(starts, batch_first=True, padding_value=-1)
        first = torch.searchsorted(ends, starts, right=True).clamp(max=ends.shape[1] - 1)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.bfloat16):
            states = self.encoder(**pieces).last_hidden_state
        return self.tag(states[torch.arange(len(texts))[:, None], first][starts >= 0].float())

    def fit(self, sentences: Sequence[Sentence]) -> None:
        texts, targets = [s.text for s in sentences], list(self._targets(sentences))
        rng = random.Random(0)
        batches = [batch for _ in range(EPOCHS) for batch in _shuffled_batches(texts, rng)]
        optimizer = torch.optim.AdamW(
            [
                {"params": self.encoder.encoder.parameters(), "lr": 5e-5},
                {"params": self.tag.parameters(), "lr": 2e-3},
            ],
            fused=True,
        )
        schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 16, len(batches))
        self.train()
        for batch in batches:
            target = torch.cat([targets[index] for index in batch])
            weight = (target != UNKNOWN).float()
            weight[:, 0] *= _ACTION_WEIGHT
            logits = self([texts[index] for index in batch])
            loss = binary_cross_entropy_with_logits(logits, target.float(), weight, reduction="sum")
            optimizer.zero_grad()
            (loss / BATCH).backward()
            nn.utils.clip_grad_norm_(self.parameters(), 10.0)
            optimizer.step()
            schedule.step()

    @torch.no_grad()
    def read(self, texts: Sequence[str], batch_size: int = 64) -> list[NDArray[np.float32]]:
        """Returns the logits of each text.

        Texts of like length share a batch, to spare the padding.
        """
        self.eval()
        logits = {}
        for batch in by_length([len(text) for text in texts], batch_size):
            lengths = [len(token_spans(texts[index])) for index in batch]
            parts = self([texts[index] for index in batch]).split(lengths)
            logits.update(zip(batch, parts, strict=True))
        return [logits[index].numpy() for index in range(len(texts))]

    def _targets(self, sentences: Sequence[Sentence]) -> Iterator[Tensor]:
        for example in read_examples(sentences, Lexicon.load()):
            length = len(example.tokens)
            is_verb = np.isin(np.arange(length), example.positions)
            tags = to_tags(example.spans, length, self.roles)
            yield torch.from_numpy(np.column_stack([is_verb, tags]))


def roles_of(sentences: Sequence[Sentence]) -> list[str]:
    return sorted({link.role for sentence in sentences for link in sentence.links or ()})


def by_length(lengths: Sequence[float], size: int) -> list[list[int]]:
    """Batches of indices, sorted by length."""
    order = np.argsort(lengths, kind="stable").tolist()
    return [order[start : start + size] for start in range(0, len(order), size)]


def _shuffled_batches(texts: Sequence[str], rng: random.Random) -> list[list[int]]:
    batches = by_length([len(text) * rng.uniform(0.8, 1.2) for text in texts], BATCH)
    return rng.sample(batches, len(batches))
