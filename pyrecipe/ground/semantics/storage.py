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
    named_stores = _named_stores(scene)

    def stored(atom: Atom) -> Atom:
        if atom[0] not in ("in", "on"):
            return atom
        current = ("in", atom[1], scene.place.get(atom[1], ""))
        if is_several and _is_already_away(current, scene):
            return current
        return named_stores.get(atom[1], atom)

    goal = tuple((true, stored(atom)) for true, atom in form.objective.goal)
    return form._replace(objective=form.objective._replace(goal=goal))


def _is_already_away(atom: Atom, scene: Scene) -> bool:
    """Whether the atom has a thing in a cupboard or the like, both now and before the text."""
    traits = scene.room.traits.get(atom[2], frozenset())
    is_store = not traits.isdisjoint(_STORES | {"wardrobe", "fridge"})
    return is_store and atom in scene.start and atom in scene.state and is_stored(atom, scene)


def _named_stores(scene: Scene) -> dict[str, Atom]:
    """Maps each thing to the atom that has it in the first store that is named after its kind."""
    room, known = scene.room, vocabulary(scene.room).exact
    atoms: dict[str, Atom] = {}
    for store in room.names:
        traits = room.traits[store]
        if store in scene.spared or traits.isdisjoint(_STORES):
            continue
        own = name_words(store)  # `Toolbox` is split as its kind's "tool box" is.
        phrases = (own, *(x for x in room.kind[store].words if "".join(x) == "".join(own)))
        for name in {name for phrase in phrases for name in known.get(phrase[:-1], ())} - {store}:
            atoms.setdefault(name, ("in" if "container" in traits else "on", name, store))
    return atoms
