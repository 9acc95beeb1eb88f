"""Accounts for a description's words: each picks the object, is a goal, a note or a doubt."""

from collections.abc import Iterator
from itertools import pairwise

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.frames import Description, Names, Relation
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.world.pddl import Literal
from pyrecipe.ground.world.room import WATER
from pyrecipe.text.english.word_lists import word_set

_CAUSAL = word_set("so because as since")
_DEFINITE = ("the ", "all ", "my ", "our ", "that ", "those ", "these ", "both ")
_TEMPERATURES = w.STATE_OF_WORD | {"boiling": "hot"}
_CONTENTS = ("of", "with", "holding")


def wanted_literals(description: Description, names: Names, scene: Scene) -> Iterator[Literal]:
    """Yields what must be true for `names` to fit: "a chilled plate", "a cup of water"."""
    for name in filter(scene.room.traits.__contains__, names):
        for word in _state_words(description, name, scene):
            yield True, (w.STATE_OF_WORD[word], name)
        if "vessel" in scene.room.traits[name] and (description.indefinite or description.count):
            for relation in description.qualifiers:
                if relation.preposition in _CONTENTS:
                    yield from _filling(name, relation, scene)


def _filling(name: str, relation: Relation, scene: Scene) -> Iterator[Literal]:
    """Yields what makes a vessel one "of hot water", or "of tea", which is brewed."""
    substances = contents(relation, scene)
    heat = [x for each in relation.group for x in temperatures(each, scene)]
    if "Tea" in substances and "hot" in scene.room.domain.fluents:
        substances, heat = [WATER, *substances], heat or ["hot"]
    others = (each for each in scene.contents.get(name, ()) if each not in substances)
    if substances and relation.preposition != "with" and not scene.stands_in(name, relation):
        yield from ((False, ("has", name, each)) for each in others)
    yield from ((True, ("has", name, substance)) for substance in substances)
    yield from ((True, (predicate, name)) for predicate in heat)


def temperatures(description: Description, scene: Scene) -> list[str]:
    """Returns the predicates that a substance's vessel must have: `hot` for "hot water"."""
    words = description.words if scene.substances(description) else ()
    asked = map(_TEMPERATURES.get, words)
    return [x for x in asked if x in ("hot", "cold") and x in scene.room.domain.fluents]


def doubts(description: Description, names: Names, scene: Scene) -> Iterator[str]:
    """Yields a reason for each part of the description by which `names` may be the wrong things."""
    if strays := _words_after_head(description, scene) or _word_between_names(description, scene):
        yield f'"{" ".join(strays)}" in "{description.text}" is not understood'
    objects = [name for name in names if name in scene.room.traits]
    is_choice = len(scene.named(description)) > 1
    first, *rest = description.aside.split() or [""]
    is_description = first in ("that", "which") and (not is_choice or rest[0] in w.COPULAS)
    is_description &= description.aside != "that is"
    if first and first not in _CAUSAL and not is_description:
        yield f'"{description.aside}" is not understood'
    is_untrue = any(
        scene.is_in_state(name, word) is False
        and word not in _state_words(description, name, scene)
        for word in description.words[:-1]
        for name in objects
        if word != "full" and not scene.is_called(name, word)
    )
    is_untrue |= any(
        description.plural or is_choice or relation.preposition in (*_CONTENTS, "into", "onto")
        for relation in _unmet_qualifiers(description, objects, scene)
        if objects[0] in scene.place or not _needs_place(relation, objects[0], scene)
        if _is_checkable(relation, objects[0], scene)
    )
    is_first = not (scene.salience or scene.spared or description.exceptions)
    if description.other and is_first and is_choice and not description.indefinite:
        yield f'it is not clear what "{description.text}" leaves out'
    if _passes_over_exact(description, objects, scene):
        yield f'it cannot be done with "{description.text}"'
    if is_untrue or _has_other_owner(description, objects, scene):
        qualifiers = (r for r in description.qualifiers if r.preposition != "of")
        yield f'nothing in the room fits "{" ".join([description.text, *map(_said, qualifiers)])}"'


def ignored_words(description: Description, names: Names, scene: Scene) -> Iterator[str]:
    """Yields the parts of the description that the room cannot show, such as "grey"."""
    objects = [name for name in names if name in scene.room.traits]
    for word in description.words[:-1]:
        is_used = not word.isalpha() or word in w.NUMBERS or word == "piece"
        is_used |= any(
            scene.bears_out(name, word, description)
            or word in _state_words(description, name, scene)
            for name in objects
        )
        is_used |= not objects and _TEMPERATURES.get(word) in temperatures(description, scene)
        if not is_used and (objects or word in scene.unknown_words(description)):
            yield word
    if description.ordinal and not any(scene.has_ordinal(name, description) for name in objects):
        yield description.ordinal
    if description.aside:
        yield description.aside
    yield from map(_said, _unmet_qualifiers(description, objects, scene))
    for place in (each for relation in description.qualifiers for each in relation.group):
        yield from map(_said, _unmet_qualifiers(place, [*scene.named(place)], scene))


def _state_words(description: Description, name: str, scene: Scene) -> list[str]:
    """Returns the words that ask for a state. "The clean sock" only says which sock."""
    is_definite = description.text.startswith(_DEFINITE) or "clothing" in scene.room.traits[name]
    is_whole = "sliceable" not in scene.room.traits[name]
    return [
        word
        for word in description.words
        if w.STATE_OF_WORD.get(word) in scene.room.domain.fluents
        if w.STATE_OF_WORD[word] != "dirty" and not (word == "piece" and is_whole)
        if not is_definite or (w.STATE_OF_WORD[word] == "sliced" and not is_whole)
        if "graspable" in scene.room.traits[name] and not scene.is_called(name, word)
    ]


def contents(relation: Relation, scene: Scene) -> list[str]:
    """Returns the substances that "of milk" or "with milk in it" names."""
    groups = relation.group if relation.preposition in _CONTENTS else ()
    found = (
        scene.substances(each) or [s for name in scene.named(each)[:1] for s in scene.yields(name)]
        for each in groups
    )
    return [substance for own in found for substance in own[:1]]


def _unmet_qualifiers(
    description: Description, names: list[str], scene: Scene
) -> Iterator[Relation]:
    """Yields the qualifiers that are neither true of `names` nor made true."""
    is_made = any(atom[0] == "has" for _, atom in wanted_literals(description, (*names,), scene))
    for relation in description.qualifiers if names else ():
        is_name = relation.preposition == "of" and scene.is_one_name(description, names[0])
        is_goal = is_made and len(contents(relation, scene)) == len(relation.group)
        if not is_name and not is_goal and not any(scene.stands_in(n, relation) for n in names):
            yield relation


def _words_after_head(description: Description, scene: Scene) -> list[str]:
    """Returns the words after the last that the room knows: "the laptop charger" is no laptop."""
    tiers = scene.tiers(description)
    if not tiers or tiers[0].rule not in ("category", "hint") or scene.substances(description):
        return []
    strays: list[str] = []
    for word in reversed(description.words):
        if scene.knows(word):
            harmless = (*w.PACKAGING, *w.STATE_OF_WORD)
            return [x for x in strays if x.isalpha() and x not in harmless and x not in w.NUMBERS]
        strays.insert(0, word)
    return []


def _needs_place(relation: Relation, name: str, scene: Scene) -> bool:
    """Whether only the thing's place could contradict it. Rooms seldom give a fixture's."""
    is_fixture = "graspable" not in scene.room.traits[name]
    return relation.preposition in ("near", "under", *("in", "on") * is_fixture)


def _is_checkable(relation: Relation, name: str, scene: Scene) -> bool:
    """Whether the room would show the relation. It shows all that a vessel holds."""
    if relation.preposition in ("of", "holding") and "vessel" in scene.room.traits[name]:
        return True
    if relation.preposition == "of" and scene.room.substance(
        name
    ):  # A beer is no "bottle of wine".
        return any(w.is_noun(word) for each in relation.group for word in each.words[-1:])
    return any(scene.named(each) or scene.substances(each) for each in relation.group)


def _word_between_names(description: Description, scene: Scene) -> list[str]:
    """Returns an unknown word between two known, as in "the cups exept mug"."""
    words = description.words
    return [
        word
        for before, word in pairwise(words[:-1])
        if word.isalpha() and not scene.knows(word) and word not in w.QUALITIES
        if before not in w.QUALITIES and scene.named(Description(before, (before,)))
    ]


def _passes_over_exact(description: Description, names: list[str], scene: Scene) -> bool:
    """Whether a pot stands in for "the kettle", though the room has a kettle."""
    is_loose = bool(names) and all(
        scene.rule_for(description, n) in ("synonym", "hint") for n in names
    )
    # "The laundry" is the clothes, but as a place it is their basket.
    is_loose &= not any("hamper" in scene.room.traits[name] for name in names)
    if not is_loose or scene.tiers(description)[0].rule != "category":
        return False
    return {*map(scene.room.whole.get, scene.named(description))}.isdisjoint(names)  # "the tap"


def _has_other_owner(description: Description, names: list[str], scene: Scene) -> bool:
    """Whether "the wardrobe door" has been taken for a door that is not the wardrobe's."""
    if len(description.words) < 2 or not names or "part" not in scene.room.traits[names[0]]:
        return False
    word = description.words[-2]
    is_thing = word != description.words[-1] and bool(scene.named(Description(word, (word,))))
    is_thing &= description.words[-1].isalpha()
    return is_thing and not scene.bears_out(names[0], word, description)


def _said(relation: Relation) -> str:
    link = {"where": "at", "holding": "with"}.get(relation.preposition, relation.preposition)
    return f"{link} {' and '.join(each.text for each in relation.group)}"
