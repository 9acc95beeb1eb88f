"""Reads the bundled PDDL domain into schemas."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

DOMAIN = Path(__file__).with_name("domain.pddl")

Atom = tuple[str, ...]  # a predicate and its arguments
Literal = tuple[bool, Atom]
Formula = tuple[Any, ...]  # an s-expression


class EffectSchema(NamedTuple):
    """For every value of `variables` that meets `condition`, `literals` become true."""

    variables: tuple[str, ...]
    condition: Formula
    literals: tuple[Literal, ...]


class Schema(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    precondition: Formula
    effects: tuple[EffectSchema, ...]


@cache
def schemas() -> dict[str, Schema]:
    """Returns the domain's actions by name, in the order of the file."""
    found = {}
    for section in _read(DOMAIN.read_text(encoding="utf-8")):
        if section[0] == ":action":
            name, keys = section[1], dict(zip(section[2::2], section[3::2], strict=True))
            effects = tuple(_effects(keys[":effect"], (), ("and",)))
            found[name] = Schema(name, keys[":parameters"], keys[":precondition"], effects)
    return found


@cache
def fluents() -> dict[str, int]:
    """Returns the predicates that actions change, with their arities. All others are static."""
    return {
        atom[0]: len(atom) - 1
        for schema in schemas().values()
        for effect in schema.effects
        for _, atom in effect.literals
    }


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return formula[1:] if formula[0] == "and" else (formula,)


def _read(text: str) -> Formula:
    stack: list[list[Any]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", re.sub(";.*", "", text)):
        if token == "(":
            stack.append([])
        else:
            item = tuple(stack.pop()) if token == ")" else token
            stack[-1].append(item)
    return tuple(stack[0][0])


def _effects(effect: Formula, bound: tuple[str, ...], condition: Formula) -> Iterator[EffectSchema]:
    literals: list[Literal] = []
    for part in conjuncts(effect):
        if part[0] == "forall":
            yield from _effects(part[2], bound + part[1], condition)
        elif part[0] == "when":
            yield from _effects(part[2], bound, condition + conjuncts(part[1]))
        else:
            literals.append((False, part[1]) if part[0] == "not" else (True, part))
    if literals:
        yield EffectSchema(bound, condition, tuple(literals))
