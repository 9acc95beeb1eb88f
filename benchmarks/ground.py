"""Grounding's speed, its score on rooms set aside, and what each part of the method adds.

python -m benchmarks.ground speed|set-aside|ablation DEMOS
"""

import json
import statistics
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pyrecipe.ground
from pyrecipe.cli.ground_tables import show_scores
from pyrecipe.ground.evaluation.cross_validation import SYSTEMS, compare, cross_validate, trained
from pyrecipe.ground.semantics.parameters import Method
from pyrecipe.ground.tasks import read_demonstrations

SET_ASIDE = ("7", "8")  # no rule was written against these rooms' texts
SCALE = 10


def enlarged(record):
    """The task in a room with ten times the objects: copies of all that can be moved or laid on."""
    objects, atoms = dict(record["objects"]), list(record["states"][0])
    copied = [n for n, can in objects.items() if {"IsGraspable", "IsPlaceableOn"} & {*can}]
    copied = [name for name in copied if not name.startswith(("Stove", "Sink", "Tv_"))]
    for number in range((SCALE - 1) * len(objects)):
        name = copied[number % len(copied)]
        copy = f"{name.split('_')[0]}_{100 + number}"
        objects[copy] = objects[name]
        own = (atom.split() for atom in record["states"][0])
        atoms += [f"{first} {copy} {last}" for first, subject, last in own if subject == name]
    return record | {"objects": objects, "states": [atoms]}


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def speed(path):
    records = [json.loads(line) for line in Path(path).read_text().splitlines()]
    seconds, model = timed(pyrecipe.ground.train, records)
    print(f"training on {len(records)} demonstrations: {seconds:.0f} s")
    for label, tasks in {
        "a paragraph": records,
        f"a paragraph, {SCALE} times the objects": [enlarged(record) for record in records[::6]],
    }.items():
        times = [1000 * timed(list, model.run_tasks([task]))[0] for task in tasks]
        print(f"{label}: median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")
    command = [sys.executable, "-m", "pyrecipe", "ground", "run", "--room", "kitchen", "--text"]
    for text in ("Boil water.", "Put a chilled plate on the table."):  # The second runs the GRU.
        starts = [timed(subprocess.check_output, [*command, text])[0] for _ in range(31)]
        print(f'the whole `ground run` command, "{text}": {statistics.median(starts):.2f} s')


def set_aside(path):
    tasks = read_demonstrations(path)
    training = [task for task in tasks if not task.room_name.endswith(SET_ASIDE)]
    test = [task for task in tasks if task.room_name.endswith(SET_ASIDE)]
    show_scores(compare([(training, test)], SYSTEMS))


def ablation(path):
    systems = {"default model": trained(Method())}
    for part in ("habits", "retrieval", "extra_features", "anchored", "starter"):
        systems[f"--no-{part.replace('_', '-')}"] = trained(replace(Method(), **{part: False}))
    show_scores(cross_validate(read_demonstrations(path), systems=systems))


if __name__ == "__main__":
    {"speed": speed, "set-aside": set_aside, "ablation": ablation}[sys.argv[1]](sys.argv[2])
