"""Scoring one system against demonstrations."""

import json
from dataclasses import replace

import numpy as np

from pyrecipe.ground.evaluation.scorer import Novelty, score, summary
from pyrecipe.ground.tasks import read_demonstrations


def test_evaluation_reports_unseen_texts_and_verbs_apart(trained, demonstrations):
    records = [json.loads(line) for line in demonstrations.read_text().splitlines()]
    records[0]["text"] = "Sling the plate in the sink."
    records[1]["text"] = "Now fill a cup with water."
    result = trained.evaluate(records)
    assert result["ied"] > 90
    assert [result[key]["paragraphs"] for key in ("unseen_texts", "unseen_verbs")] == [2, 1]


def test_each_paragraph_gets_ied_and_end_out_of_100(demonstrations):
    tasks = read_demonstrations(demonstrations)
    assert score(lambda task: task.actions, tasks).tolist() == [[100, 100]] * len(tasks)
    assert score(lambda _: (), tasks).tolist() == [[0, 0]] * len(tasks)
    waiting = score(lambda task: (*task.actions, *["wait"] * len(task.actions)), tasks)
    assert waiting.tolist() == [[50, 100]] * len(tasks)


def test_standard_errors_are_clustered_by_room(demonstrations):
    task = read_demonstrations(demonstrations)[0]
    tasks = [replace(task, room_name=name) for name in "aabb"]
    rows = np.array([[10.0, 0], [30, 100], [50, 0], [70, 100]])
    figures = summary(tasks, rows, [Novelty(unseen_text=True, unseen_verb=False)] * 4)
    assert [figures[key] for key in ("ied", "ied_se", "end", "end_se")] == [40, 20, 50, 0]
    assert figures["unseen_verbs"]["ied"] is None
