"""Ways of wording an order, each with its postconditions in the order in which they are met."""

import pytest

KITCHEN = {
    # Words that stand for earlier words
    "Put the fork in the sink. Put the spoon there too.": "On Fork Sink, On Spoon Sink",
    "Put the fork in the sink. Oh, and the spoon.": "On Fork Sink, On Spoon Sink",
    "Put the fork in the sink as well as the spoon.": "On Fork Sink, On Spoon Sink",
    "Put one cup in the sink and another in the bin.": "On RedCup Sink, In BlueCup Bin",
    "Put the cups in the sink, just the red one.": "On RedCup Sink",
    "Put the plate on the table, and put the egg on it.": "On Plate Table, state Plate Egg",
    "Put the mug in the bin if it's empty, otherwise in the sink.": "On Mug Sink",
    "Add salt to the pot after you fill it.": "state Pot Water, state Pot Salt",
    # The order of steps
    "Put the cups in the bin, starting with the blue one.": (
        "In BlueCup Bin, In RedCup Bin, In Mug Bin"
    ),
    "Open the fridge last. Bin the fork.": "In Fork Bin, state Fridge DoorIsOpen",
    "Open the fridge when you're done binning the fork.": "In Fork Bin, state Fridge DoorIsOpen",
    "Bin the mug after you empty it, then bin the fork.": (
        "not state Mug Coffee, In Mug Bin, In Fork Bin"
    ),
    "Bin the mug, emptying it first.": "not state Mug Coffee, In Mug Bin",
    "Start the microwave, but the mug goes in first.": (
        "In Mug Microwave, state Microwave MicrowaveIsOn"
    ),
    "Open the fridge once the pot is filled.": "state Pot Water, state Fridge DoorIsOpen",
    "Bin the mug, though not until you've emptied it.": "not state Mug Coffee, In Mug Bin",
    "Put the egg in the pot; the water goes in first.": "state Pot Water, state Pot Egg",
    "Bin the mug. Before you do, empty it.": "not state Mug Coffee, In Mug Bin",
    "Put the fork in the cupboard, but open it first.": (
        "state Cupboard DoorIsOpen, In Fork Cupboard"
    ),
    "Bin the mug; first, though, empty it.": "not state Mug Coffee, In Mug Bin",
    "Bin the mug, but not without emptying it first.": "not state Mug Coffee, In Mug Bin",
    # Things and their contents
    "Empty the mug, then pour in some milk.": "not state Mug Coffee, state Mug Milk",
    "Add the ramen to the bowl. Put the ramen on the table.": "state Bowl Ramen, On Bowl Table",
    "Get the milk and fill the red cup.": "Grasping Robot Milk, state RedCup Milk",
    "Get rid of the coffee and the salt.": "not state Mug Coffee, In Salt Bin",
    "Get the fork on the counter.": "On Fork Counter",
    "Fill the mug with milk, not coffee.": "state Mug Milk",
    "Pour out the coffee but keep the mug.": "not state Mug Coffee",
    "Put the milk bottle on the table.": "On Milk Table",
    "Bring me a cup with water in it.": "state RedCup Water, Grasping Robot RedCup",
    "Put a mug full of milk in the fridge.": "not state Mug Coffee, state Mug Milk, In Mug Fridge",
    "Bin the coffee.": "not state Mug Coffee",
    "Under no circumstances should the mug be moved. Bin the cups.": (
        "In RedCup Bin, In BlueCup Bin"
    ),
    "Throw away the cup on the table.": "In BlueCup Bin",
    "Put a cup in the sink and a cup in the bin.": "On RedCup Sink, In BlueCup Bin",
    "A cup of milk, please.": "state RedCup Milk, Grasping Robot RedCup",
    "Never mind the fork, put the mugg int the sink.": "On Mug Sink",
    "Put the spoon in the mug.": "In Spoon Mug",
    "Put the fork on the plate.": "On Fork Plate",
    "Put the dish in the sink.": "On Bowl Sink",
    "Swap the mug and the bowl.": "On Bowl Table, On Mug Counter",
    "Bring me the cup on the counter.": "Grasping Robot RedCup",
    "Bring me the coffee with milk.": "state Mug Milk, Grasping Robot Mug",
    "Get me some milk in a bowl.": "state Bowl Milk, Grasping Robot Bowl",
    "Get the milk and pour me a cup.": "Grasping Robot Milk, state RedCup Milk",
    "Heat the milk.": "state RedCup Milk, In RedCup Microwave, state Microwave MicrowaveIsOn",
    "Start the microwave with the mug in it.": "In Mug Microwave, state Microwave MicrowaveIsOn",
    "I need the pot filled with water.": "state Pot Water",
    "Opne the fridge.": "state Fridge DoorIsOpen",
}
LIVING_ROOM = {
    "Throw the chips away, they're stale.": "In Chips Bin",
    "I'm done with the novel, put it on the shelf.": "On Novel Shelf",
    "Put the atlas on the shelf so I can sit on the sofa.": "On Atlas Shelf",
    "I was wondering if you could bring me the blanket.": "Grasping Robot Blanket",
    "I want the chips on the table and the TV on.": "On Chips CoffeeTable, state Tv IsOn",
    "Put the red pillow where the green one is.": "On RedPillow Armchair",
    "Put the book, the one on the sofa, on the shelf.": "On Atlas Shelf",
    "Put the books on the shelf, the novel first.": "On Novel Shelf, On Atlas Shelf",
    "Put the novel on top of the atlas.": "On Novel Atlas",
}
BEDROOM = {
    "Put the plant on the desk, but first take the books off it.": (
        "On Book_1 Bed, On Book_2 Bed, On Plant Desk"
    ),
    "Get the book from the nightstand and the sock from the bed.": (
        "Grasping Robot Book_3, Grasping Robot Sock_1"
    ),
    "Shut the window if it's open, and turn off the heater if it's on.": (
        "not state Window IsOpen, not state Heater IsOn"
    ),
    "The window should be shut.": "not state Window IsOpen",
    "Turn on the fan unless the window's closed.": "state Fan IsOn",
    "Put the books on the shelf, leaving the one on the nightstand.": (
        "On Book_1 Shelf, On Book_2 Shelf, On Book_3 Nightstand"
    ),
    "It's boiling in here. Heater off, fan on.": "not state Heater IsOn, state Fan IsOn",
    "The heater shouldn't be on.": "not state Heater IsOn",
    "I can't find my keys, can you get them?": "Grasping Robot Keys",
    "Get the keys and leave them by my phone.": "On Keys Desk",
    "Get me a clean shirt.": "Grasping Robot WhiteShirt",
    "Put the white shirt away and the blue one in the laundry.": (
        "In WhiteShirt Wardrobe, In BlueShirt LaundryBasket"
    ),
    "Take everything off the bed and put it on the desk.": (
        "On Laptop Desk, On BlueShirt Desk, On Sock_1 Desk"
    ),
}
ROOMS = {"kitchen": KITCHEN, "living-room": LIVING_ROOM, "bedroom": BEDROOM}


@pytest.mark.parametrize(("room", "text"), [(room, text) for room in ROOMS for text in ROOMS[room]])
def test_the_order_is_carried_out(run, room, text):
    result = run(text, room)
    assert result["reason"] is None
    assert ", ".join(result["postconditions"]) == ROOMS[room][text]


@pytest.mark.parametrize(
    "text",
    [
        "It's cold in here.",
        "Put the cups in the sink. I'm still using the mug.",
        "Open the fridge. It's fine.",
        "Open the fridge, I'm joking.",
        "Put the mug there.",
        "Put the milk back.",
        "Add salt.",
        "Put the cups in the sink, but I need the mug.",
        "The red cup is clean. Wash the dirty cups.",
        "Dno't open the fridge.",
        "Start the microwave. The mug should be in it.",
        "Start the microwave once the mug is inside.",
        "Step 2: open the fridge. Step 1: bin the fork.",
        "Wash the mug, but drink the coffee first.",
        "The fridge stays shut. Bring me the milk.",
        "Make breakfast.",
        "Put two eggs in the pot.",
        "Don't open the fridge before emptying the mug.",
        "Don't leave the mug on the table.",
        "The mug, not the fork, should be in the sink.",
        "Fill the pot and the bowl with water and milk respectively.",
    ],
)
def test_what_may_change_the_order_is_refused(run, text):
    assert not run(text)["complete"]


def test_a_definite_adjective_picks_the_thing(run, kitchen):
    kitchen["states"] += ["state RedCup Dirty", "state Mug Dirty"]
    assert run("Bring me the clean cup.", kitchen)["actions"] == ["moveto BlueCup", "grasp BlueCup"]


def test_milk_from_the_bowl_is_not_from_the_carton(run, kitchen):
    kitchen["states"] += ["state Bowl Milk"]
    actions = run("Pour the milk from the bowl into the pot.", kitchen)["actions"]
    assert [each for each in actions if each.startswith("pour")] == ["pour Bowl Pot"]


def test_a_mug_goes_in_the_pot_only_when_asked(run):
    assert "keep Mug In Pot" in run("Put the mug in the pot.")["actions"]
    assert "pour Mug Pot" in run("Heat the coffee without using the microwave.")["actions"]


@pytest.mark.parametrize(
    "text",
    [
        "Boil the egg and put it in the bowl.",
        "Put the bowl in the microwave for a minute.",
        "Boil water and pour the hot water into the bowl.",
    ],
)
def test_heat_is_used_and_then_turned_off(run, text):
    final = run(text)["final"]
    assert "state Bowl Hot" in final
    assert not any(atom.startswith(("state Stove", "state Microwave")) for atom in final)


def test_in_it_is_not_the_table(run):
    result = run("Move the bowl to the table and put the spoon in it.")
    assert result["postconditions"] == ["On Bowl Table", "In Spoon Bowl"]
