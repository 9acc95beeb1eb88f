"""Kills training at random moments, and checks what is left. test_faults.py runs this.

Each run is a fork of this process, which has imported everything and starts no threads.
"""

import contextlib
import io
import itertools
import json
import os
import random
import shutil
import signal
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

import pyrecipe
from pyrecipe.actions.settings import PRESETS
from pyrecipe.actions.training import checkpointer
from pyrecipe.cli import main

# Each has the arguments of its run, and whether an earlier run is in its folder.
SCENARIOS = {
    "plain": (["sentences.jsonl"], False),
    "tagger": (["sentences.jsonl", "recipes.jsonl", "--labeller", "tagger"], False),
    "overwrite": (["sentences.jsonl", "recipes.jsonl", "--labeller", "tagger"], True),
    "start from": (["sentences.jsonl", "--start-from", "earlier", "--action-set", "closed"], False),
    "paper": (["sentences.jsonl", "--preset", "paper"], False),
}
SIZES = {"hidden_sizes": (4,), "head_size": 4, "embedding_size": 4}
SCHEDULE = {"epochs": 3, "batch_size": 16, "min_steps": 1, "min_valid": 1}


def train(arguments, out, *options):
    """The command's status and its messages."""
    with contextlib.redirect_stderr(io.StringIO()) as messages:
        return main(["train", *arguments, "--out", out, "--quiet", *options]), messages.getvalue()


def before_each_change(call):
    """Calls `call(function's name, its arguments)` before each change to the disk."""

    def wrap(name):
        function = getattr(os, name)
        setattr(os, name, lambda *a, **k: (call(name, a), function(*a, **k))[1])

    for name in "fsync", "replace", "unlink":
        wrap(name)


def start(arguments, options, on_change):
    if child := os.fork():
        return child
    try:
        before_each_change(on_change)
        os._exit(train(arguments, "run", *options)[0])
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def dying_at(change, share):
    counter = itertools.count()

    def on_change(name, arguments):
        if next(counter) == change:
            if name == "fsync":  # As if only a part of the file had been written.
                os.ftruncate(arguments[0], int(share * os.fstat(arguments[0]).st_size))
            os.kill(os.getpid(), signal.SIGKILL)

    return on_change


def description(folder):
    """Of the model, which must load. It names the weights by their SHA-256."""
    pyrecipe.load(folder)
    return Path(folder, "model.json").read_bytes()


class Scenario:
    def __init__(self, arguments, replaces):
        self.arguments, self.replaces = arguments, replaces
        self.options = ["--overwrite"] if replaces else []
        self.clear()
        began = time.perf_counter()
        assert os.waitpid(start(arguments, self.options, self.record), 0)[1] == 0
        self.seconds = time.perf_counter() - began
        self.changes = len(Path("changes").read_text().splitlines())
        self.model, self.files = description("run"), sorted(Path("run").iterdir())

    def clear(self):
        shutil.rmtree("run", ignore_errors=True)
        Path("changes").write_text("")
        if self.replaces:
            shutil.copytree("earlier", "run")

    def record(self, name, arguments):
        with Path("changes").open("a") as file:
            print(name, *arguments, file=file)

    def kill(self, draw, in_a_save):
        """Whether the run was still going."""
        self.clear()
        die = dying_at(draw.randrange(self.changes) if in_a_save else None, draw.random())
        child = start(self.arguments, self.options, lambda *c: (self.record(*c), die(*c)))
        if not in_a_save:
            time.sleep(draw.uniform(0, self.seconds))
            os.kill(child, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0

    def check(self):
        made = Path("changes").read_text().splitlines()[:-1]  # The last may not have happened.
        has_model = self.replaces or any(change.endswith("model.json") for change in made)
        left = description("run") if has_model else None
        status, message = train(self.arguments, "run", "--resume")
        if status and self.replaces:  # It had no epoch yet, so the earlier run is still there.
            assert "cannot resume" in message
            assert left == description("earlier")
            checkpoints = (Path(f, "checkpoint.safetensors") for f in ("run", "earlier"))
            assert len(set(map(Path.read_bytes, checkpoints))) == 1
            status, message = train(self.arguments, "run", "--overwrite")
        assert (status, message) == (0, "")
        assert description("run") == self.model
        assert sorted(Path("run").iterdir()) == self.files


def kill_runs(count):
    for name, preset in PRESETS.items():  # The tagger takes its settings from here.
        PRESETS[name] = preset.replace(**SIZES, **SCHEDULE)
    checkpointer.draw_curve = lambda log: b"pyrecipe"
    assert train(SCENARIOS["tagger"][0], "earlier", "--seed", "1") == (0, "")
    scenarios = {name: Scenario(*scenario) for name, scenario in SCENARIOS.items()}
    kills, seeds = Counter(), itertools.count()
    while kills.total() < count:
        seed = next(seeds)
        draw, name = random.Random(seed), list(scenarios)[kills.total() % len(scenarios)]
        in_a_save = draw.random() < 0.6
        print(f"seed {seed}: {name}", file=sys.stderr)
        if scenarios[name].kill(draw, in_a_save):
            kills["in a save" if in_a_save else "at any time"] += 1
        scenarios[name].check()
    return kills


if __name__ == "__main__":
    print(json.dumps(kill_runs(int(sys.argv[1]))))
