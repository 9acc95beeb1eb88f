"""Converts atoms and actions between the records' notation and the PDDL domain's terms."""

from functools import cached_property

from pyrecipe.errors import InputError
from pyrecipe.ground.world.pddl import Atom, Literal, schemas
from pyrecipe.ground.world.room import CHANNELS, ROBOT, Room
from pyrecipe.text.io.fields import show

State = frozenset[Atom]

_FLAGS = {"IsOn": "running", "IsOpen": "opened", "Volume": "loud"}
_FLAG_OF = {predicate: flag for flag, predicate in _FLAGS.items()}
_RUNNING = {"microwave": "MicrowaveIsOn", "fridge": "WaterDispenserIsOpen"}
_SCOOPS = "ScoopsLeft"
_TELLTALES = {"StoveFire_1", "Tv_1PowerButton"}


class Notation:
    """Reads and writes one room's atoms and actions: `state Stove StoveFire2` is a lit burner."""

    def __init__(self, room: Room) -> None:
        self._room = room

    def read_atom(self, text: str) -> Atom:
        match text.split():
            case ["Near" | "Grasping" as predicate, who, name] if who == ROBOT:
                return predicate.lower(), self._known(name, text)
            case ["On" | "In" as predicate, name, place]:
                return predicate.lower(), self._known(name, text), self._known(place, text)
            case ["state", name, flag]:
                return self._read_state(self._known(name, text), flag)
        shapes = "On A B, In A B, Near Robot A, Grasping Robot A or state A Name"
        raise InputError(f"{show(text)} is not an atom: expected {shapes}")

    def atom(self, atom: Atom) -> str:
        predicate, name, *rest = atom
        if atom in self._special:
            return "state {} {}".format(*self._special[atom])
        if predicate in ("near", "grasping"):
            return f"{predicate.title()} {ROBOT} {name}"
        if predicate in ("on", "in"):
            return f"{predicate.title()} {name} {rest[0]}"
        flag = _SCOOPS if predicate == "carries" else _FLAG_OF.get(predicate)
        return f"state {name} {flag or rest[0]}"

    def literal(self, literal: Literal) -> str:
        return ("" if literal[0] else "not ") + self.atom(literal[1])

    def state(self, state: State) -> list[str]:
        return sorted({self.atom(atom) for atom in self.recorded(state)})

    def recorded(self, state: State) -> State:
        """Returns the atoms that a record shows.

        Cornell's recordings leave out what was put into the microwave, the garbage bag or the
        bowl. Their rooms give no `kinds`, list the robot, and have a telltale name.
        """
        hidden = [atom for atom in state if atom[0] == "stowed"]
        if self._is_cornells:
            for _, name in tuple(hidden):
                hidden += [("in", name, "Microwave"), ("in", name, "GarbageBag_1")]
            hidden += [a for a in state if a[:2] == ("has", "Bowl_1") and a[2] != "HasChips"]
        return state.difference(hidden)

    def read_action(self, text: str) -> tuple[list[str], tuple[str, ...]]:
        """Returns the schemas that an action may stand for, and its arguments."""
        verb, *arguments = text.split() or [""]
        names = [name for name in schemas() if name.partition("-")[0] == verb]
        if not names:
            raise InputError(f"{show(text)} is not one of the robot's actions")
        if verb == "keep":
            relation = arguments.pop(1) if len(arguments) == 3 else ""
            names = [f"keep-{relation.lower()}"] if relation in ("On", "In") else []
        names = [name for name in names if len(schemas()[name].parameters) == len(arguments)]
        if not names:
            raise InputError(f"{show(text)} has the wrong arguments for {verb}")
        return names, tuple(self._known(name, text) for name in arguments)

    @staticmethod
    def action(schema: str, arguments: tuple[str, ...]) -> str:
        verb, _, variant = schema.partition("-")
        if verb == "keep":
            return f"keep {arguments[0]} {variant.title()} {arguments[1]}"
        return " ".join((verb, *arguments))

    def _known(self, name: str, text: str) -> str:
        if name not in self._room.traits:
            raise InputError(f"{show(text)} is about {show(name)}, which is not in the room")
        return name

    def _read_state(self, name: str, flag: str) -> Atom:
        if (name, flag) in self._special_by_name:
            return self._special_by_name[name, flag]
        if flag == _SCOOPS:
            tubs = (name, *self._room.having("scoopable"))
            return "carries", name, next(filter(None, map(self._room.substance, tubs)), flag)
        if flag in _FLAGS:
            return _FLAGS[flag], name
        return "tuned" if flag in CHANNELS else "has", name, flag

    @cached_property
    def _is_cornells(self) -> bool:
        listed = {name for name, _ in self._room.objects}
        return not self._room.given_kinds and ROBOT in listed and bool(_TELLTALES & listed)

    @cached_property
    def _special(self) -> dict[Atom, tuple[str, str]]:
        """The object and flag of each atom that records write irregularly."""
        room, names = self._room, dict[Atom, tuple[str, str]]()
        for kind, flag in _RUNNING.items():
            names |= {("running", name): (name, flag) for name in room.having(kind)}
        for control, device in room.device.items():
            if "sink" in room.traits[device]:
                names.setdefault(("running", device), (control, "TapIsOn"))
        for burner in room.having("burner"):
            if burner in room.whole:
                names["running", burner] = room.whole[burner], burner.replace("_", "")
        for whole, doors in room.doors.items():
            for door in doors if "container" in room.traits[whole] else ():
                label = "Door" if door == whole else door.removeprefix(whole)
                names["opened", door] = whole, f"{label}IsOpen"
        return names

    @cached_property
    def _special_by_name(self) -> dict[tuple[str, str], Atom]:
        return {name: atom for atom, name in self._special.items()}
