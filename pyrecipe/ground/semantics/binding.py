"""Binds the variables of a lexical entry to the room's objects."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest
from pathlib import Path
from typing import NamedTuple

from pyrecipe.ground.parsing.frames import Description, Names
from pyrecipe.ground.parsing.references import Scene, Tier
from pyrecipe.ground.parsing.roles import OBJECT, Roles
from pyrecipe.ground.semantics.coercions import accepts_substance, coerce, coerce_abstract
from pyrecipe.ground.semantics.features import object_features, total
from pyrecipe.ground.semantics.lexicon import Variable
from pyrecipe.ground.semantics.parameters import Features, Parameters
from pyrecipe.text.english.word_lists import WordLists

WIDTH = 6  # choices kept for each variable
_ALIKE = 4  # objects of one kind that are tried where the text names none
_ELIDED = Description("", plural=True)
_OF_FIXTURES_TOO = ("switched_on", "open_door", "switchable", "door")  # "turn everything off"
_NOUNS = WordLists(Path(__file__).with_suffix(".toml"))
_COLLECTIVE = _NOUNS["collective"]
_VAGUE = _COLLECTIVE | _NOUNS["generic"]
_PLURAL_FOR_ONE = _NOUNS["plural_for_one"]


class Choice(NamedTuple):
    """A value for a variable. `parts` sum to its features; most choices never need the sum."""

    score: float
    objects: Names = ()
    stuff: Names = ()
    parts: tuple[Features, ...] = ()
    referents: tuple[tuple[Description, Names], ...] = ()  # what each description was taken to mean

    def joined(self, other: "Choice") -> "Choice":
        """Returns the choice of both values together."""
        return Choice(
            self.score + other.score,
            tuple(dict.fromkeys(self.objects + other.objects)),
            tuple(dict.fromkeys(self.stuff + other.stuff)),
            self.parts + other.parts,
            self.referents + other.referents,
        )


Matches = list[list[Choice]]  # for each object that fits a variable, the ways in which it does


class Binder:
    """Binds variables for one clause in one scene.

    An `exhaustive` binder gives a single choice, with every object that the words could mean.
    """

    def __init__(
        self, roles: Roles, scene: Scene, parameters: Parameters, exhaustive: bool
    ) -> None:
        self._roles, self._scene, self._parameters = roles, scene, parameters
        self._exhaustive = exhaustive
        self._choices: dict[Variable, list[Choice]] = {}

    def choices(self, variable: Variable) -> list[Choice]:
        """Returns the best values for `variable`, the highest score first."""
        if variable not in self._choices:
            found = self._bind(variable)
            if self._exhaustive and found:
                found = [_union(found)]
            self._choices[variable] = best(found, WIDTH)
        return self._choices[variable]

    def _bind(self, variable: Variable) -> list[Choice]:
        """Finds a variable's values: from its role's descriptions, or implied if it has none."""
        relation = self._roles.get(variable.name)
        if relation is None:
            return self._implied(variable) if variable.optional else []
        described = [self._described(each, variable) for each in relation.group]
        options = list(filter(None, described))
        if self._exhaustive or not options:
            return [choice for found in options for choice in found]
        if relation.either:  # The first alternative is preferred.
            return [
                choice.joined(self._choice({"rho": -float(rank)}))
                for rank, found in enumerate(described)
                for choice in found
            ]
        combined = options[0]
        for found in options[1:]:
            # "A cup and a glass" are two things, if the room has two.
            pairs = [(old, new) for old in combined for new in found]
            apart = [(old, new) for old, new in pairs if {*old.objects}.isdisjoint(new.objects)]
            combined = best((old.joined(new) for old, new in apart or pairs), WIDTH)
        return combined

    def _implied(self, variable: Variable) -> list[Choice]:
        """Finds values for a variable that the clause omits: an antecedent, or any object."""
        if variable.name == OBJECT and (self._scene.focus.recent or not self._exhaustive):
            found = self._described(_ELIDED, variable)
        else:
            tier = Tier("implied", self._unnamed_objects(), 0.0)
            matches = self._matches(Description(""), tier, variable)
            found = list({choice.objects: choice for own in matches for choice in own}.values())
            if variable.trait == "vessel" and not self._exhaustive:  # "Then add the syrup."
                found = [c for c in found if c.objects[0] in self._scene.salience] or found
        extra = self._choice({"implied": 1.0})
        return [choice.joined(extra)._replace(referents=()) for choice in found]

    def _unnamed_objects(self) -> Names:
        """Picks objects to try where the text names none: the salient, and a few of each kind."""
        room, seen = self._scene.room, Counter[str]()
        names = []
        for name in room.names:
            seen[room.kind[name].name] += 1
            is_few = seen[room.kind[name].name] <= _ALIKE or self._exhaustive
            if is_few or name in self._scene.salience:
                names.append(name)
        return tuple(names)

    def _described(self, description: Description, variable: Variable) -> list[Choice]:
        """Returns the choices for one description, by the first rule that gives any."""
        as_objects = self._as_noun_phrase if description.words else self._as_pronoun
        found = (
            self._as_substance(description, variable)
            or self._as_abstract_noun(description, variable)
            or as_objects(description, variable)
        )
        return [c._replace(referents=((description, c.objects or c.stuff),)) for c in found]

    def _as_substance(self, description: Description, variable: Variable) -> list[Choice]:
        """Reads the words as substances, if the variable needs no object: "add water"."""
        is_several = description.plural and _PLURAL_FOR_ONE.isdisjoint(description.words)
        is_counted = (is_several or description.other) and not description.qualifiers
        if variable.needs_objects or (is_counted and self._addables(description)):
            return []  # "Both eggs" are two things, and not just some egg.
        return [
            self._choice({"rho": 1.0}, stuff=(name,))
            for name in self._scene.substances(description)
            if accepts_substance(self._scene, name, variable.trait)
        ]

    def _addables(self, description: Description) -> set[str]:
        return {*self._scene.named(description)} & {*self._scene.room.having("addable")}

    def _as_abstract_noun(self, description: Description, variable: Variable) -> list[Choice]:
        """Returns the objects behind words that name none: "the volume"."""
        return [
            self._object_choice(group, (), description, Tier("category", (), 1.0), variable)
            for group in coerce_abstract(self._scene, description, variable.trait)
        ]

    def _as_pronoun(self, description: Description, variable: Variable) -> list[Choice]:
        """Returns every antecedent that fits the variable."""
        found: list[Choice] = []
        for matches, _ in self._fitting_tiers(description, variable):
            is_group = len(matches) > 1
            found += [self._group_choice(matches, {})] if is_group else matches[0]
            if description.count or (is_group and not description.plural):
                found[-1:] = self._by_number(description, matches, variable)
            if self._exhaustive:
                break
        return found

    def _as_noun_phrase(self, description: Description, variable: Variable) -> list[Choice]:
        """Returns the objects of the first tier that fits.

        Some of those that the words only suggest may join them.
        """
        for matches, later in self._fitting_tiers(description, variable):
            if variable.trait in _OF_FIXTURES_TOO and later and later[-1].rule == "fixtures":
                matches = self._matches(description, later[-1], variable)
            is_exact = description.every and variable.name == OBJECT
            # These may be why only one is left.
            is_exact |= bool(self._scene.spared or description.exceptions or description.words[1:])
            wants_more = description.plural and len(matches) == 1 and not is_exact
            if later and later[0].rule == "hint":
                hinted = self._also_meant(description, later[0].names, wants_more=wants_more)
                matches += self._matches(description, later[0]._replace(names=hinted), variable)
            return self._by_number(description, matches, variable)
        return []

    def _also_meant(self, description: Description, hinted: Names, *, wants_more: bool) -> Names:
        """Returns the armchair for "the couches", or a dirty towel for "the dirty laundry"."""
        scene, (*modifiers, head) = self._scene, description.words

        def is_singled_out(name: str) -> bool:
            states = (scene.is_in_state(name, word) for word in modifiers)
            return any(states) or bool(description.qualifiers and not modifiers)

        return tuple(
            name
            for name in hinted
            if all(scene.stands_in(name, relation) for relation in description.qualifiers)
            if wants_more or (head in _COLLECTIVE and is_singled_out(name))
        )

    def _fitting_tiers(
        self, description: Description, variable: Variable
    ) -> Iterator[tuple[Matches, list[Tier]]]:
        """Yields the matches of each tier that has any, with the tiers that come after it."""
        scene = self._scene
        # If the table is clear already, the counter is not what was meant.
        tiers = scene.tiers(description)[: 1 if variable.trait == "clutter" else None]
        for index, tier in enumerate(tiers):
            # Moving some earlier thing instead would not be what was asked.
            is_far = tier.rule == "far pronoun" and variable.name == OBJECT
            if is_far and tier.names[0] in scene.room.having("graspable"):
                continue
            if matches := self._matches(description, tier, variable):
                yield matches, tiers[index + 1 :]

    def _by_number(
        self, description: Description, matches: Matches, variable: Variable
    ) -> list[Choice]:
        """Takes one of the matches, some or all, as the description's number asks."""
        singles = [choice for own in matches for choice in own]
        head = description.words[-1] if description.words else ""
        is_vague = head in _VAGUE and not description.every and not description.exceptions
        if self._exhaustive or len(matches) == 1 or head in _PLURAL_FOR_ONE:
            return singles
        if is_vague and not variable.needs_objects:
            return singles
        if not description.plural and not (head in _COLLECTIVE and variable.name == OBJECT):
            return singles
        matches = sorted(matches, key=lambda own: -max(choice.score for choice in own))
        if description.count:
            return [self._group_choice(matches[: description.count], {})]
        if variable.name != OBJECT:  # "Put the pillows on the couches."
            return [
                *singles * (not description.every),
                self._group_choice(matches, {"+spread": 1.0}),
            ]
        sizes = {1, 2, 3, 5, len(matches)} if is_vague else {len(matches)}
        return [
            self._group_choice(
                matches[:size],
                {"+share": size / len(matches), f"+amount {head} {size}": 1.0}
                | {"+all of the": float(size == len(matches) and description.text[:4] == "the ")},
            )
            for size in sorted(sizes)
            if size <= len(matches)
        ]

    def _matches(self, description: Description, tier: Tier, variable: Variable) -> Matches:
        """Lists the tier's objects that fit the variable, with a choice for each coercion."""
        scene, matches, excepted = self._scene, [], self._scene.excepted(description)
        for name in tier.names:
            if name not in scene.room.traits:
                continue
            stuff = scene.yields(name) if variable.needs_stuff else ()
            if not variable.needs_objects:
                # "Put the mug on the plate" is not about the coffee in it.
                is_vessel = "vessel" in scene.room.traits[name] and description.words
                if not stuff or (is_vessel and not scene.room.substance(name)):
                    continue
            groups = coerce(scene, name, variable.trait)
            if variable.trait in ("clutter", "stored"):
                groups = [tuple(n for n in group if n not in excepted) for group in groups]
            # An exception may be a part: "the stove but not the left burner".
            if groups := [g for g in groups if g and excepted.isdisjoint(g)]:
                matches.append(
                    [self._object_choice(g, stuff, description, tier, variable) for g in groups]
                )
        return matches

    def _object_choice(
        self, group: Names, stuff: Names, description: Description, tier: Tier, variable: Variable
    ) -> Choice:
        words, scene, parameters = description.words, self._scene, self._parameters
        features = object_features(group[0], variable, words, tier, scene, parameters)
        if len(group) > 1:
            features[f"+several {variable.trait}"] = 1.0
        return self._choice(features, group, stuff)

    def _group_choice(self, matches: Matches, features: Features) -> Choice:
        """Returns one choice of all the matches, ordered by which people reach for first."""
        members = [max(own, key=lambda choice: choice.score) for own in matches]
        members.sort(key=lambda choice: -self._parameters.usage.get(choice.objects[0], 0.0))
        union = _union(members)
        mean = total(union.parts, 1 / len(members)) | features
        return self._choice(mean, union.objects, union.stuff)

    def _choice(self, features: Features, objects: Names = (), stuff: Names = ()) -> Choice:
        return Choice(self._parameters.score(features), objects, stuff, (features,))


def best(choices: Iterable[Choice], count: int) -> list[Choice]:
    return nlargest(count, choices, key=lambda choice: choice.score)


def _union(choices: Sequence[Choice]) -> Choice:
    return Choice(
        sum(choice.score for choice in choices),
        tuple(dict.fromkeys(name for choice in choices for name in choice.objects)),
        tuple(dict.fromkeys(name for choice in choices for name in choice.stuff)),
        tuple(part for choice in choices for part in choice.parts),
        tuple(pair for choice in choices for pair in choice.referents),
    )
