"""Train the paper's preset on 3,000 Wikibooks sentences with one loss, and score it.

Runs differ in nothing else: the sentences, their order and the first weights come from one seed.
As in the paper's data, the labels come from looking verbs up in a lexicon.
"""

import argparse
import random
import time
from collections.abc import Iterator
from pathlib import Path

import pyrecipe
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.settings import PRESETS
from pyrecipe.text import Recipe, tokenize

SIZES = {"train": 3000, "valid": 333, "test": 2000}
MEASURES = ["micro_f1", "exact_match", "one_missing"]


def labelled(recipes: Iterator[Recipe], count: int) -> list[dict[str, object]]:
    """`count` sentences from the next recipes, labelled by look-up."""
    lexicon, sentences = Lexicon.load(), []
    while len(sentences) < count:
        for sentence in next(recipes).sentences():
            tokens = tokenize(sentence.text)
            positions = lexicon.find_actions(tokens)
            actions = [lexicon.lemma(tokens[position]) for position in positions]
            states = list(lexicon.states(tokens, positions))
            sentences.append({"text": sentence.text, "actions": actions, "states": states})
    return sentences[:count]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with actions/ and recipes/")
    parser.add_argument("loss", choices=["tan", "cross-entropy"])
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--input-std", type=float, default=PRESETS["paper"].input_std)
    arguments = parser.parse_args()

    recipes = list(pyrecipe.read(arguments.data / "recipes/wikibooks.jsonl"))
    random.Random(0).shuffle(recipes)
    unused = iter(recipes)
    train, valid, test = (labelled(unused, count) for count in SIZES.values())
    trainer = pyrecipe.Trainer(
        "paper", loss=arguments.loss, epochs=arguments.epochs, input_std=arguments.input_std
    )
    start = time.perf_counter()
    model = trainer.fit(train, valid)
    print(f"{time.perf_counter() - start:.0f} s; kept epoch {trainer.log[-1]['kept_epoch']}\n")

    print("| set | predictor | micro F1 | exact match | at most one missing | equation 4 |")
    print("| --- " * 6 + "|")
    sets = {"Wikibooks": test, "RISeC dev": arguments.data / "actions/risec-dev.jsonl"}
    for name, data in sets.items():
        for kind, scores in model.evaluate(data).items():
            for predictor, row in {arguments.loss: scores, "empty": scores["empty"]}.items():
                rates = " | ".join(f"{100 * row[measure]:.1f}" for measure in MEASURES)
                print(f"| {name}, {kind} | {predictor} | {rates} | {row['error']:.4f} |")


if __name__ == "__main__":
    main()
