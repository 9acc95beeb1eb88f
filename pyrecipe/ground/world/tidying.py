"""What the planner does around a goal: shuts doors, turns devices off and puts things down."""

from collections.abc import Container, Iterable, Iterator

from pyrecipe.ground.world.means_ends import HANDS, Constraints, Goal, MeansEnds, Plan, all_of
from pyrecipe.ground.world.pddl import Atom, State
from pyrecipe.ground.world.preferences import Preferences
from pyrecipe.ground.world.simulator import Action, World

STEPS_PER_LITERAL = 200  # subgoals tried before a goal is given up
PLACES = ("on", "in")
UNDO_OPTIONS = {
    "opened": ("undo", "leave"),
    "running": ("undo", "leave", "lift and undo", "top up and undo"),  # the vessel under a tap
}
_WORKTOPS = ("counter", "table", "furniture")  # where a thing is set down, the best first
_NO_WORKTOPS = frozenset(["graspable", "appliance", "heater", "sink", "bathtub", "bin", "toilet"])
_NO_STORES = frozenset(["vessel", "heater", "washer", "sink", "bathtub", "bin"])
_SPOTS_TRIED = 4


class Job:
    """The objective that is being planned."""

    def __init__(
        self, start: State, goal: Goal, sources: Iterable[str], qualities: Container[str]
    ) -> None:
        self.start, self.goal, self.literals = start, goal, frozenset(goal)
        atoms = [atom for _, atom in goal]
        # A television that is to be loud stays on, but a kettle that is to be hot does not.
        self.left_as_is = frozenset(x for a in atoms if a[0] not in qualities for x in a[1:2])
        self.things = frozenset(x for a in atoms for x in a[1 : 3 if a[0] in PLACES else 2])
        self.is_uniform = len({atom[0] for atom in atoms}) == 1
        self.sources = set(sources)  # those that have not been added yet
        self.upcoming: Goal = ()  # the literal that is being achieved, and the next

    def is_kept(self, before: State, after: State) -> bool:
        """Whether every literal of the goal that holds in `before` holds in `after` too."""
        changed = () if before is after else before ^ after
        return not any((atom in before, atom) in self.literals for atom in changed)


class Tidier(MeansEnds):
    """Undoes what served only as a means, without undoing any of the job's goal."""

    def __init__(
        self, world: World, preferences: Preferences, constraints: Constraints | None = None
    ) -> None:
        super().__init__(world, preferences, constraints)
        self._domain, self._job = world.domain, Job(frozenset(), (), (), ())

    def _tidy_up(self, plan: Plan) -> Plan:
        return self._undo(self._undo(plan, "running"), "opened")

    def _after_step(self, plan: Plan, action: Action, stack: Goal) -> Plan:
        """Turns off the tap or shuts the door that has served, before the robot walks away."""
        if self._domain.tidy and len(stack) > 1 and stack[-1][1][0] in self._domain.order:
            return self._undo(plan, "running") if stack[-1][0] else plan
        if not self._domain.tidy or action.schema != "grasp":
            return plan
        doors = self.world.room.doors
        here = [
            door for _, at in self._simulator.true("near", plan.state) for door in doors.get(at, ())
        ]
        return self._undo(plan, "opened", here) if here else plan

    def _undo(self, plan: Plan, predicate: str, among: list[str] | None = None) -> Plan:
        """Shuts the doors, or switches off the devices, that served only as a means."""
        job, options = self._job, UNDO_OPTIONS[predicate]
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
        """Makes `atom` false, in the manner of one of `UNDO_OPTIONS`."""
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
