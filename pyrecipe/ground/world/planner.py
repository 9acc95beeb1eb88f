"""Plans from a clause's postconditions to valid actions, following the learned preferences."""

from typing import NamedTuple

from pyrecipe.ground.world.means_ends import (
    HANDS,
    Constraints,
    Goal,
    MeansEnds,
    Plan,
    all_of,
    grasped,
    held,
)
from pyrecipe.ground.world.pddl import Literal
from pyrecipe.ground.world.preferences import Preferences
from pyrecipe.ground.world.simulator import World, holds
from pyrecipe.ground.world.terms import State

STEPS_PER_LITERAL = 200  # subgoals tried before a goal is given up
_PLACES = ("on", "in")
_UNDO_OPTIONS = {
    "opened": ("undo", "leave"),
    "running": ("undo", "leave", "lift and undo", "top up and undo"),  # the vessel under a tap
}


class Objective(NamedTuple):
    """What the planner is asked to achieve for one clause."""

    goal: Goal = ()  # the postconditions
    waypoints: Goal = ()  # made true first, to say how: "with the remote", "from the tap"
    sources: frozenset[str] = frozenset()  # of the substances in the goal, where the text says
    # Things that the clause names but the goal does not need, and whether each may be picked up.
    named: tuple[tuple[str, bool], ...] = ()


class Planner(MeansEnds):
    """Plans whole objectives, tidies up after them, and caches the plans."""

    def __init__(
        self, world: World, preferences: Preferences, constraints: Constraints | None = None
    ) -> None:
        super().__init__(world, preferences, constraints)
        self._plans: dict[tuple[State, Objective], Plan | None] = {}

    def plan(self, state: State, objective: Objective) -> Plan | None:
        """Searches for a plan that achieves all of the goal; None if the bound is reached first."""
        if (state, objective) not in self._plans:
            self._steps = STEPS_PER_LITERAL * (
                len(objective.goal + objective.waypoints) + len(objective.named)
            )
            self._dead_ends.clear()
            self._instruments = grasped(all_of(objective.waypoints)) | objective.sources
            start = self._visit_named(Plan((), state), objective.named)
            found = self._satisfy(start, all_of(objective.waypoints), frozenset(), ())
            found = found and self._achieve_goal(state, found, objective.goal)
            self._plans[state, objective] = found and self._put_down_extras(
                state, found, objective.goal
            )
        return self._plans[state, objective]

    def finish(self, state: State, asked_for: frozenset[str]) -> Plan:
        """Puts down what is still in hand at the end, unless the text `asked_for` holding it."""
        plan = Plan((), state)
        for name in held(state):
            if name not in asked_for and self._prefers("at the end", name, "put down", "hold"):
                plan = self._put_down(plan, name)
        return plan

    def _achieve_goal(self, before: State, plan: Plan, goal: Goal) -> Plan | None:
        """Achieves the literals in order, shutting and switching off what each one needed."""
        # What is in hand already is put in its place first.
        if all(positive and atom[0] in _PLACES for positive, atom in goal):
            goal = tuple(sorted(goal, key=lambda item: ("grasping", item[1][1]) not in plan.state))
        condition = all_of(goal)
        needed, initial = grasped(condition), plan.state
        placed = frozenset(atom[1] for _, atom in goal if atom[0] in _PLACES)
        for index, literal in enumerate(goal):
            self._dead_ends.clear()
            if holds(((literal,),), initial):
                plan = self._recheck(plan, literal, needed)
            plan = self._carry_two(plan, goal[index : index + HANDS], needed)
            if (found := self._achieve(plan, literal, needed | placed, ())) is None:
                return None
            plan = found
            if index + 1 == len(goal) or goal[index + 1][1][::2] != literal[1][::2]:
                plan = self._undo(before, plan, goal, "running")
                plan = self._undo(before, plan, goal, "opened")
        return self._satisfy(plan, condition, needed, ())

    def _visit_named(self, plan: Plan, named: tuple[tuple[str, bool], ...]) -> Plan:
        """Goes to things that the goal does not need, or lifts them, if that is preferred."""
        for name, may_lift in named:
            is_portable = may_lift and "graspable" in self.world.room.traits[name]
            topic, step = ("left undone", "handle") if is_portable else ("only named", "go to")
            if self._prefers(topic, name, "pass over", step):
                continue
            grip = ("grasping", name)
            steps = ((True, grip), (False, grip)) if is_portable else ((True, ("near", name)),)
            if is_portable or "graspable" not in self.world.room.traits[name]:
                plan = self._achieve_in_order(plan, steps, frozenset()) or plan
        return plan

    def _recheck(self, plan: Plan, literal: Literal, needed: frozenset[str]) -> Plan:
        """Redoes or looks at what holds already, if that is preferred: people often do."""
        positive, (predicate, name, *_) = literal
        if predicate in _PLACES and positive:
            if not self._prefers("already placed", name, "leave", "place again"):
                return self._achieve(plan, (True, ("grasping", name)), needed, ()) or plan
        elif predicate == "running" and not self._prefers(
            "already switched", name, "leave", "look"
        ):
            whole = self.world.room.whole.get(name, name)
            return self._achieve(plan, (True, ("near", whole)), needed, ()) or plan
        return plan

    def _carry_two(self, plan: Plan, pair: Goal, needed: frozenset[str]) -> Plan:
        """Picks up both things that `pair` moves before placing either, if that is preferred."""
        moves = [a for positive, a in pair if positive and a[0] in _PLACES and a not in plan.state]
        names = frozenset(atom[1] for atom in moves)
        if len(names) < HANDS or not names.isdisjoint(held(plan.state)):
            return plan
        if self._prefers("carry", moves[0][2], "one", "two"):
            return plan
        both = tuple(((True, ("grasping", atom[1])),) for atom in moves)
        return self._satisfy(plan, both, needed, ()) or plan

    def _undo(self, before: State, plan: Plan, goal: Goal, predicate: str) -> Plan:
        """Shuts the doors, or switches off the devices, that served only as a means."""
        for atom in sorted(atom for atom in plan.state - before if atom[0] == predicate):
            if any(a[1] == atom[1] for _, a in goal):
                continue
            choice = self.preferences.choose(
                f"after {predicate}", self._kind(atom[1]), _UNDO_OPTIONS[predicate]
            )
            if choice == "leave":
                continue
            lifted = [a[1] for _, a in goal if ("on", a[1], atom[1]) in plan.state]
            wanted = [(True, ("grasping", name)) for name in lifted[:1] if choice != "undo"]
            condition = all_of((*wanted, (False, atom)))
            kept = tuple(options for options in all_of(goal) if holds((options,), plan.state))
            self._steps += STEPS_PER_LITERAL
            tidier: Plan | None = plan
            if choice == "top up and undo" and wanted:
                again = (*wanted, (True, ("on", lifted[0], atom[1])))
                tidier = self._achieve_in_order(plan, again, grasped(kept))
            tidier = tidier and self._satisfy(tidier, condition, grasped(kept), ())
            if tidier and holds(kept, tidier.state):
                plan = tidier
        return plan

    def _put_down_extras(self, before: State, plan: Plan, goal: Goal) -> Plan:
        """Puts down what the plan picked up and the goal does not ask to hold, if preferred."""
        wanted = {name for _, atom in goal for name in atom[1:]}
        for name in held(plan.state - before):
            topic = "after filling" if name in wanted else "after use"
            is_asked_for = (True, ("grasping", name)) in goal
            if not is_asked_for and self._prefers(topic, name, "put down", "hold"):
                tidier = self._put_down(plan, name)
                plan = tidier if holds(all_of(goal), tidier.state) else plan
        return plan
