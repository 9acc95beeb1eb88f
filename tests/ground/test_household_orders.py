"""Orders as a family gives them, in the model-labelled rooms of `rooms/`."""

import re

import pytest

WASHING = "In Sock_1 {0}, In Sock_2 {0}, In BlueTowel {0}"


def check(run, room, text, wanted):
    result = run(text, room)
    assert result["complete"], result["reason"]
    assert {*result["postconditions"]} == {*wanted.split(", ")}
    return result


@pytest.mark.parametrize("order", ["Turn the {} on.", "Switch on the {}.", "Start the {}."])
@pytest.mark.parametrize("device", ["Kettle", "Laptop", "Phone", "Radio", "Flashlight", "Gizmo"])
def test_a_portable_device_is_switched_on_and_not_held_to_a_lamp(run, order, device):
    objects = {"Desk": ["IsPlaceableOn"], "DeskLamp": ["Pressable"]}
    room = {"objects": objects | {device: ["IsGraspable", "Pressable"]}}
    room["states"] = [f"On {device} Desk"]
    check(run, room, order.format(device.lower()), f"state {device} IsOn")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Turn out all the lights.", "not state NightLight IsOn, not state DeskLamp IsOn"),
        ("Turn off the light.", "not state DeskLamp IsOn"),
        ("Turn off the night light.", "not state NightLight IsOn"),
        ("Put the toy cars on the desk.", "On RedCar Desk, On GreenCar Desk"),
        (
            "Put all the toys on the desk except the teddy bear.",
            "On RedCar Desk, On GreenCar Desk, On Ball Desk",
        ),
        (
            "Pick up the toys from the floor and put them in the toy box.",
            "In TeddyBear ToyBox, In RedCar ToyBox",
        ),
        (
            "Put the teddy in the toy box and close the lid.",
            "In TeddyBear ToyBox, not state ToyBox DoorIsOpen",
        ),
    ],
)
def test_a_word_covers_all_that_it_may_name(run, text, wanted):
    check(run, "nursery", text, wanted)


def test_a_class_notes_the_things_of_unknown_kinds_that_it_leaves_out(run):
    room = {"objects": {"Bed": ["IsPlaceableOn"], "Doll": ["IsGraspable"], "Zorb": ["IsGraspable"]}}
    result = check(run, room | {"states": []}, "Put all the toys on the bed.", "On Doll Bed")
    assert result["clauses"][0]["note"] == 'does not know whether "all the toys" includes Zorb'


@pytest.mark.parametrize(
    ("room", "text", "wanted"),
    [
        ("laundry", "Put all the dirty laundry in the hamper.", WASHING.format("Hamper")),
        ("laundry", "Put the laundry on the floor in the hamper.", WASHING.format("Hamper")),
        ("laundry", "Put the laundry in the washer.", WASHING.format("WashingMachine")),
        ("laundry", "Put the clothes in the hamper.", "In Sock_1 Hamper, In Sock_2 Hamper"),
        ("laundry", "Move the clothes from the dryer to the hamper.", "In Shirt Hamper"),
        ("laundry", "Put the clothes in the dryer in the hamper.", "In Shirt Hamper"),
        ("home-kitchen", "Put the dishes in the sink.", "In BlueMug Sink, In DinnerPlate Sink"),
        ("home-kitchen", "Do the dishes.", "state BlueMug Clean, state DinnerPlate Clean"),
        (
            "home-kitchen",
            "Put the dishes in the dishwasher.",
            "In BlueMug Dishwasher, In DinnerPlate Dishwasher",
        ),
        (
            "home-kitchen",
            "Wash the dishes and put them in the cupboard.",
            "state BlueMug Clean, state DinnerPlate Clean, In BlueMug Cupboard,"
            " In DinnerPlate Cupboard",
        ),
    ],
)
def test_what_goes_to_be_washed_is_what_is_dirty(run, room, text, wanted):
    check(run, room, text, wanted)


@pytest.mark.parametrize(
    "text",
    [
        "The blue towel needs washing, so drop it in the hamper.",
        "The blue towel needs to be washed, so drop it in the hamper.",
        "The blue towel shouldn't be on the floor. Put it in the hamper.",
        "I don't want the blue towel on the floor, put it in the hamper.",
        "Put the blue towel in the hamper before it smells.",
        "Put the blue towel in the hamper so it doesn't smell.",
        "Put the blue towel in the hamper, the baby's sleeping.",
        "The guests are coming, so put the blue towel in the hamper.",
        "Put the blue towel in the hamper before somebody trips over it.",
        "We're going to bed. Put the blue towel in the hamper.",
        "Thanks for dinner! Put the blue towel in the hamper.",
        "Put the blue towel in the hamper. Thank you for your help.",
    ],
)
def test_a_reason_or_thanks_adds_nothing_to_the_order(run, text):
    result = check(run, "laundry", text, "In BlueTowel Hamper")
    assert "state BlueTowel Dirty" in result["final"]


@pytest.mark.parametrize(
    "text",
    [
        "The baby is asleep.",
        "Turn on the fan unless the baby is asleep.",
        "The cat is in the dryer. Start the dryer.",
        "Thanks for putting the cup on the shelf.",
        "Rinse the cup before it goes away.",
        "I don't want the blue towel on the floor. Put the cup on the shelf.",
    ],
)
def test_a_remark_that_may_matter_is_still_refused(run, text):
    result = run(text, "laundry")
    assert (result["complete"], result["actions"]) == (False, [])


@pytest.mark.parametrize("tag", [", would you?", ", please.", " now, thanks."])
def test_a_courtesy_does_not_hide_an_idiom(run, tag):
    check(run, "home-kitchen", f"Put the kettle on{tag}", "state Kettle Water, state Kettle IsOn")


@pytest.mark.parametrize(
    ("room", "text", "wanted"),
    [
        (
            "laundry",
            "Put the blue towel in the washer and add some detergent.",
            "In BlueTowel WashingMachine, In Detergent WashingMachine",
        ),
        ("study", "Put the sock in the box and add the keys.", "In Sock Box, In Keys Box"),
        ("laundry", "Empty the dryer onto the vanity.", "On Shirt Vanity"),
        ("laundry", "Empty the dryer into the hamper.", "In Shirt Hamper"),
        (
            "study",
            "Open the drawer and get the keys.",
            "state Drawer_2 DoorIsOpen, Grasping Robot Keys",
        ),
    ],
)
def test_the_place_is_the_one_that_the_clauses_share(run, room, text, wanted):
    check(run, room, text, wanted)


@pytest.mark.parametrize(
    ("room", "text", "wanted"),
    [
        ("workshop", "Put the hammer away.", "In Hammer Toolbox"),
        ("workshop", "Put the tools away.", "In Hammer Toolbox, In Screwdriver Toolbox"),
        ("nursery", "Put the cars away.", "In RedCar ToyBox, In GreenCar ToyBox"),
        ("study", "Put the apples away.", "In Apple_1 Cabinet, In Apple_2 Fridge"),
    ],
)
def test_a_thing_is_put_away_in_its_own_store_and_not_taken_from_one(run, room, text, wanted):
    check(run, room, text, wanted)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Put an apple on each plate.", "the room has only 1"),
        ("Put the apple away.", "where it is kept|what is to change"),
    ],
)
def test_an_order_that_the_room_cannot_meet_is_refused(run, text, reason):
    plate, table = ["IsGraspable", "IsPlaceableOn"], ["IsPlaceableOn"]
    objects = {"Table": table, "Counter": table, "Plate_1": plate, "Plate_2": plate}
    room = {"objects": objects | {"Apple": ["IsGraspable"]}, "states": ["On Apple Counter"]}
    result = run(text, room)
    assert not result["complete"]
    assert re.search(reason, result["reason"])


def test_a_restart_turns_the_device_off_and_on(run):
    result = check(run, "workshop", "Restart the printer.", "state Printer IsOn")
    assert result["actions"] == ["moveto Printer", "press Printer", "press Printer"]


@pytest.mark.parametrize("text", ["Get me some water.", "Get me a glass of water."])
def test_a_drink_is_brought_and_not_left_in_the_sink(run, text):
    room = {"objects": {"Sink": ["IsPlaceableIn"], "Tap": ["Turnable"], "Table": ["IsPlaceableOn"]}}
    room["objects"]["Mug"] = ["IsGraspable", "IsPourable"]
    check(run, room | {"states": ["On Mug Table"]}, text, "state Mug Water, Grasping Robot Mug")
