"""Rooms for the tests of the world, and short ways to plan and replay in them. Model-labelled."""

import pyrecipe.ground
from pyrecipe.ground.tasks import room_task
from pyrecipe.ground.world.planner import Objective, Planner
from pyrecipe.ground.world.preferences import Preferences

ON, IN, GRASP = ["IsPlaceableOn"], ["IsPlaceableIn"], ["IsGraspable"]
SHUTS, POUR = [*IN, "Openable"], [*GRASP, "IsPourable"]

# It has no `kinds`, `parts` or `controls`, as a new user's would not.
FLAT = {
    "objects": {
        "Counter": ON,
        "Table": ON,
        "Sink": ON,
        "Faucet": ["Turnable"],
        "Stove": [*ON, "Turnable"],
        "Microwave": [*SHUTS, "Pressable"],
        "Fridge": SHUTS,
        "Drawer": SHUTS,
        "Bin": IN,
        "Tray": GRASP + ON,
        "Lunchbox": GRASP + SHUTS,
        "Bowl": GRASP + IN,
        "Mug": POUR,
        "Pot": POUR,
        "Milk": POUR,
        "Knife": GRASP,
        "Leek": [*GRASP, "IsSliceable", "IsAddable"],
        "Egg_1": [*GRASP, "IsAddable"],
        "Egg_2": [*GRASP, "IsAddable"],
        "Salt": [*GRASP, "IsAddable"],
        "Peach": [*GRASP, "IsSliceable"],
    },
    "states": [
        *("On Tray Counter", "On Bowl Tray", "In Peach Bowl", "On Lunchbox Table", "On Mug Table"),
        *("On Pot Counter", "In Milk Fridge", "In Knife Drawer", "In Leek Lunchbox"),
        *("In Egg_1 Fridge", "In Egg_2 Fridge", "On Salt Table", "state Mug Coffee"),
    ],
}


def changed(room, *atoms, without=(), **objects):
    """Returns the room with more atoms and objects, and `without` some of either."""
    gone = set(without)
    states = [a for a in room["states"] if a not in gone and gone.isdisjoint(a.split())]
    kept = {name: own for name, own in room["objects"].items() if name not in gone}
    return room | {"objects": kept | objects, "states": [*states, *atoms]}


def states(room, actions, **options):
    """Returns the initial state and the state after each action, as sets."""
    actions = actions.split("; ") if isinstance(actions, str) else actions
    [replay] = pyrecipe.ground.simulate([room | {"actions": actions}], **options)
    return [set(state) for state in replay["states"]]


def planned(room, *literals, habits=None, constraints=None, **how):
    """Returns the actions that reach the literals, and the final state; or None."""
    task = room_task(room, "")
    goal = tuple(map(task.world.notation.read_literal, literals))
    plan = Planner(task.world, Preferences(habits), constraints).plan(
        task.state, Objective(goal, **how)
    )
    if plan is None:
        return None
    actions = [action.text for action in plan.actions]
    final = states(room, actions)[-1]
    assert final == {*task.world.notation.state(plan.state)}
    assert all((atom in plan.state) == positive for positive, atom in goal)
    return actions, final
