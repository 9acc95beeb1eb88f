"""Sentences through the starter model, judged by the state in which the plan leaves the room."""

import pytest

DONE = [
    ("Put the mug in the sink.", ["On Mug Sink"]),
    ("grab the mug put it in the sink turn on the tap", ["On Mug Sink", "state Tap TapIsOn"]),
    ("Put the mug in the sink and the plate on the table.", ["On Mug Sink", "On Plate Table"]),
    ("Put the coffee in the microwave.", ["In Mug Microwave"]),
    ("Put the spoon in the refridgerator.", ["In Spoon Fridge"]),
    ("Pour the milk into the blue cup.", ["state BlueCup Milk"]),
    ("Put the pot on the right burner and turn it on.", ["state Stove RightBurner"]),
    ("Boil water in the pot on the stove.", ["state Pot Water", "state Stove LeftBurner"]),
    ("Take the egg out of the fridge, put it in the pot and fill it with water.",
     ["state Pot Egg", "state Pot Water"]),
    ("Put a scoop of ice cream in the bowl and drizzle it with syrup.",
     ["state Bowl IceCream", "state Bowl Chocolate"]),
    ("Gather the spoon, the fork and the bowl, then put them in the sink.",
     ["On Spoon Sink", "On Fork Sink", "On Bowl Sink"]),
    ("Put all the cups in the sink.", ["On Mug Sink", "On RedCup Sink", "On BlueCup Sink"]),
    ("1. Open the fridge.\n2. Take the milk.", ["Grasping Robot Milk", "state Fridge DoorIsOpen"]),
    ("Don't forget to turn on the microwave.", ["state Microwave MicrowaveIsOn"]),
    ("Make sure the fork is in the sink.", ["On Fork Sink"]),
    ("Chuck the mug in the bin.", ["In Mug Bin"]),
]  # fmt: skip


@pytest.mark.parametrize(("text", "atoms"), DONE)
def test_kitchen_instructions_are_carried_out(run, text, atoms):
    result = run(text)
    assert result["complete"]
    assert result["final"].issuperset(atoms)


@pytest.mark.parametrize(
    ("text", "atoms"),
    [
        ("Turn on the TV with the remote and switch to channel 5.", ["state Tv Channel5"]),
        ("Turn up the volume.", ["state Tv Volume", "state Tv IsOn"]),
        (
            "Put the game in the console and turn on the lamp.",
            ["state Console CD", "state Lamp IsOn"],
        ),
        ("Pour the chips into the bowl and put it on the table.", ["On Bowl CoffeeTable"]),
        ("Put both pillows on the sofa.", ["On RedPillow Sofa", "On GreenPillow Sofa"]),
        ("Distribute the books among the seats.", ["On Atlas Sofa", "On Novel Armchair"]),
        (
            "Put the red pillow on the armchair and the green one on the sofa.",
            ["On GreenPillow Sofa"],
        ),
    ],
)
def test_living_room_instructions_are_carried_out(run, text, atoms):
    result = run(text, "living-room")
    assert result["complete"]
    assert result["final"].issuperset(atoms)


def test_implied_steps_are_taken_and_tidied_after(run):
    result = run("Make ramen in the microwave.")
    assert {"state Bowl Water", "state Bowl Ramen", "In Bowl Microwave"} <= result["final"]
    assert "state Microwave MicrowaveIsOn" in result["final"]
    assert not {"state Tap TapIsOn", "state Cupboard DoorIsOpen"} & result["final"]


def test_each_clause_shows_its_objects_postconditions_and_actions(run):
    first, second = run("Take the mug and put it in the sink.")["clauses"]
    assert first["actions"] == ["moveto Mug", "grasp Mug"]
    assert second == {
        "text": "put it in the sink",
        "objects": {"it": ["Mug"], "the sink": ["Sink"]},
        "postconditions": ["On Mug Sink"],
        "actions": ["moveto Sink", "keep Mug On Sink"],
        "source": "starter",
    }


@pytest.mark.parametrize(
    "text",
    [
        "Before you put the mug in the sink, empty it.",
        "Empty the mug before putting it in the sink.",
        "Put the mug in the sink after you empty it.",
    ],
)
def test_before_and_after_order_the_clauses(run, text):
    actions = run(text)["actions"]
    assert actions.index("pour Mug") < actions.index("keep Mug On Sink")


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("If the mug has coffee in it", True),
        ("If the mug is empty", False),
        ("If the mug is not on the table", False),
        ("If any of the cups are empty", True),
        ("If all the cups are empty", False),
        ("If no cup is in the sink", True),
        ("If there is an egg in the fridge", True),
        ("If there is no milk", False),
        ("If there is no juice", True),
        ("Unless the stove is on", True),
        ("If the mug is empty or the pot is empty", True),
        ("If the mug is empty and the pot is empty", False),
    ],
)
def test_branches_are_resolved_against_the_room(run, condition, holds):
    result = run(f"{condition}, open the fridge. Otherwise open the cupboard.")
    assert result["postconditions"] == [f"state {'Fridge' if holds else 'Cupboard'} DoorIsOpen"]
    assert result["complete"]


def test_a_condition_sees_what_earlier_clauses_did_and_binds_them(run):
    text = (
        "Put the egg in the pot. If any of the pots have food in them, then dump them out in the "
        "garbage can and then put them on the sink else keep it on the table."
    )
    final = run(text)["final"]
    assert "On Pot Sink" in final
    assert "state Pot Egg" not in final


def test_until_waits_only_for_what_the_room_cannot_show(run):
    assert run("Microwave the mug until it steams.")["actions"][-2:] == [
        "wait",
        "press StartButton",
    ]
    assert "wait" not in run("Microwave the mug until it is hot.")["actions"]
    assert "wait" not in run("Fill the pot until it is full.")["actions"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Put the sock in the sink.", 'nothing in the room matches "the sock"'),
        ("Put the green cup in the sink.", 'nothing in the room matches "the green cup"'),
        ("Put the mug in the dishwasher.", 'nothing in the room matches "the dishwasher"'),
        ("Fill the mug with juice.", 'nothing in the room matches "juice"'),
        ("Put the stove in the mug.", '"put" cannot be done with "the stove" and "the mug"'),
        ("Put the mug on the fridge.", "cannot be done with"),
        ("Put the mug under the table.", "cannot be done with"),
        ("Put it in the sink.", 'it is not clear what "it" refers to'),
        ("Polish the stove.", 'the verb "polish" is not known'),
        ("The mug is lovely.", "it is not an instruction"),
        ("If the mug is dirty, wash it.", '"wash it" is left undone'),
        ("?!", "the text has no instruction"),
    ],
)
def test_what_cannot_be_grounded_is_named_with_the_reason(run, text, reason):
    result = run(text)
    assert reason in result["reason"]
    assert result["actions"] == []


def test_the_rest_is_done_and_a_pronoun_does_not_slip_to_an_earlier_thing(run):
    text = "Put the mug in the sink. Take the sock and put it in the bin. Open the fridge."
    refused = run(text)
    assert refused["actions"] == refused["postconditions"] == []
    assert not any(clause["actions"] for clause in refused["clauses"])
    result = run(text, partial=True)
    assert result["postconditions"] == ["On Mug Sink", "state Fridge DoorIsOpen"]
    assert ["reason" in clause for clause in result["clauses"]] == [False, True, True, False]


def test_an_impossible_goal_is_refused(run, kitchen):
    del kitchen["objects"]["Tap"], kitchen["parts"]["Sink"], kitchen["controls"]["Tap"]
    kitchen["kinds"] = {}
    assert "no plan in this room reaches" in run("Fill the pot with water.", kitchen)["reason"]


def test_words_that_no_state_shows_are_noted(run):
    [clause] = run("Put the dirty fork in the sink.")["clauses"]
    assert clause["note"] == 'takes no account of "dirty"'


def test_a_room_with_other_names_works_by_kinds_parts_and_affordances(run):
    room = {
        "objects": {
            "Zapper": ["IsPlaceableIn", "Openable"],
            "Go": [],
            "Trough": ["IsPlaceableOn"],
            "Wheel": ["IsTurnable"],
            "Stein": ["IsGraspable", "IsPourable"],
            "Gnocchi": ["IsGraspable", "IsAddable"],
        },
        "kinds": {"Zapper": "microwave", "Trough": "sink", "Stein": "mug"},
        "parts": {"Zapper": ["Go"], "Trough": ["Wheel"]},
        "controls": {"Go": "Zapper", "Wheel": "Trough"},
        "states": [],
    }
    result = run("Fill a cup with water, add the gnocchi and heat it in the microwave.", room)
    assert result["complete"]
    assert result["final"] >= {"state Stein Water", "state Stein Gnocchi", "In Stein Zapper"}
    assert result["actions"][-1] == "press Go"


def test_a_search_that_reaches_its_limit_is_refused(run, monkeypatch):
    monkeypatch.setattr("pyrecipe.ground.decoding.decoder._PLANNER_BUDGET", 50)
    objects = {f"Cup_{n}": ["IsGraspable"] for n in range(30)} | {"Table": ["IsPlaceableOn"]}
    result = run("Put the cups on the table.", {"objects": objects, "states": []})
    assert "reached its limit" in result["reason"]


def test_things_of_unknown_kinds_go_by_their_names(run):
    objects = {"Oven": ["IsPlaceableIn", "Openable"], "OvenKnob": ["IsTurnable"]}
    objects |= {"PorkPie_1": ["IsGraspable"], "PorkPie_2": ["IsGraspable"]}
    for text in ("Bake pie 2.", "Heat PorkPie_2 in the oven."):
        result = run(text, {"objects": objects, "states": []})
        assert result["postconditions"] == ["In PorkPie_2 Oven", "state Oven IsOn"]
