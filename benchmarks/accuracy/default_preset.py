"""Train the default preset on the public corpora, and score it on RISeC's dev split."""

import argparse
import time
from pathlib import Path

import pyrecipe


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with actions/ and recipes/")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--labeller", default="auto")
    arguments = parser.parse_args()
    data = arguments.data
    files = ["recipes/wikibooks.jsonl", "actions/risec-train.jsonl", "actions/ricoreca.jsonl"]
    measures = ["micro_f1", "macro_f1", "exact_match", "one_missing"]

    def show(name: str, seconds: str, scores: dict[str, float]) -> None:
        cells = [name, seconds, *(f"{100 * scores[measure]:.1f}" for measure in measures)]
        print("|", " | ".join(cells), "|", flush=True)

    print("| | seconds | micro F1 | macro F1 | exact match | at most one missing |")
    print("| --- " * 6 + "|")
    for seed in range(arguments.seeds):
        start = time.perf_counter()
        trainer = pyrecipe.Trainer(seed=seed, labeller=arguments.labeller)
        model = trainer.fit([data / name for name in files])
        seconds = time.perf_counter() - start
        scores = model.evaluate(data / "actions/risec-dev.jsonl")["actions"]
        show(f"seed {seed}", f"{seconds:.0f}", scores)
    show("empty prediction", "", scores["empty"])


if __name__ == "__main__":
    main()
