"""Reads and writes untyped PDDL with the ADL operators."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from pyrecipe.errors import InputError
from pyrecipe.text.io.fields import show

Atom = tuple[str, ...]  # a predicate and its arguments
Literal = tuple[bool, Atom]
State = frozenset[Atom]
Formula = tuple[Any, ...]  # an s-expression

QUANTIFIERS = ("forall", "exists")
OPERATORS = frozenset(["and", "or", "not", "imply", "=", *QUANTIFIERS])

_MAX_DEPTH = 32
_OPERANDS = {"not": 1, "imply": 2, "forall": 2, "exists": 2, "when": 2}


class EffectSchema(NamedTuple):
    """For every value of `variables` that meets all `conditions`, `literals` become true."""

    variables: tuple[str, ...]
    conditions: tuple[Formula, ...]
    literals: tuple[Literal, ...]


class Schema(NamedTuple):
    name: str
    parameters: tuple[str, ...]
    preconditions: tuple[Formula, ...]
    effects: tuple[EffectSchema, ...]
    source: Formula


class Definition(NamedTuple):
    """The contents of a domain file."""

    name: str
    constants: tuple[str, ...]
    predicates: Mapping[str, int]  # with their arities
    schemas: Mapping[str, Schema]

    def text(self) -> str:
        """Returns the definition as PDDL, without comments."""
        heads = [(name, *(f"?x{n}" for n in range(size))) for name, size in self.predicates.items()]
        sections = [(":requirements", ":adl"), (":constants", *self.constants)]
        parts = [*sections, (":predicates", *heads), *(s.source for s in self.schemas.values())]
        body = "".join(f"\n  {write(part)}" for part in parts if len(part) > 1)
        return f"(define (domain {self.name}){body})\n"


NOTHING = Definition("", (), {}, {})


def read_domain(text: str, base: Definition = NOTHING) -> Definition:
    """Reads a domain file. It adds to `base`, and an action replaces the one of the same name."""
    match _in_one_case(parse(text), base):
        case [("define", ("domain", str(name)), *sections)]:
            pass
        case _:
            raise InputError("expected one (define (domain NAME) ...)")
    constants, predicates, schemas = base.constants, dict(base.predicates), dict(base.schemas)
    for section in sections:
        match section:
            case (":requirements", *_):
                pass
            case (":constants", *names):
                constants = tuple(dict.fromkeys(constants + _names(tuple(names))))
            case (":predicates", *heads):
                _declare(heads, predicates)
            case (":action", str(action), *_):
                try:
                    schemas[action] = _schema(section, predicates, constants)
                except InputError as error:
                    raise InputError(f"in the action {action}: {error}") from None
            case _:
                expected = ":constants, :predicates or :action"
                raise InputError(f"{show(write(section))} is not supported: expected {expected}")
    return Definition(name, constants, predicates, schemas)


def _in_one_case(document: Formula, base: Definition) -> Formula:
    """PDDL ignores letter case. Constants stay as they are declared, and the rest is lower case."""
    sections = document[0] if document and isinstance(document[0], tuple) else ()
    lists = (
        x[1:] for x in sections if isinstance(x, tuple) and write(x[:1]).lower() == "(:constants)"
    )
    constants = {write(name).lower(): name for names in (*lists, base.constants) for name in names}

    def convert(item: Formula | str, is_name: bool) -> Formula | str:
        if isinstance(item, str):
            return item.lower() if is_name else constants.get(item.lower(), item.lower())
        is_named = write(item[:1]).lower() in ("(:action)", "(domain)")
        return tuple(convert(part, index <= is_named) for index, part in enumerate(item))

    return tuple(convert(item, False) for item in document)


def parse(text: str) -> Formula:
    """Returns the s-expressions of `text`."""
    stack: list[list[Any]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", re.sub(";.*", "", text)):
        if token == "(":
            stack.append([])
        elif token != ")":
            stack[-1].append(token)
        elif len(stack) > 1:
            item = tuple(stack.pop())
            stack[-1].append(item)
        else:
            raise InputError("a bracket is closed that was never opened")
        if len(stack) > _MAX_DEPTH:
            raise InputError(f"brackets are nested more than {_MAX_DEPTH} deep")
    if len(stack) > 1:
        raise InputError("a bracket is never closed")
    return tuple(stack[0])


def write(formula: Formula | str) -> str:
    return formula if isinstance(formula, str) else f"({' '.join(map(write, formula))})"


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    """Returns the parts of a conjunction, however they are bracketed."""
    if formula[:1] not in ((), ("and",)):
        return (formula,)
    return tuple(each for part in formula[1:] for each in conjuncts(part))


def atoms_of(formula: Formula, bound: frozenset[str]) -> Iterator[tuple[Atom, frozenset[str]]]:
    """Yields a formula's atoms, each with the variables in scope, and checks its shape."""
    head = _head(formula)
    if head in QUANTIFIERS:
        yield from atoms_of(formula[2], bound.union(_variables(formula[1])))
    elif head in OPERATORS - {"="}:
        for part in formula[1:]:
            yield from atoms_of(part, bound)
    elif head != "=" or len(formula) == 3:
        yield _names(formula), bound
    else:
        raise InputError(f"{show(write(formula))} must compare two terms")


def _head(formula: Formula) -> str:
    if not isinstance(formula, tuple) or not formula or not isinstance(formula[0], str):
        raise InputError(f"{show(write(formula))} is not a formula")
    if len(formula) - 1 != _OPERANDS.get(formula[0], len(formula) - 1):
        raise InputError(f"{show(write(formula))} must have {_OPERANDS[formula[0]]} parts")
    return formula[0]


def _names(items: Formula) -> tuple[str, ...]:
    if isinstance(items, str) or not all(isinstance(item, str) for item in items):
        raise InputError(f"{show(write(items))} is not a list of names")
    if "-" in items:
        raise InputError("types are not supported: write a precondition such as (plant ?x)")
    return items


def _variables(items: Formula) -> tuple[str, ...]:
    if not all(name.startswith("?") for name in _names(items)) or len({*items}) < len(items):
        raise InputError(f"{show(write(items))} is not a list of different variables")
    return items


def _declare(heads: list[Formula], predicates: dict[str, int]) -> None:
    for head in heads:
        name, size = _head(head), len(_variables(head[1:]))
        if predicates.setdefault(name, size) != size:
            raise InputError(f"the predicate {name} already has {predicates[name]} arguments")


def _schema(section: Formula, predicates: Mapping[str, int], constants: tuple[str, ...]) -> Schema:
    keys = dict(zip(section[2::2], section[3::2], strict=False))
    if len(section) % 2 or not keys.keys() <= {":parameters", ":precondition", ":effect"}:
        raise InputError("expected :parameters, :precondition and :effect")
    parameters = _variables(keys.get(":parameters", ()))
    preconditions = conjuncts(keys.get(":precondition", ()))
    effects = tuple(_effects(keys.get(":effect", ()), (), ()))
    scopes = [(parameters, preconditions)]
    scopes += [
        (parameters + e.variables, (*e.conditions, *(atom for _, atom in e.literals)))
        for e in effects
    ]
    for variables, formulas in scopes:
        for atom, known in atoms_of(("and", *formulas), frozenset(variables + constants)):
            if atom[0] != "=" and predicates.get(atom[0]) != len(atom) - 1:
                raise InputError(f"{show(write(atom))} matches nothing in :predicates")
            for term in (term for term in atom[1:] if term not in known):
                raise InputError(f"{term} is not a parameter, a quantified variable or a constant")
    return Schema(section[1], parameters, preconditions, effects, section)


def _effects(
    effect: Formula, bound: tuple[str, ...], conditions: tuple[Formula, ...]
) -> Iterator[EffectSchema]:
    literals: list[Literal] = []
    for part in conjuncts(effect):
        if (head := _head(part)) == "forall":
            yield from _effects(part[2], bound + _variables(part[1]), conditions)
        elif head == "when":
            yield from _effects(part[2], bound, conditions + conjuncts(part[1]))
        elif _head(atom := part[1] if head == "not" else part) in OPERATORS:
            raise InputError(f"{show(write(part))} is not an effect")
        else:
            literals.append((head != "not", atom))
    if literals:
        yield EffectSchema(bound, conditions, tuple(literals))
