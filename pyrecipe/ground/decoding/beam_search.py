"""Beam search over a paragraph's logical forms, through the planner and the simulator."""

import math
from collections.abc import Iterator
from functools import reduce
from heapq import nlargest
from itertools import takewhile
from typing import NamedTuple

from pyrecipe.ground.decoding.candidates import Clause, Step, only_fetches
from pyrecipe.ground.parsing.conditions import verdict
from pyrecipe.ground.parsing.frames import Branch, Frame, Node, frames_of
from pyrecipe.ground.parsing.references import Focus, Scene
from pyrecipe.ground.semantics.parameters import Knowledge
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.world.means_ends import Limits, Plan
from pyrecipe.ground.world.planner import Planner
from pyrecipe.ground.world.preferences import Habits
from pyrecipe.ground.world.terms import State

MARGIN = 2.5  # readings that score this far below a clause's best are not planned
_PROBLEM_COST = 2.0  # so that the beam prefers readings that let later clauses be grounded
_PASSES = 8  # each finds the prohibitions that obeying the earlier ones brings into play


class Path(NamedTuple):
    """A reading of the paragraph so far."""

    todo: tuple[Node, ...]
    state: State
    focus: Focus = Focus()
    steps: tuple[Step, ...] = ()
    score: float = 0.0

    @property
    def actions(self) -> tuple[str, ...]:
        return tuple(action.text for step in self.steps for action in step.plan.actions)

    @property
    def problems(self) -> int:
        return sum(len(step.problems) for step in self.steps)

    def then(self, step: Step, todo: tuple[Node, ...] = ()) -> "Path":
        score = self.score + step.log_probability - _PROBLEM_COST * len(step.problems)
        return Path(todo, step.plan.state, step.focus, (*self.steps, step), score)


class Search:
    """The search for one task."""

    def __init__(
        self,
        task: Task,
        nodes: tuple[Node, ...],
        knowledge: Knowledge,
        held_out: str = "",
        budget: float = math.inf,
    ) -> None:
        self.task, self.start = task, Path(nodes, task.state)
        self._knowledge, self._held_out = knowledge, held_out
        self._expansions: dict[tuple[int, int, State, Focus, int], list[Step]] = {}
        self.planner = Planner(task.world, Habits(knowledge.habits))
        self.planner.budget = self._budget = budget
        if any(frame.negated for frame in frames_of(nodes)):
            self._settle_limits()

    def readings(self, width: int) -> list[Path]:
        """Whole readings, the best first, that were planned under all of their own prohibitions."""
        limits = self.planner.limits
        return [path for path in self.beam(width) if _limits(path, limits) == limits] or self.beam(
            1
        )

    def beam(self, width: int, start: Path | None = None) -> list[Path]:
        paths = [start or self.start]
        while any(path.todo for path in paths):
            longer = (new for path in paths for new in self.expand(path, width))
            paths = nlargest(width, longer, key=lambda path: path.score)
            paths = [path for path in paths if path.score >= paths[0].score - MARGIN]
        return [finished(path, self.planner) for path in paths]

    def expand(self, path: Path, count: int, margin: float = MARGIN) -> Iterator[Path]:
        """`path` with each of the `count` best readings of its next clause."""
        if not path.todo:
            yield path
            return
        node, rest = path.todo[0], path.todo[1:]
        if isinstance(node, Branch):
            yield self._branch(path, node, rest)
            return
        if node.until and node.governs:
            shown = verdict(node.until, self._scene(path))
            if shown and not shown.holds:  # Nothing changes while the robot waits.
                why = "this does not come true"
                skipped, rest = rest[: node.governs], rest[node.governs :]
                yield _left_undone(path, node.until.text, why, skipped, rest)
                return
        key = (id(node), len(rest), path.state, path.focus, count)
        if key not in self._expansions:
            clause = Clause(node, self._scene(path), self.planner, self._knowledge, _leads_on(rest))
            self._expansions[key] = clause.steps(count, margin, self._held_out)
        yield from _first_choice(path, self._expansions[key], rest)

    def _branch(self, path: Path, node: Branch, rest: tuple[Node, ...]) -> Path:
        step = Step(node.condition.text, Plan((), path.state), path.focus)
        shown = verdict(node.condition, self._scene(path))
        if shown is None:
            why = "the room does not show whether this holds"
            return _left_undone(path, step.text, why, (node,), rest)
        holds, names = shown
        taken, other = (node.then, node.otherwise) if holds else (node.otherwise, node.then)
        note = _passing("holds" if holds else "does not hold", other)
        return path.then(step._replace(focus=path.focus.after(names), note=note), taken + rest)

    def _scene(self, path: Path) -> Scene:
        table, spared = self._knowledge.translations, self.planner.limits.objects
        return Scene(self.task.world, path.state, path.focus, table, spared)

    def _settle_limits(self) -> None:
        """A "don't" may come after what it rules out, so read ahead for all of them."""
        for _ in range(_PASSES):
            limits = _limits(self.beam(1)[0], self.planner.limits)
            if limits == self.planner.limits:
                return
            self.planner = Planner(self.task.world, self.planner.habits, limits)
            self.planner.budget = self._budget
            self._expansions.clear()


def finished(path: Path, planner: Planner) -> Path:
    """`path` with the robot's hands seen to."""
    asked_for: dict[str, bool] = {}
    for step in path.steps:
        asked_for |= {atom[1]: only_fetches(step.aim) for _, atom in step.aim.goal}
    plan = planner.finish(path.state, frozenset(name for name in asked_for if asked_for[name]))
    if not plan.actions:
        return path
    return path.then(Step("", plan, path.focus, note="puts down what is left in hand"))


def replanned(task: Task, steps: tuple[Step, ...], planner: Planner) -> Path | None:
    """The same postconditions under other habits."""
    path = Path((), task.state)
    for step in steps:
        if not step.text:
            continue
        if (plan := planner.plan(path.state, step.aim)) is None:
            return None
        if step.waits:
            plan = Plan((*plan.actions, task.world.action("wait")), plan.state)
        path = path.then(step._replace(plan=plan))
    return finished(path, planner)


def _left_undone(
    path: Path, text: str, why: str, skipped: tuple[Node, ...], rest: tuple[Node, ...]
) -> Path:
    texts = "; ".join(f'"{frame.text}"' for frame in frames_of(skipped))
    reason = f"{why}, so {texts or 'it'} is left undone"
    # A prohibition that may hold is kept to.
    kept = tuple(frame for frame in frames_of(skipped) if frame.negated)
    return path.then(Step(text, Plan((), path.state), path.focus, problems=(reason,)), kept + rest)


def _first_choice(path: Path, steps: list[Step], rest: tuple[Node, ...]) -> list[Path]:
    """Of "A or B", the first that can be wholly grounded, or else the last."""
    others = tuple(takewhile(lambda node: isinstance(node, Frame) and node.is_fallback, rest))
    if not others:
        return [path.then(step, rest) for step in steps]
    if whole := [
        step._replace(note=_passing(step.note, others)) for step in steps if not step.problems
    ]:
        return [path.then(step, rest[len(others) :]) for step in whole]
    note = f"gives way to the next alternative: {steps[0].problems[0]}"
    return [path.then(Step(steps[0].text, Plan((), path.state), steps[0].focus, note=note), rest)]


def _passing(note: str, nodes: tuple[Node, ...]) -> str:
    passed = (f'passes over "{frame.text}"' for frame in frames_of(nodes))
    return "; ".join(filter(None, (note, *passed)))


def _limits(path: Path, known: Limits) -> Limits:
    return reduce(Limits.joined, (step.limits for step in path.steps), known)


def _leads_on(rest: tuple[Node, ...]) -> bool:
    following = rest[0] if rest else None
    if not isinstance(following, Frame) or not following.relations or following.negated:
        return False
    return not any(description.words for description in following.objects)
