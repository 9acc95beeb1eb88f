"""Lexical entries: from a verb to postconditions with variables for objects."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from pyrecipe.errors import InputError
from pyrecipe.ground.parsing.roles import FROM, NEAR, OBJECT, ROLES, TO, WITH
from pyrecipe.ground.world.domain import Domain
from pyrecipe.text.io.fields import show
from pyrecipe.text.io.lines import read_lines

STARTER, ANCHORED, SEARCH, LEARNED = "starter", "anchored", "search", "learned"

_TERM = re.compile(r"\?(?P<name>\w+)(?P<optional>~)?(?::(?P<trait>\w+))?(?P<stuff>\.stuff)?")


class Variable(NamedTuple):
    """A variable of an entry. The role of its name fills it; if it names none, the room does."""

    name: str
    trait: str  # a kind, an affordance or a coercion that its objects must have
    optional: bool  # whether the room may fill it when the clause does not
    needs_objects: bool
    needs_stuff: bool


class Term(NamedTuple):
    name: str  # of a variable, or a constant
    is_variable: bool = True
    is_stuff: bool = False  # the substance of the variable's objects


class Pattern(NamedTuple):
    """One postcondition of an entry, with variables for its objects."""

    positive: bool
    predicate: str
    terms: tuple[Term, ...]
    is_waypoint: bool  # true on the way, but not necessarily at the end


@dataclass(frozen=True)
class Entry:
    """One meaning of a verb, such as `has ?object:pot Water, on ?object ?to~:burner`."""

    text: str
    source: str = STARTER
    rooms: tuple[str, ...] = ()  # of the demonstrations that anchor it, one for each

    @cached_property
    def patterns(self) -> tuple[Pattern, ...]:
        way, _, end = self.text.rpartition(">")
        waypoints = [_pattern(text, True) for text in way.split(",") if way]
        return (*waypoints, *(_pattern(text, False) for text in end.split(",")))

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        uses: dict[str, list[re.Match[str]]] = {}
        for match in _TERM.finditer(self.text):
            uses.setdefault(match["name"], []).append(match)
        return tuple(
            Variable(
                name,
                trait=next(filter(None, (use["trait"] for use in own)), "thing"),
                optional=name not in ROLES or any(use["optional"] for use in own),
                needs_objects=not all(use["stuff"] for use in own),
                needs_stuff=any(use["stuff"] for use in own),
            )
            for name, own in uses.items()
        )

    def fits(self, domain: Domain) -> bool:
        """Whether the domain has each of the entry's predicates, with as many terms."""
        return all(domain.fluents.get(p.predicate) == len(p.terms) for p in self.patterns)


Lexicon = dict[str, list[Entry]]


@cache
def starter_lexicon() -> Lexicon:
    """Returns the bundled entries for each verb."""
    common, rare = _bundled("starter"), _bundled("rare")
    return {verb: common.get(verb, []) + rare.get(verb, []) for verb in common | rare}


def is_teachable(verb: str, domain: Domain) -> bool:
    """Whether demonstrations may give the verb a meaning: it has none, or only a rare one."""
    given, rare = given_lexicon(domain).get(verb, []), _bundled("rare").get(verb, [])
    return not given or (verb not in _bundled("starter") and all(x in rare for x in given))


@cache
def _bundled(name: str) -> Lexicon:
    return _read(Path(__file__).with_name(f"{name}.lexicon"))


@lru_cache(maxsize=8)
def given_lexicon(domain: Domain) -> Lexicon:
    """Returns each verb's entries in a domain: its own, and then the bundled ones that fit it."""
    lexicon: Lexicon = {}
    for path in domain.lexicons:
        for verb, entries in _read(path).items():
            for entry in entries:
                _check(entry, domain, path)
            lexicon.setdefault(verb, []).extend(entries)
    for verb, entries in starter_lexicon().items():
        if fitting := [entry for entry in entries if entry.fits(domain)]:
            lexicon.setdefault(verb, []).extend(fitting)
    return lexicon


def _check(entry: Entry, domain: Domain, path: Path) -> None:
    try:
        if not entry.fits(domain):
            raise InputError(f"{show(entry.text)} does not fit the domain's predicates")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read(path: Path) -> Lexicon:
    """Reads blocks of verbs in brackets, each with the entries under it."""
    lexicon: Lexicon = {}
    text = "\n".join(line.partition("#")[0].strip() for _, line in read_lines(path))
    for block in text.strip().split("\n\n"):
        lines = block.strip().splitlines()
        entries = [Entry(line) for line in lines if not line.startswith("[")]
        for header in (line for line in lines if line.startswith("[")):
            for verb in map(str.strip, header.strip("[]").split(",")):
                known = lexicon.setdefault(verb, [])
                known += [entry for entry in entries if entry not in known]
    return lexicon


@cache
def searched_entries(roles: frozenset[str]) -> tuple[Entry, ...]:
    """Entries for a verb never seen: every change that relates the things in these roles.

    The room then keeps those that its objects afford.
    """
    named = [role for role in (OBJECT, TO, WITH, NEAR, FROM) if role in roles | {OBJECT}][:2]
    texts = list(_relations(named))
    if len(named) > 1:  # "Boil it on the stove" both moves a thing and starts a device.
        texts += [f"{text}, running ?{named[1]}" for text in texts if text.startswith(("on", "in"))]
    return tuple(Entry(text.replace("?object", "?object~", 1), SEARCH) for text in texts)


def _relations(roles: list[str]) -> Iterator[str]:
    if len(roles) == 1:
        yield from (
            "grasping ?object:graspable",
            "opened ?object:door",
            "running ?object:switchable",
        )
        yield from ("not opened ?object:open_door", "not running ?object:switched_on")
        yield "not has ?object:pourable ?object.stuff"
        return
    for first, second in permutations(roles):
        if first == OBJECT:
            place = "beside" if second == NEAR else "surface"
            yield f"on ?{first}:graspable ?{second}:{place}"
            yield f"in ?{first}:graspable ?{second}:container"
            yield f"in ?{first}:disc ?{second}:player"
        yield f"has ?{first}:vessel ?{second}:portioned.stuff"


def _pattern(text: str, is_waypoint: bool) -> Pattern:
    words = text.split()
    positive = words[:1] != ["not"]
    predicate, *terms = words[not positive :] or [""]
    if not terms:
        raise InputError(f"{show(text)} is not a postcondition")
    matches = map(_TERM.fullmatch, terms)
    return Pattern(
        positive,
        predicate,
        tuple(
            Term(match["name"], True, bool(match["stuff"])) if match else Term(term, False)
            for term, match in zip(terms, matches, strict=True)
        ),
        is_waypoint,
    )
