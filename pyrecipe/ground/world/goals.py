"""Tests of whether a state meets a task's goal."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product

from pyrecipe.ground.world.means_ends import Goal
from pyrecipe.ground.world.pddl import Atom, State
from pyrecipe.ground.world.simulator import World


@dataclass(frozen=True)
class LiteralGoal:
    """Literals that must all hold."""

    literals: Goal

    def is_met(self, world: World, state: State) -> bool:
        return all((atom in state) == positive for positive, atom in self.literals)

    def groundings(self, world: World, state: State) -> Iterator[Goal]:
        yield self.literals


@dataclass(frozen=True)
class KindGoal:
    """ALFRED's goal: `count` things of one kind have all `states`, and are somewhere.

    They are in or on a `place`; or in or on a `carrier` that is; or held while a `lamp` is on.
    Each is a kind, which is what comes before the underscore in an object's name.
    """

    thing: str
    count: int = 1
    states: tuple[str, ...] = ()
    carrier: str | None = None
    place: str | None = None
    lamp: str | None = None

    def is_met(self, world: World, state: State) -> bool:
        met = [
            name
            for name in of_kind(world, self.thing)
            if state.issuperset(self._qualities(world, name))
            if any(map(state.issuperset, self._positions(world, name, any_relation=True)))
        ]
        return len(met) >= self.count

    def groundings(self, world: World, state: State) -> Iterator[Goal]:
        """Yields sets of literals, each of which would meet the goal."""
        for names in combinations(of_kind(world, self.thing), self.count):
            for positions in zip(*(self._positions(world, name) for name in names), strict=True):
                qualities = [atom for name in names for atom in self._qualities(world, name)]
                atoms = dict.fromkeys([*qualities, *(atom for own in positions for atom in own)])
                yield tuple((True, atom) for atom in atoms)

    def _qualities(self, world: World, name: str) -> list[Atom]:
        return [world.notation.read_atom(f"state {name} {each}") for each in self.states]

    def _positions(
        self, world: World, name: str, *, any_relation: bool = False
    ) -> Iterator[tuple[Atom, ...]]:
        """Yields each set of atoms that puts `name` where it should be."""
        if self.lamp:
            yield from ((("grasping", name), ("running", x)) for x in of_kind(world, self.lamp))
            return

        def placed(thing: str, holder: str) -> list[Atom]:
            traits = world.room.traits[holder]
            relations = {"in": "container" in traits, "on": "surface" in traits}
            return [(x, thing, holder) for x, fits in relations.items() if fits or any_relation]

        kinds = filter(None, (self.carrier, self.place))
        for holders in product(*(of_kind(world, kind) for kind in kinds)):
            yield from product(*map(placed, (name, *holders), holders))


GoalTest = LiteralGoal | KindGoal


def demonstrated_goal(world: World, start: State, end: State) -> LiteralGoal:
    """Returns the goal that a demonstration shows: what it changed in the room.

    What the robot holds counts only if nothing else changed, and where it stands only then.
    """
    changed = sorted(world.notation.recorded_changes(start, end))
    # A thing that has left its place is somewhere else, which says more.
    literals = [(a in end, a) for a in changed if a in end or a[0] not in ("on", "in", "near")]
    tiers = (("near", "grasping"), ("near",), ())
    goals = (tuple(x for x in literals if x[1][0] not in left_out) for left_out in tiers)
    return LiteralGoal(next(filter(None, goals), ()))


def of_kind(world: World, kind: str) -> list[str]:
    """Returns the objects whose names have `kind` before the underscore."""
    return [name for name in world.room.names if name.partition("_")[0] == kind]
