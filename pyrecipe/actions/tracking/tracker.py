"""Carries ingredients and their states along a recipe's flow graph. docs/flow.md has the rules."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice

from pyrecipe.actions.data.span_tags import FOOD
from pyrecipe.actions.decoding.events import Event
from pyrecipe.actions.tracking import kitchen_words as words
from pyrecipe.actions.tracking.flow_model import Flow
from pyrecipe.actions.tracking.ingredient_index import MAX_INGREDIENTS
from pyrecipe.actions.tracking.ingredient_list import IngredientList
from pyrecipe.actions.tracking.mentions import read_phrase

States = tuple[str, ...]  # sorted, one for each dimension
Mixture = dict[str, States]  # by ingredient. Events share these, so none is changed in place.

_LOCATION = "location:"  # A change with no value clears its dimension.
_HOT, _COLD = "temperature:hot", "temperature:cold"
# Recipes seldom say to take food out of these. It stays only while it is given their temperature.
_APPLIANCES = {
    "location:oven": _HOT,
    "location:microwave": _HOT,
    "location:refrigerator": _COLD,
    "location:freezer": _COLD,
}
# The states that belong to the food that is named, and not to what it is with.
_LOCAL = "shape:separated", "cleanliness:"
_NOT_PATIENTS = "_GOL", "_DIR", "_LOC", "_MEANS"
_MOST_STEPS_BACK = 30


class Tracker:
    """Completes the events of one recipe, whose sentences it must be given in order."""

    def __init__(self, flow: Flow, ingredients: IngredientList) -> None:
        self._flow, self._index, self.unused = flow, ingredients.index, ingredients.unused
        self._added = ingredients.resolve(flow.entries)
        # An item for each of the graph's events so far: its id, its result, and where that is.
        self._ids: list[int] = []
        self._results: list[Mixture] = []
        self._places: list[str] = []
        self._count = 0  # of all events, with the negated ones
        self._drained: Mixture = {}  # A later step may call for it.

    def follow(self, events: Sequence[Event]) -> dict[str, list[str]]:
        """Completes a sentence's events, and returns the states of the ingredients it touches."""
        touched: Mixture = {}
        for event in events:
            event.id = self._count
            self._count += 1
            is_in_graph = event.span and not event.negated
            mixture = self._advance(event) if is_in_graph else self._branch_off(event)
            event.ingredients = names = [*mixture]
            if event.negated or event.alternative:
                continue
            touched |= mixture
            for state, bearers in event.changes.items() if names else ():
                if not bearers or (len(bearers) == 1 and bearers[0].lower() in words.PRONOUNS):
                    event.changes[state] = names.copy()
        return {name: [*states] for name, states in touched.items()}

    @cached_property
    def _takers(self) -> Counter[int]:
        """How many events take over each one's food."""
        return Counter(chain.from_iterable(self._flow.food_after))

    def _advance(self, event: Event) -> Mixture:
        """Takes the graph's next event, and returns what it works on."""
        ids, node = self._ids, len(self._ids)
        parents, event.added = self._flow.food_after[node], (added := self._added[node])
        event.after = [ids[parent] for parent in self._flow.after[node]]
        if len(parents) == 1:
            mixture, place = self._results[parents[0]], self._places[parents[0]]
        else:
            mixture, place = self._merge(parents)
        changes = () if event.alternative else tuple(event.changes)
        if place in _APPLIANCES and _APPLIANCES[place] not in changes and not event.alternative:
            mixture, place = _changed(mixture, (_LOCATION,)), ""
        if added:
            states: States = (place,) if place else ()
            new = dict.fromkeys([food["name"] for food in added], states)
            mixture = _latest(mixture | new | mixture) if mixture else _latest(new)
        if self._drained and not words.LIQUIDS.isdisjoint(map(_head, event.foods)):
            is_fresh = any(_head(food["name"]) in words.WATERS for food in added)
            mixture = mixture if is_fresh else self._drained | mixture
        result = mixture
        if event.action in words.REMOVING and not event.alternative:
            mixture, result = self._remove(event, parents, mixture)
            changes = changes if event.action in words.DRAINING else (_LOCATION, *changes)
        if changes:
            is_kept = result is mixture
            mixture, place = self._change(event, mixture, place, changes)
            result = mixture if is_kept else result
        ids.append(event.id)
        self._results.append(result)
        self._places.append(place)
        return mixture

    def _branch_off(self, event: Event) -> Mixture:
        """Takes an event that is negated or no word of the text. It follows the latest one."""
        event.after, mixture = self._ids[-1:], self._results[-1] if self._ids else {}
        if event.negated:
            mentions = [mention for phrase in event.foods for mention in read_phrase(phrase)]
            listed = [name for mention in mentions for name in self._index.find(mention)]
            return dict.fromkeys(listed or self._named(event, mixture), ()) or mixture
        if mixture and event.changes:
            mixture, place = self._change(event, mixture, self._places[-1], tuple(event.changes))
            self._results[-1], self._places[-1] = mixture, place
        return mixture

    def _merge(self, parents: Sequence[int]) -> tuple[Mixture, str]:
        """Joins the parents' results. If they were in different places, the new one is unknown."""
        mixture: Mixture = {}
        for parent in parents:
            mixture |= self._results[parent]
        places = {self._places[parent] for parent in parents} - {""}
        if not places:
            return _latest(mixture), ""
        places -= _APPLIANCES.keys()
        place = places.pop() if len(places) == 1 else ""
        return _changed(_latest(mixture), (place or _LOCATION,)), place

    def _change(
        self, event: Event, mixture: Mixture, place: str, changes: States
    ) -> tuple[Mixture, str]:
        """Returns the mixture after the changes, and where it then is."""
        local, spreading, moved_to = _classify(changes)
        if local:  # Grating cheese over the pasta does not grate the pasta.
            names = [food["name"] for food in event.added] or self._named(event, mixture)
            part = {name: mixture[name] for name in names if name in mixture}
            mixture = mixture | _changed(part, local) if part else _changed(mixture, local)
        if spreading:
            mixture = _changed(mixture, spreading)
        return mixture, place if moved_to is None else moved_to

    def _remove(
        self, event: Event, parents: Sequence[int], mixture: Mixture
    ) -> tuple[Mixture, Mixture]:
        """Returns what a draining or removing event works on, and what it passes on."""
        named = self._named(event, mixture)
        if event.action in words.DRAINING:
            liquids = [name for name in mixture if _head(name) in words.WATERS]
            self._drained = {name: mixture[name] for name in liquids}
            rest = _without(mixture, liquids) or mixture
            return rest, rest
        if not named or len(named) == len(mixture):
            return mixture, mixture
        if event.action == "discard" or all(_head(name) in words.FLAVORINGS for name in named):
            return {name: mixture[name] for name in named}, _without(mixture, named)
        if len(parents) != 1 or self._takers[parents[0]] == 1:
            return mixture, mixture
        # Another event goes on with the rest.
        taken = {*named, *self._companions(named[0], parents[0])}
        if rest := _without(mixture, taken):
            self._results[parents[0]] = rest
        part = _without(mixture, rest)
        return part, part

    def _companions(self, name: str, node: int) -> Iterable[str]:
        """Returns what an ingredient was with when it joined a mixture, such as its seasoning."""
        for _ in range(_MOST_STEPS_BACK):
            parents = self._flow.food_after[node]
            sources = [parent for parent in parents if name in self._results[parent]]
            if not sources:
                break
            if len(parents) > 1:
                return self._results[sources[0]]
            node = sources[0]
        return ()

    def _named(self, event: Event, mixture: Mixture) -> list[str]:
        """Returns those of a mixture's ingredients that the event's objects call by their names."""
        if len(mixture) < 2 or not event.foods:
            return []
        heads, listed = set[str](), set[str]()
        for argument in event.arguments[:MAX_INGREDIENTS]:
            if argument.kind == FOOD and not argument.role.endswith(_NOT_PATIENTS):
                for mention in read_phrase(argument.text):
                    heads.add(mention.keys[-1])
                    listed.update(self._index.find(mention))
        found = [name for name in mixture if name in listed]
        return found or [name for name in mixture if not heads.isdisjoint(_keys(name))]


def _keys(name: str) -> tuple[str, ...]:
    return mentions[0].keys if (mentions := read_phrase(name)) else (name,)


def _head(name: str) -> str:
    return _keys(name)[-1]


def _without(mixture: Mixture, names: Collection[str]) -> Mixture:
    return {name: states for name, states in mixture.items() if name not in names}


def _latest(mixture: Mixture) -> Mixture:
    """Forgets the oldest of too many ingredients, so that time stays linear."""
    excess = len(mixture) - MAX_INGREDIENTS
    return mixture if excess <= 0 else dict(islice(mixture.items(), excess, None))


@lru_cache(1 << 12)
def _classify(changes: States) -> tuple[States, States, str | None]:
    """Returns the changes that stay with a named food, those that spread, and any new place."""
    local = tuple(state for state in changes if state.startswith(_LOCAL))
    places = ["" if s == _LOCATION else s for s in changes if s.startswith(_LOCATION)]
    return local, tuple(s for s in changes if s not in local), places[-1] if places else None


class _Transitions(dict[States, States]):
    """Remembers what some changes make of an ingredient's states."""

    def __init__(self, changes: States) -> None:
        self.changes = changes

    def __missing__(self, states: States) -> States:
        latest = {state.rpartition(":")[0] or state: state for state in states + self.changes}
        after = tuple(sorted(state for state in latest.values() if state != _LOCATION))
        if len(self) < 1 << 10:
            self[states] = after
        return after


_transitions = lru_cache(1 << 10)(_Transitions)


def _changed(mixture: Mixture, changes: States) -> Mixture:
    return dict(zip(mixture, map(_transitions(changes).__getitem__, mixture.values()), strict=True))
