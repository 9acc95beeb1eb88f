"""Finds a motif in DNA reads of different lengths: token ids, `lengths=`, and streaming.

`OneHotGRU` reads the bases' ids directly, and never touches the padding.
"""

import torch
from torch import Tensor, nn

from pyrecipe.nn import OneHotGRU

BASES, MOTIF = "ACGT", "TATAAT"


def encode(bases: str) -> Tensor:
    return torch.tensor([BASES.index(base) for base in bases])


def draw(batch: int, longest: int = 40) -> tuple[Tensor, Tensor, Tensor]:
    """Padded reads, their lengths, and whether the motif was put into each."""
    reads = torch.randint(len(BASES), (batch, longest))
    lengths = torch.randint(len(MOTIF), longest + 1, (batch,))
    starts = (torch.rand(batch) * (lengths - len(MOTIF) + 1)).long()
    places = starts[:, None] + torch.arange(len(MOTIF))
    planted = reads.scatter(1, places, encode(MOTIF).expand(batch, -1))
    has_motif = torch.rand(batch, 1) < 0.5
    return torch.where(has_motif, planted, reads), lengths, has_motif


def main() -> None:
    torch.manual_seed(0)
    gru, head = OneHotGRU(len(BASES), 48, batch_first=True), nn.Linear(48, 1)
    optimizer = torch.optim.AdamW([*gru.parameters(), *head.parameters()], lr=0.01)
    for _ in range(400):
        reads, lengths, has_motif = draw(64)
        logits = head(gru(reads, lengths=lengths)[1][0])
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, has_motif.float()).backward()
        optimizer.step()

    gru.eval()
    with torch.inference_mode():
        frozen, state = gru.freeze(), None
        for base in "GCCG" + MOTIF + "GC":  # One base at a time, as a sequencer gives them.
            _, state = frozen.step(encode(base)[0], state)
            print(f"{base} {head(state).sigmoid().item():.2f}")

        reads, lengths, has_motif = draw(1000)
        found = head(gru(reads, lengths=lengths)[1][0]) > 0
    print(f"error rate {(found != has_motif).float().mean():.3f}; a coin gives 0.5")


if __name__ == "__main__":
    main()
