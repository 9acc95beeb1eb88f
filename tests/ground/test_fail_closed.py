"""Each word of a text is used, noted or named as not understood."""

import pytest

REFUSED = {
    "question": [
        "Is the stove on?",
        "Did you turn off the stove",
        "What happens if I turn on the stove?",
        "How do I open the fridge",
        "Open the fridge?",
        "Tell me if the fridge is open.",
    ],
    "report": ["I will put the mug in the sink.", "You have put the mug in the sink."],
    "takes something back": [
        "Open the fridge. Never mind.",
        "Put the mug in the sink. Actually, put it on the counter.",
        "Put the mug in the sink. Put it in the cupboard instead.",
        "Take the red cup, I mean the blue one.",
    ],
    "not understood": [
        "Put the non-metal cups in the sink.",
        "Microwave the mug, adding milk.",
        "Put half of the cups in the sink.",
        "Put the unused cups in the sink.",
        "Put the cup (the blue one) in the sink.",
        "Turn on the stove tomorrow.",
        "Turn on the stove at 6.",
        "Fill the mug halfway with water.",
        "Put the mug handle in the bin.",
        "Put the cup that Bob used in the sink.",
        "Put the coffee-free cups in the sink.",
        "Put all cups exept mug in the sink.",
        "Microwave the mug, having added milk.",
        "Put all cups in the bin, sparing the mug.",
    ],
    "cannot keep to": ["Turn on the stove in ten minutes."],
    "cannot tell when": [
        "Turn on the stove when I get home.",
        "Turn on the stove after dinner.",
        "Put the mug in the cupboard once it has been washed.",
    ],
    "is not known": ["Break the egg into the bowl.", "Placed the mug in the sink."],
    "does not say": ["Put the mug.", "Put the spoon back.", "Boil water. Use the microwave."],
    "nothing in the room fits": [
        "Put the cups from the fridge in the sink.",
        "Put the empty mug in the sink.",
        "Put the cup of milk in the sink.",
        "Get me a cup of tea.",
    ],
    "nothing in the room matches": [
        "Wash the mug with soap.",
        "Put the mug on the shelf.",
        "Put the knife in the sink.",
        "Put the mug in the toaster.",
        "Put a chilled banana on the table.",
    ],
    "leaves out": ["Put the other cups in the sink."],
    "what is to change": ["Pour out the milk.", "Put the mug away from the stove."],
    "does not show": ["Turn on the stove only after the pot is on it."],
    "next to": ["Put the mug next to the table.", "Put the mug by the fridge."],
    "not an instruction": [
        "The mug is on the table.",
        "The mug should be in the sink already.",
        "The egg is for tomorrow. Put everything in the fridge in the bin.",
        "Can the mug go in the microwave",
    ],
    "the text forbids": [
        "I do not want the mug in the bin. Put all the cups in the bin.",
        "The mug should not go in the sink. Put the cups in the sink.",
        "Don't put the mug in the sink. Do the same with the fork. Put the fork in the sink.",
    ],
    "shows otherwise": [
        "The mug is in the fridge. Put it in the sink.",
    ],
    "does not say what to do": ["I don't want the mug on the table."],
}


@pytest.mark.parametrize(
    ("text", "reason"), [(text, reason) for reason, texts in REFUSED.items() for text in texts]
)
def test_what_is_not_understood_gets_no_actions(run, text, reason):
    result = run(text)
    assert reason in result["reason"]
    assert result["actions"] == []


@pytest.mark.parametrize(
    ("room", "text", "wanted"),
    [
        ("kitchen", "Could you open the fridge?", ["state Fridge DoorIsOpen"]),
        ("kitchen", "Would you mind opening the fridge door?", ["state Fridge DoorIsOpen"]),
        ("kitchen", "I want the mug in the sink.", ["On Mug Sink"]),
        ("kitchen", "Can I have the salt?", ["Grasping Robot Salt"]),
        ("kitchen", "I'd like a cup of milk.", ["state RedCup Milk", "Grasping Robot RedCup"]),
        ("kitchen", "Put the cup, the blue one, in the sink.", ["On BlueCup Sink"]),
        ("kitchen", "Put the cups on the table in the sink.", ["On Mug Sink", "On BlueCup Sink"]),
        ("kitchen", "Put a chilled plate on the table.", ["state Plate Cold", "On Plate Table"]),
        ("kitchen", "Fill the pot with hot water.", ["state Pot Hot", "state Pot Water"]),
        ("kitchen", "Heat the mug and put it on the counter.", ["state Mug Hot", "On Mug Counter"]),
        ("kitchen", "Wash the fork on the table.", ["state Fork Clean"]),
        ("kitchen", "Put the mug away.", ["In Mug Cupboard"]),
        ("kitchen", "Put the mug next to the sink.", ["On Mug Counter"]),
        ("kitchen", "Pour the coffee down the sink.", ["not state Mug Coffee"]),
        (
            "kitchen",
            "Pour the milk in the bowl and put it back.",
            ["state Bowl Milk", "In Milk Fridge"],
        ),
        ("kitchen", "Put the mug on the floor.", ["On Mug Floor"]),
        (
            "kitchen",
            "I'm thirsty, get me some water.",
            ["state RedCup Water", "Grasping Robot RedCup"],
        ),
        (
            "kitchen",
            "Keep the mug on the table. Put the cups in the sink.",
            ["On Mug Table", "On RedCup Sink", "On BlueCup Sink"],
        ),
        (
            "kitchen",
            "Put the mug in the fridge once you add milk.",
            ["state Mug Milk", "In Mug Fridge"],
        ),
        ("living-room", "Put the blanket over the sofa.", ["On Blanket Sofa"]),
        (
            "bedroom",
            "Turn the fan on and the heater off.",
            ["state Fan IsOn", "not state Heater IsOn"],
        ),
        (
            "bedroom",
            "Take everything off the bed.",
            ["On Laptop Desk", "On BlueShirt Desk", "On Sock_1 Desk"],
        ),
        ("living-room", "Pour me a glass of cola.", ["state Glass Coke"]),
        ("living-room", "Throw away the novel.", ["In Novel Bin"]),
        ("living-room", "Put the books on the shelf.", ["On Atlas Shelf", "On Novel Shelf"]),
        ("bedroom", "Bring me the glass.", ["Grasping Robot Glass"]),
        ("bedroom", "Put the cups in the sink.", ["On Glass Sink"]),
        ("bedroom", "Open the wardrobe door.", ["state Wardrobe DoorIsOpen"]),
        ("bedroom", "Put the second book on the bed.", ["On Book_2 Bed"]),
        ("bedroom", "Put the wet towel in the laundry basket.", ["In Towel LaundryBasket"]),
    ],
)
def test_plain_orders_are_carried_out(run, room, text, wanted):
    result = run(text, room)
    assert result["complete"]
    assert set(result["postconditions"]) == set(wanted)


@pytest.mark.parametrize(
    "text",
    [
        "Start the microwave. Before that, put the mug in it.",
        "Start the microwave. Put the mug in it first.",
        "Start the microwave, but put the mug in it beforehand.",
        "Lastly, start the microwave. First put the mug in the microwave.",
        "Start the microwave after you fill the mug and put it in the microwave.",
    ],
)
def test_what_is_said_later_may_be_done_first(run, text):
    actions = run(text)["actions"]
    assert actions.index("keep Mug In Microwave") < actions.index("press StartButton")


def test_a_state_that_the_room_shows_picks_the_things(run, kitchen):
    kitchen["states"] += ["state Plate Dirty"]
    assert run("Put the dirty dishes in the sink.", kitchen)["postconditions"] == ["On Plate Sink"]


def test_tea_is_brewed_and_nothing_is_left_on(run, kitchen):
    kitchen["objects"]["TeaBag"] = ["IsGraspable", "IsAddable"]
    wanted = {"state RedCup Water", "state RedCup Tea", "state RedCup Hot"}
    assert set(run("Make a cup of tea.", kitchen)["postconditions"]) == wanted


def test_food_is_cooked_as_a_cook_would(run):
    assert "state Pot Water" in run("Make ramen on the stove.")["final"]
    assert "On Pot LeftBurner" in run("Warm some milk in the pot.")["final"]


def test_washing_leaves_no_tap_on(run):
    final = run("Fill the pot with water, then wash the fork.")["final"]
    assert "state Fork Clean" in final
    assert "state Tap TapIsOn" not in final


@pytest.mark.parametrize("substance", ["Milk", "Salt", "Coffee"])
def test_a_substance_goes_in_without_its_container(run, kitchen, substance):
    kitchen["objects"]["Bowl"] = ["IsGraspable", "IsPlaceableIn"]
    result = run(f"Put the {substance.lower()} in the bowl.", kitchen)
    assert result["postconditions"] == [f"state Bowl {substance}"]


def test_both_eggs_are_added(run, kitchen):
    kitchen["objects"]["Egg_2"] = kitchen["objects"]["Egg"]
    assert {"In Egg Pot", "In Egg_2 Pot"} <= run("Put both eggs in the pot.", kitchen)["final"]


def test_drinks_are_not_mixed(run):
    final = run("Pour me a mug of milk.")["final"]
    assert "state Mug Milk" in final
    assert "state Mug Coffee" not in final


def test_close_readings_are_named(run):
    [clause] = run("Put the book on the shelf.", "living-room")["clauses"]
    assert clause["alternatives"] == [["On Novel Shelf"]]
    assert clause["note"] == "could also mean On Novel Shelf"
    [clause] = run("Put the cup in the sink.")["clauses"]
    assert clause["alternatives"] == [["On BlueCup Sink"]]
    for text in ("Put a book on the shelf.", "Put the atlas on the shelf."):
        assert "alternatives" not in run(text, "living-room")["clauses"][0]


def test_a_partial_result_has_the_best_guess(run):
    result = run("Yeet the mug into the bin.", partial=True)
    assert 'the verb "yeet" is not known' in result["reason"]
    assert "In Mug Bin" in result["final"]
    assert run("Should I turn on the stove?", partial=True)["actions"] == []
