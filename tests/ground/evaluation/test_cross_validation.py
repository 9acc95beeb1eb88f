"""Cross-validation of the baselines and the models."""

from pyrecipe.ground.evaluation.cross_validation import SYSTEMS, cross_validate, split_by_room
from pyrecipe.ground.tasks import read_demonstrations


def test_cross_validation_keeps_rooms_apart_and_ranks_the_systems(demonstrations):
    tasks = read_demonstrations(demonstrations)
    for training, test in split_by_room(tasks, 3):
        assert {task.room_name for task in training}.isdisjoint(task.room_name for task in test)
    table = cross_validate(tasks, 3)
    assert list(table) == list(SYSTEMS)
    assert table["default model"]["ied"] > table["templates"]["ied"] > table["chance"]["ied"]
