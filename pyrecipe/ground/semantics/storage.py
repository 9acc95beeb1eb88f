"""Chooses where each thing goes when it is put away."""

from pyrecipe.ground.parsing.object_names import vocabulary
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.parsing.roles import OBJECT
from pyrecipe.ground.semantics.logical_forms import LogicalForm
from pyrecipe.ground.world.kinds import name_words
from pyrecipe.ground.world.pddl import Atom

PUTTING_AWAY = ("put away", "tidy away", "pack away", "store")

_STORES = frozenset(["box", "toolbox", "drawer", "cupboard", "shelf"])


def is_stored(atom: Atom, scene: Scene) -> bool:
    """Whether the atom has a thing put away: in something or on a shelf, and milk in the cold."""
    traits = scene.room.traits
    if "perishable" in traits[atom[1]] and scene.room.having("fridge"):
        return "fridge" in traits[atom[-1]]
    return atom[0] == "in" or "shelf" in traits[atom[-1]]


def with_own_stores(form: LogicalForm, scene: Scene) -> LogicalForm:
    """Sends toys to the toy box, and leaves those of several things that are away already."""
    is_several = OBJECT in form.binding and len(form.binding[OBJECT].objects) > 1

    def stored(atom: Atom) -> Atom:
        if atom[0] not in ("in", "on"):
            return atom
        return (_shut_away(atom[1], scene) if is_several else ()) or _own(atom[1], scene) or atom

    goal = tuple((true, stored(atom)) for true, atom in form.objective.goal)
    return form._replace(objective=form.objective._replace(goal=goal))


def _shut_away(name: str, scene: Scene) -> Atom:
    """Returns the atom for a thing's place if that is a cupboard or the like, or an empty one."""
    atom = ("in", name, place := scene.place.get(name, ""))
    traits = scene.room.traits.get(place, frozenset())
    is_store = not traits.isdisjoint(_STORES | {"wardrobe", "fridge"})
    return atom if is_store and atom in scene.start & scene.state and is_stored(atom, scene) else ()


def _own(name: str, scene: Scene) -> Atom:
    """Returns the atom for the store that is named after the thing's kind, or an empty one."""
    room, known = scene.room, vocabulary(scene.room).exact
    for store in room.names:
        traits = room.traits[store]
        if store == name or store in scene.spared or traits.isdisjoint(_STORES):
            continue
        own = name_words(store)  # `Toolbox` is split as its kind's "tool box" is.
        phrases = (own, *(x for x in room.kind[store].words if "".join(x) == "".join(own)))
        if any(name in known.get(phrase[:-1], ()) for phrase in phrases):
            return ("in" if "container" in traits else "on", name, store)
    return ()
