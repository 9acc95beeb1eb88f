"""Scores one system against goals, and against demonstrations by IED and END."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrecipe.ground.decoding.decoder import Decoder
from pyrecipe.ground.decoding.records import Record, record
from pyrecipe.ground.evaluation.goals import score_goals
from pyrecipe.ground.evaluation.means import means
from pyrecipe.ground.metrics import end, ied, outcome
from pyrecipe.ground.semantics.parameters import Parameters
from pyrecipe.ground.semantics.task_parser import verbs_of
from pyrecipe.ground.tasks import Task

System = Callable[[Task], Sequence[str]]  # from a task to its actions
Scores = NDArray[np.float64]  # a row of IED and END for each paragraph, from 0 to 100


class Novelty(NamedTuple):
    """What a test task has that the training data did not."""

    unseen_text: bool
    unseen_verb: bool


def evaluate(parameters: Parameters, tasks: Sequence[Task]) -> Record:
    """Scores the model on the tasks' goals, and its best efforts against their demonstrations."""
    decoder, actions = Decoder(parameters), dict[int, Sequence[str]]()

    def run(task: Task) -> Record:
        hypothesis = decoder.decode(task)
        actions[id(task)] = hypothesis.actions
        return record(task, hypothesis)

    scores = {"goals": score_goals(run, tasks)}
    if shown := [task for task in tasks if task.actions or not task.goal]:
        novelties = [novelty(task, parameters.texts, parameters.verbs) for task in shown]
        scores |= summary(shown, score(lambda task: actions[id(task)], shown), novelties)
    return scores


def model_system(parameters: Parameters) -> System:
    """Returns the system that plans by decoding with these parameters."""
    decoder = Decoder(parameters)
    return lambda task: decoder.decode(task).actions


def score(system: System, demonstrations: Sequence[Task]) -> Scores:
    """Scores each of the system's plans. Both sides are replayed with preconditions ignored."""
    pairs = [(outcome(task, system(task)), outcome(task, task.actions)) for task in demonstrations]
    return np.array([(100 * ied(*pair), 100 * end(*pair)) for pair in pairs])


def novelty(task: Task, texts: frozenset[str], verbs: frozenset[str]) -> Novelty:
    """Compares a task with the training data's text fingerprints and verbs."""
    return Novelty(task.text_fingerprint() not in texts, not verbs.issuperset(verbs_of(task)))


def summary(tasks: Sequence[Task], rows: Scores, novelties: Sequence[Novelty]) -> Record:
    """Averages the scores of all tasks, of those with unseen texts and with unseen verbs."""
    rooms = np.array([task.room_name for task in tasks])
    unseen_text, unseen_verb = np.array(novelties).T
    return _means(rows, rooms) | {
        "unseen_texts": _means(rows[unseen_text], rooms[unseen_text]),
        "unseen_verbs": _means(rows[unseen_verb], rooms[unseen_verb]),
    }


def _means(rows: Scores, rooms: np.ndarray) -> Record:
    return {"paragraphs": len(rows)} | means(("ied", "end"), rows, rooms)
