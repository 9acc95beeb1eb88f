"""Trains the bundled goal model on ALFRED's training goals, and fits the weights of its forms.

python -m rebuild.grounder ALFRED_TRAIN
"""

import json
import sys
from collections.abc import Sequence
from zlib import crc32

from pyrecipe.ground.goals.model import BUNDLED, GoalModel
from pyrecipe.ground.semantics.parameters import PASSAGE_WEIGHTS
from pyrecipe.ground.tasks import Task, read_examples
from pyrecipe.ground.training.goals import learn_goals
from pyrecipe.ground.world.goals import KindGoal
from rebuild.orders import everyday_orders
from rebuild.passage_weights import fit_passage_weights


def is_held_out(task: Task) -> bool:
    """Whether the task is in the fifth of the rooms on which the weights are fitted."""
    return crc32(task.room_name.encode()) % 5 == 0


def trained(tasks: Sequence[Task]) -> GoalModel:
    return learn_goals([(x, x.goal) for x in tasks if isinstance(x.goal, KindGoal)], print)


def main(path: str) -> None:
    tasks = read_examples(path)
    # The weights must know how the network does in rooms that are new to it.
    model = trained([task for task in tasks if not is_held_out(task)])
    weights = fit_passage_weights(model, filter(is_held_out, tasks), everyday_orders())
    document = trained(tasks).document()
    PASSAGE_WEIGHTS.write_text(json.dumps(weights, indent=1, sort_keys=True) + "\n", "utf-8")
    BUNDLED.write_text(json.dumps(document, separators=(",", ":")) + "\n", "utf-8")
    print(f"Wrote {PASSAGE_WEIGHTS} and {BUNDLED}")


if __name__ == "__main__":
    main(*sys.argv[1:])
