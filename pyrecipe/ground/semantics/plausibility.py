"""Rules out the logical forms that fit a clause's words, but that nobody would mean."""

from pyrecipe.ground.parsing.frames import Frame
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.parsing.roles import AT, FROM, OBJECT, TO, Roles
from pyrecipe.ground.semantics.coercions import is_electric
from pyrecipe.ground.semantics.lexicon import SEARCH
from pyrecipe.ground.semantics.logical_forms import LogicalForm
from pyrecipe.ground.world.room import WATER

_DISPOSING = ("throw", "toss", "chuck", "ditch", "bin", "dispose", "discard", "put")


def is_plausible(form: LogicalForm, frame: Frame, roles: Roles, scene: Scene) -> bool:
    """Whether the clause may mean the form."""
    return not (
        _is_unfounded_guess(form, scene)
        or _misuses_kettle(form, scene, is_told=TO in roles or frame.verb == "microwave")
        or _cooks_dry(form, scene)
        or _is_in_table(form, roles, scene)
        or _heats_packet(form, scene)
        or _leaves_tap_on(form, scene)
        or _drops_container_in(form, scene)
        or _microwaves_pot(form, frame, roles, scene)
        or _stirs_by_pouring(form, frame, scene)
        or _puts_back(form, scene)
        or _discards_wrong_thing(form, frame, scene)
    )


def _is_unfounded_guess(form: LogicalForm, scene: Scene) -> bool:
    """Whether a new verb's meaning rests on one object, or on a change that holds already."""
    is_idle = all((atom in scene.state) == yes for yes, atom in form.objective.goal)
    return form.entry.source == SEARCH and (len(form.binding) < 2 or is_idle)


def _misuses_kettle(form: LogicalForm, scene: Scene, *, is_told: bool) -> bool:
    """Whether it puts an electric kettle on a heater, or any into an oven unasked."""
    traits, goal = scene.room.traits, form.objective.goal
    return any(
        is_electric(scene, atom[1]) or (atom[0] == "in" and not is_told)
        for _, atom in goal
        if atom[0] in ("in", "on") and "kettle" in traits[atom[1]]
        if "heater" in traits[atom[2]] and (True, ("running", atom[2])) in goal
    )


def _microwaves_pot(form: LogicalForm, frame: Frame, roles: Roles, scene: Scene) -> bool:
    """Whether it cooks in an oven with a pot, unasked, though there is a stove."""
    room, goal = scene.room, form.objective.goal
    oven = AT if AT in form.binding else TO
    is_told = oven in roles or frame.verb in ("microwave", "nuke", "bake", "roast")
    if is_told or not (room.domain.tidy and room.having("burner")):
        return False
    return any(
        atom[0] == "in" and "pot" in room.traits[atom[1]] and (True, ("running", atom[2])) in goal
        for _, atom in goal
    )


def _stirs_by_pouring(form: LogicalForm, frame: Frame, scene: Scene) -> bool:
    """Whether "stir the coffee" pours it into some other vessel."""
    is_bare = frame.verb in ("stir", "mix") and len(frame.objects) == 1 and not frame.relations
    pours = any(atom[0] == "has" for _, atom in form.objective.goal)
    return is_bare and pours and scene.room.domain.tidy


def _leaves_tap_on(form: LogicalForm, scene: Scene) -> bool:
    """Whether it washes by leaving a thing under the tap, though things can be `clean`."""
    traits = {variable.trait for variable in form.entry.variables}
    return "washable" in traits and "clean" in scene.room.domain.fluents


def _drops_container_in(form: LogicalForm, scene: Scene) -> bool:
    """Whether "put the milk in the bowl" puts in the carton, or the mug that the milk is in."""
    traits = scene.room.traits
    referents = form.binding[OBJECT].referents if OBJECT in form.binding else ()
    containers = {
        name
        for description, names in referents
        if scene.substances(description) and not description.qualifiers
        for name in names
        if traits.get(name, frozenset()) & {"pourable", "seasoning", "squeezable"}
    }
    return any(
        atom[0] == "in" and atom[1] in containers and "vessel" in traits[atom[2]]
        for _, atom in form.objective.goal
    )


def _heats_packet(form: LogicalForm, scene: Scene) -> bool:
    """Whether it heats milk in its carton, or noodles in no vessel."""
    room, goal = scene.room, form.objective.goal
    heated = (a[1] for _, a in goal if a[0] == "hot" or (True, ("running", *a[2:])) in goal)
    return room.domain.tidy and any(
        room.traits[name] & {"milk", "juice", "ramen"}
        and "vessel" not in room.traits[name]
        and scene.place.get(name) not in room.having("vessel") + room.having("heater")
        for name in heated
    )


def _is_in_table(form: LogicalForm, roles: Roles, scene: Scene) -> bool:
    """Whether the "it" of "put the spoon in it" is taken for a table."""
    place, traits = roles.get(TO), scene.room.traits
    if not place or place.preposition not in ("in", "into") or place.group[0].text != "it":
        return False
    surfaces = (atom[2] for true, atom in form.objective.goal if true and atom[0] == "on")
    return scene.room.domain.tidy and any(traits[name] & {"table", "counter"} for name in surfaces)


def _cooks_dry(form: LogicalForm, scene: Scene) -> bool:
    """Whether it adds ramen to a vessel and heats that, with no water in it."""
    atoms = {atom for true, atom in form.objective.goal if true}
    is_heated = any(atom[0] == "running" for atom in atoms) and scene.room.domain.tidy
    vessels = (atom[1] for atom in atoms if atom[::2] == ("has", "Ramen"))
    return is_heated and any(("has", name, WATER) not in atoms | scene.state for name in vessels)


def _puts_back(form: LogicalForm, scene: Scene) -> bool:
    """Whether it puts things back on the surface that they are to be cleared from."""
    for variable in form.entry.variables:
        if variable.trait == "clutter" or (variable.name, variable.trait) == (FROM, "surface"):
            referents = form.binding[variable.name].referents
            places = {name for each, _ in referents for name in scene.named(each)}
            return any(atom[0] == "on" and atom[2] in places for _, atom in form.objective.goal)
    return False


def _discards_wrong_thing(form: LogicalForm, frame: Frame, scene: Scene) -> bool:
    """Whether it bins the mug for "the coffee", or only empties it for "throw the mug out"."""
    traits, goal = scene.room.traits, form.objective.goal
    referents = form.binding[OBJECT].referents if OBJECT in form.binding else ()
    holders = {
        name
        for description, names in referents
        for name in names
        if scene.rule_for(description, name) == "containment"
    }
    if frame.verb == "clean up" and scene.room.domain.tidy:  # Dishes are washed, not binned.
        holders |= {n for _, names in referents for n in names}
    if goal and all(not true and atom[0] == "has" for true, atom in goal):
        return not holders and frame.verb.partition(" ")[0] in _DISPOSING
    return any(
        atom[1] in holders
        and "bin" in traits[atom[2]]
        and traits[atom[1]] & {"dish", "pot", "utensil"}
        for _, atom in goal
        if atom[0] in ("in", "on")
    )
