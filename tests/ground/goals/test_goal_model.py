"""Passages that the goal model reads as one goal, and how it is trained and saved."""

import json
import subprocess
import sys

import pytest

import pyrecipe.ground
from pyrecipe.errors import InputError
from pyrecipe.ground.serialization import FILE

THING, SURFACE = ["IsGraspable"], ["IsPlaceableOn"]
# None of these names is in ALFRED, but for the lamp.
WORKSHOP = {
    "objects": {
        "Workbench": SURFACE,
        "Trolley": SURFACE,
        "Locker": ["IsPlaceableIn", "Openable"],
        "Crate": ["IsGraspable", "IsPlaceableIn"],
        "Chisel": THING,
        "Gasket": THING,
        "Lamp": ["Pressable"],
    },
    "states": ["On Crate Workbench", "In Chisel Locker", "On Gasket Workbench"],
}
CARRY = "Put a crate with a chisel in it on the trolley."


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (CARRY, ["In Chisel Crate", "On Crate Trolley"]),
        (
            "Examine a gasket by the light of the lamp.",
            ["Grasping Robot Gasket", "state Lamp IsOn"],
        ),
    ],
)
def test_goals_carry_over_to_new_objects(run, text, wanted):
    result = run(text, WORKSHOP)
    assert result["postconditions"] == wanted
    assert result["clauses"][0]["source"] == "learned"


def test_a_learned_word_is_noted(run):
    room = {"objects": {"Statue": THING, "Bed": SURFACE}, "states": []}
    [clause] = run("Put a trophy on the bed.", room)["clauses"]
    assert clause["postconditions"] == ["On Statue Bed"]
    assert clause["note"] == 'takes "a trophy" to mean Statue'


@pytest.mark.parametrize(
    "text",
    [
        f"{CARRY} Don't open the locker.",
        f"If the locker is open, {CARRY.lower()}",
        "Put a crate with a hammer in it on the trolley.",
        "Put a crate with a chisel in it on the roof.",
        "Put a crate with a chisel in it on the trolley and paint it.",
        "Put the chisel on the trolley with the gasket.",
    ],
)
def test_prohibitions_conditions_and_unknown_words_still_bind(run, text):
    assert run(text, WORKSHOP)["actions"] == []


def test_an_unlikely_guess_is_not_taken(run):
    objects = {
        "Apple": THING,
        "Potato": THING,
        "Sink": SURFACE,
        "Microwave": ["IsPlaceableIn", "Openable", "Pressable"],
    }
    assert (
        run("Place a cooked pear in a sink.", {"objects": objects, "states": []})["actions"] == []
    )


def test_a_learned_goal_may_be_one_step_of_several(run):
    result = run(f"{CARRY} Turn on the lamp. Open the locker.", WORKSHOP)
    assert result["postconditions"] == [
        "In Chisel Crate",
        "On Crate Trolley",
        "state Lamp IsOn",
        "state Locker DoorIsOpen",
    ]


def test_running_imports_no_torch():
    call = f"pyrecipe.ground.load().run({WORKSHOP!r}, {CARRY!r})"
    code = f"import sys, pyrecipe.ground; print({call}['complete'], 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True False\n"


@pytest.fixture(scope="module")
def taught():
    """Learns that "the wagon" is the trolley, and what "shelve" does."""
    goals = [
        WORKSHOP | {"texts": texts, "goal": {"thing": thing, "place": place}}
        for thing in ("Chisel", "Gasket")
        for place, texts in {
            "Trolley": [f"{verb} the {thing} on the wagon." for verb in ("Put", "Place")],
            "Locker": [f"Put the {thing} in the locker."],
        }.items()
    ]
    goals += [
        WORKSHOP | {"text": f"Shelve the {thing}.", "goal": [f"In {thing} Locker"]}
        for thing in ("Crate", "Gasket")
    ]
    return pyrecipe.ground.train(goals)


def test_training_learns_from_goals(run, taught):
    for text, wanted in {
        "Put the crate on the wagon.": "On Crate Trolley",
        "Shelve the gasket.": "In Gasket Locker",
    }.items():
        assert not run(text, WORKSHOP)["complete"]
        assert run(text, WORKSHOP, taught)["postconditions"] == [wanted]
    assert run(CARRY, WORKSHOP, taught)["complete"]


def test_a_goal_model_is_saved_and_checked(taught, tmp_path):
    taught.save(tmp_path)
    assert pyrecipe.ground.load(tmp_path).parameters == taught.parameters
    document = json.loads((tmp_path / FILE).read_text())
    for damage in ({"words": ["a"]}, {"weights": "AAAA"}, {"meanings": {"a": {"b": "c"}}}):
        damaged = document | {"goal_model": document["goal_model"] | damage}
        (tmp_path / FILE).write_text(json.dumps(damaged))
        with pytest.raises(InputError, match="is damaged"):
            pyrecipe.ground.load(tmp_path)


def test_the_papers_method_has_no_goal_model(run, demonstrations):
    paper = pyrecipe.ground.train(demonstrations, preset="paper")
    assert paper.parameters.goal_models == ()
    goal = WORKSHOP | {"text": CARRY, "goal": {"thing": "Crate", "place": "Trolley"}}
    with pytest.raises(InputError, match="learning goals is switched off"):
        pyrecipe.ground.train([goal], preset="paper")


def test_a_plural_is_not_taken_for_one_other_thing(run):
    objects = {"Plate": THING, "Bowl": THING, "Spoon": THING, "Sink": SURFACE}
    result = run("Put the dishes in the sink.", {"objects": objects, "states": []})
    assert {"On Plate Sink", "On Bowl Sink"} <= {*result["postconditions"]}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Return the spoon to the table when you're done.", "On Spoon Table"),
        ("Take the milk out of the fridge and leave it on the table.", "On Milk Table"),
    ],
)
def test_no_state_comes_from_a_word_that_is_not_about_one(run, text, wanted):
    result = run(text, "kitchen")
    assert result["complete"]
    assert not any("state" in atom for atom in result["postconditions"])
    assert result["postconditions"][-1].startswith(wanted)
