"""The tracker's state: the mixtures that a recipe has made so far, and where each one is."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from pyrecipe.actions.tracking import kitchen_words as words
from pyrecipe.actions.tracking.ingredient_index import MAX_INGREDIENTS, IngredientIndex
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
        "is_removed",
        "label",
        "location",
        "medium",
        "members",
        "merged_into",
        "vessel",
    )

    def __init__(self, members: dict[str, States]) -> None:
        self.members = members
        self.merged_into: Mixture | None = None
        self.vessel = ""  # the vessel's family
        self.location = ""  # the state that whatever joins it takes
        self.label = ""  # what the text has called it: "dough"
        self.medium: Sequence[str] = ()  # the hot fat or water that the rest went into
        self.coated: Sequence[str] = ()  # what went into that as one, and comes out as one
        self.is_heated = False
        self.is_removed = False  # from another mixture, which is still there

    def resolve(self) -> "Mixture":
        """Returns the mixture that this one has been merged into, or else itself."""
        last = self
        while last.merged_into:
            last = last.merged_into
        if last is not self:
            self.merged_into = last  # Path compression, as in union-find.
        return last

    def absorb(self, others: Iterable["Mixture"]) -> None:
        """Merges other mixtures into this one."""
        if self.merged_into:  # Or two mixtures could each go into the other.
            self.resolve().absorb(others)
            return
        members = self.members
        for other in others:
            if other.merged_into:
                other = other.resolve()
            if other is self:
                continue
            if self.location:
                other.change(other.members, (self.location,))
            for name, states in other.members.items():
                if name not in members:
                    members[name] = states
            other.merged_into = self
        if len(members) > MAX_INGREDIENTS:
            self.members = dict(list(members.items())[-MAX_INGREDIENTS:])

    def split(self, names: Iterable[str]) -> "Mixture":
        """Takes these ingredients out, as a mixture of their own."""
        return Mixture({name: self.members.pop(name) for name in names})

    def change(self, names: Iterable[str], changes: States) -> None:
        """Applies state changes to some of the ingredients."""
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


@lru_cache(1 << 15)
def _changed(states: States, changes: States) -> States:
    by_dimension = {state.rpartition(":")[0] or state: state for state in states + changes}
    return tuple(sorted(state for state in by_dimension.values() if state != NO_LOCATION))


MAX_RECENT = 12  # mixtures that "the sauce" is looked for among

_NEVER_INGREDIENTS = words.MIXTURES | {"piece"}
_COMMON = words.STAPLES | words.FATS | words.CATEGORIES["seasoning"] | {"pasta", "fish"}


class RecipeState:
    """The ingredients and mixtures of a recipe so far, with their names and vessels."""

    __slots__ = ("_labelled", "_mixture_of", "_vessels", "index", "recent")

    def __init__(self, ingredients: Iterable[str]) -> None:
        self._mixture_of: dict[str, Mixture] = {}  # each ingredient's latest portion
        self._labelled: dict[str, Mixture] = {}
        self._vessels: dict[str, Mixture] = {}
        self.index = IngredientIndex(ingredients, self._mixture_of)
        self.recent: list[Mixture] = []  # the latest last

    def names(self, mention: Mention, is_supplied: bool) -> list[str]:
        """Returns the ingredients that a mention names; none if it means a mixture, or is no food.

        What `is_supplied`, as in "add X", may be a food that the list omits.
        """
        index = self.index
        if mention.name in index.foods:
            return [mention.name]
        if mention.kind >= PRONOUN:
            return []
        head = mention.keys[-1]
        if mention.kind == PRODUCT and head in self._labelled and len(mention.keys) == 1:
            return []
        if names := index.find(mention):
            if mention.kind == PRODUCT and mention.name != names[0] and not is_supplied:
                return [] if self.recent and len(mention.keys) == 1 else names
            return names
        if not self._is_unlisted_food(mention, is_supplied):
            return []
        index.add(mention)
        return [mention.name]

    def _is_unlisted_food(self, mention: Mention, is_supplied: bool) -> bool:
        """Whether a mention that matches nothing in the index is a new ingredient."""
        head, has_list = mention.keys[-1], self.index.has_list
        if mention.kind == PRODUCT:
            if head in _NEVER_INGREDIENTS or (has_list and self.recent):
                return False
            is_bought = is_supplied and not mention.is_definite and len(mention.keys) > 1
            return not self.recent or is_bought or head == "bread"
        if mention.is_part and self.recent:
            return head == "meat"
        is_omitted = head in _COMMON or (is_supplied and not mention.is_definite)
        return not has_list or not self.recent or (is_omitted and head != "broth")

    def portion(self, name: str, mention: Mention, is_supplied: bool) -> Mixture:
        """Returns the mixture that holds this ingredient, or a new portion of it."""
        head = mention.keys[-1]
        key = f"{name}:{head}" if head in words.EGG_PARTS else name  # They go separate ways.
        if holder := self._mixture_of.get(key):
            holder = holder.resolve()
            if name in holder.members and not (
                is_supplied and _is_new_portion(name, mention, holder)
            ):
                return holder
        self._mixture_of[key] = fresh = Mixture({name: ()})
        self._mixture_of.setdefault(name, fresh)
        return fresh

    def refer(self, mention: Mention, taken: Sequence[Mixture]) -> list[Mixture]:
        """Finds the mixture, not among `taken`, that "the dough" or "the egg mixture" means."""
        keys, head = mention.keys, mention.keys[-1]
        if len(keys) > 1 and (known := self._mixture_named(keys[:-1])):
            return [known]  # "the flour mixture"
        if head in self._labelled:
            return [self._labelled[head].resolve()]
        others = self.others(taken)
        found = (self._fitting(head, others) or others)[:1]
        if found and (head in words.DOUGHS or head in words.DRESSINGS):
            self.label(found[0], head)
        return found

    def _fitting(self, head: str, mixtures: list[Mixture]) -> list[Mixture]:
        """Returns the mixtures that could be called by this noun."""
        if head in words.DOUGHS:
            return [m for m in mixtures if self.index.filter(words.FLOURS, m.members)]
        if head in words.DRESSINGS:
            return [m for m in mixtures if len(m.members) > 1 and not m.label]
        if head == "piece":
            return [m for m in mixtures if not self.is_medium(m)]
        return [m for m in mixtures if len(m.members) > 1]

    def peek(self, mentions: Iterable[Mention], focus: Iterable[Mixture]) -> list[str]:
        """Returns the ingredients that are named, or else those in focus. This changes nothing."""
        names = [name for each in mentions if each.keys for name in self.index.find(each)]
        return list(dict.fromkeys(names or [name for m in focus for name in m.resolve().members]))

    def others(self, taken: Sequence[Mixture]) -> list[Mixture]:
        """Returns the recent mixtures that are neither merged nor `taken`, the latest first."""
        return [m for m in self.recent[::-1] if not m.merged_into and m.members and m not in taken]

    def is_medium(self, mixture: Mixture) -> bool:
        """Whether the mixture is only fat or water, for something else to be cooked in."""
        return all(self.index.is_in(words.COOKING_MEDIA, name) for name in mixture.members)

    def label(self, mixture: Mixture, label: str) -> None:
        mixture.label = label
        self._labelled[label] = mixture

    def contents(self, vessel: Vessel) -> Mixture | None:
        """Returns the mixture in a vessel that was used before: "the pan"."""
        mixture = self._vessels.get(vessel.family) if vessel.is_known else None
        return mixture.resolve() if mixture and mixture.resolve().vessel == vessel.family else None

    def put(self, mixture: Mixture, family: str) -> None:
        mixture.vessel = family
        self._vessels[family] = mixture

    def take_out(self, mixture: Mixture, names: Sequence[str]) -> Mixture:
        part = mixture.split(names)
        part.is_removed = True
        self._mixture_of.update(dict.fromkeys(names, part))
        return part

    def touch(self, mixture: Mixture) -> None:
        """Makes this the most recent mixture."""
        recent = self.recent
        if recent and recent[-1] is mixture:
            return
        if mixture in recent:
            recent.remove(mixture)
        elif len(recent) == MAX_RECENT:
            recent[:] = self.others(())[MAX_RECENT - 2 :: -1]
        recent.append(mixture)

    def _mixture_named(self, keys: tuple[str, ...]) -> Mixture | None:
        head = keys[-1]
        if head in self._labelled:
            return self._labelled[head].resolve()
        for name in self.index.find(Mention(NAME, "", keys)):
            if holder := self._mixture_of.get(f"{name}:{head}") or self._mixture_of.get(name):
                return holder.resolve()
        return None

    def group(
        self, mention: Mention, taken: Sequence[Mixture], excepted: Iterable[Mention]
    ) -> list[Mixture]:
        """Returns the mixtures that "the dry ingredients" or "the remaining ingredients" means."""
        index, others = self.index, self.others(taken)
        left_out = {name for each in excepted if each.keys for name in index.find(each)}
        names = [name for name in index.unused() if name not in left_out]
        quality = mention.keys[0]
        if quality in ("dry", "wet", "liquid"):
            category = words.DRY if quality == "dry" else words.WET
            if not mention.is_rest and (made := self._dry_or_wet(category, others)):
                return [made]
            names = index.filter(category, names)
        elif len(mention.keys) > 1 or (others and not mention.is_rest):
            # Which are "the sauce ingredients" is not known, and "the ingredients" may be mixed.
            if others and (len(others[0].members) > 1 or len(mention.keys) > 1):
                return others[:1]
            return others + [self.portion(name, index.foods[name], False) for name in names]
        return [self.portion(name, index.foods[name], False) for name in names] or others[:1]

    def _dry_or_wet(self, category: frozenset[str], mixtures: list[Mixture]) -> Mixture | None:
        """Returns the first mixture that counts as the dry ingredients, or as the wet ones."""
        for mixture in mixtures:
            is_dry = not self.index.filter(words.WET, mixture.members)
            if is_dry == (category is words.DRY) and self.index.filter(category, mixture.members):
                return mixture
        return None


def _is_new_portion(name: str, mention: Mention, holder: Mixture) -> bool:
    """Whether the mention asks for more of a food that `holder` already has."""
    if len(holder.members) == 1:
        return mention.is_rest and mention.is_staple
    leads = name == next(iter(holder.members))  # "The flour" may stand for all that was sifted in.
    if not mention.is_staple:
        return mention.is_portion and not leads
    return mention.is_portion or not leads or mention.keys[-1] in words.FATS or holder.is_heated
