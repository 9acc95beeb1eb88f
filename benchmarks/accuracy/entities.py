"""Train with default settings on the wet-lab protocols, and score their dev folder by type."""

import argparse
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import pyrecipe
from pyrecipe.text import Entity, Sentence, token_spans

LONGEST_PHRASE = 8  # tokens, in the peer's dictionary


def phrases(text: str) -> dict[tuple[int, int], str]:
    spans = token_spans(text)
    return {
        (start, end): text[start:end].lower()
        for index, (start, _) in enumerate(spans)
        for _, end in spans[index : index + LONGEST_PHRASE]
    }


def dictionary_f1(train: Sequence[Sentence], dev: Sequence[Sentence]) -> float:
    """Scores a peer that gives each phrase its commonest label in training, the longest first."""
    labels = defaultdict[str, Counter[str]](Counter)
    for sentence in train:
        given = {entity[:2]: entity.type for entity in sentence.entities}
        for span, words in phrases(sentence.text).items():
            labels[words][given.get(span, "")] += 1
    right = total = 0
    for sentence in dev:
        found, candidates = [], phrases(sentence.text)
        for start, end in sorted(candidates, key=lambda span: span[0] - span[1]):
            name = next(iter(labels[candidates[start, end]].most_common(1)), ("",))[0]
            if name and all(end <= other.start or other.end <= start for other in found):
                found.append(Entity(start, end, name))
        right += len({*found} & {*sentence.entities})
        total += len(found) + len(sentence.entities)
    return 2 * right / total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder or archive with train/ and dev/ in it")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    sentences = pyrecipe.read(arguments.corpus)
    train, dev = ([s for s in sentences if s.split == split] for split in ("train", "dev"))

    print("| | seconds | CPU seconds | span F1 | precision | recall |\n" + "| --- " * 6 + "|")
    print(f"| dictionary | | | {100 * dictionary_f1(train, dev):.1f} | | |", flush=True)
    runs = []
    for seed in range(arguments.seeds):
        start, cpu_start = time.perf_counter(), time.process_time()
        model = pyrecipe.Trainer(seed=seed, verbose=False).fit(train)  # It never sees `dev`.
        times = f"{time.perf_counter() - start:.0f} | {time.process_time() - cpu_start:.0f}"
        runs.append(scores := model.evaluate(dev)["entities"])
        rates = (f"{100 * scores[key]:.1f}" for key in ("micro_f1", "precision", "recall"))
        print(f"| seed {seed} | {times} | {' | '.join(rates)} |", flush=True)

    print("\n| type | given | span F1, mean of the seeds |\n" + "| --- " * 3 + "|")
    given = Counter(entity.type for sentence in dev for entity in sentence.entities)
    for name, count in given.most_common():
        print(f"| {name} | {count:,} | {100 * fmean(r['types'][name]['f1'] for r in runs):.1f} |")


if __name__ == "__main__":
    main()
