"""The planner's CPU time as plans grow, and on the true goals of ALFRED's rooms.

python -m benchmarks.ground_planning [GOALS]
"""

import statistics
import sys
import time

import pyrecipe.ground
from pyrecipe.ground.tasks import read_examples
from pyrecipe.ground.world.planner import Objective, Planner
from pyrecipe.ground.world.preferences import Preferences

SIZES = (50, 200, 800)
REPEATS = 3
TEXTS = ["Put all the cups on the table.", "Fill all the cups with water.", "Wash all the cups."]
FIXTURES = {
    "Table": ["IsPlaceableOn"],
    "Sink": ["IsPlaceableOn"],
    "Tap": ["Turnable"],
    "Cupboard": ["IsPlaceableIn", "Openable"],
}


def seconds_and_actions(grounder, text, size, first):
    """Times a whole `run`. The cups are numbered from `first`, so that no room is in a cache."""
    cups = {f"Cup_{first + number}": ["IsGraspable", "IsPourable"] for number in range(size)}
    room = {"objects": FIXTURES | cups, "states": [f"In {cup} Cupboard" for cup in cups]}
    start = time.process_time()
    result = grounder.run(room, text)
    assert result["complete"], result["reason"]
    return time.process_time() - start, len(result["actions"])


def scaling():
    grounder = pyrecipe.ground.load()
    for number, text in enumerate(TEXTS):
        print(text)
        before = None
        for size in SIZES:
            firsts = range(number * REPEATS, (number + 1) * REPEATS)
            seconds, actions = min(seconds_and_actions(grounder, text, size, n) for n in firsts)
            growth = f", {seconds / before:.1f} times the last" if before else ""
            print(f"  {size} cups: {actions:,} actions in {1000 * seconds:.0f} ms{growth}")
            before = seconds


def true_goals(path):
    tasks = {id(task.goal): task for task in read_examples(path)}.values()
    times, met = [], 0
    for task in tasks:
        start = time.process_time()
        planner = Planner(task.world, Preferences())
        goals = task.goal.groundings(task.world, task.state)
        plan = next(filter(None, (planner.plan(task.state, Objective(g)) for g in goals)), None)
        times.append(1000 * (time.process_time() - start))
        final = task.world.replay(task.state, [a.text for a in plan.actions] if plan else [])[-1]
        met += task.goal.is_met(task.world, final)
    print(f"true goals: {met:,} of {len(tasks):,} met", end="; ")
    print(f"median {statistics.median(times):.1f} ms, worst {max(times):.0f} ms")


if __name__ == "__main__":
    scaling()
    for path in sys.argv[1:]:
        true_goals(path)
