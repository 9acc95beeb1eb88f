"""Evaluates PDDL formulas by joining their atoms with indexed facts.

The work for a quantifier grows with the facts that match it, and not with the size of the room.
"""

from collections.abc import Collection, Container, Iterable, Sequence
from functools import lru_cache

from pyrecipe.errors import InputError
from pyrecipe.ground.world.pddl import (
    OPERATORS,
    Atom,
    Formula,
    Literal,
    State,
    conjuncts,
    write,
)
from pyrecipe.text.io.fields import show

Disjunction = tuple[Literal, ...]
Condition = tuple[Disjunction, ...]  # all of them must hold
Binding = dict[str, str]

NEVER: Condition = ((),)
_ANY = ""  # in a join, stands for every term
_MAX_DISJUNCTIONS = 10_000  # from one `or` or `exists`


def holds(condition: Condition, state: State) -> bool:
    for options in condition:
        for positive, atom in options:
            if (atom in state) == positive:
                break
        else:
            return False
    return True


def bound(pattern: Atom, binding: Binding) -> Atom:
    """Returns `pattern` with the values of its variables."""
    return tuple(map(binding.get, pattern, pattern))


def unified(pattern: Atom, atom: Atom, binding: Binding) -> Binding | None:
    """Extends `binding` so that `pattern` is `atom`, or returns None if it cannot be."""
    binding = binding.copy()
    for term, value in zip(pattern, atom, strict=False):
        if (binding.setdefault(term, value) if term[0] == "?" else term) != value:
            return None
    return binding if len(pattern) == len(atom) else None


class Facts:
    """Atoms in the order of their arrival, indexed by predicate and by each argument."""

    def __init__(self, atoms: Iterable[Atom] = ()) -> None:
        self.atoms: dict[Atom, None] = {}
        self._index: dict[object, dict[Atom, None]] = {}
        self.update(atoms)

    def update(self, added: Iterable[Atom], deleted: Iterable[Atom] = ()) -> None:
        index = self._index
        for atom in deleted:
            if atom in self.atoms:
                del self.atoms[atom], index[atom[0]][atom]
                for place in range(1, len(atom)) if len(atom) > 2 else ():
                    del index[atom[0], place, atom[place]][atom]
        for atom in added:
            self.atoms[atom] = index.setdefault(atom[0], {})[atom] = None
            for place in range(1, len(atom)) if len(atom) > 2 else ():
                index.setdefault((atom[0], place, atom[place]), {})[atom] = None

    def of(self, predicate: str) -> Collection[Atom]:
        return self._index.get(predicate, ())

    def matches(self, pattern: Atom, binding: Binding) -> list[Binding]:
        """Returns each extension of `binding` under which `pattern` is a fact."""
        fewest = self.of(pattern[0])
        for place in range(1, len(pattern)) if fewest and len(pattern) > 2 else ():
            term = pattern[place]
            if term in binding or term[0] != "?":
                own = self._index.get((pattern[0], place, binding.get(term, term)), ())
                fewest = own if len(own) < len(fewest) else fewest
        return [each for fact in fewest if (each := unified(pattern, fact, binding)) is not None]


class Solver:
    """Answers questions about one room in one `state`, which may be set to another at any time.

    Its index of the state follows the changes, so one solver serves a whole plan.
    """

    def __init__(self, static: Facts, fluents: Container[str], terms: Sequence[str]) -> None:
        self.state: State = frozenset()
        self.has_searched_state = False  # If not, its conditions serve in every state.
        self._static, self._fluents, self._terms = static, fluents, terms
        self._indexed, self._changing = self.state, Facts()

    def facts(self, predicate: str) -> Facts:
        """Returns the index that holds `predicate`."""
        if predicate not in self._fluents:
            return self._static
        self.has_searched_state = True
        if self._indexed is not self.state:
            changed = self.state ^ self._indexed
            self._changing.update(sorted(changed & self.state), changed - self.state)
            self._indexed = self.state
        return self._changing

    def advance(self, added: set[Atom], deleted: set[Atom]) -> State:
        """Moves to the state after a change. An atom that is both added and deleted stays."""
        before = self.state
        gained, lost = added - before, (deleted - added) & before
        if gained or lost:
            self.state = frozenset(gained | lost) ^ before
        if self._indexed is before:
            self._changing.update(sorted(gained), lost)
            self._indexed = self.state
        return self.state

    def solutions(
        self, conditions: tuple[Formula, ...], known: Binding, variables: Sequence[str] = ()
    ) -> list[Binding]:
        """Returns each extension of `known` to `variables` that meets all `conditions`."""
        found = [known]
        for formula, is_join in _join_order(conditions, frozenset(known)):
            if not is_join:
                found = [each for each in found if self.is_true(formula, each)]
            elif formula[0] == _ANY:
                found = self.completed(found, formula[1:])
            elif formula[0] == "=":
                found = [each | _equated(formula, each) for each in found]
            else:
                facts = self.facts(formula[0])
                found = [new for each in found for new in facts.matches(formula, each)]
            if not found:
                return found
        return self.completed(found, variables)

    def completed(self, found: list[Binding], variables: Sequence[str]) -> list[Binding]:
        """Extends the bindings by every term, for each of `variables` that they lack."""
        for variable in variables:
            if found and variable not in found[0]:
                found = [each | {variable: term} for each in found for term in self._terms]
        return found

    def is_true(self, formula: Formula, binding: Binding) -> bool:
        head = formula[0]
        if head not in OPERATORS:
            facts = self.state if head in self._fluents else self._static.atoms
            return bound(formula, binding) in facts
        if head == "not":
            return not self.is_true(formula[1], binding)
        if head == "=":
            return len({*bound(formula[1:], binding)}) == 1
        if head == "imply":
            return not self.is_true(formula[1], binding) or self.is_true(formula[2], binding)
        if head in ("and", "or"):
            verdicts = (self.is_true(part, binding) for part in formula[1:])
            return all(verdicts) if head == "and" else any(verdicts)
        witnesses = self.solutions(_witness_conditions(formula), _outside(formula, binding))
        return bool(witnesses) if head == "exists" else not witnesses

    def condition(self, formula: Formula, binding: Binding, positive: bool = True) -> Condition:
        """Converts `formula` to conjunctive normal form, over the atoms that can change."""
        head = formula[0]
        if head in self._fluents:
            return (((positive, bound(formula, binding)),),)
        if head not in OPERATORS or head == "=":
            return () if self.is_true(formula, binding) == positive else NEVER
        if head == "not":
            return self.condition(formula[1], binding, not positive)
        if head == "imply":
            return self.condition(("or", ("not", formula[1]), formula[2]), binding, positive)
        is_conjunction = (head in ("and", "forall")) == positive
        if head in ("and", "or"):
            parts = (self.condition(part, binding, positive) for part in formula[1:])
        else:
            # Only what is true now can break a rule, but anything might be made a witness.
            cases = self._cases(formula, _outside(formula, binding), only_now=is_conjunction)
            parts = (self.condition(formula[2], each, positive) for each in cases)
        if is_conjunction:
            return tuple(options for part in parts for options in part)
        return _distributed(parts, formula)

    def joined(self, found: list[Binding], guard: Atom) -> list[Binding]:
        """Extends the bindings by the facts that match `guard`, in an order that does not vary."""
        if not (found and free_variables(guard, found[0])):
            is_fixed = guard[0] not in self._fluents
            return [each for each in found if not is_fixed or self.is_true(guard, each)]
        facts = self.facts(guard[0])
        found = [new for each in found for new in facts.matches(guard, each)]
        return found if facts is self._static else sorted(found, key=lambda b: bound(guard, b))

    def _cases(self, formula: Formula, binding: Binding, *, only_now: bool) -> list[Binding]:
        found = [binding]
        for guard in _witness_conditions(formula):
            if guard[0] not in OPERATORS and (only_now or guard[0] not in self._fluents):
                found = self.joined(found, guard)
        return self.completed(found, formula[1])


def free_variables(formula: Formula, known: Container[str]) -> list[str]:
    """Returns the variables of `formula` that no quantifier in it binds, but for the `known`."""
    return [variable for variable in _variables_of(formula) if variable not in known]


@lru_cache(maxsize=4096)
def _variables_of(formula: Formula) -> tuple[str, ...]:
    if formula[0] in ("forall", "exists"):
        return tuple(free_variables(formula[2], formula[1]))
    parts = ((p,) if isinstance(p, str) else _variables_of(p) for p in formula[1:])
    return tuple(dict.fromkeys(term for part in parts for term in part if term[0] == "?"))


@lru_cache(maxsize=4096)
def _join_order(
    conditions: tuple[Formula, ...], given: frozenset[str]
) -> tuple[tuple[Formula, bool], ...]:
    """Orders conditions so that each is tested as early as it can be, or else binds variables."""
    todo, known, order = list(conditions), set(given), list[tuple[Formula, bool]]()

    def urgency(formula: Formula) -> int:
        free = free_variables(formula, known)
        if not free or (formula[0] == "=" and len(free) == 1 and formula[1] != formula[2]):
            return 0
        return 3 if formula[0] in OPERATORS else 1 if len(free) < len(formula) - 1 else 2

    while todo:
        formula = min(todo, key=urgency)
        free = free_variables(formula, known)
        if urgency(formula) == 3:  # No atom narrows these variables down.
            formula, free = (_ANY, free[0]), free[:1]
        else:
            todo.remove(formula)
        order.append((formula, bool(free)))
        known.update(free)
    return tuple(order)


@lru_cache(maxsize=1024)
def _witness_conditions(formula: Formula) -> tuple[Formula, ...]:
    """Returns the conditions for an example of an `exists`, or a counterexample to a `forall`."""
    head, _, body = formula
    if head == "exists":
        return conjuncts(body)
    if body[0] == "imply":
        return (*conjuncts(body[1]), ("not", body[2]))
    return conjuncts(body[1]) if body[0] == "not" else (("not", body),)


def _outside(quantified: Formula, binding: Binding) -> Binding:
    """Returns `binding` without the variables that a quantifier takes for its own."""
    return {name: value for name, value in binding.items() if name not in quantified[1]}


def _equated(equality: Formula, binding: Binding) -> Binding:
    [variable] = free_variables(equality, binding)
    [other] = (term for term in equality[1:] if term != variable)
    return {variable: binding.get(other, other)}


def _distributed(parts: Iterable[Condition], formula: Formula) -> Condition:
    """Returns the condition that at least one of `parts` holds."""
    result = NEVER
    for part in parts:
        if len(result) * len(part) > _MAX_DISJUNCTIONS:
            cause = "has too many cases in this room; make its variables parameters of the action"
            raise InputError(f"{show(write(formula))} {cause}")
        result = tuple(left + right for left in result for right in part)
    return tuple(tuple(dict.fromkeys(options)) for options in result)
