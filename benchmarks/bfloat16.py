"""A layer's two passes under CPU autocast, beside our float32 and torch under autocast."""

import argparse
from collections.abc import Callable
from itertools import product
from statistics import geometric_mean

import torch

import pyrecipe.nn
from benchmarks.grid.timing import seconds
from pyrecipe.ops.diagnosis import diagnose

SHAPES = (16, 80), (48, 40), (128, 20)  # Sequences and steps.
ROUNDS = 2


def both_passes(
    layer: torch.nn.RNNBase, input: torch.Tensor, autocasts: bool
) -> Callable[[], None]:
    def call() -> None:
        with torch.autocast("cpu", torch.bfloat16, enabled=autocasts):
            output = layer(input)[0]
        torch.autograd.grad(output, [input, *layer.parameters()], output.detach())

    return call


def times(kind: str, hidden: int, batch: int, steps: int) -> list[float]:
    """Returns the seconds of our autocast, our float32 and torch's autocast, taken in turns."""
    ours, torchs = (getattr(module, kind)(hidden, hidden) for module in (pyrecipe.nn, torch.nn))
    input = torch.randn(steps, batch, hidden, requires_grad=True)
    sides = (ours, True), (ours, False), (torchs, True)
    calls = [both_passes(layer, input, autocasts) for layer, autocasts in sides]
    rounds = [list(map(seconds, calls)) for _ in range(ROUNDS)]
    return [min(side) for side in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hidden", type=int, nargs="+", default=[512, 768, 1280])
    sizes = parser.parse_args().hidden
    print(f"{dict(diagnose())['cpu bfloat16']}; {torch.get_num_threads()} threads\n")
    print("| layer | hidden, batch, steps | ms | over our float32 | over torch under autocast |")
    print("| --- " * 5 + "|")
    for kind in "GRU", "LSTM":
        ratios = []
        for hidden, (batch, steps) in product(sizes, SHAPES):
            ours, *peers = times(kind, hidden, batch, steps)
            ratios.append([peer / ours for peer in peers])
            cells = " | ".join(f"{ratio:.2f}x" for ratio in ratios[-1])
            print(
                f"| {kind} | {hidden}, {batch}, {steps} | {ours * 1e3:.1f} | {cells} |", flush=True
            )
        means = " | ".join(f"{geometric_mean(each):.2f}x" for each in zip(*ratios, strict=True))
        print(f"| {kind} | geometric mean | | {means} |")


if __name__ == "__main__":
    main()
