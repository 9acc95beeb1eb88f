"""Means-ends analysis over the PDDL domain.

To make a literal true, pick an action that achieves it, and first make that action's conditions
true in the same way. Every choice that validity leaves open goes to `Preferences`. The search is
bounded in depth and in steps, and does not try a failed subgoal twice.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pyrecipe.ground.world.achievers import Route, Way, achievers
from pyrecipe.ground.world.formulas import Condition, Disjunction, holds
from pyrecipe.ground.world.pddl import Atom, Literal, State
from pyrecipe.ground.world.preferences import Preferences
from pyrecipe.ground.world.simulator import Action, Simulator, World

Goal = tuple[Literal, ...]

HANDS = 2
_MAX_DEPTH = 12
_ROUNDS = 3  # a later subgoal may undo an earlier one, which is then made true again
_SLACK = 2  # unmet conditions by which a preferred achiever may be longer than the shortest


class Constraints(NamedTuple):
    """The things that no action of a plan may do."""

    literals: frozenset[Literal] = frozenset()  # make one of these true
    objects: frozenset[str] = frozenset()  # involve one of these
    actions: frozenset[str] = frozenset()  # be one of these

    def allow(self, action: Action, before: State, after: State) -> bool:
        """Whether `action`, which leads from `before` to `after`, breaks no constraint."""
        if action.text in self.actions or not self.objects.isdisjoint(action.arguments):
            return False
        changed = before ^ after if self.literals or self.objects else ()
        return not any(self._forbids((atom in after, atom)) for atom in changed)

    def _forbids(self, change: Literal) -> bool:
        gained, (predicate, *terms) = change
        if change in self.literals or predicate != "within":
            return change in self.literals
        # A thing on a tray is lifted with the tray, and goes wherever it goes.
        if gained:
            return any((True, (relation, *terms)) in self.literals for relation in ("on", "in"))
        return terms[0] in self.objects or (True, ("grasping", terms[0])) in self.literals

    def joined(self, other: "Constraints") -> "Constraints":
        return Constraints(
            self.literals | other.literals,
            self.objects | other.objects,
            self.actions | other.actions,
        )


class Plan(NamedTuple):
    actions: tuple[Action, ...]
    state: State  # after them


class MeansEnds(ABC):
    """Achieves literals and conditions by recursive subgoaling.

    Throughout, `needed` are the things that must stay in hand, and `stack` the open goals.
    """

    def __init__(
        self, world: World, preferences: Preferences, constraints: Constraints | None = None
    ) -> None:
        self.world, self.preferences, self.constraints = (
            world,
            preferences,
            constraints or Constraints(),
        )
        self._simulator = Simulator(world)
        self._agents: Sequence[str] = ()  # what the text says to do it with, and their controls
        self.budget = math.inf  # for all plans together, in about the cost of weighing one action
        self._steps = 0  # left for this plan
        self._dead_ends: set[Literal] = set()

    @property
    def is_out_of_budget(self) -> bool:
        return self.budget < 0

    def _achieve_in_order(self, plan: Plan, literals: Goal, needed: frozenset[str]) -> Plan | None:
        for literal in literals:
            if (found := self._achieve(plan, literal, needed, ())) is None:
                return None
            plan = found
        return plan

    def _satisfy(
        self,
        plan: Plan,
        condition: Condition,
        needed: frozenset[str],
        stack: Goal,
        subject: str = "",
    ) -> Plan | None:
        """Extends `plan` until every disjunction of `condition` holds."""
        needed |= grasped(condition)
        for _ in range(_ROUNDS):
            if holds(condition, plan.state):
                return plan
            for options in condition:
                if (found := self._satisfy_one(plan, options, needed, stack, subject)) is None:
                    return None
                plan = found
        return plan if holds(condition, plan.state) else None

    def _satisfy_one(
        self, plan: Plan, options: Disjunction, needed: frozenset[str], stack: Goal, subject: str
    ) -> Plan | None:
        """Extends `plan` until one of `options` holds."""
        if holds((options,), plan.state):
            return plan
        # A negative option is the "unless" of a rule, such as not being in the fridge at all.
        ways = [literal for literal in options if literal[0]] or list(options)
        if len(ways) > 1 and all(positive and atom[0] != "near" for positive, atom in ways):
            labels = [atom[1] for _, atom in ways]
            choice = self.preferences.choose("which", self._kind(subject), [*labels, "all"])
            if choice == "all" and (found := self._satisfy(plan, all_of(ways), needed, stack)):
                return found
            ways.sort(key=lambda way: way[1][1] != choice)
        return next(filter(None, (self._achieve(plan, way, needed, stack) for way in ways)), None)

    def _achieve(
        self, plan: Plan, literal: Literal, needed: frozenset[str], stack: Goal
    ) -> Plan | None:
        """Extends `plan` until `literal` holds, by the first achiever that works."""
        positive, atom = literal
        if (atom in plan.state) == positive:
            return plan
        self._steps -= 1
        if self._steps < 0 or self.is_out_of_budget or len(stack) > _MAX_DEPTH:
            return None
        if literal in stack or literal in self._dead_ends:
            return None
        self.budget -= 1
        if atom[0] == "grasping" and not positive:
            plan = self._put_down(plan, atom[1])
            return None if atom in plan.state else plan
        if atom[0] == "grasping":
            plan = self._free_a_hand(plan, needed)
        for way in self._ways(literal, plan.state, not stack):
            done = self._follow(plan, way, needed, (*stack, literal))
            if done and (atom in done.state) == positive:
                return self._after_step(done, way.action, (*stack, literal))
        self._dead_ends.add(literal)
        return None

    def _follow(self, plan: Plan, way: Way, needed: frozenset[str], stack: Goal) -> Plan | None:
        """Extends `plan` by a way's action, after all that it needs. `stack` ends in its goal."""
        action, condition = way
        name = "".join(stack[-1][1][1:2])
        is_usual = not condition or self._prefers(f"order {action.schema}", name, "cause", "agent")
        subject = action.arguments[0] if action.arguments else ""
        # What a quantifier asks for may change on the way, as other things are picked up or moved.
        for _ in range(_ROUNDS):
            precondition = self._simulator.precondition(action, plan.state)
            both = condition + precondition if is_usual else precondition + condition
            if holds(both, plan.state):
                return self._take(plan, action)
            if (ready := self._satisfy(plan, both, needed, stack, subject)) is None:
                break
            plan = ready
        return None

    def _ways(self, literal: Literal, state: State, is_goal: bool) -> Iterator[Way]:
        """Yields the ways to make `literal` true, the best first."""
        agents = self._agents if is_goal else ()
        if told := self._ways_with(agents, literal, state):
            yield from self._ranked(told, literal, state)
            return
        positive, (predicate, *terms) = literal
        if positive and not is_goal and self._is_makeshift(literal[1]):
            return
        bases = self.world.domain.closures.get(predicate) if positive else None
        literals = [(True, (base, *terms)) for base in bases] if bases else [literal]
        for route in Route:
            ways = [way for each in literals for way in self._achievers(each, state, route)]
            yield from self._ranked(ways, literal, state)

    def _is_makeshift(self, atom: Atom) -> bool:
        """Whether it has a mug in a pot, or on a book. That is done when asked, but is no means."""
        traits = self.world.room.traits
        holder = (
            traits.get(atom[-1], frozenset()) if atom[0] in ("in", "on", "within") else frozenset()
        )
        is_place = holder.isdisjoint(("hollow", "flat")) or holder & {"container", "surface"}
        return not is_place and traits.get(atom[1], frozenset()).isdisjoint(("addable", "food"))

    def _ways_with(self, agents: Iterable[str], literal: Literal, state: State) -> list[Way]:
        """Lists the ways in which one of `agents` makes `literal` true as things stand."""
        return [
            way
            for route in (Route.DIRECT, Route.TRANSFER)
            for agent in agents
            for way in self._achievers(literal, state, route, agent)
            if way.action.arguments and holds(way.condition, state)
        ]

    def _achievers(
        self, literal: Literal, state: State, route: Route, agent: str | None = None
    ) -> list[Way]:
        self._simulator.state = state
        ways = achievers(self.world, self._simulator, literal, route, agent)
        self.budget -= len(ways)
        return ways

    def _ranked(self, ways: list[Way], literal: Literal, state: State) -> Sequence[Way]:
        """Ranks ways to make `literal` true: the preferred one, then by what is left to do."""
        if len(ways) < 2:
            return ways

        def effort(way: Way) -> int:
            condition = way.condition + self._simulator.precondition(way.action, state)
            unmet = [options for options in condition if not holds((options,), state)]
            # Reaching the same kind of goal elsewhere first is a detour.
            return sum(5 if options[0][1][0] == literal[1][0] else 1 for options in unmet)

        efforts = {way: effort(way) for way in ways}
        ways = sorted(ways, key=efforts.__getitem__)
        near_best = [way for way in ways if efforts[way] <= efforts[ways[0]] + _SLACK]
        labels = [self._label(action, literal[1]) for action, _ in near_best]
        topic = f"way to {'' if literal[0] else 'not '}{literal[1][0]}"
        choice = self.preferences.choose(
            topic, self._kind(literal[1][-1]), list(dict.fromkeys(labels))
        )
        preferred = near_best[labels.index(choice)]
        return [preferred, *(way for way in ways if way is not preferred)]

    def _label(self, action: Action, atom: Atom) -> str:
        """Names an action as an option of a preference: its schema and the kinds it uses."""
        means = [self.world.room.whole.get(name, name) for name in action.arguments]
        return " ".join([action.schema, *(self._kind(name) for name in means if name != atom[1])])

    def _held(self, state: State) -> list[str]:
        """Returns the objects in the robot's hands."""
        return [atom[1] for atom in self._simulator.true("grasping", state)]

    def _free_a_hand(self, plan: Plan, needed: frozenset[str]) -> Plan:
        for name in self._held(plan.state):
            if name not in needed and len(self._held(plan.state)) >= HANDS:
                plan = self._put_down(plan, name)
        return plan

    @abstractmethod
    def _put_down(self, plan: Plan, name: str) -> Plan:
        """Extends `plan` so that the robot lets go of a thing, if it may."""

    @abstractmethod
    def _after_step(self, plan: Plan, action: Action, stack: Goal) -> Plan:
        """Extends `plan` by what is best done as soon as `action` has met the last of `stack`."""

    def _apply(self, plan: Plan, action: Action) -> Plan | None:
        """Extends `plan` by `action`, if its precondition holds and the constraints allow it."""
        is_ready = holds(self._simulator.precondition(action, plan.state), plan.state)
        return self._take(plan, action) if is_ready else None

    def _take(self, plan: Plan, action: Action) -> Plan | None:
        """Extends `plan` by an action whose precondition holds, if the constraints allow it."""
        state = self._simulator.apply(action, plan.state)
        if not self.constraints.allow(action, plan.state, state):
            return None
        plan = Plan((*plan.actions, action), state)
        pours = action.schema.startswith("pour")
        return (
            self.wait(plan)
            if pours and not self._prefers(action.schema, "", "go on", "wait")
            else plan
        )

    def wait(self, plan: Plan) -> Plan:
        """Extends `plan` by `wait`, with whatever happens meanwhile."""
        action = self.world.action("wait")
        return Plan((*plan.actions, action), self._simulator.apply(action, plan.state))

    def _prefers(self, topic: str, name: str, usual: str, other: str) -> bool:
        """Whether the `usual` option is preferred for things of `name`'s kind."""
        return self.preferences.choose(topic, self._kind(name), (usual, other)) == usual

    def _kind(self, name: str) -> str:
        kind = self.world.room.kind.get(name)
        return kind.name if kind else name


def all_of(literals: Sequence[Literal]) -> Condition:
    """Returns the condition that every literal holds."""
    return tuple((literal,) for literal in literals)


def grasped(condition: Condition) -> frozenset[str]:
    """Returns the objects that `condition` needs in hand."""
    return frozenset(
        a[1] for options in condition for positive, a in options if positive and a[0] == "grasping"
    )
