"""What int8 weights cost: in a layer's outputs, and in a trained model's score."""

import argparse
import copy
from pathlib import Path

import torch

import pyrecipe
from pyrecipe.nn import GRU


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="default: the bundled one")
    parser.add_argument("sentences", type=Path, help="labelled sentences to score it on")
    arguments = parser.parse_args()

    torch.manual_seed(0)
    for hidden in 256, 1600:
        layer, input = GRU(hidden, hidden), torch.randn(512, 8, hidden)
        exact = layer(input)[0]
        error = layer.freeze(int8=True)(input)[0] - exact
        early, late = (
            error[part].norm() / exact[part].norm() for part in (slice(16), slice(-16, None))
        )
        print(f"hidden {hidden}: error {early:.2%} at first, {late:.2%} after 500 steps")

    model = pyrecipe.load(arguments.model)
    rounded = copy.deepcopy(model)
    for name, layer in model.named_modules():
        if isinstance(layer, GRU):
            rounded.set_submodule(name, layer.freeze(int8=True))
    for name, each in ("float32", model), ("int8", rounded):
        scores = each.evaluate(arguments.sentences)["actions"]
        print(f"{name}: action micro F1 {scores['micro_f1']:.1%}")
    pairs = list(
        zip(
            *(each.predict(pyrecipe.read(arguments.sentences)) for each in (model, rounded)),
            strict=True,
        )
    )
    changed = sum(any(a[kind] != b[kind] for kind in ("actions", "states")) for a, b in pairs)
    print(f"{changed} of {len(pairs)} sentences get other labels")


if __name__ == "__main__":
    main()
