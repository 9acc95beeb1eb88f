"""A domain: the actions, spellings, kinds and verbs that a folder's files give a room."""

import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pyrecipe.errors import InputError
from pyrecipe.ground.world.formulas import free_variables
from pyrecipe.ground.world.kinds import Kind, Taxonomy, kinds, read_kinds
from pyrecipe.ground.world.pddl import (
    NOTHING,
    Atom,
    Definition,
    Formula,
    Schema,
    atoms_of,
    parse,
    read_domain,
    write,
)
from pyrecipe.text.io.fields import show
from pyrecipe.text.io.lines import MAX_LINE, Stream

DOMAINS = Path(__file__).with_name("domains")
HOUSEHOLD, CORNELL = BUNDLED = ("household", "cornell")
PDDL, SETTINGS, KINDS, LEXICON = FILES = (
    "domain.pddl",
    "domain.toml",
    "kinds.txt",
    "verbs.lexicon",
)

_TYPE_NAMES: dict[type, str] = {str: "a string", list: "a list", dict: "a table", bool: "a boolean"}

T = TypeVar("T")


class Rule(NamedTuple):
    """`head` follows wherever all `conditions` hold."""

    head: Atom
    conditions: tuple[Formula, ...]


class Method(NamedTuple):
    """`head` can be reached by `steps`, atoms and actions, wherever all `conditions` hold."""

    head: Atom
    steps: tuple[Atom, ...]
    conditions: tuple[Formula, ...]


class Spelling(NamedTuple):
    """An atom or action `head` is written as `words`, wherever all `conditions` hold."""

    head: Atom
    words: tuple[str, ...]
    conditions: tuple[Formula, ...] = ()


@dataclass(frozen=True, eq=False)
class Domain:
    """What can be true in a room, what the robot can do there, and how records spell both."""

    definition: Definition = NOTHING
    pddl: str = ""
    kinds: Mapping[str, Kind] = field(default_factory=kinds)
    lexicons: tuple[Path, ...] = ()
    # The rest are the keys of domain.toml, which docs/domains.md describes.
    affordances: Mapping[str, str] = field(default_factory=dict)
    traits: tuple[tuple[str, frozenset[str]], ...] = ()
    fixtures: Mapping[str, frozenset[str]] = field(default_factory=dict)
    facts: tuple[Rule, ...] = ()
    atoms: tuple[Spelling, ...] = ()
    actions: tuple[Spelling, ...] = ()
    hidden: tuple[Rule, ...] = ()
    implied: tuple[Rule, ...] = ()
    closures: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    impossible: Mapping[str, tuple[Formula, ...]] = field(default_factory=dict)
    not_substances: frozenset[str] = frozenset()
    tidy: bool = False
    order: tuple[str, ...] = ()
    side_effects: frozenset[tuple[str, str]] = frozenset()
    before: tuple[Rule, ...] = ()
    after: tuple[Rule, ...] = ()
    otherwise: tuple[Method, ...] = ()

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def schemas(self) -> Mapping[str, Schema]:
        return self.definition.schemas

    @cached_property
    def taxonomy(self) -> Taxonomy:
        return Taxonomy(self.kinds)

    @cached_property
    def fluents(self) -> Mapping[str, int]:
        """The predicates that actions change or states spell, with their arities."""
        effects = (effect for schema in self.schemas.values() for effect in schema.effects)
        atoms = [atom for effect in effects for _, atom in effect.literals]
        return {atom[0]: len(atom) - 1 for atom in (*atoms, *(each.head for each in self.atoms))}

    @cached_property
    def atom_spellings(self) -> tuple[Spelling, ...]:
        """Those given, and `state A Watered` or `Under A B` for the predicates that have none."""
        spelled = {each.head[0] for each in self.atoms} | {rule.head[0] for rule in self.hidden}
        defaults = []
        for predicate, size in self.fluents.items():
            terms = tuple(f"?x{number}" for number in range(size))
            title = "".join(map(str.title, re.split("[-_]", predicate)))
            words = ("state", *terms, title) if size == 1 else (title, *terms)
            defaults += [Spelling((predicate, *terms), words)] * (predicate not in spelled)
        return (*defaults, *self.atoms)

    @cached_property
    def action_spellings(self) -> tuple[Spelling, ...]:
        """Those given, and its name and arguments for each action that has none."""
        spelled = {each.head[0] for each in self.actions}
        heads = [(s.name, *s.parameters) for s in self.schemas.values() if s.name not in spelled]
        return (*self.actions, *(Spelling(head, head) for head in heads))


def load_domain(name: str, folder: Path = Path()) -> Domain:
    """Returns a bundled domain, or the one in the folder `name`, which is relative to `folder`."""
    if name in BUNDLED:
        return _bundled(name)
    path = folder / name
    try:
        found = {file: (path / file).stat() for file in FILES if (path / file).is_file()}
    except OSError as error:
        raise InputError(f"the domain {show(name)} cannot be read: {error.strerror}") from None
    if not found:
        expected = f"{' or '.join(BUNDLED)}, or a folder with any of {', '.join(FILES)}"
        raise InputError(f"{show(name)} is not a domain: expected {expected}")
    stamps = tuple((file, stat.st_mtime_ns, stat.st_size) for file, stat in found.items())
    return _users(path, path.resolve(), stamps)


@cache
def _bundled(name: str) -> Domain:
    domain = _read(DOMAINS / name / PDDL, _with_pddl, Domain())
    domain = _read(DOMAINS / "common.toml", _with_settings, domain)
    return _read(DOMAINS / name / SETTINGS, _with_settings, domain)


@lru_cache(maxsize=8)
def _users(path: Path, *_identity: object) -> Domain:
    """Reads a user's folder. `_identity` makes it read again once a file has changed."""
    domain = _bundled(HOUSEHOLD)
    readers = {KINDS: _with_kinds, PDDL: _with_pddl, SETTINGS: _with_settings}
    for file, reader in readers.items():
        if (path / file).is_file():
            domain = _read(path / file, reader, domain)
    return replace(domain, lexicons=(path / LEXICON,) * (path / LEXICON).is_file())


def _read(path: Path, reader: Callable[[Domain, str], Domain], base: Domain) -> Domain:
    text = Stream(path).whole(MAX_LINE)
    try:
        return reader(base, text)
    except (InputError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path}: {error}") from None


def _with_kinds(base: Domain, text: str) -> Domain:
    return replace(base, kinds=read_kinds(text, base.kinds))


def _with_pddl(base: Domain, text: str) -> Domain:
    definition = read_domain(text, base.definition)
    # An action that is replaced may have other parameters, which its spellings do not fit.
    sizes = {name: len(schema.parameters) for name, schema in definition.schemas.items()}
    actions = tuple(each for each in base.actions if sizes[each.head[0]] == len(each.head) - 1)
    pddl = definition.text() if base.pddl else text
    return replace(base, definition=definition, pddl=pddl, actions=actions)


def _with_settings(base: Domain, text: str) -> Domain:
    """Adds the contents of a domain.toml. Its spellings come before those of `base`."""
    top = _Table(tomllib.loads(text), "")
    planner = _Table(top.take("planner", dict, {}), "planner.")
    predicates = base.definition.predicates
    sizes = {name: len(schema.parameters) for name, schema in base.schemas.items()}
    traits = top.lists("traits").items()
    side_effects = planner.lists("side_effects").items()
    domain = replace(
        base,
        affordances={**base.affordances, **top.strings("affordances")},
        traits=(*base.traits, *((t, frozenset(x.split())) for t, own in traits for x in own)),
        fixtures={**base.fixtures, **{n: frozenset(t) for n, t in top.lists("fixtures").items()}},
        facts=(*base.facts, *map(_rule, top.items("facts"))),
        atoms=(*_spellings(top.lists("atoms"), predicates), *base.atoms),
        actions=(*_spellings(top.lists("actions"), sizes), *base.actions),
        hidden=(*base.hidden, *map(_rule, top.items("hidden"))),
        implied=(*base.implied, *map(_rule, top.items("implied"))),
        closures={**base.closures, **top.lists("closures")},
        impossible={
            **base.impossible,
            **{cause: _formulas(text) for cause, text in top.strings("impossible").items()},
        },
        not_substances=base.not_substances.union(top.take("not_substances", str, "").split()),
        tidy=planner.take("tidy", bool, base.tidy),
        order=planner.items("order") or base.order,
        side_effects=base.side_effects | {(name, x) for name, own in side_effects for x in own},
        before=(*base.before, *_advice(planner.strings("before"), predicates)),
        after=(*base.after, *_advice(planner.strings("after"), predicates)),
        otherwise=(*base.otherwise, *_methods(planner.lists("otherwise"), {**sizes, **predicates})),
    )
    top.refuse_other_keys()
    planner.refuse_other_keys()
    for rule in (*domain.hidden, *domain.implied):
        _head(" ".join(rule.head), predicates)
    for closure, bases in domain.closures.items():
        for predicate in (closure, *bases):
            _head(f"{predicate} ?x ?y", predicates)
    return domain


class _Table:
    """Typed access to a TOML table."""

    def __init__(self, values: dict[str, Any], prefix: str) -> None:
        self._values, self._prefix, self._known = values, prefix, list[str]()

    def take(self, key: str, kind: type[T], default: T) -> T:
        self._known.append(key)
        return self._typed(self._values.get(key, default), kind, key)

    def items(self, key: str) -> tuple[str, ...]:
        return self._strings(self.take(key, list, []), key)

    def strings(self, key: str) -> dict[str, str]:
        table = self.take(key, dict, {})
        return {name: self._typed(value, str, f"{key}.{name}") for name, value in table.items()}

    def lists(self, key: str) -> dict[str, tuple[str, ...]]:
        table = self.take(key, dict, {})
        return {name: self._strings(value, f"{key}.{name}") for name, value in table.items()}

    def refuse_other_keys(self) -> None:
        for key in (key for key in self._values if key not in self._known):
            raise InputError(f"has the unknown key {show(key)}; {suggestion(key, self._known)}")

    def _strings(self, value: object, key: str) -> tuple[str, ...]:
        items = [value] if isinstance(value, str) else self._typed(value, list, key)
        return tuple(self._typed(item, str, key) for item in items)

    def _typed(self, value: object, kind: type[T], key: str) -> T:
        if not isinstance(value, kind):
            name = _TYPE_NAMES[kind]
            raise InputError(f"{show(self._prefix + key)}: expected {name}, found {show(value)}")
        return value


def suggestion(word: str, options: Mapping[str, object] | list[str]) -> str:
    """Returns the end of a message about `word`: the option that is close to it, or them all."""
    close = get_close_matches(word[:100], list(options), 1)
    return f"did you mean {close[0]}?" if close else f"expected {', '.join(options)}"


def _formulas(text: str) -> tuple[Formula, ...]:
    formulas = parse(text)
    list(atoms_of(("and", *formulas), frozenset()))  # Listing them checks them.
    return formulas


def _head(text: str, sizes: Mapping[str, int]) -> Atom:
    head = tuple(text.split())
    if not head or sizes.get(head[0]) != len(head) - 1:
        raise InputError(f"{show(text)} matches nothing in {PDDL}")
    return head


def _rule(text: str) -> Rule:
    head, _, conditions = text.partition(" if ")
    match _formulas(head):
        case [atom] if all(isinstance(term, str) for term in atom):
            return Rule(atom, _formulas(conditions))
    raise InputError(f"{show(text)} is not a rule: expected (ATOM) if (CONDITION) ...")


def _advice(table: Mapping[str, str], predicates: Mapping[str, int]) -> Iterator[Rule]:
    for key, text in table.items():
        rule = Rule(_head(key, predicates), _formulas(text))
        for variable in free_variables(("and", *rule.conditions), rule.head):
            raise InputError(f"{show(text)} has {variable}, which {show(key)} does not")
        yield rule


def _methods(table: Mapping[str, tuple[str, ...]], sizes: Mapping[str, int]) -> Iterator[Method]:
    for key, texts in table.items():
        for text in texts:
            steps, _, conditions = text.partition(" if ")
            atoms = tuple(_head(write(step).strip("()"), sizes) for step in _formulas(steps))
            yield Method(_head(key, sizes), atoms, _formulas(conditions))


def _spellings(
    table: Mapping[str, tuple[str, ...]], sizes: Mapping[str, int]
) -> Iterator[Spelling]:
    for key, texts in table.items():
        for text in texts:
            words, _, conditions = text.partition(" if ")
            spelling = Spelling(_head(key, sizes), tuple(words.split()), _formulas(conditions))
            written = {word.partition("+")[0] for word in spelling.words if word[0] == "?"}
            meant = {*free_variables(spelling.head, ())}
            linked = free_variables(("and", *spelling.conditions), ())
            if not spelling.words or spelling.words[0][0] == "?":
                raise InputError(f"{show(text)} must start with a word")
            for variable in sorted((written ^ meant).difference(linked)):
                raise InputError(f"{show(text)} leaves {variable} of {show(key)} open")
            yield spelling
