"""Builds a clause's candidate logical forms: lexical entries with their variables bound."""

from collections.abc import Iterator, Mapping
from heapq import nlargest
from itertools import cycle, islice, product
from typing import NamedTuple

from pyrecipe.ground.parsing.frames import Description, Frame, Names
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.parsing.roles import AT, FROM, NEAR, OBJECT, TO, WITH, Roles
from pyrecipe.ground.parsing.words import OPPOSITE_STATES
from pyrecipe.ground.semantics.binding import Binder, Choice
from pyrecipe.ground.semantics.coverage import temperatures, wanted_literals
from pyrecipe.ground.semantics.features import entry_features, goal_features, total
from pyrecipe.ground.semantics.lexicon import (
    Entry,
    Pattern,
    given_lexicon,
    is_teachable,
    searched_entries,
)
from pyrecipe.ground.semantics.parameters import Features, Parameters
from pyrecipe.ground.world.means_ends import HANDS
from pyrecipe.ground.world.pddl import Atom, Literal
from pyrecipe.ground.world.planner import Objective

_PER_ENTRY = 8  # bindings kept for each entry


class LogicalForm(NamedTuple):
    """A lexical entry with its variables bound, and the objective and score that follow."""

    entry: Entry
    binding: Mapping[str, Choice]
    objective: Objective
    score: float
    parts: tuple[Features, ...]
    unused: tuple[tuple[str, Description], ...]  # the clause's descriptions that it leaves out

    @property
    def features(self) -> Features:
        return total(self.parts)

    @property
    def object_referents(self) -> tuple[tuple[Description, Names], ...]:
        """Each description of the verb's object, with what it was taken to mean."""
        return self.binding[OBJECT].referents if OBJECT in self.binding else ()


def entries_for(
    frame: Frame, roles: Roles, scene: Scene, parameters: Parameters, held_out: str
) -> list[Entry]:
    """Returns the entries that may give a verb its meaning.

    While training, anchors in the room `held_out` do not count, as they will not in a new room.
    """
    method, verb, domain = parameters.method, frame.verb, scene.room.domain
    given = given_lexicon(domain).get(verb, []) if method.starter else []
    if given and not is_teachable(verb, domain):
        return given
    entries = []
    for entry in parameters.lexicon.get(verb, ()) if method.anchored else ():
        rooms = tuple(room for room in entry.rooms if room != held_out)
        if rooms and entry.fits(domain):
            entries.append(Entry(entry.text, entry.source, rooms) if held_out else entry)
    if given and not entries:
        return given
    if method.search:
        found = searched_entries(frozenset(roles))
        if method.starter and len(roles) < 2:
            # The verbs for switching and opening are known, so this one is likely none of them.
            found = found[:1]
        entries += found
    return entries


def required_roles(entries: list[Entry], roles: Roles) -> frozenset[str]:
    """Returns the roles that a form must use in order to do what was asked."""
    variables = [variable for entry in entries for variable in entry.variables]
    needed = {OBJECT} | {v.name for v in variables if v.name in (TO, NEAR, AT)}
    needed |= {v.name for v in variables if v.name == WITH and v.needs_stuff and TO not in roles}
    return frozenset(needed.intersection(roles))


def logical_forms(
    frame: Frame,
    roles: Roles,
    entries: list[Entry],
    scene: Scene,
    parameters: Parameters,
    *,
    exhaustive: bool = False,
) -> list[LogicalForm]:
    """Returns the clause's candidates, by fewest descriptions left out and then by score."""
    binder = Binder(roles, scene, parameters, exhaustive)
    required = required_roles(entries, roles)
    forms: list[LogicalForm] = []
    for rank, entry in enumerate(entries):
        if not required <= {v.name for v in entry.variables} or _contradicts_preposition(
            entry, roles
        ):
            continue
        bindings = _bindings(entry, binder, exhaustive)
        own = entry_features(entry, rank, frame, roles) if bindings else {}
        base = parameters.score(own)
        for score, binding in bindings:
            if (objective := _objective(entry, binding, exhaustive)) is not None:
                features = goal_features(objective.goal, scene, parameters)
                if not exhaustive:
                    objective = _with_wanted_states(objective, entry, binding, scene)
                parts = (own, features, *(p for choice in binding.values() for p in choice.parts))
                score += base + parameters.score(features)
                forms.append(
                    LogicalForm(entry, binding, objective, score, parts, _unused(roles, binding))
                )
    forms.sort(key=lambda form: (len(form.unused), -form.score))
    return forms


def _contradicts_preposition(entry: Entry, roles: Roles) -> bool:
    """Whether the entry goes against a preposition: "on the fridge" is not in it."""
    if NEAR in roles and roles[NEAR].preposition == "under":
        return True
    is_on = TO in roles and roles[TO].preposition in ("on", "onto")
    return is_on and any(v.name == TO and v.trait == "container" for v in entry.variables)


def _bindings(entry: Entry, binder: Binder, shared: bool) -> list[tuple[float, dict[str, Choice]]]:
    """Returns the best few assignments, found a variable at a time.

    No object fills two variables.
    """
    found: list[tuple[float, dict[str, Choice]]] = [(0.0, {})]
    for variable in entry.variables:
        extended = []
        for score, binding in found:
            taken = {name for choice in binding.values() for name in choice.objects}
            for choice in binder.choices(variable):
                # "Put everything in the bin" leaves out the bin, in `_atoms`.
                is_group = any(len(c.objects) > 1 for c in (choice, *binding.values()))
                if shared or is_group or taken.isdisjoint(choice.objects):
                    extended.append((score + choice.score, binding | {variable.name: choice}))
        if not (found := nlargest(_PER_ENTRY, extended, key=lambda item: item[0])):
            break
    return found


def _objective(entry: Entry, binding: Mapping[str, Choice], exhaustive: bool) -> Objective | None:
    """Returns the postconditions under a binding, or None if they are empty or cannot all hold."""
    goal, waypoints = list[Literal](), list[Literal]()
    for pattern in entry.patterns:
        atoms = list(_atoms(pattern, binding, exhaustive))
        exceeds_hands = pattern.predicate == "grasping" and len(atoms) > HANDS and not exhaustive
        if pattern.positive and (not atoms or (exceeds_hands and len(entry.patterns) > 1)):
            return None
        (waypoints if pattern.is_waypoint else goal).extend((pattern.positive, a) for a in atoms)
    if len({atom for _, atom in goal}) < len({*goal}):
        return None
    sources = (name for v in entry.variables if v.needs_stuff for name in binding[v.name].objects)
    return Objective(tuple(dict.fromkeys(goal)), tuple(waypoints), frozenset(sources))


def _with_wanted_states(
    objective: Objective, entry: Entry, binding: Mapping[str, Choice], scene: Scene
) -> Objective:
    """Adds what the descriptions ask for, as "a chilled plate" and "a cup of water" do."""
    wanted = [
        literal
        for variable in entry.variables
        if variable.needs_objects and variable.name in (OBJECT, TO)
        for description, names in binding[variable.name].referents
        for literal in wanted_literals(description, names, scene)
    ]
    goal = objective.goal
    wanted += [
        (True, (predicate, atom[1]))
        for choice in binding.values()
        for description, _ in choice.referents
        for predicate in temperatures(description, scene)
        for _, atom in goal
        if atom[0] == "has" and atom[2] in choice.stuff
    ]
    # "Heat the cold tea" and "empty the cup of water" say which, not what is to become of it.
    if not wanted or any(not true and atom[0] == "has" for true, atom in goal):
        return objective
    opposed = {OPPOSITE_STATES.get(atom[0]) for _, atom in goal}
    wanted = [literal for literal in wanted if literal[1][0] not in opposed]
    return objective._replace(goal=tuple(dict.fromkeys([*wanted, *goal])))


def _atoms(pattern: Pattern, binding: Mapping[str, Choice], exhaustive: bool) -> Iterator[Atom]:
    """Yields the ground atoms of a pattern under a binding."""
    columns = [
        (binding[name].stuff if is_stuff else binding[name].objects) if is_variable else (name,)
        for name, is_variable, is_stuff in pattern.terms
    ]
    if pattern.predicate in ("on", "in") and not exhaustive:
        # A thing is in one place, so several places are dealt out in turn.
        things = [name for name in columns[0] if name not in columns[1]]
        rows: Iterator[tuple[str, ...]] = zip(
            things, islice(cycle(columns[1]), len(things)), strict=False
        )
    else:
        rows = product(*columns)
    return ((pattern.predicate, *row) for row in rows)


def _unused(roles: Roles, binding: Mapping[str, Choice]) -> tuple[tuple[str, Description], ...]:
    """Returns the descriptions that a binding leaves out, each with its role."""
    unused = []
    for role, relation in roles.items():
        used = (
            [description for description, _ in binding[role].referents] if role in binding else []
        )
        if not (used and relation.either) and not (role == FROM and used):
            unused += [(role, each) for each in relation.group if each not in used]
    return tuple(unused)
