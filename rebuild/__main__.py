"""Rebuild the bundled model, or cross-validate its states."""

import argparse
import random
import statistics
from collections.abc import Sequence
from pathlib import Path

from pyrecipe.actions.model.loading import BUNDLED
from pyrecipe.text import Sentence
from rebuild import corpora, student
from rebuild.augmentation import substitutions
from rebuild.distillation import DistillationSet
from rebuild.teacher_outputs import run_teachers

_GOLD_WEIGHT = 2  # How often an epoch visits a sentence that people labelled.


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m rebuild", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="the folder of public data that docs/accuracy.md describes")
    add("--out", type=Path, default=BUNDLED, help="default: the package's own folder")
    add("--cache", type=Path, default=Path("build"), help="for the teachers' outputs")
    add("--bfloat16", action="store_true", help="for the teachers; faster with AVX512-BF16 or AMX")
    add("--folds", type=int, help="write nothing, and score the states on this many folds")
    arguments = parser.parse_args()

    labelled = corpora.risec(arguments.data) + corpora.ricoreca(arguments.data)
    unlabelled, openpi = corpora.wikibooks(arguments.data), corpora.openpi(arguments.data)
    unlabelled += substitutions(labelled)
    outputs = run_teachers(
        labelled, unlabelled + openpi, arguments.cache, bfloat16=arguments.bfloat16
    )
    dataset = DistillationSet(outputs, labelled * _GOLD_WEIGHT + unlabelled)
    if arguments.folds:
        _cross_validate(dataset, openpi, arguments.folds)
    else:
        student.write(student.train(dataset.with_states(openpi)), arguments.out)


def _cross_validate(dataset: DistillationSet, openpi: Sequence[Sentence], folds: int) -> None:
    """Prints the states' F1. Each fold's articles are kept from the state teacher and student."""
    articles = sorted({sentence.recipe or "" for sentence in openpi})
    random.Random(0).shuffle(articles)
    scores = []
    for fold in range(folds):
        held_out = articles[fold::folds]
        model = student.train(dataset.with_states([s for s in openpi if s.recipe not in held_out]))
        scores.append(model.evaluate([s for s in openpi if s.recipe in held_out])["states"])
        print(f"fold {fold + 1}: {100 * scores[-1]['micro_f1']:.1f}", flush=True)
    labels = [label for score in scores for label in score["labels"].values()]
    sizes = [label["given"] + label["predicted"] for label in labels]
    f1 = statistics.fmean([label["f1"] for label in labels], sizes)
    error = statistics.stdev(score["micro_f1"] for score in scores) / folds**0.5
    print(f"state micro F1 {100 * f1:.1f}, with a standard error of {100 * error:.1f}")


if __name__ == "__main__":
    main()
