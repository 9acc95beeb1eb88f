"""What one state shows of each object: its place, its contents and the adjectives true of it."""

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.frames import Names
from pyrecipe.ground.world.simulator import World
from pyrecipe.ground.world.terms import State

_NO_ADJECTIVES = ("near", "grasping")
_OFF = ("off", "idle")


class StateView:
    """A state's atoms, indexed by object."""

    def __init__(self, world: World, state: State) -> None:
        self.world, self.room, self.state = world, world.room, state
        self.contents: dict[str, list[str]] = {}
        self.place: dict[str, str] = {}
        for atom in sorted(state):
            if atom[0] == "has":
                self.contents.setdefault(atom[1], []).append(atom[2])
            elif atom[0] in ("on", "in") and atom[1] != atom[2]:
                self.place[atom[1]] = atom[2]
        self.occupied = frozenset(self.place.values())

    def yields(self, name: str) -> Names:
        """Returns what pouring, squeezing or adding `name` gives."""
        own = self.room.substance(name)
        return tuple(dict.fromkeys(([own] if own else []) + self.contents.get(name, [])))

    def is_held(self, name: str) -> bool:
        return ("grasping", name) in self.state

    def is_in_state(self, name: str, adjective: str) -> bool | None:
        """Whether an object is as the adjective says; None if no state shows that."""
        if adjective in ("empty", "full"):
            is_full = name in self.contents or name in self.occupied
            return is_full == (adjective == "full")
        if adjective in ("on", "running", "lit", *_OFF):
            parts = (name, self.room.device.get(name, name), *self.room.parts(name, "burner"))
            return any(("running", part) in self.state for part in parts) != (adjective in _OFF)
        if adjective in ("open", "closed", "shut"):
            doors = self.room.doors.get(name) or (name, self.room.whole.get(name, name))
            return any(("opened", door) in self.state for door in doors) == (adjective == "open")
        # A room need not say that a thing is cold, so only the opposite state shows it is not.
        predicate = w.STATE_OF_WORD.get(adjective, "")
        if not predicate and self.room.domain.fluents.get(adjective) == 1:
            return (adjective, name) in self.state if adjective not in _NO_ADJECTIVES else None
        if (predicate, name) in self.state:
            return True
        return False if (w.OPPOSITE_STATES.get(predicate), name) in self.state else None
