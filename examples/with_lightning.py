"""A Lightning module that was written for torch's GRU, converted by one call.

It forecasts the next value of noisy sine waves. Needs `pip install lightning`.
"""

import lightning
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader

import pyrecipe.nn


class Forecaster(lightning.LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.gru = nn.GRU(1, 32, num_layers=2, batch_first=True)
        self.head = nn.Linear(32, 1)

    def forward(self, waves: Tensor) -> Tensor:
        return self.head(self.gru(waves)[0])

    def training_step(self, waves: Tensor) -> Tensor:
        return nn.functional.mse_loss(self(waves[:, :-1]), waves[:, 1:])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), lr=0.01)


def draw(count: int, length: int = 40) -> Tensor:
    frequency, phase = 0.5 + torch.rand(count, 1), 2 * torch.pi * torch.rand(count, 1)
    waves = torch.sin(frequency * torch.arange(length) + phase)
    return (waves + 0.05 * torch.randn_like(waves)).unsqueeze(2)


def main() -> None:
    torch.manual_seed(0)
    model = pyrecipe.nn.convert(Forecaster())
    trainer = lightning.Trainer(max_epochs=4, devices=1, logger=False, enable_checkpointing=False)
    trainer.fit(model, DataLoader(draw(1024), batch_size=32, shuffle=True))

    waves = draw(256)
    with torch.inference_mode():
        error = model.eval().training_step(waves)
    repeating = waves.diff(dim=1).square().mean()
    print(f"squared error {error:.4f}; repeating the last value gives {repeating:.4f}")


if __name__ == "__main__":
    main()
