"""Rewrites a clause as the room and the clauses around it show it to be meant."""

from dataclasses import replace

from pyrecipe.ground.parsing.frames import Description, Frame, Relation
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.semantics.coercions import SERVED_COLD
from pyrecipe.ground.semantics.passage import is_fetching
from pyrecipe.ground.world.kinds import name_words
from pyrecipe.ground.world.room import WATER

_UNCOOKED = SERVED_COLD | {"milk", "juice", "cereal", "fruit"}
_WASHING_LOADS = (("dish",), ("laundry",), ("clothe",), ("clothes",), ("clothing",))
_WASHING_PLACES = frozenset(["sink", "dishwasher", "washing_machine", "hamper"])
_WASHING_VERBS = ("wash", "wash up", "rinse", "clean")


def with_plain_verb(frame: Frame, scene: Scene, *, is_continued: bool) -> Frame:
    """Reads "make a glass of milk" as bringing, and "remove the tea from the cup" as emptying."""
    if not scene.room.domain.tidy:
        return frame
    if frame.verb == "clear" and is_continued and frame.relations:  # "... and put it on the bed"
        return replace(frame, verb="take")
    if not is_continued and (_is_placing(frame, scene) or _is_clearing(frame)):
        return replace(frame, verb="put" if frame.verb == "get" else "clear")
    drinks = [name for name in scene.focus.gathered if "drink" in scene.room.traits[name]]
    if frame.verb == "fill" and len(drinks) == 1 and not frame.relations:  # "Get the milk and ..."
        drink = Description(" ".join(words := name_words(drinks[0])), words)
        return replace(frame, relations=(Relation("with", (drink,)),))
    if frame.verb == "add" and not frame.relations and (place := _last_loaded(scene)):
        said = Description(" ".join(words := name_words(place)), words, names=(place,))
        return replace(frame, relations=(Relation("into", (said,)),))
    if frame.verb in ("make", "prepare") and _is_served_cold(frame, scene):
        return replace(frame, verb="bring")
    sources = {n for r in frame.relations for each in r.group for n in scene.named(each)}
    is_liquid = any(sources.intersection(scene.named(each)) for each in frame.objects)
    if frame.verb == "remove" and is_liquid and any(map(scene.substances, frame.objects)):
        return replace(frame, verb="empty", relations=())
    return frame


def with_dirty_things(frame: Frame, scene: Scene) -> Frame:
    """Reads "the dishes" that are to be washed as the dirty ones, if the room marks any so."""
    if frame.negated or not any(each.words in _WASHING_LOADS for each in frame.objects):
        return frame
    places = {n for r in frame.relations for each in r.group for n in scene.named(each)}
    is_washed = any(scene.room.traits[name] & _WASHING_PLACES for name in places)
    is_washed &= not is_fetching(frame)  # "Get the clothes in the washer."
    is_located = len(frame.relations) > 1 or any(r.preposition == "from" for r in frame.relations)
    is_located |= bool(places) and not is_washed
    if is_located or not (is_washed or frame.verb in _WASHING_VERBS):
        return frame

    def narrowed(each: Description) -> Description:
        if each.words not in _WASHING_LOADS or each.qualifiers or each.every or each.count:
            return each
        names = (name for tier in scene.tiers(each) for name in tier.names)
        is_marked = any(("dirty", name) in scene.state for name in names)
        is_load = is_marked and (each.plural or each.words != ("dish",))
        return replace(each, words=("dirty", *each.words), plural=True) if is_load else each

    return replace(frame, objects=tuple(map(narrowed, frame.objects)))


def _last_loaded(scene: Scene) -> str:
    """Returns the box or machine that the last clause filled with things other than vessels."""
    names = [name for groups in scene.focus.clauses[:1] for group in groups for name in group]
    traits = scene.room.traits
    if any("vessel" in traits.get(name, ()) for name in names):
        return ""  # "Put the pot in the sink and add water."
    places = (scene.place.get(name, "") for name in names)
    return next((x for x in places if x in names and "container" in traits[x]), "")


def _is_served_cold(frame: Frame, scene: Scene) -> bool:
    """Whether what is to be made needs only serving: "a bowl of ice cream", "a glass of milk"."""
    relations = (r for each in frame.objects for r in each.qualifiers if r.preposition == "of")
    fillings = [each for relation in relations for each in relation.group]
    return bool(fillings) and all(
        scene.substances(each) == (WATER,)
        or any(scene.room.traits[name] & _UNCOOKED for name in scene.named(each))
        for each in fillings
    )


def _is_placing(frame: Frame, scene: Scene) -> bool:
    """Whether it is like "get the pot on the stove", where the pot is somewhere else."""
    if frame.verb != "get" or [r.preposition for r in frame.relations] not in (["on"], ["in"]):
        return False
    names = [name for each in frame.objects for name in scene.named(each)]
    is_fetched = " me " in frame.text or any(each.indefinite for each in frame.objects)
    return not is_fetched and all(
        name in scene.place and not scene.stands_in(name, frame.relations[0]) for name in names
    )


def _is_clearing(frame: Frame) -> bool:
    """Whether it is like "take the books off the desk", which would leave no hand free."""
    is_off = [r.preposition for r in frame.relations] == ["from"] and " off " in frame.text
    return frame.verb in ("take", "remove") and is_off and any(x.plural for x in frame.objects)
