"""Gives a frame's descriptions their roles: what is moved, where to, with what, from where."""

from collections.abc import Collection
from dataclasses import replace

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.frames import Description, Frame, Relation
from pyrecipe.ground.parsing.noun_phrases import qualify
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.text.english.word_lists import word_set

OBJECT, TO, WITH, FROM, NEAR, AT = ROLES = ("object", "to", "with", "from", "near", "at")

Roles = dict[str, Relation]

_A_CUP = Description("a cup", ("cup",), indefinite=True)
_FROM_WHERE = ("bring", "put away", "tidy away", "pack away", "store", "bin", "recycle")
DIRECTED = word_set("into onto to")


def assign_roles(frame: Frame, scene: Scene) -> Roles:
    """Assigns the frame's roles.

    They may depend on the room: "put the book on the shelf on the table".
    """
    frame = _with_serving(frame, scene)
    relations = frame.relations
    goal = _destination(frame, scene)
    objects, roles = frame.objects, Roles()
    for index, relation in enumerate(relations):
        preposition = relation.preposition
        if index == goal:
            roles[NEAR if preposition in ("near", "under") else TO] = relation
        elif preposition == "from":
            roles[FROM] = relation
            objects = _qualified(objects, relation)
        elif TO in roles and preposition in ("in", "on") and _names_heat(relation, scene):
            roles[AT] = relation  # "boil water in the pot on the stove"
            roles[TO] = roles[TO]._replace(group=_qualified(roles[TO].group, relation))
        elif goal is not None and index > goal and preposition != "with":
            role = TO if TO in roles else NEAR
            roles[role] = roles[role]._replace(group=_qualified(roles[role].group, relation))
        elif preposition == "with":
            if goal is not None and index > goal and TO in roles:
                roles[TO] = roles[TO]._replace(group=_qualified(roles[TO].group, relation))
            else:
                objects = _qualified(objects, relation) if goal is not None else objects
            roles.setdefault(WITH, relation)
        else:
            objects = _located(objects, relation, scene)
    if objects := _settled_objects(objects, roles, frame, scene):
        roles[OBJECT] = Relation("", objects, frame.either)
    return roles


def _settled_objects(
    objects: tuple[Description, ...], roles: Roles, frame: Frame, scene: Scene
) -> tuple[Description, ...]:
    """Returns the objects, after moving between them and `roles` what was put on the wrong side."""
    is_noodles = any(scene.substances(each) == ("Ramen",) for each in objects)
    serves = frame.verb == "pour" or (frame.verb in ("make", "prepare", "cook") and is_noodles)
    if serves and TO not in roles and (cups := _served(objects, scene)):
        roles[TO] = Relation("into", cups)
        objects = tuple(each for each in objects if each.qualifiers or each not in cups)
    if TO in roles:
        objects, roles[TO] = _regrouped(objects, roles[TO], scene)
    return objects


def _with_serving(frame: Frame, scene: Scene) -> Frame:
    """Reads "bring me some milk in a cup", or "a cup with milk", as "bring me a cup of milk"."""
    if frame.verb not in ("bring", "get", "fetch", "give") or not frame.objects:
        return frame
    objects, (first, *others) = frame.objects, frame.relations or [Relation("", ())]
    cups = _served(tuple(replace(each, indefinite=True) for each in first.group), scene)
    is_filling = all(map(scene.substances, objects))
    is_bare_cup = _served(objects, scene) == objects and not objects[-1].qualifiers
    if first.preposition == "in" and cups and is_filling and not _is_there(frame, 0, scene):
        objects = tuple(qualify(cup, Relation("of", objects)) for cup in cups)
    elif first.preposition == "with" and is_bare_cup and all(map(scene.substances, first.group)):
        objects = _qualified(objects, Relation("of", first.group))
    elif first.preposition == "with" and cups == first.group and cups[0].qualifiers:
        objects += cups  # "my pills with a glass of water"
    else:
        others = list(frame.relations)
    is_for_speaker = not {"me", "us"}.isdisjoint(frame.text.split()) and not others
    if len(objects) > 1 or is_for_speaker:  # Water is not fetched, but a cup of it is.
        objects = tuple(
            qualify(_A_CUP, Relation("of", (x,))) if x.words == ("water",) else x for x in objects
        )
    return replace(frame, objects=objects, relations=tuple(others))


def _served(objects: tuple[Description, ...], scene: Scene) -> tuple[Description, ...]:
    """Returns the vessel of "pour me a glass", with or without "of juice"."""
    return tuple(
        each
        for each in objects
        if each.indefinite and all(relation.preposition == "of" for relation in each.qualifiers[:1])
        if not {*scene.named(each)}.isdisjoint(scene.room.having("cup") + scene.room.having("bowl"))
    )


def _regrouped(
    objects: tuple[Description, ...], to: Relation, scene: Scene
) -> tuple[tuple[Description, ...], Relation]:
    """Returns the objects and the destination, as the room shows them to be meant.

    In "the fork in the sink, as well as the spoon", the spoon is an object. "A pillow on each seat"
    is as many pillows as there are seats.
    """
    portable = {*scene.room.having("graspable")}
    things = tuple(x for x in to.group if scene.named(x) and portable.issuperset(scene.named(x)))
    if objects and things and to.group[0] not in things and not to.either:
        places = tuple(each for each in to.group if each not in things)
        return (*objects, *things), to._replace(group=places)
    count = len(scene.named(to.group[0])) if to.group[0].every else 1
    return tuple(
        replace(x, plural=True, count=count)
        if x.indefinite and count > 1 and (_is_one(x) or not scene.substances(x))
        else x
        for x in objects
    ), to


def _is_one(description: Description) -> bool:
    """Whether it counts a thing, as "an apple" does and "some milk" or "a pinch of salt" do not."""
    return description.text.startswith(("a ", "an ")) and " of " not in description.text


def with_places_as_qualifiers(roles: Roles, used: Collection[str], scene: Scene) -> Roles:
    """Has a place for which the verb has no role say which object: "open the box on the bed"."""
    if OBJECT not in roles or not roles[OBJECT].group[-1].words:
        return roles
    roles = dict(roles)
    for role in (TO, NEAR):
        if role in roles and role not in used and roles[role].preposition not in DIRECTED:
            objects = _located(roles[OBJECT].group, roles.pop(role), scene)
            roles[OBJECT] = roles[OBJECT]._replace(group=objects)
    return roles


def _located(
    objects: tuple[Description, ...], place: Relation, scene: Scene
) -> tuple[Description, ...]:
    """Qualifies the last object. In "the lamp on the desk and the radio", the radio is another."""
    names = scene.named(objects[-1]) if objects else ()
    further = tuple(
        each
        for each in place.group[1:]
        if names and not place.either
        if not any(scene.stands_in(name, place._replace(group=(each,))) for name in names)
    )
    places = tuple(each for each in place.group if each not in further)
    return (*_qualified(objects, place._replace(group=places)), *further)


def without_exceptions(roles: Roles) -> Roles:
    return {role: _bare(relation) for role, relation in roles.items()}


def _bare(relation: Relation) -> Relation:
    return relation._replace(group=tuple(replace(d, exceptions=()) for d in relation.group))


def _destination(frame: Frame, scene: Scene) -> int | None:
    """Returns the index of the relation that says where things go."""
    by_preposition = [(index, r.preposition) for index, r in enumerate(frame.relations)]
    directed = [index for index, preposition in by_preposition if preposition in DIRECTED]
    placed = [index for index, preposition in by_preposition if preposition in ("in", "on")]
    near = [index for index, preposition in by_preposition if preposition in ("near", "under")]
    if frame.verb.partition(" ")[0] in w.FETCHING_VERBS and frame.objects:
        return next(iter(directed), None)
    if frame.verb.partition(" ")[0] in w.TREATING_VERBS or frame.verb in _FROM_WHERE:
        # "Wash the mug on the table", "bring the pen by the lamp"
        placed = placed[1:] if placed and _is_where(frame, placed[0], scene) else placed
        near = [index for index in near if not _is_there(frame, index, scene)]
    if directed and (not placed or directed[0] < placed[0] or _known(frame, directed[0], scene)):
        return directed[0]
    if len(placed) > 1 and _known(frame, placed[1], scene) and _is_there(frame, placed[0], scene):
        return placed[1]
    return next(iter(placed + near), None)


def _is_there(frame: Frame, index: int, scene: Scene) -> bool:
    """Whether one of the frame's objects is where a relation says."""
    names = [name for description in frame.objects for name in scene.named(description)]
    return any(scene.stands_in(name, frame.relations[index]) for name in names)


def _is_where(frame: Frame, index: int, scene: Scene) -> bool:
    """Whether a relation names the furniture that the object is on, which can do nothing to it."""
    places = (name for each in frame.relations[index].group for name in scene.named(each))
    is_furniture = any("furniture" in scene.room.traits[name] for name in places)
    return is_furniture and _is_there(frame, index, scene)


def _names_heat(relation: Relation, scene: Scene) -> bool:
    names = (name for description in relation.group for name in scene.named(description))
    return any(scene.room.traits[name] & {"stove", "heater"} for name in names)


def _known(frame: Frame, index: int, scene: Scene) -> bool:
    return any(d.words and scene.named(d) for d in frame.relations[index].group)


def _qualified(group: tuple[Description, ...], relation: Relation) -> tuple[Description, ...]:
    if not group or not group[-1].words:
        return group
    return (*group[:-1], qualify(group[-1], _bare(relation)))
