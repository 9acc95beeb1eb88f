"""`pyrecipe predict` from a file to JSON Lines: at start-up, beside its peers, and at scale."""

import argparse
import compileall
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from pyrecipe.text import Recipe, records

ROOT = Path(__file__).parents[1]
PYRECIPE = [sys.executable, "-m", "pyrecipe"]
PREDICT = [*PYRECIPE, "predict", "--format", "jsonl"]
PARTS = ["start", "release", "formats", "scale", "peers"]

# The sentences that each peer reads, drawn at random: some seconds' worth.
SAMPLES = {
    "spaCy": 3_000,
    "spaCy, tagger only, all cores": 20_000,
    "RoBERTa": 600,
    "RoBERTa, bfloat16": 1_500,
}


def run(*command: str | Path, folder: Path = ROOT) -> tuple[float, float]:
    """Seconds from start to exit, and the peak memory of the largest process in MB.

    Python takes pyrecipe from `folder`.
    """
    start = time.perf_counter()
    process = subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, cwd=folder
    )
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
        "import torch": [sys.executable, "-c", "import torch"],
        "pyrecipe --help": [*PYRECIPE, "--help"],
        "pyrecipe predict lasagne.html": [*PYRECIPE, "predict", "examples/lasagne.html"],
    }
    rounds = [[run(*command) for command in commands.values()] for _ in range(7)]
    medians = [medians_of(runs) for runs in zip(*rounds, strict=True)]
    print("\n| command | seconds | faster by | peak MB |\n| --- | --- | --- | --- |")
    for name, (seconds, megabytes) in zip(commands, medians, strict=True):
        print(f"| `{name}` | {seconds:.2f} | {medians[0][0] / seconds:.1f}x | {megabytes:.0f} |")


def against_release(path: Path, release: Path) -> None:
    """The two take turns, so that a change in the machine's speed falls on both."""
    rounds = [[run(*PREDICT, path, folder=each) for each in (release, ROOT)] for _ in range(3)]
    medians = [medians_of(runs) for runs in zip(*rounds, strict=True)]
    print(f"\n| {path.name} | seconds | faster by | peak MB |\n| --- | --- | --- | --- |")
    for name, (seconds, megabytes) in zip(("the release", "this"), medians, strict=True):
        print(f"| {name} | {seconds:.1f} | {medians[0][0] / seconds:.2f}x | {megabytes:.0f} |")


def medians_of(runs: Sequence[tuple[float, float]]) -> list[float]:
    return [statistics.median(column) for column in zip(*runs, strict=True)]


def at_scale(path: Path, scratch: Path) -> None:
    print("\n| input | seconds | peak MB |\n| --- | --- | --- |")
    for copies in 1, 10:
        with (file := scratch / "copies.jsonl").open("wb") as out:
            for _ in range(copies):
                with path.open("rb") as source:
                    shutil.copyfileobj(source, out)
        seconds, megabytes = run(*PREDICT, file)
        print(f"| {copies} x {path.name} | {seconds:.1f} | {megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", type=Path, help="JSON Lines of recipes")
    parser.add_argument("--spacy", default=sys.executable, help="a Python with en_core_web_sm")
    parser.add_argument("--release", type=Path, help="a folder with an earlier pyrecipe, built")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    arguments = parser.parse_args()
    recipes, parts = arguments.recipes.resolve(), arguments.only
    # An installed package has its bytecode, and a checkout may not.
    for root in filter(None, (ROOT, arguments.release)):
        if not (root / "pyrecipe").is_dir():
            raise SystemExit(f"{root} has no pyrecipe in it")
        compileall.compile_dir(root / "pyrecipe", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        if "start" in parts:  # First: a child's peak memory is never below what this process has.
            at_start()
        if "release" in parts and arguments.release:
            against_release(recipes, arguments.release)
        if "formats" in parts:
            by_format(recipes)
        if "scale" in parts:
            at_scale(recipes, Path(folder))
        if "peers" in parts:
            against_peers(recipes, arguments.spacy, Path(folder))
