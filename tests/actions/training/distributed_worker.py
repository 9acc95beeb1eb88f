"""A process that test_distributed.py starts. It runs each job, and records how that ended."""

import contextlib
import io
import itertools
import json
import math
import os
import sys
import warnings
from pathlib import Path
from unittest import mock

import pyrecipe
from pyrecipe.actions.training.step import TrainStep
from pyrecipe.errors import PyrecipeError


def run(folder, data, settings, out=None, resume=False, save=None, poisoned_step=None):
    loss, steps = TrainStep.loss, itertools.count(1)

    def poisoned(step, batch):
        return loss(step, batch) * (math.nan if next(steps) == poisoned_step else 1)

    trainer = pyrecipe.Trainer(**settings)
    with mock.patch.object(TrainStep, "loss", poisoned):
        model = trainer.fit(data, out=out and folder / out, resume=resume)
    if save:
        model.save(folder / save)
    weights = {name: weight.tolist() for name, weight in model.state_dict().items()}
    return {"weights": weights, "losses": [row["loss"] for row in trainer.log]}


def main(folder, rank):
    warnings.simplefilter("error")
    results = {}
    for name, job in json.loads((folder / "jobs.json").read_text()).items():
        changes = job.pop("in process 1", {})
        with contextlib.redirect_stderr(io.StringIO()) as report:
            try:
                results[name] = run(folder, **job | (changes if rank == 1 else {}))
            except PyrecipeError as error:
                results[name] = {"error": str(error)}
        results[name]["report"] = report.getvalue()
    (folder / f"results-{rank}.json").write_text(json.dumps(results))


if __name__ == "__main__":
    with mock.patch("pyrecipe.actions.training.checkpointer.draw_curve", return_value=b"pyrecipe"):
        main(Path(sys.argv[1]), int(os.environ["RANK"]))
