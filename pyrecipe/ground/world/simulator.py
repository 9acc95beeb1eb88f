"""Simulates a domain in one room: ground actions, their preconditions and their effects.

Actions are grounded when first asked for, and static facts are evaluated away then. So the cost
of a plan depends on the objects that it touches, and hardly on the size of the room.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import lru_cache

from pyrecipe.errors import InputError
from pyrecipe.ground.world.formulas import (
    NEVER,
    Binding,
    Condition,
    Solver,
    bound,
    free_variables,
    holds,
)
from pyrecipe.ground.world.pddl import OPERATORS, Atom, EffectSchema, Formula, State
from pyrecipe.ground.world.room import WATER, Room
from pyrecipe.ground.world.terms import notation_of
from pyrecipe.text.io.fields import show

_YIELDS = ("source-of", "tap-of")


@dataclass(frozen=True, eq=False, slots=True)
class Action:
    schema: str
    arguments: tuple[str, ...]
    text: str
    binding: Binding
    # Each precondition in normal form, and its formula too if that form depends on the state.
    preconditions: tuple[tuple[Condition, Formula | None], ...]
    effects: tuple[EffectSchema, ...]  # those that the room allows

    @property
    def is_afforded(self) -> bool:
        """Whether the room's objects allow it in any state."""
        return not any(() in condition for condition, _ in self.preconditions)


class World:
    """A room's static facts, and the domain's actions grounded in it."""

    def __init__(self, room: Room, contents: frozenset[str] = frozenset()) -> None:
        """`contents` are the substances that the room's state names."""
        self.room, self.domain, self.facts = room, room.domain, room.facts
        self.notation = notation_of(room)
        yielded = (fact[2] for predicate in _YIELDS for fact in self.facts.of(predicate))
        self.substances = tuple(dict.fromkeys([*sorted(contents), WATER, *yielded]))
        others = (term for fact in self.facts.of("retunes") for term in fact[3:])
        constants = self.domain.definition.constants
        self.terms = tuple(dict.fromkeys([*room.traits, *self.substances, *others, *constants]))
        self.rank = {term: number for number, term in enumerate(self.terms)}
        self._actions: dict[tuple[str, tuple[str, ...]], Action] = {}
        self._read: dict[str, Action] = {}

    def action(self, name: str, *arguments: str) -> Action:
        if (name, arguments) not in self._actions:
            self._actions[name, arguments] = self._ground(name, arguments)
        return self._actions[name, arguments]

    def facts_of(self, predicate: str) -> Collection[Atom]:
        return self.facts.of(predicate)

    def read_action(self, text: str, state: State = frozenset()) -> Action:
        """Returns the action that `text` stands for in `state`, even if it cannot be done."""
        if text in self._read:
            return self._read[text]
        heads, depends_on_state = self.notation.read_action(text, state)
        named = tuple(word for word in text.split()[1:] if word in self.room.traits)
        options = [self.action(*head) for head in heads]
        options = options or [Action("", named, text, {}, ((NEVER, None),), ())]
        action = next((action for action in options if action.is_afforded), options[0])
        if not depends_on_state:
            self._read[text] = action
        return action

    def replay(self, state: State, actions: Iterable[str], *, check: bool = True) -> list[State]:
        """Gives `state`, then the state after each action. `check` enforces preconditions."""
        states, simulator = [state], Simulator(self)
        for number, text in enumerate(actions, 1):
            try:
                action = self.read_action(text, states[-1])
                if check:
                    self._check(text, simulator.precondition(action, states[-1]), states[-1])
            except InputError as error:
                raise InputError(f"action {number}: {error}") from None
            states.append(simulator.apply(action, states[-1]))
        return states

    def _check(self, text: str, precondition: Condition, state: State) -> None:
        if () in precondition:
            raise InputError(f"{show(text)} is not something that these objects afford")
        for options in (options for options in precondition if not holds((options,), state)):
            shown = [x for x in options if x[0] or x[1][0] not in self.domain.closures]
            need = " or ".join(map(self.notation.literal, shown))
            cause = f"needs {need}" if shown else "would put a thing on or in itself"
            raise InputError(f"{show(text)} {cause}")

    def _ground(self, name: str, arguments: tuple[str, ...]) -> Action:
        schema, solver = self.domain.schemas[name], Simulator(self)
        binding = dict(zip(schema.parameters, arguments, strict=True))
        preconditions = []
        for formula in schema.preconditions:
            solver.has_searched_state = False
            condition = solver.condition(formula, binding)
            if condition or solver.has_searched_state:
                preconditions.append((condition, formula if solver.has_searched_state else None))
        effects = tuple(effect for effect in schema.effects if self._allows(effect, binding))
        text = self.notation.action(name, arguments)
        return Action(name, arguments, text, binding, tuple(preconditions), effects)

    def _allows(self, effect: EffectSchema, binding: Binding) -> bool:
        """Whether the static atoms of an effect's conditions can hold."""
        for atom in effect.conditions:
            if atom[0] not in OPERATORS and atom[0] not in self.domain.fluents:
                if not free_variables(atom, binding):
                    if bound(atom, binding) not in self.facts.atoms:
                        return False
                elif len(atom) > 2 and atom[1] in binding and not self.facts.matches(atom, binding):
                    return False
        return True


class Simulator(Solver):
    """Tests and applies actions. It is quickest on a state that follows from the last one."""

    def __init__(self, world: World) -> None:
        super().__init__(world.facts, world.domain.fluents, world.terms)

    def precondition(self, action: Action, state: State) -> Condition:
        self.state, found = state, list[Condition]()
        for condition, formula in action.preconditions:
            found.append(self.condition(formula, action.binding) if formula else condition)
        return sum(found, ())

    def apply(self, action: Action, state: State) -> State:
        """Returns the next state, whether or not the precondition holds."""
        self.state, added, deleted = state, set[Atom](), set[Atom]()
        for variables, conditions, literals in action.effects:
            is_plain = not conditions and not variables
            known = action.binding
            for binding in [known] if is_plain else self.solutions(conditions, known, variables):
                for positive, pattern in literals:
                    (added if positive else deleted).add(bound(pattern, binding))
        return self.advance(added, deleted)

    def true(self, predicate: str, state: State) -> list[Atom]:
        """Returns the atoms of `state` that have this predicate, sorted."""
        self.state = state
        return sorted(self.facts(predicate).of(predicate))


def world_of(room: Room, state: State) -> World:
    """Returns the world for a task. Tasks in the same room share it, and so its ground actions."""
    return _shared(room, frozenset(atom[2] for atom in state if atom[0] == "has"))


_shared = lru_cache(maxsize=32)(World)
