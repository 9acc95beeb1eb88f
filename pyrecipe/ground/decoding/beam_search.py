"""Beam search over a paragraph's logical forms, through the planner and the simulator."""

import math
from collections.abc import Iterator
from functools import reduce
from heapq import nlargest
from itertools import takewhile
from typing import NamedTuple

from pyrecipe.ground.decoding.candidates import ClauseGrounder, Step
from pyrecipe.ground.decoding.passages import is_settled, leading_passages, learned_steps
from pyrecipe.ground.parsing.conditions import for_some, split_subject, verdict, verdict_on_all
from pyrecipe.ground.parsing.focus import Focus
from pyrecipe.ground.parsing.frames import Branch, Frame, Node, frames_of
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.semantics.learned_forms import Reading, readings
from pyrecipe.ground.semantics.parameters import Parameters
from pyrecipe.ground.semantics.prohibitions import LEAVING
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.world.means_ends import Constraints, Plan
from pyrecipe.ground.world.planner import Objective, Planner
from pyrecipe.ground.world.preferences import Preferences
from pyrecipe.ground.world.terms import State

MARGIN = 2.5  # forms that score this far below a clause's best are not planned
_PROBLEM_COST = 2.0  # so that the beam prefers forms that let later clauses be grounded
_PASSES = 8  # each finds the prohibitions that obeying the earlier ones brings into play


class Hypothesis(NamedTuple):
    """The steps chosen for the clauses so far, with the clauses that remain."""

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

    def then(self, step: Step, todo: tuple[Node, ...] = ()) -> "Hypothesis":
        """Returns this hypothesis, extended by `step`."""
        score = self.score + step.log_probability - _PROBLEM_COST * len(step.problems)
        return Hypothesis(todo, step.plan.state, step.focus, (*self.steps, step), score)


class BeamSearch:
    """Beam search for one task. Entries anchored only in the room `held_out` are ignored."""

    def __init__(
        self,
        task: Task,
        nodes: tuple[Node, ...],
        parameters: Parameters,
        held_out: str = "",
        budget: float = math.inf,
    ) -> None:
        self.task, self.start = task, Hypothesis(nodes, task.state)
        self._parameters, self._held_out = parameters, held_out
        self._expansions: dict[tuple[int, int, State, Focus, int], list[Step]] = {}
        self._readings: dict[tuple[int, int, State, Focus, int], list[Reading]] = {}
        self._narrowed: dict[tuple[int, tuple[Node, ...]], tuple[Node, ...]] = {}
        self.planner = Planner(task.world, Preferences(parameters.preferences))
        self.planner.budget = self._budget = budget
        if any(frame.negated or frame.verb in LEAVING for frame in frames_of(nodes)):
            self._collect_constraints()

    def n_best(self, width: int) -> list[Hypothesis]:
        """Returns the complete hypotheses that were planned under all of their own prohibitions."""
        constraints = self.planner.constraints
        obedient = [h for h in self.beam(width) if _all_constraints(h, constraints) == constraints]
        return obedient or self.beam(1)

    def beam(self, width: int, start: Hypothesis | None = None) -> list[Hypothesis]:
        """Searches from `start` to the end of the text, and gives the last beam, the best first."""
        beam = [start or self.start]
        while any(each.todo for each in beam):
            longer = (new for each in beam for new in self.expand(each, width))
            beam = nlargest(width, longer, key=lambda each: each.score)
            beam = [each for each in beam if each.score >= beam[0].score - MARGIN]
        if self.task.world.room.domain.tidy:
            problems = beam[0].problems
            beam.sort(key=lambda each: each.problems > problems or _opens_wrong_door(each))
        return [_finished(each, self.planner) for each in beam]

    def expand(
        self, hypothesis: Hypothesis, count: int, margin: float = MARGIN
    ) -> Iterator[Hypothesis]:
        """Extends `hypothesis` by each of the `count` best steps for its next clause.

        A learned goal may take that clause and several more in one step.
        """
        todo = hypothesis.todo
        for frames in leading_passages(todo) if self._parameters.goal_models else ():
            by_rule = self.by_rule(hypothesis, len(frames), count, margin)
            if learned := next(self.by_goal(hypothesis, frames, by_rule), None):
                return iter([learned])
        return self._expand_clause(hypothesis, count, margin) if todo else iter([hypothesis])

    def by_rule(
        self, hypothesis: Hypothesis, clauses: int, count: int = 1, margin: float = MARGIN
    ) -> Hypothesis:
        """Extends `hypothesis` by the best step for each next clause, without the goal model."""
        for _ in range(clauses):
            hypothesis = next(self._expand_clause(hypothesis, count, margin))
        return hypothesis

    def by_goal(
        self,
        hypothesis: Hypothesis,
        frames: tuple[Frame, ...],
        by_rule: Hypothesis,
        least: float = 0.0,
    ) -> Iterator[Hypothesis]:
        """Extends `hypothesis` by each goal for `frames` that beats the rules by `least`."""
        parameters, rivals = self._parameters, by_rule.steps[len(hypothesis.steps) :]
        if is_settled(rivals, self.task.world.domain, is_taught=bool(parameters.texts)):
            return
        scene = self._scene(hypothesis)
        for number, model in enumerate(parameters.goal_models):
            key = (id(frames[0]), len(frames), hypothesis.state, hypothesis.focus, number)
            if key not in self._readings:
                self._readings[key] = readings(frames, scene, model)
            setting = (rivals, scene, self.planner, parameters, least)
            for step in learned_steps(frames, self._readings[key], *setting):
                yield hypothesis.then(step, hypothesis.todo[len(frames) :])

    def _expand_clause(
        self, hypothesis: Hypothesis, count: int, margin: float
    ) -> Iterator[Hypothesis]:
        node, rest = hypothesis.todo[0], hypothesis.todo[1:]
        if isinstance(node, Branch):
            yield self._branch(hypothesis, node, rest)
            return
        if node.until and node.governs:
            result = verdict_on_all(node.until, self._scene(hypothesis))
            if result and not result.holds:  # Nothing changes while the robot waits.
                why = "this does not come true"
                skipped, rest = rest[: node.governs], rest[node.governs :]
                yield _left_undone(hypothesis, node.until.text, why, skipped, rest)
                return
        key = (id(node), len(rest), hypothesis.state, hypothesis.focus, count)
        if key not in self._expansions:
            clause = ClauseGrounder(
                node, self._scene(hypothesis), self.planner, self._parameters, _is_continued(rest)
            )
            self._expansions[key] = clause.steps(count, margin, self._held_out)
        yield from _first_alternative(hypothesis, self._expansions[key], rest)

    def _branch(self, hypothesis: Hypothesis, node: Branch, rest: tuple[Node, ...]) -> Hypothesis:
        """Follows the side of a conditional that the state selects."""
        step = Step(node.condition.text, Plan((), hypothesis.state), hypothesis.focus)
        scene = self._scene(hypothesis)
        result = verdict(node.condition, scene)
        if result is None:
            why = "the room does not show whether this holds"
            return _left_undone(hypothesis, step.text, why, (node,), rest)
        holds, names, _ = result
        if split := split_subject(node.condition, result):
            some = f"holds for {', '.join(split[0])}, and not for {', '.join(split[1])}"
            if orders := for_some(node, *split, scene):
                # The caches know a node by its identity, so equal ones must be one, and be kept.
                orders = self._narrowed.setdefault((id(node), orders), orders)
                step = step._replace(focus=hypothesis.focus.after(split[0]), note=some)
                return hypothesis.then(step, orders + rest)
            if len(node.condition.subject) == 1 or _acts_on_pronoun(node):
                return _left_undone(hypothesis, step.text, f"this {some}", (node,), rest)
        taken, other = (node.then, node.otherwise) if holds else (node.otherwise, node.then)
        note = _note_skipped("holds" if holds else "does not hold", other)
        return hypothesis.then(
            step._replace(focus=hypothesis.focus.after(names), note=note), taken + rest
        )

    def _scene(self, hypothesis: Hypothesis) -> Scene:
        table, constraints = self._parameters.translations, self.planner.constraints
        unmoved = (atom[1] for true, atom in constraints.literals if true and atom[0] == "grasping")
        spared = constraints.objects.union(unmoved)
        return Scene(
            self.task.world, hypothesis.state, hypothesis.focus, table, spared, self.task.state
        )

    def _collect_constraints(self) -> None:
        """Gives the planner every prohibition first: a "don't" may follow what it rules out."""
        for _ in range(_PASSES):
            constraints = _all_constraints(self.beam(1)[0], self.planner.constraints)
            if constraints == self.planner.constraints:
                return
            self.planner = Planner(self.task.world, self.planner.preferences, constraints)
            self.planner.budget = self._budget
            self._expansions.clear()
            self._readings.clear()


def _opens_wrong_door(hypothesis: Hypothesis) -> bool:
    """Whether "open the drawer and get the keys" opens one drawer, and then has to open another."""
    rivals: set[str] = set()
    for step in hypothesis.steps:
        asked = {atom[1] for _, atom in step.objective.goal if atom[0] == "opened"}
        if any(x.text == f"open {door}" for x in step.plan.actions for door in rivals - asked):
            return True
        others = (literal for goal in step.alternatives for literal in goal)
        rivals = {atom[1] for true, atom in others if true and atom[0] == "opened"}
    return False


def _finished(hypothesis: Hypothesis, planner: Planner) -> Hypothesis:
    """Adds the steps that no clause asks for, but that must follow the last."""
    return _with_hands_emptied(_with_heat_off(hypothesis, planner), planner)


def _with_heat_off(hypothesis: Hypothesis, planner: Planner) -> Hypothesis:
    """Adds a step that turns off each burner, oven or tap that was to run for a time.

    It comes last, since a later clause may add to the pot. With no time or end given, the cooking
    is left to go on.
    """
    room = planner.world.room
    cooked: dict[str, list[str]] = {}  # by each heater
    asked_for: set[str] = set()
    for step in hypothesis.steps if room.domain.tidy else ():
        atoms = [atom for true, atom in step.objective.goal if true]
        for device in (atom[1] for atom in atoms if atom[0] == "running"):
            things = [a[1] for a in atoms if a[0] in ("on", "in") and a[2] == device]
            if step.waits and room.traits[device] & {"heater", "sink"}:  # "for a minute"
                cooked.setdefault(device, []).extend(things)
            else:
                asked_for.add(device)
    for device, things in cooked.items():
        state, running = hypothesis.state, ("running", device)
        if running not in state or device in asked_for:
            continue
        hot = ((True, ("hot", name)) for name in dict.fromkeys(things) if ("hot", name) in state)
        off = Objective(((False, running),))
        if plan := planner.plan(state, off):  # None if the text forbids it.
            done = Objective((*hot, *off.goal))
            step = Step("", plan, hypothesis.focus, done, note="turns off what has served")
            hypothesis = hypothesis.then(step)
    return hypothesis


def _with_hands_emptied(hypothesis: Hypothesis, planner: Planner) -> Hypothesis:
    """Adds a step that puts down what the robot holds, unless the text asked for it."""
    asked_for: dict[str, bool] = {}
    for step in hypothesis.steps:
        goal = step.objective.goal if step.text else ()
        asked_for |= {
            atom[1]: step.holds and (True, ("grasping", atom[1])) in goal for _, atom in goal
        }
    plan = planner.finish(
        hypothesis.state, frozenset(name for name in asked_for if asked_for[name])
    )
    if not plan.actions:
        return hypothesis
    return hypothesis.then(Step("", plan, hypothesis.focus, note="puts down what is left in hand"))


def replanned(task: Task, steps: tuple[Step, ...], planner: Planner) -> Hypothesis | None:
    """Plans the steps' objectives again with another planner. None if one has no plan."""
    hypothesis = Hypothesis((), task.state)
    for step in steps:
        if not step.text:
            continue
        if (plan := planner.plan(hypothesis.state, step.objective)) is None:
            return None
        if step.waits:
            plan = planner.wait(plan)
        hypothesis = hypothesis.then(step._replace(plan=plan))
    return _finished(hypothesis, planner)


def _left_undone(
    hypothesis: Hypothesis, text: str, why: str, skipped: tuple[Node, ...], rest: tuple[Node, ...]
) -> Hypothesis:
    """Skips the clauses under a condition that fails or is unknown, and records why."""
    texts = "; ".join(f'"{frame.text}"' for frame in frames_of(skipped))
    reason = f"{why}, so {texts or 'it'} is left undone"
    # A prohibition that may apply is still obeyed.
    kept = tuple(frame for frame in frames_of(skipped) if frame.negated)
    step = Step(text, Plan((), hypothesis.state), hypothesis.focus, problems=(reason,))
    return hypothesis.then(step, kept + rest)


def _acts_on_pronoun(branch: Branch) -> bool:
    frames = frames_of(branch.then + branch.otherwise)
    return any(not each.words for frame in frames for each in frame.objects)


def _first_alternative(
    hypothesis: Hypothesis, steps: list[Step], rest: tuple[Node, ...]
) -> list[Hypothesis]:
    """Takes the first alternative of "A or B" that is wholly grounded, or else the last."""
    others = tuple(takewhile(lambda node: isinstance(node, Frame) and node.is_fallback, rest))
    if not others:
        return [hypothesis.then(step, rest) for step in steps]
    if whole := [
        step._replace(note=_note_skipped(step.note, others)) for step in steps if not step.reasons
    ]:
        return [hypothesis.then(step, rest[len(others) :]) for step in whole]
    note = f"gives way to the next alternative: {steps[0].reasons[0]}"
    skipped = Step(steps[0].text, Plan((), hypothesis.state), steps[0].focus, note=note)
    return [hypothesis.then(skipped, rest)]


def _note_skipped(note: str, nodes: tuple[Node, ...]) -> str:
    passed = (f'passes over "{frame.text}"' for frame in frames_of(nodes))
    return "; ".join(filter(None, (note, *passed)))


def _all_constraints(hypothesis: Hypothesis, known: Constraints) -> Constraints:
    return reduce(Constraints.joined, (step.constraints for step in hypothesis.steps), known)


def _is_continued(rest: tuple[Node, ...]) -> bool:
    """Whether the next clause takes "them" somewhere."""
    following = rest[0] if rest else None
    if not isinstance(following, Frame) or not following.relations or following.negated:
        return False
    return not any(description.words for description in following.objects)
