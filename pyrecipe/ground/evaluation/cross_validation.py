"""Scores against demonstrations: of one model, or of every system by cross-validation."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from pyrecipe.errors import InputError
from pyrecipe.ground.decoding.records import Record
from pyrecipe.ground.evaluation.baselines import System, chance, nearest_demonstration
from pyrecipe.ground.evaluation.metrics import Scores, scores
from pyrecipe.ground.metrics import outcome
from pyrecipe.ground.model import Grounder
from pyrecipe.ground.semantics.parameters import PRESETS, Method, Parameters
from pyrecipe.ground.semantics.task_text import text_key, verbs_of
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.training.train import learn

FOLDS = 4

Split = tuple[list[Task], list[Task]]  # to train on, and to test on
Trainer = Callable[[Sequence[Task]], System]


def trained(method: Method) -> Trainer:
    return lambda training: planning(Grounder(learn(training, method)))


def planning(model: Grounder) -> System:
    return lambda task: model.ground(task).actions


# The rows of the paper's table, and then our own best.
SYSTEMS: dict[str, Trainer] = {
    "chance": chance,
    "templates": lambda _: planning(Grounder(Parameters(Method(search=False)))),
    "nearest demonstration": nearest_demonstration,
    "train-time lexicon only": trained(replace(PRESETS["paper"], search=False)),
    "test-time search only": trained(replace(PRESETS["paper"], anchored=False)),
    "paper's full model": trained(PRESETS["paper"]),
    "default model": trained(PRESETS["default"]),
}


def evaluate(model: Grounder, demonstrations: Sequence[Task]) -> Record:
    parameters = model.parameters
    novelty = [_novelty(task, parameters.texts, parameters.verbs) for task in demonstrations]
    return _summary(demonstrations, score(planning(model), demonstrations), novelty)


def score(system: System, demonstrations: Sequence[Task]) -> Scores:
    """Replays the system's plans and the demonstrations, with preconditions ignored."""
    predicted = [outcome(task, system(task)) for task in demonstrations]
    return scores(predicted, [outcome(task, task.actions) for task in demonstrations])


def cross_validate(
    demonstrations: Sequence[Task],
    folds: int = FOLDS,
    systems: dict[str, Trainer] = SYSTEMS,
    report: Callable[[str], None] = lambda _: None,
) -> dict[str, Record]:
    """Each system's scores on rooms that it was not trained on."""
    return compare(list(split_by_room(demonstrations, folds)), systems, report)


def compare(
    splits: Sequence[Split],
    systems: dict[str, Trainer],
    report: Callable[[str], None] = lambda _: None,
) -> dict[str, Record]:
    tested = [task for _, test in splits for task in test]
    novelty = []
    for training, test in splits:
        texts = frozenset(map(text_key, training))
        verbs = frozenset(verb for task in training for verb in verbs_of(task))
        novelty += [_novelty(task, texts, verbs) for task in test]
    table = {}
    for name, trainer in systems.items():
        report(f"Cross-validating: {name}")
        rows = np.concatenate([score(trainer(training), test) for training, test in splits])
        table[name] = _summary(tested, rows, novelty)
    return table


def split_by_room(tasks: Sequence[Task], folds: int) -> Iterator[Split]:
    """Rooms are dealt out in the order of their names, so each fold has some of each kind."""
    rooms = sorted({task.room_name for task in tasks})
    if min(folds, len(rooms)) < 2:
        raise InputError("cross-validation needs at least two folds and two rooms")
    for fold in range(min(folds, len(rooms))):
        held_out = rooms[fold::folds]
        training = [task for task in tasks if task.room_name not in held_out]
        yield training, [task for task in tasks if task.room_name in held_out]


def _novelty(task: Task, texts: frozenset[str], verbs: frozenset[str]) -> tuple[bool, bool]:
    return text_key(task) not in texts, not verbs.issuperset(verbs_of(task))


def _summary(tasks: Sequence[Task], rows: Scores, novelty: Sequence[tuple[bool, bool]]) -> Record:
    rooms = np.array([task.room_name for task in tasks])
    new_text, new_verb = np.array(novelty).T
    return _figures(rows, rooms) | {
        "unseen_texts": _figures(rows[new_text], rooms[new_text]),
        "unseen_verbs": _figures(rows[new_verb], rooms[new_verb]),
    }


def _figures(rows: Scores, rooms: np.ndarray) -> Record:
    """Means over paragraphs. Paragraphs in one room are alike, so errors are clustered by room."""
    figures: Record = {"paragraphs": len(rows)}
    _, cluster = np.unique(rooms, return_inverse=True)
    for name, column in zip(("ied", "end"), rows.T, strict=True):
        figures[name] = float(column.mean()) if len(rows) else None
        residuals = np.bincount(cluster, column - column.mean()) if len(rows) else np.zeros(0)
        count = len(residuals)
        variance = count / (count - 1) * (residuals**2).sum() if count > 1 else None
        figures[f"{name}_se"] = variance and float(np.sqrt(variance) / len(rows))
    return figures
