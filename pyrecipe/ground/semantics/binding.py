"""The ways to fill one variable of a lexical entry with the room's objects."""

from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import nlargest
from typing import NamedTuple

from pyrecipe.ground.parsing.frames import Description
from pyrecipe.ground.parsing.references import Names, Scene, Tier
from pyrecipe.ground.parsing.roles import OBJECT, Roles
from pyrecipe.ground.semantics.coercions import accepts_substance, coerce, coerce_abstract
from pyrecipe.ground.semantics.features import object_features, total
from pyrecipe.ground.semantics.lexicon import Variable
from pyrecipe.ground.semantics.parameters import Features, Parameters
from pyrecipe.text.english.word_lists import word_set

WIDTH = 6  # choices kept for each variable
_ALIKE = 4  # objects of one kind that are tried where the text names none
_ELIDED = Description("", plural=True)
# "Put food on the table" does not say how much of it. "Noodles" are one thing.
_UNCOUNTED = word_set("food trash garbage litter silverware cutlery stuff")
_VAGUE = _UNCOUNTED | word_set("snack drink beverage refreshment thing item dish")
_MASS = word_set("noodle chip crisp flake")


class Choice(NamedTuple):
    """A value for a variable. `parts` sum to its features; most choices never need the sum."""

    score: float
    objects: Names = ()
    stuff: Names = ()
    parts: tuple[Features, ...] = ()
    referents: tuple[tuple[Description, Names], ...] = ()  # what each description was taken to mean

    def joined(self, other: "Choice") -> "Choice":
        return Choice(
            self.score + other.score,
            tuple(dict.fromkeys(self.objects + other.objects)),
            tuple(dict.fromkeys(self.stuff + other.stuff)),
            self.parts + other.parts,
            self.referents + other.referents,
        )


class Binder:
    """Binds variables for one clause in one scene.

    An `exhaustive` binder gives a single choice that has all that the words could mean.
    """

    def __init__(
        self, roles: Roles, scene: Scene, parameters: Parameters, exhaustive: bool
    ) -> None:
        self._roles, self._scene, self._parameters = roles, scene, parameters
        self._exhaustive = exhaustive
        self._choices: dict[Variable, list[Choice]] = {}

    def choices(self, variable: Variable) -> list[Choice]:
        if variable not in self._choices:
            found = self._bind(variable)
            if self._exhaustive and found:
                found = [_union(found)]
            self._choices[variable] = best(found, WIDTH)
        return self._choices[variable]

    def _bind(self, variable: Variable) -> list[Choice]:
        relation = self._roles.get(variable.name)
        if relation is None:
            return self._implied(variable) if variable.optional else []
        options = [found for d in relation.group if (found := self._described(d, variable))]
        if relation.either or self._exhaustive or not options:
            return [choice for found in options for choice in found]
        combined = options[0]
        for found in options[1:]:
            # "A cup and a glass" are two things, if the room has two.
            pairs = [(old, new) for old in combined for new in found]
            apart = [(old, new) for old, new in pairs if {*old.objects}.isdisjoint(new.objects)]
            combined = best((old.joined(new) for old, new in apart or pairs), WIDTH)
        return combined

    def _implied(self, variable: Variable) -> list[Choice]:
        if variable.name == OBJECT and (self._scene.focus.recent or not self._exhaustive):
            found = self._described(_ELIDED, variable)
        else:
            room, seen = self._scene.room, Counter[str]()
            names = []
            for name in room.names:
                seen[room.kind[name].name] += 1
                is_few = seen[room.kind[name].name] <= _ALIKE or self._exhaustive
                if is_few or name in self._scene.salience:
                    names.append(name)
            units = self._units(Description(""), Tier("implied", tuple(names), 0.0), variable)
            found = list({choice.objects: choice for own in units for choice in own}.values())
            if variable.trait == "vessel" and not self._exhaustive:  # "Then add the syrup."
                found = [c for c in found if c.objects[0] in self._scene.salience] or found
        extra = self._choice({"implied": 1.0})
        return [choice.joined(extra)._replace(referents=()) for choice in found]

    def _described(self, description: Description, variable: Variable) -> list[Choice]:
        found = self._options(description, variable)
        return [c._replace(referents=((description, c.objects or c.stuff),)) for c in found]

    def _options(self, description: Description, variable: Variable) -> list[Choice]:
        scene = self._scene
        if not variable.needs_objects:
            named = [
                s for s in scene.substances(description) if accepts_substance(s, variable.trait)
            ]
            if named:
                return [self._choice({"rho": 1.0}, stuff=(name,)) for name in named]
        if groups := coerce_abstract(scene, description, variable.trait):
            tier = Tier("category", (), 1.0)
            return [self._unit(group, (), description, tier, variable) for group in groups]
        # If the table is clear already, the counter is not what was meant.
        tiers = scene.tiers(description)[: 1 if variable.trait == "clutter" else None]
        found: list[Choice] = []
        for index, tier in enumerate(tiers):
            units = self._units(description, tier, variable)
            if not units:
                continue
            # Moving some earlier thing instead would not be what was asked.
            is_far = tier.rule == "far pronoun" and variable.name == OBJECT
            if is_far and tier.names[0] in scene.room.having("graspable"):
                continue
            if not description.words:  # Every antecedent that fits is a candidate.
                is_group = len(units) > 1
                found += [self._group(units, {})] if is_group else units[0]
                if description.count or (is_group and not description.plural):
                    found[-1:] = self._counted(description, units, variable)
                if self._exhaustive:
                    break
                continue
            hinted = [t for t in tiers[index + 1 : index + 2] if t.rule == "hint"]
            is_exact = description.every and variable.name == OBJECT
            if hinted and description.plural and len(units) == 1 and not is_exact:
                units += self._units(description, hinted[0], variable)  # "the couches"
            return self._counted(description, units, variable)
        return found

    def _counted(
        self, description: Description, units: list[list[Choice]], variable: Variable
    ) -> list[Choice]:
        """One of the units, some of them or all, as the description's number asks."""
        singles = [choice for own in units for choice in own]
        head = description.words[-1] if description.words else ""
        is_vague = head in _VAGUE and not description.every and not description.exceptions
        if self._exhaustive or len(units) == 1 or head in _MASS:
            return singles
        if is_vague and not variable.needs_objects:
            return singles
        if not description.plural and not (head in _UNCOUNTED and variable.name == OBJECT):
            return singles
        units = sorted(units, key=lambda own: -max(choice.score for choice in own))
        if description.count:
            return [self._group(units[: description.count], {})]
        if variable.name != OBJECT:  # "Put the pillows on the couches."
            return [*singles * (not description.every), self._group(units, {"+spread": 1.0})]
        sizes = {1, 2, 3, 5, len(units)} if is_vague else {len(units)}
        return [
            self._group(units[:size], {"+share": size / len(units), f"+amount {head} {size}": 1.0})
            for size in sorted(sizes)
            if size <= len(units)
        ]

    def _units(
        self, description: Description, tier: Tier, variable: Variable
    ) -> list[list[Choice]]:
        """For each of the tier's objects that fits the variable, the ways in which it does."""
        scene, units, excepted = self._scene, [], self._scene.excepted(description)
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
            if variable.trait == "clutter":
                groups = [tuple(n for n in group if n not in excepted) for group in groups]
            # An exception may be a part: "the stove but not the left burner".
            if groups := [g for g in groups if g and excepted.isdisjoint(g)]:
                units.append([self._unit(g, stuff, description, tier, variable) for g in groups])
        return units

    def _unit(
        self, group: Names, stuff: Names, description: Description, tier: Tier, variable: Variable
    ) -> Choice:
        words, scene, parameters = description.words, self._scene, self._parameters
        features = object_features(group[0], variable, words, tier, scene, parameters)
        if len(group) > 1:
            features[f"+several {variable.trait}"] = 1.0
        return self._choice(features, group, stuff)

    def _group(self, units: Sequence[list[Choice]], features: Features) -> Choice:
        """The units together, those that people reach for first coming first."""
        members = [max(own, key=lambda choice: choice.score) for own in units]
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
