"""Time `pyrecipe train` on the public corpora against another version, and score both models.

The two take turns, seed by seed. This version scores every model, on files that neither has seen.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean

import pyrecipe

TRAINING = "recipes/wikibooks.jsonl", "actions/risec-train.jsonl", "actions/ricoreca.jsonl"
SCORES = {
    "actions/risec-dev.jsonl": ("actions", "foods", "tools", "links"),
    "states/openpi-food.jsonl": ("states",),
}


def train(version: Path, files: list[Path], out: Path, *options: str) -> float:
    """Runs the command of the package in the folder `version`, and returns its seconds."""
    command = [sys.executable, "-m", "pyrecipe", "train", *files, "--out", out, "--quiet", *options]
    environment = os.environ | {"PYTHONPATH": str(version)}
    start = time.perf_counter()
    subprocess.run(command, check=True, cwd=out.parent, env=environment)
    return time.perf_counter() - start


def measure(version: Path, data: Path, seed: int) -> list[float]:
    """Returns the seconds of a run, and then its model's scores."""
    with tempfile.TemporaryDirectory() as folder:
        warm, out, files = Path(folder, "warm"), Path(folder, "model"), [data / n for n in TRAINING]
        train(version, files[-1:], warm, "--epochs", "1")  # Fills numba's cache and Python's.
        figures = [train(version, files, out, "--seed", str(seed))]
        model = pyrecipe.load(out)
    for name, kinds in SCORES.items():
        scores = model.evaluate(data / name)
        figures += [100 * scores[kind]["micro_f1"] for kind in kinds]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with actions/, recipes/ and states/")
    parser.add_argument("peer", type=Path, help="the folder that holds the other built package")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    arguments = parser.parse_args()
    if not (arguments.peer / "pyrecipe" / "__init__.py").is_file():
        parser.error(f"{arguments.peer} holds no package named pyrecipe")
    versions = {"peer": arguments.peer.resolve(), "ours": Path(pyrecipe.__file__).parents[1]}
    kinds = [kind for each in SCORES.values() for kind in each]
    print("| version | seed | seconds |", " | ".join(kinds), "|")
    print("| --- " * (3 + len(kinds)) + "|")
    seconds: dict[str, list[float]] = {name: [] for name in versions}
    for seed in arguments.seeds:
        for name in sorted(versions, reverse=seed % 2 == 0):
            figures = measure(versions[name], arguments.data.resolve(), seed)
            seconds[name].append(figures[0])
            print(f"| {name} | {seed} |", " | ".join(f"{x:.1f}" for x in figures), "|", flush=True)
    print(f"\nOurs is {fmean(seconds['peer']) / fmean(seconds['ours']):.2f} times as fast.")


if __name__ == "__main__":
    main()
