"""The planner, given goals outright."""

import json
import lzma
import random
from itertools import islice

import pytest

from pyrecipe.ground.tasks import read_examples, room_task
from pyrecipe.ground.world.means_ends import Constraints
from pyrecipe.ground.world.planner import Objective, Planner
from pyrecipe.ground.world.preferences import Preferences
from pyrecipe.ground.world.simulator import Simulator
from tests.ground.world.rooms import FLAT, GRASP, IN, ON, POUR, SHUTS, changed, planned
from tests.paths import PUBLIC_DATA


def left_undone(final):
    return {atom for atom in final if atom.endswith(("IsOn", "IsOpen")) or "Grasping" in atom}


def test_the_order_of_the_literals_does_not_matter():
    goal = ["On Peach Table", "state Peach Hot", "state Peach Clean", "state Peach Sliced"]
    actions, final = planned(FLAT, *goal)
    assert actions == planned(FLAT, *reversed(goal))[0]
    marks = ["slice Peach Knife", "turn Faucet", "press Microwave", "keep Peach On Table"]
    assert sorted(marks, key=actions.index) == marks
    assert "In Knife Drawer" in final
    assert not left_undone(final)


def test_a_vessel_is_emptied_washed_and_emptied_again_before_it_is_filled():
    _, final = planned(FLAT, "state Mug Milk", "state Mug Clean")
    assert {atom for atom in final if atom.startswith("state Mug")} == {
        "state Mug Milk",
        "state Mug Clean",
    }
    assert "In Milk Fridge" in final


def test_a_clean_vessel_with_food_in_it_is_washed_again_only_if_that_is_the_whole_goal():
    room = changed(FLAT, "state Mug Clean")
    actions, final = planned(room, "state Mug Clean")
    assert "turn Faucet" in actions
    assert final.isdisjoint(["state Mug Coffee", "state Mug Water"])
    assert "state Mug Coffee" in planned(room, "state Mug Clean", "On Mug Counter")[1]


@pytest.mark.parametrize(
    "constraints",
    [
        Constraints(objects=frozenset(["Peach"])),
        Constraints(frozenset([(True, ("grasping", "Peach"))])),
        Constraints(frozenset([(True, ("in", "Peach", "Bin"))])),
    ],
)
def test_a_prohibition_covers_what_rides_on_a_tray(constraints):
    assert planned(FLAT, "In Tray Bin", constraints=constraints) is None
    assert planned(FLAT, "In Pot Bin", constraints=constraints)


def test_a_microwave_is_tried_before_an_oven_and_a_sink_before_a_bin():
    room = FLAT | {"objects": {"Oven": [*SHUTS, "Turnable"], "Bin": IN} | FLAT["objects"]}
    assert "In Mug Microwave" in planned(room, "state Mug Hot")[1]
    assert planned(room, "not state Mug Coffee")[0][2:4] == ["moveto Sink", "pour Mug"]


@pytest.mark.parametrize("flag", ["Hot", "IsOn"])
def test_a_kettle_is_not_switched_on_in_the_sink(flag):
    room = changed(FLAT, "On Kettle Table", Kettle=[*POUR, "Pressable"])
    actions, final = planned(room, "state Kettle Water", f"state Kettle {flag}")
    assert "press Kettle" in actions
    assert "On Kettle Table" in final


def test_food_is_taken_out_of_a_box_to_be_sliced_but_not_out_of_a_bowl():
    _, final = planned(FLAT, "state Leek Sliced", "state Peach Sliced")
    assert "In Leek Lunchbox" not in final
    assert "In Peach Bowl" in final


def test_a_tap_is_turned_off_whatever_the_demonstrators_did():
    _, final = planned(FLAT, "state Pot Water", habits={"after running": "leave"})
    assert not left_undone(final)


def test_a_door_is_shut_before_the_robot_walks_away_unless_that_is_no_habit():
    actions, _ = planned(FLAT, "On Milk Table")
    assert actions[3:5] == ["grasp Milk", "close Fridge"]
    actions, _ = planned(FLAT, "On Milk Table", habits={"after opened": "leave"})
    assert "close Fridge" not in actions


def test_a_door_stays_open_for_the_next_thing():
    actions, final = planned(FLAT, "On Egg_1 Table", "On Egg_2 Table")
    assert actions.count("open Fridge") == 1
    assert not left_undone(final)


def test_several_things_are_heated_in_one_run():
    actions, _ = planned(FLAT, "state Mug Hot", "state Peach Hot", "state Leek Hot")
    assert actions.count("press Microwave") == 2


def test_water_comes_from_the_tap_and_not_from_the_last_cup_unless_the_text_says_so():
    room = changed(FLAT, "state Pot Water")
    assert "state Pot Water" in planned(room, "state Bowl Water")[1]
    assert "pour Pot Bowl" in planned(room, "state Bowl Water", sources=frozenset(["Pot"]))[0]


def test_each_source_is_added():
    _, final = planned(FLAT, "state Pot Egg", sources=frozenset(["Egg_1", "Egg_2"]))
    assert final >= {"In Egg_1 Pot", "In Egg_2 Pot"}


def test_a_pot_is_heated_on_the_stove_and_food_in_it_where_there_is_no_oven():
    assert "On Pot Stove" in planned(FLAT, "state Pot Hot")[1]
    _, final = planned(changed(FLAT, without=["Microwave"]), "state Leek Hot")
    assert final >= {"In Leek Pot", "On Pot Stove"}
    assert not left_undone(final)


def test_a_hot_drink_is_heated_in_a_pot_where_there_is_no_oven():
    room = changed(FLAT, without=["Microwave", "state Mug Coffee"])
    actions, final = planned(room, "state Mug Hot", "state Mug Milk")
    assert "pour Pot Mug" in actions
    assert not left_undone(final)


def test_food_in_a_vessel_is_heated_in_it():
    room = changed(FLAT, "In Egg_1 Bowl", without=["In Egg_1 Fridge"])
    assert planned(room, "state Egg_1 Hot")[1] >= {"In Egg_1 Bowl", "In Bowl Microwave"}


def test_a_vessel_is_taken_out_of_a_cupboard_to_be_filled():
    room = changed(FLAT, "In Pot Drawer", without=["On Pot Counter"])
    for goal in ("state Pot Milk", "In Leek Pot"):
        assert "In Pot Drawer" not in planned(room, goal)[1]


@pytest.mark.parametrize(
    ("objects", "goal"),
    [
        ({"Dishwasher": [*SHUTS, "Pressable"], "Ladle": GRASP}, "state Ladle Clean"),
        ({"WashingMachine": [*SHUTS, "Turnable"], "Sock": GRASP}, "state Sock Clean"),
        ({"Bathtub": IN, "Tap": ["Turnable"], "Duck": GRASP}, "state Duck Clean"),
        ({"KitchenSink": IN, "Tap": ["Turnable"], "Vase": POUR}, "state Vase Water"),
        ({"Toaster": [*IN, "Pressable"], "Bagel": GRASP}, "state Bagel Hot"),
        ({"Oven": SHUTS, "OvenKnob": ["Turnable"], "Quiche": GRASP}, "state Quiche Hot"),
        ({"ElectricKettle": [*POUR, "Pressable"]}, "state ElectricKettle Hot"),
        ({"Freezer": SHUTS, "Sorbet": GRASP}, "state Sorbet Cold"),
        ({"CoffeeMaker": [*ON, "Pressable"], "Cup": POUR}, "state Cup Coffee"),
        ({"BreadKnife": GRASP, "Brioche": [*GRASP, "IsSliceable"]}, "state Brioche Sliced"),
    ],
)
def test_devices_work_by_their_names_alone(objects, goal):
    _, final = planned({"objects": objects, "states": []}, goal)
    assert not left_undone(final)


@pytest.mark.parametrize(
    ("without", "goal"),
    [
        (["Knife"], ["state Peach Sliced"]),
        (["Microwave", "Stove"], ["state Peach Hot"]),
        (["Faucet"], ["state Peach Clean"]),
        ([], ["state Mug Sliced"]),
        ([], ["state Peach Hot", "state Peach Cold"]),
        ([], ["Grasping Robot Mug", "Grasping Robot Pot", "Grasping Robot Salt"]),
        ([], ["state Pot Coffee", "state Bowl Coffee"]),
        ([], ["On Bowl Tray", "In Tray Bowl"]),
    ],
)
def test_an_impossible_goal_has_no_plan(without, goal):
    assert planned(changed(FLAT, without=without), *goal) is None


def test_random_possible_goals_are_met_and_nothing_is_left_on_open_or_in_hand():
    rng = random.Random(0)
    places = ["On {} Table", "On {} Counter", "In {} Fridge", "In {} Drawer", "In {} Microwave"]
    for _ in range(150):
        goal = []
        for name in rng.sample(["Peach", "Leek", "Mug", "Pot", "Bowl"], rng.randint(1, 2)):
            own = "Sliced" if name in ("Peach", "Leek") else rng.choice(["Milk", "Water", "Salt"])
            flags = rng.sample([own, "Clean", rng.choice(["Hot", "Cold"])], rng.randint(0, 3))
            goal += [*(f"state {name} {flag}" for flag in flags), rng.choice(places).format(name)]
        rng.shuffle(goal)
        result = planned(FLAT, *goal)
        assert result, goal
        assert not left_undone(result[1]), goal


@pytest.mark.parametrize(
    "literal",
    [("on", "Table"), ("in", "Fridge"), ("has", "Water"), ("has", "Milk"), ("hot",), ("clean",)],
)
def test_work_grows_in_step_with_the_plan(literal, monkeypatch):
    atoms_tried = []
    solutions = Simulator.solutions

    def counting(*arguments):
        found = solutions(*arguments)
        atoms_tried.append(1 + len(found))
        return found

    monkeypatch.setattr(Simulator, "solutions", counting)

    def work(count):
        cups = {f"Cup_{number}": POUR for number in range(count)}
        task = room_task(changed(FLAT, *(f"In {cup} Drawer" for cup in cups), **cups), "")
        goal = tuple((True, (literal[0], cup, *literal[1:])) for cup in cups)
        planner = Planner(task.world, Preferences())
        planner.budget = 1e9
        atoms_tried.clear()
        assert planner.plan(task.state, Objective(goal))
        return 1e9 - planner.budget + sum(atoms_tried) + len(task.world._actions)

    assert work(60) < 4.5 * work(15)


def test_the_true_goals_of_alfreds_rooms_are_met():
    path = PUBLIC_DATA / "alfred" / "train.jsonl.xz"
    if not path.is_file():
        pytest.skip("needs ALFRED's goals")
    with lzma.open(path) as lines:
        records = [json.loads(line) | {"text": ""} for line in islice(lines, 0, None, 40)]
    for task in read_examples(records):
        goal = next(task.goal.groundings(task.world, task.state))
        plan = Planner(task.world, Preferences()).plan(task.state, Objective(goal))
        final = task.world.replay(task.state, [action.text for action in plan.actions])[-1]
        assert task.goal.is_met(task.world, final), task.id


def test_a_plan_is_reused_in_learning_only_under_the_same_answers():
    task = room_task("kitchen", "")
    objective = Objective(((True, ("on", "Egg", "Table")),))

    def attempt(answers):
        preferences = Preferences(answers)
        preferences.asked = {}
        return Planner(task.world, preferences).plan(task.state, objective), preferences.asked

    plan, asked = attempt({})
    again, asked_again = attempt({"another topic": "leave"})
    assert again is plan
    assert asked_again == asked
    assert ("opened", "Fridge") not in plan.state
    assert ("opened", "Fridge") in attempt({"after opened": "leave"})[0].state
