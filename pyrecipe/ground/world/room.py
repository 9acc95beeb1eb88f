"""A room: its objects, what they are, and how they belong together."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from pyrecipe.ground.world.kinds import Kind, kind_named, name_words
from pyrecipe.ground.world.pddl import Atom

ROBOT = "Robot"
WATER = "Water"
CHANNELS = tuple(f"Channel{number}" for number in range(1, 7))

# Each affordance, with the trait that it gives. Cornell's rooms spell some in two ways.
AFFORDANCES = {
    "IsGraspable": "graspable",
    "IsPlaceableOn": "surface",
    "IsPlaceableIn": "container",
    "IsPourable": "pourable",
    "IsAddable": "addable",
    "IsSqueezeable": "squeezable",
    "IsScoopable": "scooper",
    "IsPlacable": "placable",
    "Openable": "openable",
    "IsOpenable": "openable",
    "Pressable": "pressable",
    "IsPressable": "pressable",
    "Turnable": "turnable",
    "IsTurnable": "turnable",
}
_UNARY = "graspable surface container vessel pourable addable squeezable scooper scoopable disc"
_STATIC_TRAITS = frozenset([*_UNARY.split(), "player", "openable", "knob", "button"])
_SETTINGS = frozenset(["channel_up", "channel_down", "volume_up", "volume_down", "mute_button"])

Pairs = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Room:
    """The static facts of a room. Kinds, parts and controls not given follow from the names."""

    objects: tuple[tuple[str, tuple[str, ...]], ...]  # each name with its affordances
    given_kinds: Pairs = ()
    given_wholes: Pairs = ()  # each part with its whole
    given_controls: Pairs = ()  # each knob or button with its device

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.objects if name != ROBOT)

    @cached_property
    def kind(self) -> Mapping[str, Kind]:
        given = dict(self.given_kinds)
        return {name: kind_named(given.get(name, name)) for name in self.names}

    @cached_property
    def traits(self) -> Mapping[str, frozenset[str]]:
        """Each object's kinds and affordances, as one set of words."""
        found = {}
        controls, wholes = dict(self.given_controls), {whole for _, whole in self.given_wholes}
        for name, affordances in self.objects:
            if name == ROBOT:
                continue
            traits = {"thing", *self.kind[name].lineage, *map(AFFORDANCES.__getitem__, affordances)}
            if name in controls and "control" not in traits:
                traits |= {"control", "knob" if "turnable" in traits else "button"}
            if "graspable" in traits and not traits & {"bin", "bin_bag"}:
                traits.add("item")
            if "pourable" in traits and not traits & {"drink", "food"}:
                traits.add("vessel")
            if name in wholes:
                traits.add("whole")
            found[name] = frozenset(traits)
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
        # A pressable thing with no button of its own is its own button.
        bare = set(self.having("pressable")) - {*found, *found.values(), *self.whole.values()}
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

    def facts(self) -> Iterator[Atom]:
        """Yields the room in the static predicates of the PDDL domain."""
        for name in self.names:
            yield "thing", name
            yield from ((trait, name) for trait in sorted(self.traits[name] & _STATIC_TRAITS))
            if substance := self.substance(name):
                yield (
                    "portion-of" if "portion" in self.traits[name] else "source-of",
                    name,
                    substance,
                )
        for name, doors in self.doors.items():
            yield "openable", name
            yield from (("door-of", door, name) for door in doors)
        yield from (("tap-of", sink, WATER) for sink in self.having("sink"))
        yield from (("dispenser-of", fridge, WATER) for fridge in self.having("fridge"))
        for control, device in self.device.items():
            yield from self._wiring(control, device)

    def _wiring(self, control: str, device: str) -> Iterator[Atom]:
        traits = self.traits[control]
        yield "worked-at", control, self.whole.get(control, control)
        if "knob" not in traits:
            yield "button", control
        if not traits & _SETTINGS:
            yield "switches", control, device
        elif traits & {"channel_up", "channel_down"}:
            order = CHANNELS if "channel_up" in traits else CHANNELS[::-1]
            for index, channel in enumerate(order[:-1]):
                yield "retunes", control, device, channel, order[index + 1]
        else:
            yield "louder" if "volume_up" in traits else "quieter", control, device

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
        stoves = self.having("stove") if "burner" in self.traits[part] else ()
        return stoves[0] if len(stoves) == 1 else None

    def _named_device(self, control: str) -> str | None:
        whole = self.whole.get(control)
        if whole is None:
            return None
        if "remote" in self.traits[whole]:
            return self._named_whole(whole) or next(iter(self.having("tv")), None)
        burners = self.parts(whole, "burner")
        same = [burner for burner in burners if number_of(burner) == number_of(control)]
        return next(iter(same or burners), whole)


def number_of(name: str) -> str:
    """Returns the digits that end a name."""
    return match[0] if (match := re.search(r"\d+$", name)) else ""
