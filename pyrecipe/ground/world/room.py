"""A room: its objects, what they are, and how they belong together."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pyrecipe.ground.world.domain import Domain
from pyrecipe.ground.world.formulas import Facts, Solver, bound, free_variables
from pyrecipe.ground.world.kinds import Kind, name_words
from pyrecipe.ground.world.pddl import Atom

ROBOT = "Robot"
WATER = "Water"
CHANNELS = tuple(f"Channel{number}" for number in range(1, 7))

_SETTINGS = frozenset(["channel_up", "channel_down", "volume_up", "volume_down", "mute_button"])
_BASINS = frozenset(["sink", "bathtub"])
_CONTROLS = frozenset(["pressable", "turnable"])
_PLACES_AND_CONTROLS = _CONTROLS | {"surface", "container"}
_TAP = Kind("knob", frozenset(["knob", "control", "part"]), (("tap",), ("faucet",)))

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Room:
    """The static facts of a room. Kinds, parts and controls not given follow from the names."""

    objects: tuple[tuple[str, tuple[str, ...]], ...]  # each name with its affordances
    domain: Domain
    given_kinds: Pairs = ()
    given_wholes: Pairs = ()  # each part with its whole
    given_controls: Pairs = ()  # each knob or button with its device

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.objects if name != ROBOT)

    @cached_property
    def kind(self) -> Mapping[str, Kind]:
        given, named = dict(self.given_kinds), self.domain.taxonomy.kind_named
        found = {name: named(given.get(name, name)) for name in self._affords}
        # "Tap" is a word for a sink, but one that only turns is the knob of the sink beside it.
        basins = [name for name in found if found[name].lineage & _BASINS]
        taps = [name for name in basins if self._affords[name] & _PLACES_AND_CONTROLS <= _CONTROLS]
        taps = [name for name in taps if self._affords[name] & _CONTROLS]
        return found | dict.fromkeys(taps if len(taps) < len(basins) else (), _TAP)

    @cached_property
    def traits(self) -> Mapping[str, frozenset[str]]:
        """Each object's kinds and affordances, as one set of words. Includes the fixtures."""
        found = {}
        controls, wholes = dict(self.given_controls), {whole for _, whole in self.given_wholes}
        has_burners = any("burner" in kind.lineage for kind in self.kind.values())
        for name, affordances in self._affords.items():
            traits = {"thing", *self.kind[name].lineage, *affordances}
            if name in controls and "control" not in traits:
                traits |= {"control", "knob" if "turnable" in traits else "button"}
            if {"stove", "surface"} <= traits and not has_burners:
                traits |= {"burner", "heater"}
            if name in wholes:
                traits.add("whole")
            found[name] = _with_implied(frozenset(traits), self.domain)
        return found

    def having(self, trait: str) -> tuple[str, ...]:
        return self._by_trait.get(trait, ())

    @cached_property
    def whole(self) -> Mapping[str, str]:
        """What each door, burner, knob and button is a part of."""
        guessed = {part: self._named_whole(part) for part in self.having("part")}
        return {part: whole for part, whole in guessed.items() if whole} | dict(self.given_wholes)

    def parts(self, whole: str, trait: str) -> tuple[str, ...]:
        return tuple(part for part in self.having(trait) if self.whole.get(part) == whole)

    @cached_property
    def device(self) -> Mapping[str, str]:
        """What each knob or button controls."""
        guessed = {control: self._named_device(control) for control in self.having("control")}
        given = dict(self.given_controls)
        found = {control: device for control, device in guessed.items() if device} | given
        # A thing that is pressed or turned, and has no control of its own, is its own control.
        worked = {*found, *found.values(), *(self.whole.get(control) for control in found)}
        bare = {*self.having("pressable"), *self.having("turnable")} - worked
        return found | {name: name for name in self.names if name in bare}

    @cached_property
    def doors(self) -> Mapping[str, tuple[str, ...]]:
        """What to open to get into each thing: one of its doors, or with a single door itself."""
        wholes = [self.whole[door] for door in self.having("door") if door in self.whole]
        doors = {name: self.parts(name, "door") for name in (*self.having("openable"), *wholes)}
        loose = {door: (door,) for door in self.having("door") if door not in self.whole}
        return {name: own if len(own) > 1 else (name,) for name, own in doors.items()} | loose

    def substance(self, name: str) -> str | None:
        """Returns the substance that a vessel gains when `name` is added to it."""
        known, traits = self.kind[name].substance, self.traits[name]
        if known or not traits & {"addable", "disc"}:
            return known
        return "CD" if "disc" in traits else "".join(map(str.title, name_words(name))) or name

    @cached_property
    def facts(self) -> Facts:
        """The room's static atoms: each trait, how things belong together, and what follows."""
        facts = Facts((trait, name) for name, own in self.traits.items() for trait in sorted(own))
        facts.update(("channel", channel) for channel in CHANNELS)
        facts.update(self._relations())
        solver = Solver(facts, (), self.names)
        for head, conditions in self.domain.facts:
            found = solver.solutions(conditions, {}, free_variables(head, ()))
            facts.update([bound(head, binding) for binding in found])
        return facts

    def _relations(self) -> Iterator[Atom]:
        for name in self.names:
            if substance := self.substance(name):
                is_portion = "portion" in self.traits[name]
                yield "portion-of" if is_portion else "source-of", name, substance
        for part, whole in self.whole.items():
            yield "part-of", part, whole
            is_door = "door" in self.traits[part]
            yield "label", part, part.removeprefix(whole) if is_door else part.replace("_", "")
        for name, doors in self.doors.items():
            yield "openable", name
            yield from (("door-of", door, name) for door in doors)
        for control, device in self.device.items():
            yield from self._wiring(control, device)

    def _wiring(self, control: str, device: str) -> Iterator[Atom]:
        traits = self.traits[control]
        yield "worked-at", control, self.whole.get(control, control)
        turns = "knob" in traits or traits & _CONTROLS == {"turnable"}
        yield "knob" if turns else "button", control
        yield "adjusts" if traits & _SETTINGS else "switches", control, device
        if traits & {"channel_up", "channel_down"}:
            order = CHANNELS if "channel_up" in traits else CHANNELS[::-1]
            for index, channel in enumerate(order[:-1]):
                yield "retunes", control, device, channel, order[index + 1]
        elif traits & _SETTINGS:
            yield "louder" if "volume_up" in traits else "quieter", control, device

    @cached_property
    def _affords(self) -> Mapping[str, frozenset[str]]:
        """The traits that each object's affordances give it, and those of the domain's fixtures."""
        trait = self.domain.affordances.__getitem__
        found = {name: frozenset(map(trait, own)) for name, own in self.objects if name != ROBOT}
        return found | {n: own.union(found.get(n, ())) for n, own in self.domain.fixtures.items()}

    @cached_property
    def _by_trait(self) -> Mapping[str, tuple[str, ...]]:
        found: dict[str, list[str]] = {}
        for name in self.names:
            for trait in self.traits[name]:
                found.setdefault(trait, []).append(name)
        return {trait: tuple(names) for trait, names in found.items()}

    def _named_whole(self, part: str) -> str | None:
        """Finds the object whose name starts `part`'s.

        `Tv_1PowerButton` is a part of `Tv_1`, and `OvenDoor_2` of `Oven_2`.
        """
        for end in range(len(part) - 1, 0, -1):
            for name in (part[:end], f"{part[:end]}_{number_of(part) or 1}"):
                if name in self.traits and name != part and not part[end].isdigit():
                    return name
        wholes = self.having("stove") if "burner" in self.traits[part] else ()
        if self.kind[part] is _TAP:
            wholes = self.having("sink") or self.having("bathtub")
            wholes = tuple(w for w in wholes if number_of(w) == number_of(part)) or wholes
        return wholes[0] if len(wholes) == 1 else None

    def _named_device(self, control: str) -> str | None:
        whole = self.whole.get(control)
        if whole is None:
            return None
        if "remote" in self.traits[whole]:
            return self._named_whole(whole) or next(iter(self.having("tv")), None)
        burners = self.parts(whole, "burner")
        same = [burner for burner in burners if number_of(burner) == number_of(control)]
        return next(iter(same or burners), whole)


@lru_cache(maxsize=4096)
def _with_implied(given: frozenset[str], domain: Domain) -> frozenset[str]:
    traits = set(given)
    if "graspable" in traits and not traits & {"bin", "bin_bag"}:
        traits.add("item")
    if "pourable" in traits and not traits & {"drink", "food"}:
        traits.add("vessel")
    for trait, needed in domain.traits:
        if needed <= traits:
            traits.add(trait)
    return frozenset(traits)


def number_of(name: str) -> str:
    """Returns the digits that end a name."""
    return match[0] if (match := re.search(r"\d+$", name)) else ""
