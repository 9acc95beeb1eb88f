"""Simulates the PDDL domain in one room: ground actions, their effects and their achievers.

Actions are grounded when first asked for, and static facts are evaluated away then. So the cost
of a plan depends on the objects that it touches, and hardly on the size of the room.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from pyrecipe.errors import InputError
from pyrecipe.ground.world.pddl import Atom, Formula, Literal, conjuncts, fluents, schemas
from pyrecipe.ground.world.room import WATER, Room
from pyrecipe.ground.world.terms import Notation, State
from pyrecipe.text.io.fields import show

Disjunction = tuple[Literal, ...]
Condition = tuple[Disjunction, ...]  # all of them must hold
Binding = dict[str, str]

_NEVER: Condition = ((),)
_OPERATORS = frozenset(["and", "or", "not", "imply", "forall", "exists", "="])


class Effect(NamedTuple):
    condition: Condition
    added: State
    deleted: State


@dataclass(frozen=True, eq=False, slots=True)
class Action:
    schema: str
    arguments: tuple[str, ...]
    text: str
    precondition: Condition
    effects: tuple[Effect, ...]

    def apply(self, state: State) -> State:
        """Returns the next state, whether or not the precondition holds."""
        fired = [effect for effect in self.effects if holds(effect.condition, state)]
        kept = state.difference(*[effect.deleted for effect in fired])
        return kept.union(*[effect.added for effect in fired])


def holds(condition: Condition, state: State) -> bool:
    for options in condition:
        for positive, atom in options:
            if (atom in state) == positive:
                break
        else:
            return False
    return True


class World:
    """A room's static facts, and the domain's actions grounded in it."""

    def __init__(self, room: Room, initial_facts: State) -> None:
        self.room = room
        self.notation = Notation(room)
        facts = [*room.facts(), *sorted(initial_facts), ("substance", WATER)]
        facts += [("substance", fact[2]) for fact in facts if fact[0] == "source-of"]
        places = ("surface", "container", "vessel", "player")
        facts += [("holder", name) for trait in places for name in room.having(trait)]
        self.facts = dict.fromkeys(facts)
        self.substances = tuple(fact[1] for fact in self.facts if fact[0] == "substance")
        self.terms = tuple(dict.fromkeys(term for fact in self.facts for term in fact[1:]))
        # Each fact under its predicate, and under its predicate and first argument.
        self._index: dict[Atom, list[Atom]] = {}
        for fact in self.facts:
            self._index.setdefault(fact[:1], []).append(fact)
            self._index.setdefault(fact[:2], []).append(fact)
        self._actions: dict[tuple[str, tuple[str, ...]], Action] = {}
        self._achievers: dict[Literal, list[tuple[Action, Condition]]] = {}

    def action(self, name: str, *arguments: str) -> Action:
        if (name, arguments) not in self._actions:
            self._actions[name, arguments] = self._ground(name, arguments)
        return self._actions[name, arguments]

    def facts_of(self, predicate: str) -> Sequence[Atom]:
        return self._index.get((predicate,), ())

    def read_action(self, text: str) -> Action:
        names, arguments = self.notation.read_action(text)
        options = [self.action(name, *arguments) for name in names]
        return next((action for action in options if () not in action.precondition), options[0])

    def replay(self, state: State, actions: Iterable[str], *, check: bool = True) -> list[State]:
        """Gives `state`, then the state after each action. `check` enforces preconditions."""
        states = [state]
        for number, text in enumerate(actions, 1):
            try:
                action = self.read_action(text)
                if check:
                    self._check(action, states[-1])
            except InputError as error:
                raise InputError(f"action {number}: {error}") from None
            states.append(action.apply(states[-1]))
        return states

    def achievers(self, literal: Literal) -> list[tuple[Action, Condition]]:
        """Lists the actions that can make `literal` true, each with the condition for that."""
        if literal not in self._achievers:
            positive, atom = literal
            self._achievers[literal] = [
                (action, effect.condition)
                for action in dict.fromkeys(self._regress(literal))
                if () not in action.precondition
                for effect in action.effects
                if atom in (effect.added if positive else effect.deleted)
            ]
        return self._achievers[literal]

    def _check(self, action: Action, state: State) -> None:
        for options in action.precondition:
            if not holds((options,), state):
                need = " or ".join(map(self.notation.literal, options))
                cause = f"needs {need}" if need else "is not something that these objects afford"
                raise InputError(f"{show(action.text)} {cause}")

    def _regress(self, literal: Literal) -> Iterator[Action]:
        """Yields the ground actions whose effects may make `literal` true."""
        for schema in schemas().values():
            for effect in schema.effects:
                for positive, pattern in effect.literals:
                    if (positive, pattern[0]) == (literal[0], literal[1][0]):
                        known = dict(zip(pattern[1:], literal[1][1:], strict=True))
                        guards = _guards(effect.condition) + _guards(schema.precondition)
                        for binding in self._bindings(schema.parameters, guards, known):
                            yield self.action(schema.name, *(binding[p] for p in schema.parameters))

    def _ground(self, name: str, arguments: tuple[str, ...]) -> Action:
        schema = schemas()[name]
        known = dict(zip(schema.parameters, arguments, strict=True))
        changes: dict[Condition, tuple[set[Atom], set[Atom]]] = {}
        for effect in schema.effects:
            guards = _guards(effect.condition)
            unguarded = tuple(part for part in effect.condition if part not in guards)
            for binding in self._bindings(effect.variables, guards, known):
                if () not in (condition := self._condition(unguarded, binding)):
                    added, deleted = changes.setdefault(condition, (set(), set()))
                    for positive, pattern in effect.literals:
                        (added if positive else deleted).add(_bound(pattern, binding))
        effects = tuple(Effect(when, *map(frozenset, atoms)) for when, atoms in changes.items())
        precondition = self._condition(schema.precondition, known)
        return Action(name, arguments, Notation.action(name, arguments), precondition, effects)

    def _condition(self, formula: Formula, binding: Binding, positive: bool = True) -> Condition:
        """Converts `formula` to conjunctive normal form, over the atoms that can change."""
        head = formula[0]
        if head not in _OPERATORS:
            atom = _bound(formula, binding)
            if head in fluents():
                return (((positive, atom),),)
            return () if (atom in self.facts) == positive else _NEVER
        if head == "=":
            return () if (binding[formula[1]] == binding[formula[2]]) == positive else _NEVER
        if head == "not":
            return self._condition(formula[1], binding, not positive)
        if head == "imply":
            return self._condition(("or", ("not", formula[1]), formula[2]), binding, positive)
        if head in ("and", "or"):
            parts = (self._condition(part, binding, positive) for part in formula[1:])
        else:
            _, variables, body = formula
            guards = _guards(
                body if head == "exists" else body[1] if body[0] == "imply" else ("and",)
            )
            bindings = self._bindings(variables, guards, binding)
            parts = (self._condition(body, each, positive) for each in bindings)
        if (head in ("and", "forall")) == positive:
            return tuple(options for part in parts for options in part)
        result = _NEVER
        for part in parts:
            result = tuple(left + right for left in result for right in part)
        return result

    def _bindings(
        self, variables: Sequence[str], guards: Sequence[Atom], known: Binding
    ) -> list[Binding]:
        """Joins the static `guards` to find the values of `variables` that they allow."""
        found = [known]
        for guard in guards:
            found = [
                binding | dict(zip(guard[1:], fact[1:], strict=True))
                for binding in found
                for fact in self._index.get(
                    (guard[0], binding[guard[1]]) if guard[1] in binding else guard[:1], ()
                )
                if all(binding.get(v, x) == x for v, x in zip(guard[2:], fact[2:], strict=True))
            ]
        for variable in variables:
            if found and variable not in found[0]:
                found = [binding | {variable: term} for binding in found for term in self.terms]
        return found


def world_of(room: Room, state: State) -> World:
    """Returns the world for a task. Tasks in the same room share it, and so its ground actions."""
    # Whatever a state says is somewhere can be poured, and whatever holds things can lose them.
    roles = {"has": "substance", "on": "holder", "in": "holder"}
    return _shared(room, frozenset((roles[a[0]], a[2]) for a in state if a[0] in roles))


_shared = lru_cache(maxsize=32)(World)


@lru_cache(maxsize=256)
def _guards(formula: Formula) -> tuple[Atom, ...]:
    """Returns the static atoms that must hold wherever `formula` does."""
    return tuple(p for p in conjuncts(formula) if p[0] not in _OPERATORS and p[0] not in fluents())


def _bound(pattern: Atom, binding: Binding) -> Atom:
    return pattern[0], *[binding[variable] for variable in pattern[1:]]
