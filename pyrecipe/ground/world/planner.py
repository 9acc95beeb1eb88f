"""Plans from a clause's postconditions to valid actions, following the learned preferences."""

from collections.abc import Container, Iterable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from pyrecipe.ground.world.achievers import Way
from pyrecipe.ground.world.domain import Rule
from pyrecipe.ground.world.formulas import Condition, bound, free_variables, holds, unified
from pyrecipe.ground.world.means_ends import (
    HANDS,
    Constraints,
    Goal,
    MeansEnds,
    Plan,
    all_of,
    grasped,
)
from pyrecipe.ground.world.pddl import Atom, Literal, State
from pyrecipe.ground.world.preferences import Preferences
from pyrecipe.ground.world.simulator import World

STEPS_PER_LITERAL = 200  # subgoals tried before a goal is given up
_PLACES = ("on", "in")
_UNDO_OPTIONS = {
    "opened": ("undo", "leave"),
    "running": ("undo", "leave", "lift and undo", "top up and undo"),  # the vessel under a tap
}
_WORKTOPS = ("counter", "table", "furniture")  # where a thing is set down, the best first
_NO_WORKTOPS = frozenset(["graspable", "appliance", "heater", "sink", "bathtub", "bin", "toilet"])
_NO_STORES = frozenset(["vessel", "heater", "washer", "sink", "bathtub", "bin"])
_SPOTS_TRIED = 4


class Objective(NamedTuple):
    """What the planner is asked to achieve for one clause."""

    goal: Goal = ()  # the postconditions
    waypoints: Goal = ()  # made true first, to say how: "with the remote", "from the tap"
    sources: frozenset[str] = frozenset()  # of the substances in the goal, where the text says
    # Things that the clause names but the goal does not need, and whether each may be picked up.
    named: tuple[tuple[str, bool], ...] = ()


class _Job:
    """The objective that is being planned."""

    def __init__(self, start: State, objective: Objective, qualities: Container[str]) -> None:
        self.start, self.goal, self.literals = start, objective.goal, frozenset(objective.goal)
        atoms = [atom for _, atom in objective.goal]
        # A television that is to be loud stays on, but a kettle that is to be hot does not.
        self.left_as_is = frozenset(x for a in atoms if a[0] not in qualities for x in a[1:2])
        self.things = frozenset(x for a in atoms for x in a[1 : 3 if a[0] in _PLACES else 2])
        self.sources = set(objective.sources)  # those that have not been added yet
        self.upcoming: Goal = ()  # the literal that is being achieved, and the next

    def is_kept(self, before: State, after: State) -> bool:
        """Whether every literal of the goal that holds in `before` holds in `after` too."""
        changed = () if before is after else before ^ after
        return not any((atom in before, atom) in self.literals for atom in changed)


class Planner(MeansEnds):
    """Plans whole objectives, tidies up after them, and caches the plans."""

    def __init__(
        self, world: World, preferences: Preferences, constraints: Constraints | None = None
    ) -> None:
        super().__init__(world, preferences, constraints)
        self._plans: dict[tuple[State, Objective], Plan | None] = {}
        self._domain, self._job = world.domain, _Job(frozenset(), Objective(), ())

    def plan(self, state: State, objective: Objective) -> Plan | None:
        """Searches for a plan that achieves all of the goal; None if the bound is reached first."""
        if (state, objective) not in self._plans:
            plans = (self._plan(state, objective, goal) for goal in self._orders(objective.goal))
            self._plans[state, objective] = next(filter(None, plans), None)
        return self._plans[state, objective]

    def finish(self, state: State, asked_for: frozenset[str]) -> Plan:
        """Puts down what is still in hand at the end, unless the text `asked_for` holding it."""
        self._start(state, Objective())
        plan = Plan((), state)
        for name in self._held(state):
            if name not in asked_for and self._prefers("at the end", name, "put down", "hold"):
                plan = self._put_down(plan, name)
        return plan

    def _start(self, state: State, objective: Objective) -> None:
        size = len(objective.goal + objective.waypoints) + len(objective.named)
        self._steps = STEPS_PER_LITERAL * size
        self._dead_ends.clear()
        room, told = self.world.room, grasped(all_of(objective.waypoints)) | objective.sources
        self._agents = [x for x in room.names if room.whole.get(x, x) in told] if told else ()
        self._job = _Job(state, objective, self._domain.order)

    def _orders(self, goal: Goal) -> Iterator[Goal]:
        """Yields orders in which no literal should undo an earlier one: wash, fill, heat, place.

        The first finishes with each thing in turn. The second places nothing until all is ready.
        """
        order, first = self._domain.order, dict[str, int]()
        for index, (_, atom) in enumerate(goal):
            for name in atom[1:]:
                first.setdefault(name, index)

        def position(item: tuple[int, Literal]) -> tuple[int, int, bool]:
            index, (positive, atom) = item
            if atom[0] in order and len(atom) > 1:
                return first[atom[1]], order.index(atom[0]), positive
            return index, len(order), positive

        by_thing = sorted(enumerate(goal), key=position)
        by_stage = sorted(by_thing, key=lambda item: position(item)[1])
        yield from dict.fromkeys(tuple(x for _, x in each) for each in (by_thing, by_stage))

    def _plan(self, state: State, objective: Objective, goal: Goal) -> Plan | None:
        self._start(state, objective)
        start = self._visit_named(Plan((), state), objective.named)
        found = self._satisfy(start, all_of(objective.waypoints), frozenset(), ())
        found = found and self._achieve_goal(found, goal)
        return found and self._put_down_extras(found)

    def _achieve_goal(self, plan: Plan, goal: Goal) -> Plan | None:
        """Achieves the literals in order, shutting and switching off what each one needed."""
        # What is in hand already is put in its place first.
        if all(positive and atom[0] in _PLACES for positive, atom in goal):
            goal = tuple(sorted(goal, key=lambda item: ("grasping", item[1][1]) not in plan.state))
        condition = all_of(goal)
        needed, initial = grasped(condition), plan.state
        in_use = needed.union(atom[1] for _, atom in goal if atom[0] in _PLACES)
        for index, literal in enumerate(goal):
            self._dead_ends.clear()
            if not (index and _are_alike(goal[index - 1], literal)):
                plan = self._load_together(plan, goal, index, needed)
            self._job.upcoming = goal[index : index + 2]
            if holds(((literal,),), initial):
                plan = self._recheck(plan, literal, needed)
            plan = self._carry_two(plan, goal[index : index + HANDS], needed)
            if (found := self._achieve_with_advice(plan, literal, in_use)) is None:
                return None
            plan = found
            self._job.upcoming = goal[index + 1 : index + 2]
            if index + 1 == len(goal) or not _are_alike(literal, goal[index + 1]):
                plan = self._tidy_up(plan)
        found = self._satisfy(plan, condition, needed, ())
        return self._tidy_up(found) if found and self._domain.tidy else found

    def _load_together(self, plan: Plan, goal: Goal, index: int, needed: frozenset[str]) -> Plan:
        """Puts all that is to be heated, cooled or washed in place first, so one run serves."""
        positive, atom = literal = goal[index]
        if not positive or len(atom) != 2 or atom[0] not in self._domain.order:
            return plan
        batch = [*takewhile(lambda x: x[0] and _are_alike(x, literal), islice(goal, index, None))]
        for number, each in enumerate(batch if len(batch) > 1 else ()):
            self._job.upcoming = tuple(batch[number : number + 2])
            way = each[1] not in plan.state and next(self._ways(each, plan.state, True), None)
            if way and not holds(self._advice(self._domain.before, each[1], plan), plan.state):
                continue
            loading = (x for x in way.condition if x[0][1][0] not in _UNDO_OPTIONS) if way else ()
            plan = self._satisfy(plan, tuple(loading), needed, (each,)) or plan
        return plan

    def _achieve_with_advice(
        self, plan: Plan, literal: Literal, needed: frozenset[str]
    ) -> Plan | None:
        """Achieves a literal of the goal, with what the domain advises before and after it."""
        (positive, atom), domain, job = literal, self._domain, self._job
        if not (positive and domain.tidy):
            return self._achieve(plan, literal, needed, ())
        if atom not in plan.state:
            plan = self._take_advice(plan, domain.before, atom, needed)
        found = self._achieve(plan, literal, needed, ()) or self._try_methods(plan, atom, needed)
        if found and job.sources and atom[0] == "has":
            used = found.actions[len(plan.actions) :]
            job.sources.difference_update(name for action in used for name in action.arguments[:1])
            found = self._add_sources(found, literal, needed)
        if found and atom not in job.start and any(x.head[0] == atom[0] for x in domain.after):
            found = self._take_advice(self._undo(found, "running"), domain.after, atom, needed)
        return found

    def _try_methods(self, plan: Plan, atom: Atom, needed: frozenset[str]) -> Plan | None:
        """Reaches `atom` by the first of the domain's last resorts that works."""
        for head, steps, conditions in self._domain.otherwise:
            if (known := unified(head, atom, {})) is None:
                continue
            self._simulator.state = plan.state
            variables = free_variables(("and", *steps), ())
            bindings = self._simulator.solutions(conditions, known, variables)
            for own in sorted({tuple(bound(step, each) for step in steps) for each in bindings}):
                self._dead_ends.clear()
                if (found := self._take_steps(plan, own, needed)) and atom in found.state:
                    return found
        return None

    def _take_steps(self, plan: Plan, steps: Iterable[Atom], needed: frozenset[str]) -> Plan | None:
        """Achieves each of `steps` that is an atom, and does each that is an action."""
        for step in steps:
            self._steps += STEPS_PER_LITERAL
            if step[0] in self._domain.schemas:
                found = self._follow(
                    plan, Way(self.world.action(*step), ()), needed, ((True, step),)
                )
            else:
                found = self._achieve(plan, (True, step), needed, ())
            if found is None:
                return None
            plan = self._undo(found, "running")
        return plan

    def _advice(self, rules: Iterable[Rule], atom: Atom, plan: Plan) -> Condition:
        """Returns the conditions of the rules about `atom`."""
        self._simulator.state = plan.state
        return tuple(
            options
            for head, conditions in rules
            if (binding := unified(head, atom, {})) is not None
            for options in self._simulator.condition(("and", *conditions), binding)
        )

    def _take_advice(
        self, plan: Plan, rules: Iterable[Rule], atom: Atom, needed: frozenset[str]
    ) -> Plan:
        """Meets the conditions of the rules about `atom`, unless that fails or harms the goal."""
        better = self._satisfy(plan, self._advice(rules, atom, plan), needed, ())
        return better if better and self._job.is_kept(plan.state, better.state) else plan

    def _add_sources(self, plan: Plan, literal: Literal, needed: frozenset[str]) -> Plan | None:
        """Adds the other sources that the text names: one egg in the pot is not "both eggs"."""
        unused = self._job.sources
        for source in sorted(unused, key=self.world.rank.__getitem__):
            is_there = ("in", source, literal[1][1]) in plan.state
            for way in [] if is_there else self._ways_with([source], literal, plan.state)[:1]:
                unused.remove(source)
                self._steps += STEPS_PER_LITERAL
                if (found := self._follow(plan, way, needed, (literal,))) is None:
                    return None
                plan = found
        return plan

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
        positive, atom = literal
        if atom[0] in _PLACES and positive:
            if not self._prefers("already placed", atom[1], "leave", "place again"):
                return self._achieve(plan, (True, ("grasping", atom[1])), needed, ()) or plan
        elif atom[0] == "running" and not self._prefers(
            "already switched", atom[1], "leave", "look"
        ):
            whole = self.world.room.whole.get(atom[1], atom[1])
            return self._achieve(plan, (True, ("near", whole)), needed, ()) or plan
        return plan

    def _carry_two(self, plan: Plan, pair: Goal, needed: frozenset[str]) -> Plan:
        """Picks up both things that `pair` moves before placing either, if that is preferred."""
        moves = [a for positive, a in pair if positive and a[0] in _PLACES and a not in plan.state]
        names = frozenset(atom[1] for atom in moves)
        if len(names) < HANDS or any(("grasping", name) in plan.state for name in names):
            return plan
        if self._prefers("carry", moves[0][2], "one", "two"):
            return plan
        both = tuple(((True, ("grasping", atom[1])),) for atom in moves)
        return self._satisfy(plan, both, needed, ()) or plan

    def _tidy_up(self, plan: Plan) -> Plan:
        return self._undo(self._undo(plan, "running"), "opened")

    def _after_grasping(self, plan: Plan) -> Plan:
        """Shuts the door that a thing was behind, before the robot walks away from it."""
        if not self._domain.tidy:
            return plan
        doors = self.world.room.doors
        here = [
            door for _, at in self._simulator.true("near", plan.state) for door in doors.get(at, ())
        ]
        return self._undo(plan, "opened", here) if here else plan

    def _undo(self, plan: Plan, predicate: str, among: list[str] | None = None) -> Plan:
        """Shuts the doors, or switches off the devices, that served only as a means."""
        job, options = self._job, _UNDO_OPTIONS[predicate]
        for atom in self._simulator.true(predicate, plan.state):
            if atom in job.start or atom[1] in job.left_as_is or (among and atom[1] not in among):
                continue
            if self._domain.tidy and predicate == "running":
                choice = "undo"  # No demonstrator's habit may leave a tap or a burner on.
            elif self._domain.tidy and self._is_needed_open(atom[1], plan.state):
                continue
            else:
                choice = self.preferences.choose(f"after {predicate}", self._kind(atom[1]), options)
            tidier = None if choice == "leave" else self._undone(plan, atom, choice)
            if tidier and job.is_kept(plan.state, tidier.state):
                plan = tidier
        return plan

    def _undone(self, plan: Plan, atom: Atom, choice: str) -> Plan | None:
        """Makes `atom` false, in the manner of one of `_UNDO_OPTIONS`."""
        self._steps += STEPS_PER_LITERAL
        held = self._held(plan.state)
        needed = frozenset(
            name for name in held if (True, ("grasping", name)) in self._job.literals
        )
        goal = () if choice == "undo" else self._job.goal
        lifted = [a[1] for _, a in goal if ("on", *a[1:2], atom[1]) in plan.state]
        wanted = [(True, ("grasping", name)) for name in lifted[:1]]
        tidier: Plan | None = plan
        if choice == "top up and undo" and wanted:
            again = (*wanted, (True, ("on", lifted[0], atom[1])))
            tidier = self._achieve_in_order(plan, again, needed)
        return tidier and self._satisfy(tidier, all_of((*wanted, (False, atom))), needed, ())

    def _is_needed_open(self, door: str, state: State) -> bool:
        """Whether a literal that is about to be achieved needs something behind this door."""
        inside = self.world.room.whole.get(door, door)
        return any(
            ("within", name, inside) in state and (name != inside or ("grasping", atom[1]) in state)
            for positive, atom in self._job.upcoming
            if (atom in state) != positive
            for name in atom[1:]
        )

    def _put_down_extras(self, plan: Plan) -> Plan:
        """Puts down what the plan picked up and the goal does not ask to hold, if preferred."""
        job = self._job
        for name in self._held(plan.state):
            grip = ("grasping", name)
            if grip in job.start:
                continue
            topic = "after filling" if name in job.things else "after use"
            if (True, grip) not in job.literals and self._prefers(topic, name, "put down", "hold"):
                tidier = self._put_down(plan, name)
                plan = tidier if job.is_kept(plan.state, tidier.state) else plan
        return plan

    def _put_down(self, plan: Plan, name: str) -> Plan:
        """Lets go of a thing, on the kind of furniture that is preferred for it if there is one."""
        room = self.world.room
        furniture = [each for each in room.having("furniture") if "surface" in room.traits[each]]
        places = {self._kind(each): each for each in reversed(furniture)}
        place = places.get(
            self.preferences.choose("put down", self._kind(name), ["release", *places])
        )
        spots: list[Atom] = [("on", name, place)] if place else []
        if "release" not in self._domain.schemas:
            spots += list(dict.fromkeys(self._spots(name, plan.state)))[:_SPOTS_TRIED]
            spots += [("on", name, fixture) for fixture in self._domain.fixtures]
        for atom in spots:
            self._steps += _SPOTS_TRIED * HANDS
            if placed := self._achieve(plan, (True, atom), frozenset([name]), ((False, atom),)):
                doors = room.doors.get(atom[2])
                placed = self._undo(placed, "opened", list(doors)) if doors else placed
                if atom[0] == "on" or self._job.is_kept(plan.state, placed.state):
                    return placed
        if "release" not in self._domain.schemas:
            return plan
        return self._apply(plan, self.world.action("release", name)) or plan

    def _spots(self, name: str, state: State) -> Iterator[Atom]:
        """Yields places for a thing: a tool goes back where it was, and the rest on a worktop."""
        room, start = self.world.room, self._job.start
        fixed = [x for x in room.having("surface") if room.traits[x].isdisjoint(_NO_WORKTOPS)]
        if name not in self._job.things:
            stores = (x for x in room.having("container") if ("in", name, x) in start)
            yield from (("in", name, x) for x in stores if room.traits[x].isdisjoint(_NO_STORES))
        yield from (("on", name, x) for x in fixed if ("on", name, x) in start)
        yield from (("on", name, x) for x in fixed if ("near", x) in state)
        for trait in (*_WORKTOPS, "surface"):
            yield from (("on", name, x) for x in fixed if trait in room.traits[x])
        yield from (("on", name, x) for x in room.having("sink") if ("running", x) not in state)


def _are_alike(one: Literal, other: Literal) -> bool:
    """Whether two literals differ only in the thing that they are about, or in their sign."""
    return one[1][::2] == other[1][::2]
