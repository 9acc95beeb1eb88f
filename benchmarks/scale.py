"""Train for one epoch on ever more copies of a file of recipes, and show the memory and time.

Memory is the peak of what the system cannot take back: anonymous pages, not mapped files. It is
read from /proc, so this needs Linux.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path


def write_copies(recipes: Path, copies: int, path: Path) -> None:
    """Each copy has its own titles, so that it counts as other recipes."""
    with path.open("w") as out:
        for copy in range(copies):
            with recipes.open("rb") as lines:
                for recipe in map(json.loads, lines):
                    print(json.dumps(recipe | {"title": f"{recipe.get('title')} {copy}"}), file=out)


def anonymous_bytes(pid: int) -> int:
    found = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return 1024 * int(found[1]) if found else 0


def temporary_bytes(pid: int) -> int:
    """Of the open files that have no name."""
    sizes = {}
    with suppress(OSError):  # The process may end, or close a file, meanwhile.
        for file in map(Path.stat, Path(f"/proc/{pid}/fd").iterdir()):
            if not file.st_nlink:
                sizes[file.st_ino] = file.st_size
    return sum(sizes.values())


def measure(data: Path, out: Path) -> list[str]:
    command = [sys.executable, "-m", "pyrecipe", "train", data, "--out", out, "--epochs", "1"]
    start, memory, disk = time.perf_counter(), 0, 0
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            memory = max(memory, anonymous_bytes(process.pid))
            disk = max(disk, temporary_bytes(process.pid))
            time.sleep(0.05)
        report = process.communicate()[1]
    seconds = time.perf_counter() - start
    counts = re.search(r"(\S+) sentences to learn from, (\S+) to validate on", report)
    if process.returncode or not counts:
        sys.exit(report)
    epoch = json.loads((out / "training-log.jsonl").read_text())["seconds"]
    figures = memory / 1e6, disk / 1e6, epoch, seconds - epoch
    return [*counts.groups(), *(f"{figure:.0f}" for figure in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", type=Path, help="recipes as JSON Lines")
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 4])
    arguments = parser.parse_args()
    print(
        "| copies | learned from | validated on | memory, MB | disk, MB | epoch, s | all else, s |"
    )
    print("| --- " * 7 + "|")
    for copies in arguments.copies:
        with tempfile.TemporaryDirectory() as folder:
            data = Path(folder) / "recipes.jsonl"
            write_copies(arguments.recipes, copies, data)
            cells = measure(data, Path(folder) / "model")
        print(f"| {copies} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
