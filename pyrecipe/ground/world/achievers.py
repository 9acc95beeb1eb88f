"""Finds the actions that can make a literal true, by regression through the domain's effects."""

from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from pyrecipe.ground.world.domain import Domain
from pyrecipe.ground.world.formulas import Binding, Condition, bound, free_variables, unified
from pyrecipe.ground.world.pddl import OPERATORS, Atom, EffectSchema, Formula, Literal, Schema
from pyrecipe.ground.world.simulator import Action, Simulator, World


class Way(NamedTuple):
    """An action, and the condition under which it has the effect that is wanted."""

    action: Action
    condition: Condition


class Route(Enum):
    """The sorts of way, in the order in which they are tried.

    Any cup might be filled from any other, so the last two are many, and are not listed until
    they are needed.
    """

    DIRECT = 1
    TRANSFER = 2  # takes it from a thing that has it now
    DETOUR = 3  # first reaches the same kind of goal with another thing


class _Cause(NamedTuple):
    schema: Schema
    effect: EffectSchema
    pattern: Atom  # the effect's literal
    guards: tuple[Atom, ...]  # the atoms that bind the variables, in the order of their joins
    from_state: tuple[str, ...]  # the variables that the state binds
    conditions: Formula  # those of the effect that are left to test or achieve


def achievers(
    world: World, simulator: Simulator, literal: Literal, route: Route, agent: str | None = None
) -> list[Way]:
    """Lists the ways of one sort to make `literal` true from the simulator's state.

    With an `agent`, only the actions that have it as their first argument are listed.
    """
    ways: dict[Way, None] = {}
    for cause in _causes(world.domain).get((literal[0], literal[1][0], route), ()):
        given = dict.fromkeys(cause.schema.parameters[:1], agent) if agent else {}
        if (known := unified(cause.pattern, literal[1], given)) is None:
            continue
        for binding in _bindings(world, simulator, cause, known):
            action = world.action(cause.schema.name, *bound(cause.schema.parameters, binding))
            if action.is_afforded:
                condition = simulator.condition(cause.conditions, binding)
                if () not in condition:
                    ways[Way(action, condition)] = None
    return list(ways)


def _bindings(world: World, simulator: Simulator, cause: _Cause, known: Binding) -> list[Binding]:
    """Binds an action's parameters and its effect's variables. Those with fewest things lead."""
    found, parameters = [known], cause.schema.parameters
    for guard in cause.guards:
        if not (found := simulator.joined(found, guard)):
            return found
    found = simulator.completed(found, parameters + cause.effect.variables)
    if len(found) > 1:
        rank, names = world.rank.get, cause.from_state
        found.sort(key=lambda x: (len({*x.values()}), [rank(x[name], 0) for name in names]))
    return found


@lru_cache(maxsize=16)
def _causes(domain: Domain) -> dict[tuple[bool, str, Route], list[_Cause]]:
    """Indexes the domain's effects by sign, predicate and route, without its side effects."""
    table: dict[tuple[bool, str, Route], list[_Cause]] = {}
    for schema in domain.schemas.values():
        for effect, (positive, pattern) in ((e, x) for e in schema.effects for x in e.literals):
            if (schema.name, "not " * (not positive) + pattern[0]) in domain.side_effects:
                continue
            for route in _routes(effect, (positive, pattern)):
                cause = _cause(domain, schema, effect, pattern, route)
                table.setdefault((positive, pattern[0], route), []).append(cause)
    return table


def _routes(effect: EffectSchema, literal: Literal) -> tuple[Route, ...]:
    positive, pattern = literal
    relays = [c for c in effect.conditions if c[0] == pattern[0] and c[1:2] != pattern[1:2]]
    if not (positive and relays):
        return (Route.DIRECT,)
    return Route.TRANSFER if (False, relays[0]) in effect.literals else Route.DIRECT, Route.DETOUR


def _cause(
    domain: Domain, schema: Schema, effect: EffectSchema, pattern: Atom, route: Route
) -> _Cause:
    guards, from_state, known = list[Atom](), list[str](), set(pattern[1:])
    for atom in (x for x in (*effect.conditions, *schema.preconditions) if x[0] not in OPERATORS):
        free = free_variables(atom, known)
        if atom[0] not in domain.fluents:
            is_guard = True
        elif atom[0] == pattern[0]:
            is_guard = bool(free) and route != Route.DETOUR
        else:  # It can be made true of any parameter, so the state must not limit those.
            is_guard = bool(free) and set(free).isdisjoint(schema.parameters)
        if is_guard:
            guards.append(atom)
            known.update(free)
            from_state += free * (atom[0] in domain.fluents)
    left = (x for x in effect.conditions if x[0] in domain.fluents or x not in guards)
    return _Cause(schema, effect, pattern, tuple(guards), tuple(from_state), ("and", *left))
