"""Converts atoms and actions between the records' spellings and the PDDL domain's terms."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from pyrecipe.errors import InputError
from pyrecipe.ground.world.domain import Domain, Spelling, suggestion
from pyrecipe.ground.world.formulas import Binding, Solver, bound, unified
from pyrecipe.ground.world.kinds import name_words
from pyrecipe.ground.world.pddl import Atom, Literal, atoms_of
from pyrecipe.ground.world.pddl import State as State
from pyrecipe.ground.world.room import Room
from pyrecipe.text.io.fields import show

_CONTENTS = "has"  # Its second argument is any word, so it would match every misspelt state.


class Notation:
    """Reads and writes one room's atoms and actions: `state Stove StoveFire2` is a lit burner."""

    def __init__(self, room: Room) -> None:
        self._room, self._domain = room, room.domain
        self._written: dict[Atom, str] = {}

    def atom(self, atom: Atom) -> str:
        if atom not in self._written:
            self._written[atom] = self._write(atom, self._domain.atom_spellings)
        return self._written[atom]

    def literal(self, literal: Literal) -> str:
        return ("" if literal[0] else "not ") + self.atom(literal[1])

    def action(self, schema: str, arguments: tuple[str, ...]) -> str:
        return self._write((schema, *arguments), self._domain.action_spellings)

    def state(self, state: State) -> list[str]:
        return sorted({self.atom(atom) for atom in self.recorded(state)})

    def recorded(self, state: State) -> State:
        """Returns the atoms that a record shows."""
        return state - self._hidden(state, state)

    def recorded_changes(self, before: State, after: State) -> State:
        """Returns the atoms that differ between two states, as records show them."""
        gained, lost = after - before, before - after
        return (gained - self._hidden(gained, after)) | (lost - self._hidden(lost, before))

    def _hidden(self, atoms: State, state: State) -> set[Atom]:
        solver = self._solver(state)
        return {
            atom
            for head, conditions in self._domain.hidden
            for atom in atoms
            if atom[0] == head[0] and (binding := unified(head, atom, {})) is not None
            if not conditions or solver.solutions(conditions, binding)
        }

    def read_atom(self, text: str) -> Atom:
        """Reads an atom, or says why the room cannot have it."""
        words = text.split()
        for spelling, found in self._readings(words, self._domain.atom_spellings, self._solver()):
            atoms = list(dict.fromkeys(bound(spelling.head, each) for each in found))
            if len(options := {*map(self.atom, atoms)} if len(atoms) > 1 else ()) > 1:
                choices = " or ".join(sorted(options))
                raise InputError(f"{show(text)} does not say which: write {choices}")
            if atoms and (atoms[0][0] != _CONTENTS or self._is_substance(atoms[0][2])):
                return atoms[0]
        if len(words) == 3 and words[0] == "state":
            hint = suggestion(words[2], self._flags(words[1]))
            raise InputError(f"{show(text)} is not a state that {words[1]} can be in; {hint}")
        shapes = (each.words for each in self._domain.atom_spellings if each.words[0] != "state")
        expected = ", ".join(dict.fromkeys(map(_shape, shapes)))
        raise InputError(f"{show(text)} is not an atom: expected {expected} or state A Name")

    def read_literal(self, text: str) -> Literal:
        return not text.startswith("not "), self.read_atom(text.removeprefix("not "))

    def read_action(self, text: str, state: State) -> tuple[list[Atom], bool]:
        """Returns the schemas, with their arguments, that an action may stand for in `state`.

        The second result is whether they might be others in another state.
        """
        words, solver = text.split(), self._solver(state)
        spellings = _starting_with("".join(words[:1]), self._domain)
        if not spellings:
            raise InputError(f"{show(text)} is not one of the robot's actions")
        if not (readings := list(self._readings(words, spellings, solver))):
            raise InputError(f"{show(text)} has the wrong arguments for {words[0]}")
        heads = [bound(spelling.head, each) for spelling, found in readings for each in found]
        atoms = (
            a for each, _ in readings for a, _ in atoms_of(("and", *each.conditions), frozenset())
        )
        return heads, any(atom[0] in self._domain.fluents for atom in atoms)

    def _solver(self, state: State = frozenset()) -> Solver:
        solver = Solver(self._room.facts, self._domain.fluents, self._room.names)
        solver.state = state
        return solver

    def _write(self, item: Atom, spellings: Sequence[Spelling]) -> str:
        """Uses the first spelling that applies, or else the last that names every argument."""
        solver, words = self._solver(), list(item)
        for spelling in spellings:
            if (
                spelling.head[0] == item[0]
                and (own := unified(spelling.head, item, {})) is not None
            ):
                if found := solver.solutions(spelling.conditions, own):
                    return " ".join(_filled(spelling.words, found[0]))
                if not any(word[0] == "?" for word in _filled(spelling.words, own)):
                    words = _filled(spelling.words, own)
        return " ".join(words)

    def _readings(
        self, words: list[str], spellings: Iterable[Spelling], solver: Solver
    ) -> Iterator[tuple[Spelling, list[Binding]]]:
        """Yields each spelling that the words fit, with the bindings that meet its conditions."""
        for spelling in spellings:
            if (binding := _matched(spelling.words, words)) is None:
                continue
            # All but the name of a state must be objects.
            for word, given in zip(spelling.words[: 2 if words[0] == "state" else None], words):  # noqa: B905
                if word[0] == "?" and given not in self._room.traits:
                    text = show(" ".join(words))
                    raise InputError(f"{text} is about {show(given)}, which is not in the room")
            yield spelling, solver.solutions(spelling.conditions, binding)

    def _flags(self, name: str) -> list[str]:
        """Lists what may follow `state` and `name`."""
        solver, flags = self._solver(), list[str]()
        for _, words, conditions in self._domain.atom_spellings:
            if len(words) == 3 and words[0] == "state":
                found = solver.solutions(conditions, {words[1]: name})
                flags += [_filled(words, each)[2] for each in found]
        return list(dict.fromkeys("a substance" if flag[0] == "?" else flag for flag in flags))

    def _is_substance(self, name: str) -> bool:
        """Whether a word can name contents: `Coffee`, but not `Open`, `Locked` or `hot`."""
        flags = {each.words[-1].lower() for each in self._domain.atom_spellings}
        words = name_words(name) or ("",)
        is_participle = words[-1].endswith("ed") and not words[-1].endswith("eed")
        is_state = {name.lower(), words[-1]} & (flags | self._domain.not_substances)
        return not (is_state or is_participle or words[0] in ("is", "not", "channel"))


notation_of = lru_cache(maxsize=32)(Notation)


@lru_cache(maxsize=256)
def _starting_with(verb: str, domain: Domain) -> list[Spelling]:
    return [each for each in domain.action_spellings if each.words[0] == verb]


def _filled(words: Sequence[str], binding: Binding) -> list[str]:
    parts = (word.partition("+") if word[0] == "?" else (word, "", "") for word in words)
    return [binding.get(variable, variable) + ending for variable, _, ending in parts]


def _matched(pattern: Sequence[str], words: Sequence[str]) -> Binding | None:
    if len(pattern) != len(words) or pattern[0] != words[0]:
        return None
    binding: Binding = {}
    for word, given in zip(pattern, words, strict=True):
        variable, _, ending = word.partition("+")
        value = given.removesuffix(ending)
        if word[0] == "?" and given.endswith(ending):
            word = binding.setdefault(variable, value) + ending
        if word != given:
            return None
    return binding


def _shape(words: Sequence[str]) -> str:
    letters = iter("ABCDEFGH")
    return " ".join(next(letters, "Z") if word[0] == "?" else word for word in words)
