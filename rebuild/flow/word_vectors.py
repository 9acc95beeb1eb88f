"""Chooses the flow model's words, and gives each a first vector from a pretrained encoder."""

from collections import Counter
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from pyrecipe.text import tokenize
from rebuild.flow.network import EMBEDDING

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def common_words(texts: Iterable[str]) -> list[str]:
    """Returns the words that occur three times or more, after an empty one for all the others."""
    counts = Counter(token for text in texts for token in tokenize(text))
    return ["", *(word for word, times in counts.most_common() if times > 2)]


@torch.no_grad()
def word_vectors(words: Sequence[str]) -> Tensor:
    """Returns the principal components of the encoder's vector for each word alone."""
    tokenizer, encoder = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    parts = []
    for start in range(0, len(words), 256):
        pieces = tokenizer(list(words[start : start + 256]), padding=True, return_tensors="pt")
        states = encoder(**pieces).last_hidden_state
        parts.append((states * pieces["attention_mask"][..., None]).sum(1))
    vectors = torch.nn.functional.normalize(torch.cat(parts))
    vectors -= vectors.mean(0)
    vectors = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:EMBEDDING].T
    return 0.6 * vectors / vectors.std()
