"""Trains the bundled goal model on ALFRED's training goals.

python -m rebuild.grounder ALFRED_TRAIN
"""

import json
import sys

from pyrecipe.ground.goals.model import BUNDLED
from pyrecipe.ground.tasks import read_examples
from pyrecipe.ground.training.goals import learn_goals
from pyrecipe.ground.world.goals import KindGoal


def main(path: str) -> None:
    tasks = read_examples(path)
    model = learn_goals(
        [(task, task.goal) for task in tasks if isinstance(task.goal, KindGoal)], print
    )
    BUNDLED.write_text(json.dumps(model.document(), separators=(",", ":")) + "\n", "utf-8")
    print(f"Wrote {BUNDLED}")


if __name__ == "__main__":
    main(*sys.argv[1:])
