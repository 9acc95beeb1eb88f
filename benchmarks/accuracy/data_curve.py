"""Plot the default preset's action F1 on RISeC's dev split against the amount of training data."""

import argparse
import random
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure

import pyrecipe
from pyrecipe.text import Recipe, Sentence, records

SEEDS = range(3)
LABELLED_SIZES = [30, 100, 300, 1000, 2500]
PLAIN_SIZES = [30, 100, 300, 1000, 3000, 10_000]


def draw(sentences: list[Sentence], count: int, seed: int) -> list[Sentence]:
    """`count` sentences of recipes drawn at random, in the order of their files."""
    recipes = list(dict.fromkeys(sentence.recipe for sentence in sentences))
    random.Random(seed).shuffle(recipes)
    rank = {recipe: index for index, recipe in enumerate(recipes)}
    drawn = sorted(range(len(sentences)), key=lambda index: rank[sentences[index].recipe])
    return [sentences[index] for index in sorted(drawn[:count])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with actions/ and recipes/")
    parser.add_argument("--image", type=Path, default="docs/images/f1-against-data.png")
    arguments = parser.parse_args()
    actions = arguments.data / "actions"
    labelled = list(records([actions / "risec-train.jsonl", actions / "ricoreca.jsonl"]))
    recipes = records(arguments.data / "recipes/wikibooks.jsonl")
    plain = [sentence for recipe in recipes for sentence in recipe.sentences()]

    def f1(sentences: list[Sentence], count: int, seed: int) -> float:
        data = draw(sentences, count, seed)
        if sentences is plain:
            data = [Recipe(steps=(sentence.text,)) for sentence in data]
        model = pyrecipe.Trainer(seed=seed, verbose=False).fit(data)
        return 100 * model.evaluate(actions / "risec-dev.jsonl")["actions"]["micro_f1"]

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="training sentences")
    axes.set(ylabel="action micro F1, RISeC dev", title="The default preset, by amount of data")
    print("| data | sentences | mean F1 | least | most |\n" + "| --- " * 5 + "|")
    for name, sentences, sizes in [
        ("labelled by people (RISeC, RiCoRecA)", labelled, LABELLED_SIZES),
        ("plain, labelled by look-up (Wikibooks)", plain, PLAIN_SIZES),
    ]:
        runs = [[f1(sentences, size, seed) for seed in SEEDS] for size in sizes]
        mean, least, most = (list(map(function, runs)) for function in (fmean, min, max))
        axes.plot(sizes, mean, marker="o", label=name)
        axes.fill_between(sizes, least, most, alpha=0.2)
        for size, *scores in zip(sizes, mean, least, most, strict=True):
            print(f"| {name} | {size:,} |", " | ".join(f"{s:.1f}" for s in scores), "|", flush=True)
    axes.set_xticks(PLAIN_SIZES, [f"{size:,}" for size in PLAIN_SIZES])
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(arguments.image, dpi=120)


if __name__ == "__main__":
    main()
