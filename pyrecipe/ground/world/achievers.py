"""Finds the actions that can make a literal true, by regression through the domain's effects."""

from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from pyrecipe.ground.world.domain import Domain
from pyrecipe.ground.world.formulas import Binding, Condition, free_variables, unified
from pyrecipe.ground.world.pddl import OPERATORS, Atom, EffectSchema, Literal, Schema, State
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
    relay: Atom | None  # its condition with the same predicate, about another thing
    consumes: bool  # whether the effect deletes that


def achievers(
    world: World, simulator: Simulator, literal: Literal, state: State, route: Route
) -> list[Way]:
    """Lists the ways of one sort to make `literal` true from `state`."""
    simulator.state = state
    ways: dict[Way, None] = {}
    for cause in _causes(world.domain).get((literal[0], literal[1][0]), ()):
        if route != (Route.TRANSFER if cause.consumes else Route.DIRECT) and not (
            route == Route.DETOUR and cause.relay
        ):
            continue
        if (known := unified(cause.pattern, literal[1], {})) is None:
            continue
        found = _bindings(world, simulator, cause, known, is_detour=route == Route.DETOUR)
        for binding in found:
            action = world.action(
                cause.schema.name, *map(binding.__getitem__, cause.schema.parameters)
            )
            if action.is_afforded:
                condition = simulator.condition(("and", *cause.effect.conditions), binding)
                if () not in condition:
                    ways[Way(action, condition)] = None
    return list(ways)


def _bindings(
    world: World, simulator: Simulator, cause: _Cause, known: Binding, *, is_detour: bool
) -> list[Binding]:
    """Binds an action's parameters and its effect's variables. Those nearest to `known` lead."""
    schema, fluents, found = cause.schema, world.domain.fluents, [known]
    for guard in (*cause.effect.conditions, *schema.preconditions):
        if guard[0] in OPERATORS or not found:
            continue
        # The planner can make a fluent true of any parameter, so the state must not limit those.
        is_open = any(name in schema.parameters for name in free_variables(guard, found[0]))
        if guard[0] not in fluents or (
            not is_detour if guard[0] == cause.pattern[0] else not is_open
        ):
            found = simulator.joined(found, guard)
    found = simulator.completed(found, schema.parameters + cause.effect.variables)
    if len(found) < 2:
        return found
    rank = world.rank.get
    return sorted(
        found,
        key=lambda each: (len({*each.values()}), [rank(each[p], 0) for p in schema.parameters]),
    )


@lru_cache(maxsize=16)
def _causes(domain: Domain) -> dict[tuple[bool, str], list[_Cause]]:
    """Indexes the domain's effects by sign and predicate, without its side effects."""
    table: dict[tuple[bool, str], list[_Cause]] = {}
    for schema in domain.schemas.values():
        for positive, cause in _causes_in(schema):
            name = cause.pattern[0] if positive else f"not {cause.pattern[0]}"
            if (schema.name, name) not in domain.side_effects:
                table.setdefault((positive, cause.pattern[0]), []).append(cause)
    return table


def _causes_in(schema: Schema) -> Iterator[tuple[bool, _Cause]]:
    for effect in schema.effects:
        for positive, pattern in effect.literals:
            relays = (c for c in effect.conditions if c[0] == pattern[0] and c[1:2] != pattern[1:2])
            relay = next(relays, None) if positive else None
            yield (
                positive,
                _Cause(schema, effect, pattern, relay, (False, relay) in effect.literals),
            )
