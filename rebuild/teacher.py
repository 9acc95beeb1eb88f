"""The teacher of verbs, spans and states: a pretrained encoder, fine-tuned to tag tokens."""

import random
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from rich.progress import track
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from pyrecipe.actions.data.span_tags import UNKNOWN
from pyrecipe.text import Sentence, token_spans
from rebuild import tags

ENCODER = "FacebookAI/roberta-base"
_BATCH = 24
_FROZEN_LAYERS = 4  # Of twelve. They need no backward pass, which saves a quarter of the time.
_VERB_WEIGHT = 3.0  # Of its tag and its states, which are few among the tags and matter most.


class Teacher(nn.Module):
    """Gives each token a logit for each of the `tags`."""

    def __init__(self, roles: Sequence[str], *, bfloat16: bool = False) -> None:
        super().__init__()
        self.roles, self.bfloat16 = list(roles), bfloat16
        self.tokenizer = AutoTokenizer.from_pretrained(ENCODER)
        self.encoder = AutoModel.from_pretrained(ENCODER, add_pooling_layer=False)
        self.encoder.embeddings.requires_grad_(False)
        frozen = self.encoder.encoder.layer[:_FROZEN_LAYERS].requires_grad_(False)
        for layer in frozen.modules():
            if bfloat16 and isinstance(layer, nn.Linear):
                layer.bfloat16()  # Once, where autocast would do it at every step.
        self.tag = nn.Linear(self.encoder.config.hidden_size, tags.width(roles))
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
        """Visits each of `sentences` once, so the list says how much each corpus weighs."""
        texts = [sentence.text for sentence in sentences]
        targets = [torch.from_numpy(tags.known_tags(each, self.roles)) for each in sentences]
        batches = _shuffled_batches(texts, random.Random(0))
        optimizer = torch.optim.AdamW(
            [
                {"params": self.encoder.encoder.parameters(), "lr": 8e-5},
                {"params": self.tag.parameters(), "lr": 2e-3},
            ],
            fused=True,
        )
        schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 16, len(batches))
        self.train()
        for layer in self.encoder.modules():
            if isinstance(layer, nn.Dropout):
                layer.p = 0  # A CPU draws its masks slowly, and a few passes overfit little.
        for batch in track(batches, "fine-tuning the teacher"):
            target = torch.cat([targets[index] for index in batch])
            weight = (target != UNKNOWN).float()
            weight[:, tags.VERB] *= _VERB_WEIGHT
            weight[:, tags.CHANGES] *= _VERB_WEIGHT
            logits = self([texts[index] for index in batch])
            loss = binary_cross_entropy_with_logits(logits, target.float(), weight, reduction="sum")
            optimizer.zero_grad()
            (loss / _BATCH).backward()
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


def by_length(lengths: Sequence[float], size: int) -> list[list[int]]:
    """Batches of indices, sorted by length."""
    order = np.argsort(lengths, kind="stable").tolist()
    return [order[start : start + size] for start in range(0, len(order), size)]


def _shuffled_batches(texts: Sequence[str], rng: random.Random) -> list[list[int]]:
    batches = by_length([len(token_spans(text)) + rng.uniform(0, 2) for text in texts], _BATCH)
    return rng.sample(batches, len(batches))
