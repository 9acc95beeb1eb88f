"""`pyrecipe predict` from a file to JSON Lines: beside its peers, at start-up, and at scale."""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pyrecipe.text import Recipe, records

ROOT = Path(__file__).parents[1]
PYRECIPE = [sys.executable, "-m", "pyrecipe"]
PREDICT = [*PYRECIPE, "predict", "--format", "jsonl"]

# The sentences that each peer reads, drawn at random: some seconds' worth.
SAMPLES = {
    "spaCy": 3_000,
    "spaCy, tagger only, all cores": 20_000,
    "RoBERTa": 600,
    "RoBERTa, bfloat16": 1_500,
}


def run(*command: str | Path) -> tuple[float, float]:
    """Seconds from start to exit, and the peak memory of the largest process in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def sentences_of(path: Path) -> list[str]:
    return [s.text for each in records(path) if isinstance(each, Recipe) for s in each.sentences()]


def against_peers(path: Path, spacy_python: str, scratch: Path) -> None:
    texts = sentences_of(path)
    ours = len(texts) / statistics.median(run(*PREDICT, path)[0] for _ in range(3))
    print(f"\n| {path.name}, {len(texts):,} sentences | sentences a second | we are faster by |")
    print(f"| --- | --- | --- |\n| pyrecipe | {ours:,.0f} | |")
    for peer, count in SAMPLES.items():
        sample = random.Random(0).sample(texts, min(count, len(texts)))
        (file := scratch / "sample.jsonl").write_text(
            "".join(json.dumps({"text": text}) + "\n" for text in sample)
        )
        python = spacy_python if peer.startswith("spaCy") else sys.executable
        command = [python, "-m", "benchmarks.reading_peers", peer, str(file)]
        result = subprocess.run(command, capture_output=True, text=True, check=True, cwd=ROOT)
        rate = len(sample) / float(result.stderr.splitlines()[-1])
        print(f"| {peer} | {rate:,.0f} | {ours / rate:,.1f}x |", flush=True)


def by_format(path: Path) -> None:
    print("\n| format | seconds |\n| --- | --- |")
    for style in "jsonl", "csv", "table", "html":
        print(f"| {style} | {run(*PYRECIPE, 'predict', '--format', style, path)[0]:.1f} |")


def at_start() -> None:
    commands: dict[str, list[str]] = {
        "pyrecipe --help": [*PYRECIPE, "--help"],
        "import torch": [sys.executable, "-c", "import torch"],
        "pyrecipe predict lasagne.html": [*PYRECIPE, "predict", f"{ROOT}/examples/lasagne.html"],
    }
    rounds = [[run(*command)[0] for command in commands.values()] for _ in range(7)]
    print("\n| command | seconds |\n| --- | --- |")
    for name, seconds in zip(commands, zip(*rounds, strict=True), strict=True):
        print(f"| `{name}` | {statistics.median(seconds):.2f} |")


def at_scale(path: Path, scratch: Path) -> None:
    print("\n| input | seconds | peak MB |\n| --- | --- | --- |")
    for copies in 1, 10:
        with (file := scratch / "copies.jsonl").open("wb") as out:
            out.writelines([path.read_bytes()] * copies)
        seconds, megabytes = run(*PREDICT, file)
        print(f"| {copies} x {path.name} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", type=Path, help="JSON Lines of recipes")
    parser.add_argument("--spacy", default=sys.executable, help="a Python with en_core_web_sm")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        against_peers(arguments.recipes, arguments.spacy, Path(folder))
        by_format(arguments.recipes)
        at_start()
        at_scale(arguments.recipes, Path(folder))
