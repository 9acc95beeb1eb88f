"""int8's error and speed where some features, states or weights are far larger than the rest."""

import argparse
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from benchmarks.grid.timing import seconds
from pyrecipe import nn

LAYERS = {
    "GRU": nn.GRU,
    "LSTM": nn.LSTM,
    "projected": lambda width, hidden: nn.LSTM(width, hidden, proj_size=hidden // 2),
    "ReLU": partial(nn.RNN, nonlinearity="relu"),
}
Change = Callable[[torch.nn.RNNBase, Tensor], object]


def large_features(count: int, factor: float, is_trained: bool = False) -> Change:
    """If `is_trained`, their weights are as much smaller, as training would leave them."""

    def change(layer: torch.nn.RNNBase, input: Tensor) -> None:
        features = torch.randperm(layer.input_size)[:count]
        input[..., features] *= factor
        layer.weight_ih_l0[:, features] /= factor if is_trained else 1

    return change


def offset(size: float, varies: bool = False) -> Change:
    """Adds a constant to each feature, which the biases take away again."""

    def change(layer: torch.nn.RNNBase, input: Tensor) -> None:
        constants = size * (torch.randn if varies else torch.ones)(layer.input_size)
        input += constants
        layer.bias_ih_l0 -= layer.weight_ih_l0 @ constants

    return change


def large_column(name: str) -> Change:
    """Makes a column 300 times larger. W_hh's meets a unit that is as much smaller."""

    def change(layer: torch.nn.RNNBase, _: Tensor) -> None:
        getattr(layer, name)[:, 3] *= 300
        if name == "weight_hh_l0":
            rows = slice(3, None, layer.hidden_size)
            for weight in [layer.weight_hr_l0] if layer.proj_size else layer.parameters():
                weight[rows] /= 300

    return change


def units_of_their_own(layer: torch.nn.RNNBase, input: Tensor) -> None:
    scales = torch.logspace(-3, 3, layer.input_size)
    input *= scales
    layer.weight_ih_l0 /= scales


CHANGES: dict[str, Change] = {
    "none": lambda *_: None,
    "a feature x300, its weights /300": large_features(1, 300, is_trained=True),
    "8 features x300, their weights /300": large_features(8, 300, is_trained=True),
    "features from x0.001 to x1000, weights to match": units_of_their_own,
    "a feature x10": large_features(1, 10),
    "a feature x30": large_features(1, 30),
    "a feature x300": large_features(1, 300),
    "8 features x300": large_features(8, 300),
    "an offset of 3": offset(3),
    "an offset of 100": offset(100),
    "an offset of about 5 for each feature": offset(5, varies=True),
    "an offset of about 30 for each feature": offset(30, varies=True),
    "a column of W_ih x300": large_column("weight_ih_l0"),
    "a column of W_hh x300": large_column("weight_hh_l0"),
}


@torch.no_grad()
def changed_layer(kind: str, change: str, hidden: int) -> tuple[torch.nn.RNNBase, Tensor]:
    torch.manual_seed(0)
    layer, input = LAYERS[kind](hidden, hidden), torch.randn(20, 16, hidden)
    CHANGES[change](layer, input)
    return layer, input


@torch.no_grad()
def error_of(layer: torch.nn.RNNBase, input: Tensor) -> float:
    exact = layer(input)[0]
    return float((layer.freeze(int8=True)(input)[0] - exact).norm() / exact.norm())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hidden", type=int, default=256)
    hidden = parser.parse_args().hidden
    print(f"| change | {' | '.join(LAYERS)} | the GRU's speed over float32 |")
    print("| --- " * (len(LAYERS) + 2) + "|")
    for change in CHANGES:
        errors = [f"{error_of(*changed_layer(kind, change, hidden)):.1%}" for kind in LAYERS]
        layer, input = changed_layer("GRU", change, hidden)
        exact, rounded = (seconds(partial(layer.freeze(int8), input)) for int8 in (False, True))
        print(f"| {change} | {' | '.join(errors)} | {exact / rounded:.1f}x |")


if __name__ == "__main__":
    main()
