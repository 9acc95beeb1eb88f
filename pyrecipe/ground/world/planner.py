"""Plans from a clause's postconditions to valid actions, following the learned preferences."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

from pyrecipe.ground.world.achievers import Way
from pyrecipe.ground.world.domain import Rule
from pyrecipe.ground.world.formulas import Condition, bound, free_variables, holds, unified
from pyrecipe.ground.world.means_ends import (
    HANDS,
    Constraints,
    Goal,
    Plan,
    all_of,
    grasped,
)
from pyrecipe.ground.world.pddl import Atom, Literal, State
from pyrecipe.ground.world.preferences import Preferences, Question
from pyrecipe.ground.world.simulator import World
from pyrecipe.ground.world.tidying import PLACES, STEPS_PER_LITERAL, UNDO_OPTIONS, Job, Tidier

_RECALLED, _VARIANTS = 8192, 8  # problems, and plans for each, that are kept while learning


class Objective(NamedTuple):
    """What the planner is asked to achieve for one clause."""

    goal: Goal = ()  # the postconditions
    waypoints: Goal = ()  # made true first, to say how: "with the remote", "from the tap"
    sources: frozenset[str] = frozenset()  # of the substances in the goal, where the text says
    # Things that the clause names but the goal does not need, and whether each may be picked up.
    named: tuple[tuple[str, bool], ...] = ()


class Planner(Tidier):
    """Plans whole objectives, tidies up after them, and caches the plans."""

    def __init__(
        self, world: World, preferences: Preferences, constraints: Constraints | None = None
    ) -> None:
        super().__init__(world, preferences, constraints)
        self._plans: dict[tuple[State, Objective], Plan | None] = {}

    def plan(self, state: State, objective: Objective) -> Plan | None:
        """Searches for a plan that achieves all of the goal; None if the bound is reached first."""
        if (state, objective) not in self._plans:
            search = self._search if self.preferences.asked is None else self._recall_or_search
            self._plans[state, objective] = search(state, objective)
        return self._plans[state, objective]

    def _search(self, state: State, objective: Objective) -> Plan | None:
        plans = (self._plan(state, objective, goal) for goal in self._orders(objective.goal))
        return next(filter(None, plans), None)

    def _recall_or_search(self, state: State, objective: Objective) -> Plan | None:
        """Reuses another planner's plan, if the preferences answer all its questions alike.

        Learning changes one answer at a time, which leaves most clauses' plans as they were.
        """
        preferences, known = (
            self.preferences,
            _known(self.world, self.constraints, state, objective),
        )
        for choices, plan in known:
            if all(preferences.answer(*question) == answer for question, answer in choices.items()):
                for question in choices:
                    preferences.choose(*question)
                return plan
        preferences.choices.clear()
        plan = self._search(state, objective)
        known.append((preferences.choices.copy(), plan))
        return plan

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
        self._job = Job(state, objective.goal, objective.sources, self._domain.order)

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
        if all(positive and atom[0] in PLACES for positive, atom in goal):
            goal = tuple(sorted(goal, key=lambda item: ("grasping", item[1][1]) not in plan.state))
        condition = all_of(goal)
        needed, initial = grasped(condition), plan.state
        in_use = needed.union(atom[1] for _, atom in goal if atom[0] in PLACES)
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
            loading = (x for x in way.condition if x[0][1][0] not in UNDO_OPTIONS) if way else ()
            plan = self._satisfy(plan, tuple(loading), needed, (each,)) or plan
        return plan

    def _achieve_with_advice(
        self, plan: Plan, literal: Literal, needed: frozenset[str]
    ) -> Plan | None:
        """Achieves a literal of the goal, with what the domain advises before and after it."""
        (positive, atom), domain, job = literal, self._domain, self._job
        if not (positive and domain.tidy):
            return self._achieve(plan, literal, needed, ())
        # A pot that was clean before the soup went in is washed again, if that is the whole goal.
        is_asked_again = job.is_uniform and atom in job.start
        if atom not in plan.state or is_asked_again:
            plan = self._take_advice(plan, domain.before, atom, needed, may_undo=is_asked_again)
        found = self._achieve(plan, literal, needed, ()) or self._try_methods(plan, atom, needed)
        if found and job.sources and atom[0] == "has":
            used = found.actions[len(plan.actions) :]
            job.sources.difference_update(name for action in used for name in action.arguments[:1])
            found = self._add_sources(found, literal, needed)
        is_new = atom not in job.start or atom not in plan.state
        if found and is_new and any(rule.head[0] == atom[0] for rule in domain.after):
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
        self,
        plan: Plan,
        rules: Iterable[Rule],
        atom: Atom,
        needed: frozenset[str],
        *,
        may_undo: bool = False,
    ) -> Plan:
        """Meets the conditions of the rules about `atom`, unless that fails or undoes a goal."""
        better = self._satisfy(plan, self._advice(rules, atom, plan), needed, ())
        return (
            better if better and (may_undo or self._job.is_kept(plan.state, better.state)) else plan
        )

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
        if atom[0] in PLACES and positive:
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
        moves = [a for positive, a in pair if positive and a[0] in PLACES and a not in plan.state]
        names = frozenset(atom[1] for atom in moves)
        if len(names) < HANDS or any(("grasping", name) in plan.state for name in names):
            return plan
        if self._prefers("carry", moves[0][2], "one", "two"):
            return plan
        both = tuple(((True, ("grasping", atom[1])),) for atom in moves)
        return self._satisfy(plan, both, needed, ()) or plan


@lru_cache(maxsize=_RECALLED)
def _known(*problem: object) -> deque[tuple[dict[Question, str], Plan | None]]:
    """Returns the latest plans that were found for a problem, each with the choices behind it."""
    return deque(maxlen=_VARIANTS)


def _are_alike(one: Literal, other: Literal) -> bool:
    """Whether two literals differ only in the thing that they are about, or in their sign."""
    return one[1][::2] == other[1][::2]
