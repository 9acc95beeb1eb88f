"""Coerces an object to the type that a role needs: the stove, as a surface, to its burners."""

from collections.abc import Callable
from pathlib import Path

from pyrecipe.ground.parsing.frames import Description, Names
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.parsing.words import NUMBERS
from pyrecipe.ground.world.room import CHANNELS, WATER
from pyrecipe.text.english.word_lists import WordLists

# From an object to alternatives, each a group of objects that are taken together.
Coercion = Callable[[Scene, str], list[Names]]

_WORDS = WordLists(Path(__file__).with_suffix(".toml"))
_PROGRAMMES, _SOUNDS, _ROOMS = _WORDS["programmes"], _WORDS["sounds"], _WORDS["rooms"]
SERVED_COLD = _WORDS["served_cold"]
_MESSES = {"dirty_dishes": ("dish", "utensil"), "mess": ("litter",)}
_ANY_OF = {
    "trash": ("bin", "bin_bag"),
    "washable": ("dish", "utensil", "pot", "vessel"),
    "portioned": ("addable", "squeezable", "scoopable", "pourable", "chips"),
    "sound": ("tv", "stereo"),
}


def coerce(scene: Scene, name: str, trait: str) -> list[Names]:
    """Returns the ways in which `name` can fill a variable that needs `trait`."""
    if trait in _COERCIONS:
        return _COERCIONS[trait](scene, name)
    traits = scene.room.traits[name]
    return [] if traits.isdisjoint(_ANY_OF.get(trait, (trait,))) else [(name,)]


def coerce_abstract(scene: Scene, description: Description, trait: str) -> list[Names]:
    """Returns the objects that words for no object stand for: "the volume", "channel 3"."""
    if trait == "sound" and _SOUNDS.intersection(description.words):
        return [(name,) for kind in _ANY_OF[trait] for name in scene.room.having(kind)]
    if trait in _MESSES and _ROOMS.intersection(description.words):  # "clean the kitchen"
        names = tuple(name for kind in _MESSES[trait] for name in scene.room.having(kind))
        return [names] if names else []
    if trait == "screen" and _PROGRAMMES.intersection(description.words):  # "change the channel"
        return _each(scene.room.having("tv"))
    return _channels(scene, description) if trait == "programme" else []


def accepts_substance(scene: Scene, substance: str, trait: str) -> bool:
    """Whether a substance named outright, with no object, can fill a variable."""
    if trait == "drink":
        return substance in map(scene.room.substance, scene.room.having(trait))
    return trait in ("thing", "portioned") or (trait == "liquid" and substance == WATER)


def is_electric(scene: Scene, name: str) -> bool:
    """Whether `name` is a kettle that heats itself."""
    return "electric_kettle" in scene.room.traits[name] or bool(_self_heating(scene, name))


def _channels(scene: Scene, description: Description) -> list[Names]:
    """Returns the channel that a number names, or for "a movie" those next to the current one."""
    numbers = [word for word in description.words if word in NUMBERS or word.isdigit()]
    if _PROGRAMMES.isdisjoint(description.words) and numbers != [description.text]:
        return []
    if numbers:
        channel = f"Channel{NUMBERS.get(numbers[0], numbers[0])}"
        return [(channel,)] * (channel in CHANNELS)
    # The room does not say what is on which channel, so try the next one either way.
    tuned = [CHANNELS.index(atom[2]) for atom in sorted(scene.state) if atom[0] == "tuned"]
    return [
        (CHANNELS[i],) for now in tuned[:1] for i in (now + 1, now - 1) if 0 <= i < len(CHANNELS)
    ]


def _each(names: Names) -> list[Names]:
    return [(name,) for name in names]


def _burners(scene: Scene, name: str) -> list[Names]:
    traits = scene.room.traits[name]
    return [(name,)] if "burner" in traits else _each(scene.room.parts(name, "burner"))


def _surfaces(scene: Scene, name: str) -> list[Names]:
    return [(name,)] if "surface" in scene.room.traits[name] else _burners(scene, name)


def _furniture(scene: Scene, name: str) -> list[Names]:
    return [(name,)] if {"surface", "furniture"} <= scene.room.traits[name] else []


def _beside(scene: Scene, name: str) -> list[Names]:
    """Returns the surface that `name` is or lies on. Where the room does not say, any furniture."""
    if "sink" in scene.room.traits[name]:
        places = (*scene.room.having("counter"), name)
        return [group for place in places for group in _surfaces(scene, place)]
    if scene.room.domain.tidy and scene.place.get(name) in scene.room.doors:
        return _surfaces(scene, scene.place[name])  # No table is beside what is in a drawer.
    return (
        _surfaces(scene, scene.place.get(name, name))
        or _surfaces(scene, name)
        or [group for other in scene.room.having("furniture") for group in _furniture(scene, other)]
    )


def _devices(scene: Scene, name: str) -> list[Names]:
    """Returns the things that are switched when `name` is turned on or off."""
    room = scene.room
    options = _burners(scene, name) or [(room.device.get(name, name),)]
    switched = {fact[2] for fact in scene.world.facts_of("switches")}
    # A fridge's button runs its water dispenser, which is not what turning a fridge on means.
    return [
        group for group in options if group[0] in switched and "fridge" not in room.traits[name]
    ]


def _in_use(scene: Scene, name: str) -> list[Names]:
    """Returns the devices of `name`, the salient ones if any: the burner under the pot."""
    return _each(tuple(scene.familiar([group[0] for group in _devices(scene, name)])))


def _heaters(scene: Scene, name: str) -> list[Names]:
    return [group for group in _devices(scene, name) if "heater" in scene.room.traits[group[0]]]


def _self_heating(scene: Scene, name: str) -> list[Names]:
    return _devices(scene, name) if "kettle" in scene.room.traits[name] else []


def _clutter(scene: Scene, name: str) -> list[Names]:
    """Returns all that can be lifted off a surface."""
    places = {name, *scene.room.parts(name, "burner")}
    return _loose_things(scene, places) if _surfaces(scene, name) else []


def _stored(scene: Scene, name: str) -> list[Names]:
    """Returns all that can be taken out of a drawer or a box. A bin is not emptied on a table."""
    traits = scene.room.traits[name]
    is_store = "container" in traits and traits.isdisjoint(("vessel", "pourable", "bin", "bin_bag"))
    return _loose_things(scene, {name}) if is_store else []


def _loose_things(scene: Scene, places: set[str]) -> list[Names]:
    """Returns what is on or in the places as one group, without what the text spares."""
    movable = (name for name in scene.room.having("graspable") if name not in scene.spared)
    things = tuple(name for name in movable if scene.place.get(name) in places)
    return [things] if things else []


def _ovens(scene: Scene, name: str) -> list[Names]:
    return [(name,)] if {"heater", "container"} <= scene.room.traits[name] else []


def _warmable(scene: Scene, name: str) -> list[Names]:
    traits = scene.room.traits[name]
    # Loose food needs a vessel, unless the text has already put it in the oven.
    needs_vessel = "addable" in traits and scene.place.get(name) not in scene.room.having("heater")
    is_unknown = scene.room.kind[name].name not in scene.room.domain.kinds  # It may be a pie.
    fits = "graspable" in traits and (is_unknown or traits & {"vessel", "food", "drink"})
    return [(name,)] if fits and not needs_vessel and traits.isdisjoint(SERVED_COLD) else []


def _doors(scene: Scene, name: str) -> list[Names]:
    room = scene.room
    if "door" in room.traits[name] and name in room.whole:
        own = room.doors[room.whole[name]]
        return [(name,)] if name in own else [own]
    doors = room.doors.get(name, ())
    return _each(doors) + [doors] * (len(doors) > 1)


def _active(predicate: str, options: Coercion) -> Coercion:
    """Narrows a coercion to all that are on or open: turning off the stove leaves none lit."""

    def narrowed(scene: Scene, name: str) -> list[Names]:
        groups = options(scene, name)
        names = dict.fromkeys(name for group in groups for name in group)
        active = tuple(name for name in names if (predicate, name) in scene.state)
        return [active] if active else groups

    return narrowed


_COERCIONS: dict[str, Coercion] = {
    "burner": _burners,
    "surface": _surfaces,
    "furniture": _furniture,
    "beside": _beside,
    "switchable": _in_use,
    "heater": _heaters,
    "switched_on": _active("running", _devices),
    "self_heating": _self_heating,
    "clutter": _clutter,
    "stored": _stored,
    "oven_like": _ovens,
    "warmable": _warmable,
    "door": _doors,
    "open_door": _active("opened", _doors),
}
