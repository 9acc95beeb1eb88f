"""Writes a room and a goal as a PDDL problem that other planners and validators read."""

import re
from collections.abc import Iterable

from pyrecipe.ground.world.pddl import Atom, Literal
from pyrecipe.ground.world.simulator import Action, World
from pyrecipe.ground.world.terms import State


class Exporter:
    """Writes one world's terms as PDDL names, which are ASCII and ignore letter case."""

    def __init__(self, world: World, state: State) -> None:
        self._world, self._state = world, state
        taken = {*re.findall(r"[a-z][\w-]*", re.sub(";.*", "", world.domain.pddl.lower()))}
        constants = world.domain.definition.constants
        taken |= {"object", "either", "task", "problem", "number", "at", "over", "start", "end"}
        self._names: dict[str, str] = {}
        for term in dict.fromkeys((*world.terms, *(x for atom in sorted(state) for x in atom[1:]))):
            if term in constants:
                continue
            name = re.sub("[^a-z0-9_]", "_", term.lower())
            name = name if name[0].isalpha() else f"x{name}"
            while name in taken:
                name += "_"
            taken.add(name)
            self._names[term] = name

    def problem(self, goal: Iterable[Literal]) -> str:
        domain = self._world.domain
        static = [
            fact
            for predicate, size in domain.definition.predicates.items()
            if predicate not in domain.fluents
            for fact in self._world.facts_of(predicate)
            if len(fact) - 1 == size and all(term in self._world.rank for term in fact[1:])
        ]
        facts = map(self._atom, (*static, *sorted(self._state)))
        goals = [self._atom(a) if positive else f"(not {self._atom(a)})" for positive, a in goal]
        sections = {"objects": self._names.values(), "init": facts, "goal (and": goals}
        body = "".join(
            f"\n  (:{title}" + "".join(f"\n    {line}" for line in lines) + ")"
            for title, lines in sections.items()
        )
        return f"(define (problem task)\n  (:domain {domain.name}){body}))\n"

    def plan(self, actions: Iterable[Action]) -> str:
        return "".join(f"{self._atom((a.schema, *a.arguments))}\n" for a in actions)

    def _atom(self, atom: Atom) -> str:
        return (
            f"({' '.join([atom[0], *(self._names.get(term, term.lower()) for term in atom[1:])])})"
        )
