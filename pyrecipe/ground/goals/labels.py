"""The labels that words stand for in a goal model's table of meanings."""

from pyrecipe.ground.world.kinds import name_words
from pyrecipe.ground.world.room import Room


def object_label(name: str, room: Room) -> str:
    """Returns what stands for an object. All lamps share one label."""
    return "lamp" if "lamp" in room.traits[name] else " ".join(name_words(name))


def state_label(state: str) -> str:
    """Returns what stands for a state."""
    return f"state {state}"
