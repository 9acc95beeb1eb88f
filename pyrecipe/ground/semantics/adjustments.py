"""Adjusts a logical form to what its clause says beyond the verb's lexical entry."""

from pyrecipe.ground.parsing.frames import Description, Frame
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.parsing.roles import FROM, OBJECT, TO, WITH, Roles
from pyrecipe.ground.semantics.binding import Choice
from pyrecipe.ground.semantics.coverage import contents
from pyrecipe.ground.semantics.logical_forms import LogicalForm
from pyrecipe.ground.semantics.storage import PUTTING_AWAY, with_own_stores
from pyrecipe.ground.world.planner import Objective
from pyrecipe.ground.world.room import WATER

_SWAPPING = ("swap", "exchange")


def adjusted(
    forms: list[LogicalForm], frame: Frame, roles: Roles, scene: Scene
) -> list[LogicalForm]:
    """Returns the forms as the clause's other words would have them, where they can be so."""
    if scene.room.domain.tidy:
        forms = [
            _with_extras(form, roles, scene) for form in _from_named_source(forms, roles, scene)
        ]
        forms.sort(key=lambda form: len(form.unused))
        if frame.verb in PUTTING_AWAY and TO not in roles:
            forms = [with_own_stores(form, scene) for form in forms]
    if frame.verb.partition(" ")[0] in _SWAPPING:
        forms = [each for form in forms if (each := _swapped(form, scene))]
    if frame.timed:
        forms = [_with_heat_on(form, scene) for form in forms]
    if frame.first:
        forms = [each for form in forms if (each := _starting_with(form, frame.first, scene))]
    return (_sent_back(forms, scene) if frame.goes_back else []) or forms


def with_heat_off(form: LogicalForm) -> LogicalForm:
    """Has a form that leaves a thing cooking ask only for it to get hot."""
    goal = form.objective.goal
    loads = [x for x in goal if x[1][0] in ("in", "on") and (True, ("running", x[1][2])) in goal]
    fillings = tuple(x for x in goal if x[1][0] == "has")
    if not (loads and fillings):
        return form
    hot = ((True, ("hot", atom[1])) for _, atom in loads)
    return form._replace(objective=form.objective._replace(goal=(*fillings, *hot)))


def _with_heat_on(form: LogicalForm, scene: Scene) -> LogicalForm:
    """Starts the microwave for "put it in the microwave for a minute"."""
    goal = form.objective.goal
    places = (atom[2] for true, atom in goal if true and atom[0] in ("in", "on"))
    started = ((True, ("running", name)) for name in places if name in scene.room.having("heater"))
    return form._replace(
        objective=form.objective._replace(goal=tuple(dict.fromkeys((*goal, *started))))
    )


def _with_extras(form: LogicalForm, roles: Roles, scene: Scene) -> LogicalForm:
    """Adds the sugar of "tea with sugar" to the vessel that the form fills, or finds the tea in."""
    if WITH not in roles or WITH in form.binding or OBJECT not in form.binding:
        return form
    group, goal = roles[WITH].group, form.objective.goal
    vessels = [atom[1] for true, atom in goal if true and atom[0] == "has"] or [
        name
        for description, names in form.binding[OBJECT].referents
        for name in names
        if scene.rule_for(description, name) == "containment"
    ]
    extras = contents(roles[WITH], scene)
    is_tool = any(
        scene.tiers(x)
        and not scene.substances(x)
        and "vessel" in scene.room.traits[scene.named(x)[0]]
        for x in group
    )
    is_emptied = any(not true for true, _ in goal)
    if not vessels or len(extras) < len(group) or is_tool or is_emptied:
        return form
    added = [(True, ("has", name, extra)) for name in vessels for extra in extras]
    whole = sorted(dict.fromkeys([*goal, *added]), key=lambda literal: literal[1][0] != "has")
    referents = tuple((each, (extra,)) for each, extra in zip(group, extras, strict=True))
    return form._replace(
        binding={**form.binding, WITH: Choice(0.0, stuff=tuple(extras), referents=referents)},
        objective=form.objective._replace(goal=tuple(whole)),
        unused=tuple(pair for pair in form.unused if pair[0] != WITH),
    )


def _swapped(form: LogicalForm, scene: Scene) -> LogicalForm | None:
    """Returns the form in which two things change places. None if it has not two with a place."""
    names = [name for choice in form.binding.values() for name in choice.objects]
    places = sorted(atom for atom in scene.state if atom[0] in ("on", "in") and atom[1] in names)
    if len(names) != 2 or len(places) != 2:
        return None
    pairs = zip(places, places[::-1], strict=True)
    goal = tuple((True, (new[0], old[1], new[2])) for old, new in pairs)
    return form._replace(objective=Objective(goal))


def _starting_with(
    form: LogicalForm, first: tuple[Description, ...], scene: Scene
) -> LogicalForm | None:
    """Returns the form with its goals for the `first` things first. None if it has no such goal."""
    names = {name for each in first for name in scene.named(each)}
    goal = tuple(sorted(form.objective.goal, key=lambda literal: literal[1][1] not in names))
    is_among = bool(goal) and goal[0][1][1] in names
    return form._replace(objective=form.objective._replace(goal=goal)) if is_among else None


def _sent_back(forms: list[LogicalForm], scene: Scene) -> list[LogicalForm]:
    """Returns forms for "put it back", which send a thing spoken of to where it started."""
    filled = {atom[1] for atom in scene.state - scene.start if atom[0] == "has"}
    found = []
    for form in forms:
        choice = form.binding.get(OBJECT)
        names = scene.salience.keys() & (choice.objects if choice else ())
        places = sorted(a for a in scene.start if a[0] in ("on", "in") and a[1] in names)
        if choice and places:
            objective = Objective(tuple((True, atom) for atom in places))
            found.append(form._replace(binding={OBJECT: choice}, objective=objective))
    # After pouring, it is the milk that goes back, and not the bowl.
    return [form for form in found if filled.isdisjoint(form.binding[OBJECT].objects)] or found


def _from_named_source(forms: list[LogicalForm], roles: Roles, scene: Scene) -> list[LogicalForm]:
    """Keeps the forms that can pour "the water from the pot" from it, and has them do so."""
    places = [roles[FROM]] if FROM in roles else []
    poured = roles[OBJECT].group if OBJECT in roles else ()
    places += [r for each in poured for r in each.qualifiers if r.preposition in ("in", "where")]
    named = {name for place in places for each in place.group for name in scene.named(each)}
    vessels = named.intersection(scene.room.having("pourable"))
    kept = []
    for form in forms:
        fills = [atom for true, atom in form.objective.goal if true and atom[0] == "has"]
        sources = vessels.difference(atom[1] for atom in fills)
        holders = {name for name in sources for atom in fills if atom[2] in scene.yields(name)}
        if not (fills and sources):
            kept.append(form)
        elif holders:
            objective = form.objective._replace(sources=frozenset([min(holders)]))
            kept.append(form._replace(objective=objective))
    return kept


def with_place_kept(form: LogicalForm, scene: Scene) -> LogicalForm:
    """Sends a thing that goes to the tap or the knife back to where an earlier clause put it."""
    goal = form.objective.goal
    if not all(true and atom[::2] in (("has", WATER), ("sliced",)) for true, atom in goal):
        return form
    filled = scene.salience.keys() & {atom[1] for _, atom in goal}
    places = sorted(a for a in scene.state - scene.start if a[0] in ("on", "in") and a[1] in filled)
    kept = ((True, atom) for atom in places if "sink" not in scene.room.traits[atom[2]])
    return form._replace(objective=form.objective._replace(goal=(*goal, *kept)))
