"""What the goal model adds on ALFRED's goals, and what checking its guesses costs.

python -m benchmarks.ground_goals ALFRED_DEV
"""

import statistics
import sys
import time

from pyrecipe.ground import Grounder
from pyrecipe.ground.evaluation.goals import score_goals
from pyrecipe.ground.goals.mentions import tokens_in
from pyrecipe.ground.goals.model import bundled
from pyrecipe.ground.parsing.frames import frames_of
from pyrecipe.ground.semantics.parameters import Method, Parameters
from pyrecipe.ground.semantics.task_parser import parse_task
from pyrecipe.ground.tasks import read_examples


def names_goal(task):
    """Whether the network's first guess, unchecked, is the task's goal."""
    tokens, goal = tokens_in(frames_of(parse_task(task))), task.goal
    for guess in bundled().guesses(tokens, task.world.room, task.state)[:1] if tokens else ():
        sorts = (guess.thing, guess.carrier, guess.target)
        kinds = [sort.names[0].partition("_")[0] if sort.names else None for sort in sorts]
        found = (*kinds, guess.number, set(guess.states))
        return found == (
            goal.thing,
            goal.carrier,
            goal.place or goal.lamp,
            goal.count,
            {*goal.states},
        )
    return False


def report(name, model, tasks):
    times = []

    def run(task):
        start = time.process_time()
        result = model.run_task(task)
        times.append(1000 * (time.process_time() - start))
        return result

    scores = score_goals(run, tasks)
    verdicts = ", ".join(f"{key} {scores[key]:.1f}%" for key in ("met", "refused", "wrong"))
    print(f"{name}: {verdicts}; median {statistics.median(times):.1f} ms")


def main(path):
    tasks = read_examples(path)
    report("bundled model", Grounder(), tasks)
    report("without the goal model", Grounder(Parameters(Method(goals=False))), tasks)
    share = sum(map(names_goal, tasks)) / len(tasks)
    print(f"the network's first guess is the goal: {share:.1%}")


if __name__ == "__main__":
    main(sys.argv[1])
