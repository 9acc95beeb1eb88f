"""The tracker's state: the mixtures that a recipe has made so far, and where each one is."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from pyrecipe.actions.tracking import kitchen_words as words
from pyrecipe.actions.tracking.ingredient_index import MOST_INGREDIENTS, Pantry
from pyrecipe.actions.tracking.mentions import NAME, PRODUCT, PRONOUN, Mention, Vessel

States = tuple[str, ...]  # sorted, one for each dimension

NO_LOCATION = "location:"  # A change with no value clears its dimension.
_HOT_PLACES = frozenset({"location:oven", "location:microwave"})
_COOLING = frozenset({"temperature:cold", "temperature:room"})


class Mixture:
    """Portions of one or more ingredients. Each portion has states of its own."""

    __slots__ = (
        "coated",
        "is_heated",
        "is_lifted",
        "label",
        "location",
        "medium",
        "members",
        "successor",
        "vessel",
    )

    def __init__(self, members: dict[str, States]) -> None:
        self.members = members
        self.successor: Mixture | None = None  # what it went into
        self.vessel = ""  # the vessel's family
        self.location = ""  # the state that whatever joins it takes
        self.label = ""  # what the text has called it: "dough"
        self.medium: Sequence[str] = ()  # the hot fat or water that the rest went into
        self.coated: Sequence[str] = ()  # what went into that as one, and comes out as one
        self.is_heated = False
        self.is_lifted = False  # out of another, which is still there

    def now(self) -> "Mixture":
        """The mixture that this is part of by now."""
        last = self
        while last.successor:
            last = last.successor
        if last is not self:
            self.successor = last  # Shorten the way for next time.
        return last

    def absorb(self, others: Iterable["Mixture"]) -> None:
        if self.successor:  # Or two mixtures could each go into the other.
            self.now().absorb(others)
            return
        members = self.members
        for other in others:
            if other.successor:
                other = other.now()
            if other is self:
                continue
            if self.location:
                other.change(other.members, (self.location,))
            for name, states in other.members.items():
                members.setdefault(name, states)
            other.successor = self
        if len(members) > MOST_INGREDIENTS:
            self.members = dict(list(members.items())[-MOST_INGREDIENTS:])

    def split(self, names: Iterable[str]) -> "Mixture":
        """Take these out, as a mixture of their own."""
        return Mixture({name: self.members.pop(name) for name in names})

    def change(self, names: Iterable[str], changes: States) -> None:
        if self.location in _HOT_PLACES and not _COOLING.isdisjoint(changes):
            changes = (NO_LOCATION, *changes)  # Recipes seldom say to take it out first.
        members, before, after = self.members, None, changes
        for name in names:
            if members[name] is not before:  # Neighbours mostly share their states.
                before = members[name]
                after = _changed(before, changes)
            members[name] = after
        for state in changes:
            if state == "temperature:hot":
                self.is_heated = True
            elif state.startswith(NO_LOCATION):
                self.location = "" if state == NO_LOCATION else state


@lru_cache(1 << 12)
def _changed(states: States, changes: States) -> States:
    by_dimension = {state.rpartition(":")[0] or state: state for state in states + changes}
    return tuple(sorted(state for state in by_dimension.values() if state != NO_LOCATION))


MOST_RECENT = 12  # mixtures that "the sauce" is looked for among

_NEVER_BOUGHT = words.MIXTURES | {"piece"}
_COMMON = words.STAPLES | words.FATS | words.KINDS["seasoning"] | {"pasta", "fish"}


class Worktop:
    __slots__ = ("_homes", "_labelled", "_vessels", "pantry", "recent")

    def __init__(self, ingredients: Iterable[str]) -> None:
        self._homes: dict[str, Mixture] = {}  # of each ingredient's latest portion
        self._labelled: dict[str, Mixture] = {}
        self._vessels: dict[str, Mixture] = {}
        self.pantry = Pantry(ingredients, self._homes)
        self.recent: list[Mixture] = []  # the latest last

    def names(self, mention: Mention, is_supplied: bool) -> list[str]:
        """The ingredients that a mention names; none if it means a mixture, or is no food.

        What `is_supplied`, as in "add X", may be a food that the list forgot.
        """
        pantry = self.pantry
        if mention.name in pantry.foods:
            return [mention.name]
        if mention.kind >= PRONOUN:
            return []
        head = mention.keys[-1]
        if mention.kind == PRODUCT and head in self._labelled and len(mention.keys) == 1:
            return []
        if names := pantry.find(mention):
            if mention.kind == PRODUCT and mention.name != names[0] and not is_supplied:
                return [] if self.recent and len(mention.keys) == 1 else names
            return names
        if mention.kind == PRODUCT:
            is_bought = is_supplied and not mention.is_definite and len(mention.keys) > 1
            is_new = head not in _NEVER_BOUGHT and (not self.recent or is_bought or head == "bread")
            is_new = is_new and not (pantry.has_list and self.recent)
        elif mention.is_part and self.recent:
            is_new = head == "meat"
        else:
            is_forgotten = head in _COMMON or (is_supplied and not mention.is_definite)
            is_new = not pantry.has_list or not self.recent or (is_forgotten and head != "broth")
        if not is_new:
            return []
        pantry.add(mention)
        return [mention.name]

    def portion(self, name: str, mention: Mention, is_supplied: bool) -> Mixture:
        """The mixture that holds this ingredient, or a new portion of it."""
        head = mention.keys[-1]
        key = f"{name}:{head}" if head in words.EGG_PARTS else name  # They go separate ways.
        if home := self._homes.get(key):
            home = home.now()
            if name in home.members and not (is_supplied and _is_more(name, mention, home)):
                return home
        self._homes[key] = fresh = Mixture({name: ()})
        self._homes.setdefault(name, fresh)
        return fresh

    def refer(self, mention: Mention, taken: Sequence[Mixture]) -> list[Mixture]:
        """What "the dough" or "the egg mixture" means, beside what is `taken` already."""
        keys, head = mention.keys, mention.keys[-1]
        if len(keys) > 1 and (
            known := self._home_of(mention._replace(kind=NAME, name="", keys=keys[:-1]))
        ):
            return [known]  # "the flour mixture"
        if head in self._labelled:
            return [self._labelled[head].now()]
        others = self.others(taken)
        if head in words.DOUGHS:
            fitting = [m for m in others if self.pantry.among(words.FLOURS, m.members)]
        elif head in words.DRESSINGS:
            fitting = [m for m in others if len(m.members) > 1 and not m.label]
        elif head == "piece":
            fitting = [m for m in others if not self.is_medium(m)]
        else:
            fitting = [m for m in others if len(m.members) > 1]
        found = (fitting or others)[:1]
        if found and (head in words.DOUGHS or head in words.DRESSINGS):
            self.label(found[0], head)
        return found

    def peek(self, mentions: Iterable[Mention], focus: Iterable[Mixture]) -> list[str]:
        """The ingredients that are named, or else those in hand. This changes nothing."""
        names = [name for each in mentions if each.keys for name in self.pantry.find(each)]
        return list(dict.fromkeys(names or [name for m in focus for name in m.now().members]))

    def others(self, taken: Sequence[Mixture]) -> list[Mixture]:
        """The mixtures that are still about, the latest first."""
        return [m for m in self.recent[::-1] if not m.successor and m.members and m not in taken]

    def is_medium(self, mixture: Mixture) -> bool:
        """Whether it is only fat or water, for something else to be cooked in."""
        return all(self.pantry.is_of(words.MEDIA, name) for name in mixture.members)

    def label(self, mixture: Mixture, label: str) -> None:
        mixture.label = label
        self._labelled[label] = mixture

    def contents(self, vessel: Vessel) -> Mixture | None:
        mixture = self._vessels.get(vessel.family) if vessel.is_known else None
        return mixture.now() if mixture and mixture.now().vessel == vessel.family else None

    def put(self, mixture: Mixture, family: str) -> None:
        mixture.vessel = family
        self._vessels[family] = mixture

    def take_out(self, mixture: Mixture, names: Sequence[str]) -> Mixture:
        part = mixture.split(names)
        part.is_lifted = True
        self._homes.update(dict.fromkeys(names, part))
        return part

    def touch(self, mixture: Mixture) -> None:
        recent = self.recent
        if recent and recent[-1] is mixture:
            return
        if mixture in recent:
            recent.remove(mixture)
        elif len(recent) == MOST_RECENT:
            recent[:] = self.others(())[MOST_RECENT - 2 :: -1]
        recent.append(mixture)

    def _home_of(self, mention: Mention) -> Mixture | None:
        head = mention.keys[-1]
        if head in self._labelled:
            return self._labelled[head].now()
        for name in self.pantry.find(mention):
            if home := self._homes.get(f"{name}:{head}") or self._homes.get(name):
                return home.now()
        return None

    def group(
        self, mention: Mention, taken: Sequence[Mixture], excepted: Iterable[Mention]
    ) -> list[Mixture]:
        """What "the dry ingredients" or "the remaining ingredients" means."""
        pantry, others = self.pantry, self.others(taken)
        left_out = {name for each in excepted if each.keys for name in pantry.find(each)}
        names = [name for name in pantry.unused() if name not in left_out]
        quality = mention.keys[0]
        if quality in ("dry", "wet", "liquid"):
            kind = words.DRY if quality == "dry" else words.WET
            for mixture in () if mention.is_rest else others:
                is_dry = not pantry.among(words.WET, mixture.members)
                if is_dry == (quality == "dry") and pantry.among(kind, mixture.members):
                    return [mixture]
            names = pantry.among(kind, names)
        elif len(mention.keys) > 1 or (others and not mention.is_rest):
            # Which are "the sauce ingredients" is not known, and "the ingredients" may be in hand.
            if others and (len(others[0].members) > 1 or len(mention.keys) > 1):
                return others[:1]
            return others + [self.portion(name, pantry.foods[name], False) for name in names]
        return [self.portion(name, pantry.foods[name], False) for name in names] or others[:1]


def _is_more(name: str, mention: Mention, home: Mixture) -> bool:
    """Whether a food that is in `home` already is now taken from the cupboard again."""
    if len(home.members) == 1:
        return mention.is_rest and mention.is_everyday
    leads = name == next(iter(home.members))  # "The flour" may stand for all that was sifted in.
    if not mention.is_everyday:
        return mention.is_portion and not leads
    return mention.is_portion or not leads or mention.keys[-1] in words.FATS or home.is_heated
