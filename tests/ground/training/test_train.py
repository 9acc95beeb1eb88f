"""What training learns from demonstrations."""

import json

import pytest

import pyrecipe.ground
from pyrecipe.errors import InputError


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


def test_preferences_are_learned(run, trained):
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


def test_on_tell_me_dave_training_helps_and_every_plan_replays(tell_me_dave):
    training = [record for record in tell_me_dave if record["room"][-1] in "123"]
    test = [record for record in tell_me_dave if record["room"][-1] in "456"]
    model = pyrecipe.ground.train(training)
    ours, untrained = model.evaluate(test), pyrecipe.ground.load().evaluate(test)
    assert ours["ied"] > untrained["ied"]
    assert ours["end"] > untrained["end"]
    results = model.run_tasks(test, partial=True)
    planned = [task | result for task, result in zip(test, results, strict=True)]
    assert len(list(pyrecipe.ground.simulate(planned))) == len(test)
