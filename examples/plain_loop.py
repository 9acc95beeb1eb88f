"""A plain training loop: the adding problem, with one import changed from torch's GRU.

Each step holds a number and a flag. The answer is the sum of the two flagged numbers.
"""

import torch
from torch import Tensor, nn

from pyrecipe.nn import GRU  # Was: from torch.nn import GRU


class Adder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gru = GRU(2, 32, batch_first=True)
        self.head = nn.Linear(32, 1)

    def forward(self, steps: Tensor) -> Tensor:
        _, last = self.gru(steps)
        return self.head(last[0]).squeeze(1)


def draw(batch: int, length: int = 20) -> tuple[Tensor, Tensor]:
    numbers = torch.rand(batch, length)
    flags = torch.zeros(batch, length).scatter(1, torch.rand(batch, length).topk(2).indices, 1)
    return torch.stack([numbers, flags], dim=2), (numbers * flags).sum(1)


def main() -> None:
    torch.manual_seed(0)
    model = Adder()
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01)
    for _ in range(400):
        steps, sums = draw(64)
        optimizer.zero_grad()
        nn.functional.mse_loss(model(steps), sums).backward()
        optimizer.step()

    steps, sums = draw(1000)
    with torch.inference_mode():
        error = nn.functional.mse_loss(model.eval()(steps), sums)
    print(f"squared error {error:.4f}; guessing the mean gives {sums.var():.4f}")


if __name__ == "__main__":
    main()
