"""Compares the baselines and the models by cross-validation over rooms."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from pyrecipe.errors import InputError
from pyrecipe.ground.decoding.records import Record
from pyrecipe.ground.evaluation.baselines import chance, nearest_demonstration
from pyrecipe.ground.evaluation.scorer import System, model_system, novelty, score, summary
from pyrecipe.ground.semantics.parameters import PRESETS, Method, Parameters
from pyrecipe.ground.semantics.task_parser import verbs_of
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.training.train import learn

FOLDS = 4

Split = tuple[list[Task], list[Task]]  # to train on, and to test on
Trainer = Callable[[Sequence[Task]], System]


def trained(method: Method) -> Trainer:
    """Returns the trainer for a model that uses `method`."""
    return lambda training: model_system(learn(training, method))


# The rows of the paper's table, and then our own best.
SYSTEMS: dict[str, Trainer] = {
    "chance": chance,
    "templates": lambda _: model_system(Parameters(Method(search=False))),
    "nearest demonstration": nearest_demonstration,
    "train-time lexicon only": trained(replace(PRESETS["paper"], search=False)),
    "test-time search only": trained(replace(PRESETS["paper"], anchored=False)),
    "paper's full model": trained(PRESETS["paper"]),
    "default model": trained(PRESETS["default"]),
}


def cross_validate(
    demonstrations: Sequence[Task],
    folds: int = FOLDS,
    systems: dict[str, Trainer] = SYSTEMS,
    report: Callable[[str], None] = lambda _: None,
) -> dict[str, Record]:
    """Returns each system's scores on rooms that it was not trained on."""
    return compare(list(split_by_room(demonstrations, folds)), systems, report)


def compare(
    splits: Sequence[Split],
    systems: dict[str, Trainer],
    report: Callable[[str], None] = lambda _: None,
) -> dict[str, Record]:
    """Trains each system on each split, and summarises its scores over all the test sets."""
    tested = [task for _, test in splits for task in test]
    novelties = []
    for training, test in splits:
        texts = frozenset(map(Task.text_fingerprint, training))
        verbs = frozenset(verb for task in training for verb in verbs_of(task))
        novelties += [novelty(task, texts, verbs) for task in test]
    table = {}
    for name, trainer in systems.items():
        report(f"Cross-validating: {name}")
        rows = np.concatenate([score(trainer(training), test) for training, test in splits])
        table[name] = summary(tested, rows, novelties)
    return table


def split_by_room(tasks: Sequence[Task], folds: int) -> Iterator[Split]:
    """Splits tasks into folds by room. Sorted names are dealt in turn, to mix the kinds of room."""
    rooms = sorted({task.room_name for task in tasks})
    if min(folds, len(rooms)) < 2:
        raise InputError("cross-validation needs at least two folds and two rooms")
    for fold in range(min(folds, len(rooms))):
        held_out = rooms[fold::folds]
        training = [task for task in tasks if task.room_name not in held_out]
        yield training, [task for task in tasks if task.room_name in held_out]
