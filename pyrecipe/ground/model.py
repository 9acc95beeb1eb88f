"""The grounding model, and the functions that load one, train one and simulate plans."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

from pyrecipe.errors import InputError
from pyrecipe.ground.decoding.beam_search import Hypothesis
from pyrecipe.ground.decoding.decoder import Decoder
from pyrecipe.ground.decoding.records import Record, postconditions, preserved_literals, record
from pyrecipe.ground.semantics.parameters import PRESETS, Method, Parameters
from pyrecipe.ground.serialization import GroundingFolder
from pyrecipe.ground.tasks import (
    Records,
    RoomSource,
    Task,
    read_examples,
    read_tasks,
    room_task,
)
from pyrecipe.ground.world.export import Exporter
from pyrecipe.storage import PathName
from pyrecipe.text.io.fields import show

_END_ONLY = "; The text has prohibitions. The goal holds a plan to them only at its end.\n"


class Pddl(NamedTuple):
    """The texts of a task's three PDDL files."""

    domain: str
    problem: str
    plan: str


class Grounder:
    """Turns instructions into postconditions and a plan."""

    def __init__(self, parameters: Parameters | None = None) -> None:
        self.parameters = parameters or Parameters()
        self._decoder = Decoder(self.parameters)

    def run(self, room: RoomSource, text: str, *, partial: bool = False) -> Record:
        """Grounds `text` in `room`: a JSON file, its object, or the name of a sample room.

        A text that is not wholly understood gets no actions, unless `partial` asks for the rest.
        """
        return self.run_task(room_task(room, text), partial=partial)

    def run_tasks(self, tasks: Records, *, partial: bool = False) -> Iterator[Record]:
        """Grounds each task of a JSON Lines file or a list, as it is read."""
        return (self.run_task(task, partial=partial) for task in read_tasks(tasks))

    def run_task(self, task: Task, *, partial: bool = False) -> Record:
        return record(task, self.ground(task), partial=partial)

    def ground(self, task: Task) -> Hypothesis:
        """Returns the best hypothesis for a task, from which its record is made."""
        return self._decoder.decode(task)

    def export(self, room: RoomSource, text: str) -> Pddl:
        """Writes the task as PDDL for other planners. Its goal is what must hold at the end."""
        task = room_task(room, text)
        hypothesis = self.ground(task)
        if reason := record(task, hypothesis).get("reason"):
            raise InputError(f"the instruction cannot be wholly grounded: {reason}")
        exporter = Exporter(task.world, task.state)
        plan = exporter.plan(action for step in hypothesis.steps for action in step.plan.actions)
        problem = exporter.problem(
            dict.fromkeys(postconditions(hypothesis) + preserved_literals(task, hypothesis))
        )
        if any(any(step.constraints) for step in hypothesis.steps):
            problem = _END_ONLY + problem
        return Pddl(task.world.domain.pddl, problem, plan)

    def evaluate(self, demonstrations: Records) -> Record:
        """Scores tasks with a `goal` by replaying the plans, and demonstrations by IED and END."""
        from pyrecipe.ground.evaluation.scorer import evaluate  # Imports numpy.

        return evaluate(self.parameters, read_examples(demonstrations))

    def save(self, folder: PathName, *, overwrite: bool = False) -> None:
        """Writes the model to `folder`."""
        target = GroundingFolder(folder)
        with target.claim(overwrite=overwrite):
            target.save(self.parameters)


def load(folder: PathName | None = None) -> Grounder:
    """Loads a trained model, or without a folder the starter model, which needs no data."""
    return Grounder(None if folder is None else GroundingFolder(folder).load())


def train(
    demonstrations: Records,
    out: PathName | None = None,
    *,
    preset: str = "default",
    overwrite: bool = False,
    report: Callable[[str], None] = lambda _: None,
    **switches: bool,
) -> Grounder:
    """Trains a model on demonstrations or goals, and saves it in `out` if that is given.

    `switches` turn the parts of `Method` on or off. `out` is claimed before training starts.
    """
    from pyrecipe.ground.training.train import learn  # Imports numpy.

    method = method_of(preset, **switches)
    tasks = read_examples(demonstrations)
    folder = None if out is None else GroundingFolder(out)
    with folder.claim(overwrite=overwrite) if folder else nullcontext():
        parameters = learn(tasks, method, report)
        if folder:
            folder.save(parameters)
    return Grounder(parameters)


def method_of(preset: str, **switches: bool) -> Method:
    """Returns the method of a preset, with `switches` applied."""
    if preset not in PRESETS:
        raise InputError(f"the preset {show(preset)} is not one of {', '.join(PRESETS)}")
    method = replace(PRESETS[preset], **switches)
    if not (method.starter or method.anchored or method.search):
        raise InputError("with starter, anchored and search all off, no verb has a meaning")
    return method


def simulate(
    tasks: Records, *, preconditions: bool = True, domain: str | None = None
) -> Iterator[Record]:
    """Replays each task's `actions`, and gives its initial state and the state after each one.

    `domain` is for the rooms that name none.
    """
    for task in read_tasks(tasks, text=False, actions=True, domain=domain):
        states = task.replay(check=preconditions)
        yield {"id": task.id, "states": list(map(task.world.notation.state, states))}
