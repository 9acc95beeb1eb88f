"""The household domain is physical: single actions, and random walks of them."""

import random
from collections import Counter
from itertools import product

import pytest

from pyrecipe.errors import InputError
from pyrecipe.ground.tasks import room_task
from pyrecipe.ground.world.formulas import holds
from pyrecipe.ground.world.simulator import Simulator
from pyrecipe.ground.world.states import read_state
from tests.ground.world.rooms import FLAT, changed, states

MUG = "moveto Mug; grasp Mug"
PEACH = "moveto Peach; grasp Peach"
HEATED = f"{PEACH}; moveto Microwave; open Microwave; keep Peach In Microwave; close Microwave"
HEATED += f"; press Microwave; open Microwave; {PEACH}"
CHILL = "moveto Fridge; open Fridge; keep Peach In Fridge; close Fridge"
KNIFE = "moveto Drawer; open Drawer; moveto Knife; grasp Knife"
EGG = "moveto Fridge; open Fridge; moveto Egg_1; grasp Egg_1; moveto Pot; add Egg_1 Pot"


@pytest.mark.parametrize(
    ("actions", "true", "false"),
    [
        ("moveto Mug; moveto Sink", ["Near Robot Sink"], ["Near Robot Mug"]),
        (MUG, ["Near Robot Table", "Grasping Robot Mug"], ["On Mug Table"]),
        (f"{MUG}; release Mug", ["On Mug Table"], ["Grasping Robot Mug"]),
        (f"{MUG}; moveto Bin; release Mug", ["In Mug Bin"], []),
        (f"{MUG}; moveto Fridge; release Mug", ["On Mug Floor"], []),
        ("moveto Tray; grasp Tray", ["On Bowl Tray", "In Peach Bowl"], ["On Tray Counter"]),
        (f"{MUG}; moveto Pot; pour Mug Pot", ["state Pot Coffee"], ["state Mug Coffee"]),
        (f"{MUG}; moveto Sink; pour Mug", [], ["state Mug Coffee"]),
        (HEATED, ["state Peach Hot"], ["state Microwave MicrowaveIsOn"]),
        (f"{PEACH}; {CHILL}", ["state Peach Cold"], []),
        (f"{HEATED}; {CHILL}", ["state Peach Hot"], ["state Peach Cold"]),
        (f"{HEATED}; {CHILL}; wait", ["state Peach Cold"], ["state Peach Hot"]),
        (f"{PEACH}; moveto Sink; keep Peach On Sink; turn Faucet", ["state Peach Clean"], []),
        (f"{PEACH}; moveto Sink; turn Faucet; keep Peach On Sink", ["state Peach Clean"], []),
        (
            f"{MUG}; moveto Sink; keep Mug On Sink; turn Faucet",
            ["state Mug Water", "state Mug Coffee"],
            ["state Mug Clean"],
        ),
        (f"{EGG}; grasp Pot; moveto Stove; keep Pot On Stove; turn Stove", ["state Egg_1 Hot"], []),
        (f"{EGG}; moveto Egg_1; grasp Egg_1", [], ["state Pot Egg", "In Egg_1 Pot"]),
        (f"{EGG}; grasp Pot; moveto Bowl; pour Pot Bowl", ["In Egg_1 Bowl"], ["state Pot Egg"]),
        (f"{EGG}; grasp Pot; moveto Bin; pour Pot", ["In Egg_1 Bin"], ["In Egg_1 Pot"]),
        (
            "moveto Salt; grasp Salt; moveto Pot; add Salt Pot",
            ["state Pot Salt", "Grasping Robot Salt"],
            [],
        ),
        (
            f"{KNIFE}; moveto Peach; slice Peach Knife",
            ["state Peach Sliced", "In Peach Bowl"],
            [],
        ),
    ],
)
def test_actions_have_their_physical_effects(actions, true, false):
    final = states(FLAT, actions)[-1]
    assert final.issuperset(true)
    assert final.isdisjoint(false)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ("moveto Mug; moveto Sink; grasp Mug", "action 3: 'grasp Mug' needs Near Robot Mug"),
        (f"{MUG}; {PEACH}; moveto Pot; grasp Pot", "needs not Grasping Robot .* or not Grasping"),
        ("moveto Leek", "needs not In Leek Lunchbox or state Lunchbox DoorIsOpen"),
        ("moveto Tray; grasp Tray; moveto Bowl; keep Tray In Bowl", "put a thing on or in itself"),
        (f"{MUG}; pour Mug", "needs Near Robot Sink"),
        (f"{MUG}; moveto Peach; slice Peach Mug", "not something that these objects afford"),
        ("moveto Table; press Table", "not something that these objects afford"),
    ],
)
def test_what_is_not_physical_is_refused(actions, message):
    with pytest.raises(InputError, match=message):
        states(FLAT, actions)


def test_what_is_in_a_bowl_is_shut_in_and_heated_with_it():
    stow = "moveto Bowl; grasp Bowl; moveto Microwave; open Microwave; keep Bowl In Microwave"
    assert "state Peach Hot" in states(FLAT, f"{stow}; close Microwave; press Microwave")[-1]
    with pytest.raises(InputError, match="or state Microwave DoorIsOpen"):
        states(FLAT, f"{stow}; close Microwave; moveto Peach")


def test_what_is_on_top_of_a_microwave_is_neither():
    room = changed(FLAT, "On Mug Microwave", without=["On Mug Table"])
    assert "state Mug Hot" not in states(room, f"moveto Microwave; press Microwave; {MUG}")[-1]


def test_warmth_goes_with_what_is_poured():
    final = states(changed(FLAT, "state Mug Hot"), f"{MUG}; moveto Pot; pour Mug Pot")[-1]
    assert {atom for atom in final if atom.endswith("Hot")} == {"state Pot Hot"}


def test_saved_plans_replay_as_before_in_cornells_domain():
    plan = "moveto Mug; moveto Sink; grasp Mug; release Mug"
    for final in (states(FLAT | {"domain": "cornell"}, plan), states(FLAT, plan, domain="cornell")):
        assert {atom for atom in final[-1] if "Mug" in atom} == {"state Mug Coffee"}


@pytest.mark.parametrize("seed", range(3))
def test_no_walk_of_valid_actions_breaks_the_physics(seed):
    task, rng = room_task(FLAT, ""), random.Random(seed)
    world, state, simulator = task.world, task.state, Simulator(task.world)
    every = {
        name: [
            action
            for arguments in product(world.room.traits, repeat=len(schema.parameters))
            if (action := world.action(name, *arguments)).is_afforded
        ]
        for name, schema in world.domain.schemas.items()
    }
    used = Counter()
    for _ in range(1200):
        options = every[rng.choice([*every, *["moveto", "grasp"] * 4])]
        tried = rng.sample(options, min(len(options), 60))
        action = next((a for a in tried if holds(simulator.precondition(a, state), state)), None)
        if action is None:
            continue
        assert world.read_action(action.text, state) is action
        state = simulator.apply(action, state)
        used[action.schema] += 1
        # Reading a state refuses two places, a third hand and a cycle, and works out `within`.
        read = read_state(world.room, world.notation.state(state))
        assert read >= state
        assert {atom[0] for atom in read - state} <= {"has"}  # An egg in a pot implies this.
        somewhere = {atom[1] for atom in state if atom[0] in ("on", "in", "grasping")}
        assert somewhere == {*world.room.having("graspable")}
    assert used.keys() >= {"grasp", "keep-on", "keep-in", "open", "close", "switch"}
