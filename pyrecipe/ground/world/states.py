"""Reads a room's initial state, completes it, and refuses one that cannot be."""

import re
from collections.abc import Iterable, Iterator

from pyrecipe.errors import InputError
from pyrecipe.ground.world.formulas import Solver, bound
from pyrecipe.ground.world.pddl import Atom, State
from pyrecipe.ground.world.room import Room
from pyrecipe.ground.world.terms import notation_of

MAX_NESTING = 32  # things that lie on or in one another


def read_state(room: Room, texts: Iterable[str]) -> State:
    """Returns the state in which these atoms are true, with all that follows from them."""
    domain = room.domain
    solver = Solver(room.facts, domain.fluents, room.names)
    solver.state = frozenset(map(notation_of(room).read_atom, texts))
    for cause, conditions in domain.impossible.items():
        for binding in solver.solutions(conditions, {}):
            raise InputError(re.sub(r"\?\w+", lambda m, b=binding: b.get(m[0], m[0]), cause))  # type: ignore[misc]
    for predicate, bases in domain.closures.items():
        above = {atom[1]: atom[2] for atom in solver.state if atom[0] in bases}
        solver.state |= {atom for name in room.traits for atom in _chain(predicate, name, above)}
    for head, conditions in domain.implied:
        solver.state |= {bound(head, each) for each in solver.solutions(conditions, {})}
    return solver.state


def _chain(predicate: str, name: str, above: dict[str, str]) -> Iterator[Atom]:
    """Yields the atoms that link a thing to itself and to each thing that it lies on or in."""
    holders = [name]
    while holders[-1] in above:
        holders.append(above[holders[-1]])
        if holders[-1] in holders[:-1]:
            raise InputError(f"{holders[-1]} lies on or in itself: {', '.join(holders)}")
        if len(holders) > MAX_NESTING:
            raise InputError(f"{name} lies more than {MAX_NESTING} things deep")
    return ((predicate, name, holder) for holder in holders)
