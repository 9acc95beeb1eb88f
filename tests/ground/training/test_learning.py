"""Training, model folders and evaluation."""

import json
import random
import shutil
from pathlib import Path

import pytest

import pyrecipe.ground
from pyrecipe.errors import InputError
from pyrecipe.ground.evaluation.cross_validation import SYSTEMS, cross_validate, split_by_room
from pyrecipe.ground.evaluation.metrics import scores
from pyrecipe.ground.metrics import Outcome, agreement
from pyrecipe.ground.serialization import FILE, GroundingFolder
from pyrecipe.ground.tasks import read_demonstrations

VERSION_1 = Path(__file__).with_name("model-v1")


@pytest.fixture
def galley(demonstrations):
    record = json.loads(demonstrations.read_text().splitlines()[0])
    return {key: record[key] for key in ("objects", "states")}


def test_a_verb_is_induced_from_demonstrations_and_carries_to_another_room(run, trained):
    assert not run("Bus the fork.")["complete"]
    result = run("Bus the fork.", model=trained)
    assert result["postconditions"] == ["On Fork Sink"]
    assert result["clauses"][0]["source"] == "anchored"


def test_the_typical_object_is_learned(run, trained, galley):
    assert "state Mug_1 Water" in run("Fill a cup with water.", galley)["final"]
    assert "state Glass_1 Water" in run("Fill a cup with water.", galley, trained)["final"]


def test_habits_are_learned(run, trained):
    text = "Put the fork and the spoon in the sink."
    assert run(text)["actions"][2] == "moveto Sink"
    assert run(text, model=trained)["actions"][2] == "moveto Spoon"


def test_each_source_of_entries_can_be_switched_off(run, demonstrations):
    anchored = pyrecipe.ground.train(demonstrations, preset="paper", search=False)
    searching = pyrecipe.ground.train(demonstrations, preset="paper", anchored=False)
    assert run("Bus the fork.", model=anchored)["postconditions"] == ["On Fork Sink"]
    assert "On Fork Sink" not in run("Bus the fork.", model=searching)["final"]
    assert not run("Chuck the fork in the bin.", model=anchored)["complete"]
    assert "In Fork Bin" in run("Chuck the fork in the bin.", model=searching)["final"]
    with pytest.raises(InputError, match="no verb has a meaning"):
        pyrecipe.ground.train(demonstrations, preset="paper", anchored=False, search=False)


def test_a_saved_model_loads_as_it_was(trained, tmp_path):
    trained.save(tmp_path)
    assert pyrecipe.ground.load(tmp_path).parameters == trained.parameters


def test_a_model_of_format_version_1_still_runs(run):
    assert "On Fork Sink" in run("Bus the fork.", model=pyrecipe.ground.load(VERSION_1))["final"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "upgrade pyrecipe"),
        ("pyrecipe grounding model", "something else", "is not a pyrecipe grounding model"),
        ('"memories"', "", "truncated or damaged"),
        ('"weights"', '"other"', "is damaged"),
        ('"rho": ', '"rho": NaN, "x": ', "is damaged"),
        ("on ?object~", "levitate ?object~", "is damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, old, new, message):
    (tmp_path / FILE).write_text((VERSION_1 / FILE).read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        pyrecipe.ground.load(tmp_path)


def test_saving_spares_earlier_models_foreign_files_and_other_runs(trained, tmp_path):
    shutil.copy(VERSION_1 / FILE, tmp_path)
    with pytest.raises(InputError, match="holds an earlier model"):
        trained.save(tmp_path)
    with (
        GroundingFolder(tmp_path).claim(overwrite=True),
        pytest.raises(InputError, match="another run"),
    ):
        trained.save(tmp_path, overwrite=True)
    (tmp_path / FILE).write_text("my notes")
    with pytest.raises(InputError, match="will not be overwritten"):
        trained.save(tmp_path, overwrite=True)
    assert (tmp_path / FILE).read_text() == "my notes"


def test_ied_and_end_by_hand():
    left = Outcome(tuple("kitten"), frozenset([("a",), ("b",)]))
    right = Outcome(tuple("sitting"), frozenset([("b",), ("c",), ("d",)]))
    empty = Outcome((), frozenset())
    found = scores([left, empty, empty], [right, right, empty])
    assert found.ravel().tolist() == pytest.approx([100 * 4 / 7, 25, 0, 0, 100, 100])


def test_the_numba_metrics_agree_with_the_library_used_in_the_search():
    rng = random.Random(0)

    def outcome():
        actions = tuple(rng.choices("abcd", k=rng.randrange(12)))
        return Outcome(actions, frozenset((x,) for x in rng.sample("abcdef", rng.randrange(6))))

    left, right = ([outcome() for _ in range(300)] for _ in range(2))
    expected = [100 * agreement(*pair) for pair in zip(left, right, strict=True)]
    assert scores(left, right).mean(axis=1).tolist() == pytest.approx(expected)


def test_evaluation_reports_unseen_texts_and_verbs_apart(trained, demonstrations):
    records = [json.loads(line) for line in demonstrations.read_text().splitlines()]
    records[0]["text"] = "Sling the plate in the sink."
    records[1]["text"] = "Now fill a cup with water."
    result = trained.evaluate(records)
    assert result["ied"] > 90
    assert [result[key]["paragraphs"] for key in ("unseen_texts", "unseen_verbs")] == [2, 1]


def test_cross_validation_keeps_rooms_apart_and_ranks_the_systems(demonstrations):
    tasks = read_demonstrations(demonstrations)
    for training, test in split_by_room(tasks, 3):
        assert {task.room_name for task in training}.isdisjoint(task.room_name for task in test)
    table = cross_validate(tasks, 3)
    assert list(table) == list(SYSTEMS)
    assert table["default model"]["ied"] > table["templates"]["ied"] > table["chance"]["ied"]


def test_on_tell_me_dave_training_helps_and_every_plan_replays(tell_me_dave):
    training = [record for record in tell_me_dave if record["room"][-1] in "123"]
    test = [record for record in tell_me_dave if record["room"][-1] in "456"]
    model = pyrecipe.ground.train(training)
    ours, untrained = model.evaluate(test), pyrecipe.ground.load().evaluate(test)
    assert ours["ied"] > untrained["ied"]
    assert ours["end"] > untrained["end"]
    planned = [task | result for task, result in zip(test, model.run_tasks(test), strict=True)]
    assert len(list(pyrecipe.ground.simulate(planned))) == len(test)
