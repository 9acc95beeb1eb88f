"""Everyday ways to give an order, each with all that it must change in the room."""

import pytest

KITCHEN = {
    "Put the non-red cups in the sink.": ["On BlueCup Sink", "On Mug Sink"],
    "Put the cups that aren't blue in the sink.": ["On RedCup Sink", "On Mug Sink"],
    "Put the cup which is blue on the counter.": ["On BlueCup Counter"],
    "Put the cups that are not on the table in the sink.": ["On RedCup Sink"],
    "The fork goes in the sink.": ["On Fork Sink"],
    "The fork and the spoon should go in the sink.": ["On Fork Sink", "On Spoon Sink"],
    "The fork needs washing.": ["state Fork Clean"],
    "The fork is dirty. Give it a rinse.": ["state Fork Clean"],
    "I don't want the mug in the bin. Put the fork in the bin.": ["In Fork Bin"],
    "Pour me some milk.": ["state RedCup Milk"],
    "Tip the coffee down the sink.": ["not state Mug Coffee"],
    "Remove the coffee from the mug.": ["not state Mug Coffee"],
    "Make me a bowl of ice cream.": ["state Bowl IceCream", "Grasping Robot Bowl"],
    "Put away the milk and the bowl.": ["In Milk Fridge", "In Bowl Cupboard"],
    "Set the table with a plate and a spoon.": ["On Plate Table", "On Spoon Table"],
    "Fill the red cup with milk and the pot with water.": ["state RedCup Milk", "state Pot Water"],
    "Put the pot on the table and fill it with water.": ["On Pot Table", "state Pot Water"],
    "Empty the mug and put it in the bin, but rinse it first.": [
        "state Mug Clean",
        "In Mug Bin",
    ],
    "Clean up the fork.": ["state Fork Clean"],
    "Turn the water on.": ["state Tap TapIsOn"],
    "Take everything out of the fridge.": [
        "On Egg Counter",
        "On Milk Counter",
        "On IceCream Counter",
    ],
    "Let the tap run.": ["state Tap TapIsOn"],
}
LIVING_ROOM = {
    "Pass me the remote, would you?": ["Grasping Robot Remote"],
    "It's dark in here, so put the light on.": ["state Lamp IsOn"],
    "Bring me the book that is not the atlas.": ["Grasping Robot Novel"],
    "Let's watch TV.": ["state Tv IsOn"],
    "Cover the sofa with the blanket.": ["On Blanket Sofa"],
    "Throw away the atlas but keep the novel.": ["In Atlas Bin"],
    "Don't move the novel. Clear the coffee table.": ["On Cola Sofa"],
    "Put the atlas on the shelf, and the novel as well.": ["On Atlas Shelf", "On Novel Shelf"],
    "Throw out the atlas. Do the same with the novel.": ["In Atlas Bin", "In Novel Bin"],
}
BEDROOM = {
    "Shut the window, it's cold.": ["not state Window IsOpen"],
    "Lights on, please.": ["state DeskLamp IsOn"],
    "The heater should be off.": ["not state Heater IsOn"],
    "My keys are in the drawer. Fetch them.": ["Grasping Robot Keys"],
    "Make sure the window is closed and the fan is on.": [
        "not state Window IsOpen",
        "state Fan IsOn",
    ],
    "Give the plant some water.": ["state Plant Water"],
    "Put the towel in the laundry.": ["In Towel LaundryBasket"],
    "I left my phone on the desk. Get it.": ["Grasping Robot Phone"],
    "Turn off the heater and switch on the fan instead.": [
        "not state Heater IsOn",
        "state Fan IsOn",
    ],
    "Empty the drawer.": ["On Keys Desk"],
    "Put a pair of socks on the desk.": ["On Sock_1 Desk", "On Sock_2 Desk"],
    "Put a sock on the desk and the rest on the shelf.": [
        "On Sock_1 Desk",
        "On Sock_2 Shelf",
        "On Sock_3 Shelf",
    ],
}
ROOMS = {"kitchen": KITCHEN, "living-room": LIVING_ROOM, "bedroom": BEDROOM}
HEAT = {"state Stove LeftBurner", "state Stove RightBurner", "state Microwave MicrowaveIsOn"}


@pytest.mark.parametrize(("room", "text"), [(room, text) for room in ROOMS for text in ROOMS[room]])
def test_the_order_is_carried_out(run, room, text):
    result = run(text, room)
    assert result["reason"] is None
    assert set(result["postconditions"]) == set(ROOMS[room][text])


@pytest.mark.parametrize(
    "text",
    [
        "Before you start the microwave, fill the bowl and put it in the microwave.",
        "Start the microwave, but put the bowl in it before you do.",
        "Start the microwave once you've put the bowl inside.",
        "Start the microwave, but not before you put the bowl in.",
    ],
)
def test_the_microwave_is_loaded_first(run, text):
    actions = run(text)["actions"]
    assert actions.index("keep Bowl In Microwave") < actions.index("press StartButton")


@pytest.mark.parametrize(
    ("text", "hot"),
    [("Boil water for five minutes.", "Pot"), ("Microwave the mug until it steams.", "Mug")],
)
def test_heat_that_has_had_its_time_is_turned_off(run, text, hot):
    final = run(text)["final"]
    assert f"state {hot} Hot" in final
    assert HEAT.isdisjoint(final)


@pytest.mark.parametrize("end", ["Leave the stove on.", "Don't turn off the stove."])
def test_heat_that_is_asked_for_stays_on(run, end):
    assert "state Stove LeftBurner" in run(f"Boil water for five minutes. {end}")["final"]


@pytest.mark.parametrize("source", ["from", "in", "that is in"])
def test_water_comes_from_the_vessel_that_is_named(run, kitchen, source):
    kitchen["states"] += ["state Pot Water"]
    actions = run(f"Pour the water {source} the pot into the bowl.", kitchen)["actions"]
    assert "pour Pot Bowl" in actions
    assert "turn Tap" not in actions


def test_a_vessel_that_is_named_must_hold_what_is_poured(run):
    assert not run("Pour the water from the pot into the bowl.")["complete"]
    assert "pour Pot RedCup" in run("Fill the pot. Fill the red cup from the pot.")["actions"]


def test_stirring_pours_nothing(run):
    result = run("Stir the coffee.")
    assert {"grasp Spoon", "moveto Mug"} <= {*result["actions"]}
    assert "state Mug Coffee" in result["final"]


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("Open the door. The window is to stay open. Close everything.", "state Window IsOpen"),
        ("Turn on the fan. Switch everything off, but leave the heater on.", "state Heater IsOn"),
    ],
)
def test_what_is_to_stay_as_it_is_is_left_out_of_everything(run, text, kept):
    result = run(text, "bedroom")
    assert result["complete"]
    assert {atom for atom in result["final"] if atom.startswith("state")} == {
        "state Window IsOpen",
        "state Heater IsOn",
    }
    assert not any(kept.split()[1] in action for action in result["actions"])


def test_only_what_is_to_be_recycled_goes_in_the_recycling(run, kitchen):
    kitchen["objects"] = {"RecyclingBin": ["IsPlaceableIn"]} | kitchen["objects"]
    result = run("Throw away the egg and recycle the fork.", kitchen)
    assert result["postconditions"] == ["In Egg Bin", "In Fork RecyclingBin"]


@pytest.mark.parametrize(
    "wish", ["I don't want the stove on.", "I'd rather you didn't use the stove."]
)
def test_an_unwanted_stove_is_not_lit(run, wish):
    result = run(f"{wish} Boil water.")
    assert {"state RedCup Water", "state RedCup Hot"} <= result["final"]
    assert not {"turn LeftKnob", "turn RightKnob"} & {*result["actions"]}


def test_closing_everything_switches_nothing_off(run):
    final = run("Close everything.", "bedroom")["final"]
    assert "state Heater IsOn" in final
    assert "state Window IsOpen" not in final
