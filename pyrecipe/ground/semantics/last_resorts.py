"""Finds the logical forms that a clause means only if it can mean no other."""

from pyrecipe.ground.parsing.frames import Frame
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.parsing.roles import FROM, OBJECT, TO, Roles
from pyrecipe.ground.semantics.logical_forms import LogicalForm
from pyrecipe.ground.semantics.prohibitions import LEAVING
from pyrecipe.ground.semantics.storage import is_stored
from pyrecipe.ground.world.kinds import name_words
from pyrecipe.ground.world.means_ends import HANDS

_FETCHING = ("get", "fetch", "bring", "give")


def is_last_resort(form: LogicalForm, frame: Frame, roles: Roles, scene: Scene) -> bool:
    """Whether the clause means the form only if it can mean no other."""
    return (
        not form.objective.goal
        or any(variable.trait in ("hollow", "flat") for variable in form.entry.variables)
        or _strains_verb(form, frame, roles, scene)
        or _fills_odd_vessel(form, roles, scene)
        or _undoes_earlier_step(form, scene)
        or _serves_in_dirty_dish(form, scene)
        or (not frame.is_lasting and _switches_nothing(form, scene))
    )


def _strains_verb(form: LogicalForm, frame: Frame, roles: Roles, scene: Scene) -> bool:
    atoms = [atom for _, atom in form.objective.goal]
    if frame.verb in LEAVING and TO in roles:  # It is the book that was there that is left there.
        return not scene.start.issuperset(atoms)
    if frame.is_lasting:  # "Leave the lamp on" is of the one that is on.
        return any((atom in scene.state) != true for true, atom in form.objective.goal)
    if frame.verb == "close":  # A tap is closed by turning it off, but a microwave is not.
        return any(atom[0] == "running" for atom in atoms)
    if frame.verb in _FETCHING and roles.keys() <= {OBJECT, FROM}:  # A table, if hands are too few.
        is_left = "_" in form.binding and any(" of " in each.text for each in frame.objects)
        return (is_left or any(atom[0] == "on" for atom in atoms)) and len(atoms) <= HANDS
    if frame.verb == "put away" and TO not in roles:
        return not all(is_stored(atom, scene) for atom in atoms)
    places = [scene.room.traits[atom[2]] for atom in atoms if atom[0] in ("in", "on")]
    return TO not in roles and frame.verb != "recycle" and any("recycling_bin" in x for x in places)


def _fills_odd_vessel(form: LogicalForm, roles: Roles, scene: Scene) -> bool:
    """Whether it picks a vessel that is in use, a cup for food, or a pot for the microwave."""
    room, goal = scene.room, form.objective.goal
    picked = {
        x for name, choice in form.binding.items() if name not in roles for x in choice.objects
    }
    foods = {*map(room.substance, room.having("food"))}
    is_cooked = any(atom[0] == "running" for _, atom in goal)
    if any(
        atom[0] == "in" and atom[1] in picked and "pot" in room.traits[atom[1]] for _, atom in goal
    ):
        return True
    for _, (_, name, substance) in (x for x in goal if x[0] and x[1][0] == "has"):
        if name in picked and name not in scene.salience:
            fitting = ("bowl" if substance in foods else "cup", "pot" if is_cooked else "")
            is_served = any(substance in scene.contents.get(x, ()) for x in room.having("cup"))
            is_odd = room.traits[name].isdisjoint(fitting) or name in scene.contents or is_served
            if is_odd and not (is_cooked and substance not in foods):
                return True
    return False


def _serves_in_dirty_dish(form: LogicalForm, scene: Scene) -> bool:
    """Whether it fills, loads or fetches a dirty dish that the text has not spoken of."""
    atoms = [atom for true, atom in form.objective.goal if true]
    used = {atom[1] for atom in atoms if atom[0] in ("has", "grasping")}
    used |= {atom[2] for atom in atoms if atom[0] in ("in", "on")}
    return any(
        ("dirty", name) in scene.state and ("clean", name) not in atoms
        for name in used.intersection(scene.room.having("dish")).difference(scene.salience)
    )


def _switches_nothing(form: LogicalForm, scene: Scene) -> bool:
    """Whether "turn off the light" is taken for a night light that is off, just by its name."""
    goal = form.objective.goal
    if any(atom[0] != "running" or (atom in scene.state) != true for true, atom in goal):
        return False
    return any(
        each.words and name_words(name)[1:][-1:] == each.words
        for each, names in form.object_referents
        for name in names
    )


def _undoes_earlier_step(form: LogicalForm, scene: Scene) -> bool:
    """Whether "a cup" is the one just put away, or "throw it away" bins the cup just filled."""
    done = scene.state - scene.start
    placed = {atom[1] for atom in done if atom[0] in ("in", "on")}
    filled = {atom[1] for atom in done if atom[0] == "has"}
    moves = {atom[1]: atom[2] for _, atom in form.objective.goal if atom[0] in ("in", "on")}
    return any(
        name in placed if each.words else name in filled and "bin" in scene.room.traits[moves[name]]
        for each, names in form.object_referents
        if each.indefinite or not each.words
        for name in names
        if name in moves
    )
