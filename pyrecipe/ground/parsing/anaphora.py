"""Resolves the words that stand for earlier words: "the blue one", "another", "there".

"It" and "them" stand for earlier objects instead, so `references.py` resolves them in the room.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.frames import Branch, Description, Frame, Node, Relation
from pyrecipe.text.english.morphology import singular

THERE = Description("there")

_PLACES = w.DESTINATIONS | {"from"}
_COUNTING = ("of", "channel", "number", "exactly")
_CUTTING = ("slice", "cut", "chop", "dice")
_CLEARING = ("clear", "clear off", "clear out", "empty", "empty out", "unload", "unpack")
_ALL_OF_IT = ("everything", "all of it")
_OPERATING = ("turn", "switch", "open", "close", "shut")
_PIECES = frozenset(["slice", "piece"])
_ALL_OTHERS = ("the rest", "the others", "all the others", "all the rest")


def with_anaphors_resolved(nodes: Iterable[Node], said: list[Frame]) -> tuple[Node, ...]:
    """Resolves each frame's anaphors by the frames `said` before it, and adds it to those."""
    resolved: list[Node] = []
    for node in nodes:
        if isinstance(node, Branch):
            said.append(Frame(node.condition.text, objects=node.condition.subject))
            then, otherwise = (with_anaphors_resolved(x, said) for x in (node.then, node.otherwise))
            resolved.append(replace(node, then=then, otherwise=otherwise))
        else:
            said.append(_resolved(node, said))
            resolved.append(said[-1])
    return tuple(resolved)


def _resolved(frame: Frame, said: Sequence[Frame]) -> Frame:
    things = [each for earlier in said for each in earlier.objects or earlier.topic]
    objects = tuple(_as_cut_food(x, said) for x in _with_nouns(frame.objects, things))
    if things and things[-1].words[-1:] == ("everything",):
        # "Take everything off the bed and put it on the chair."
        objects = tuple(replace(x, plural=True) if x.text == "it" else x for x in objects)
    if said and said[-1].verb in _CLEARING:
        objects = tuple(_as_what_was_cleared(each, frame) for each in objects)
    places = [r for earlier in said for r in earlier.relations if r.preposition in _PLACES]
    relations = []
    for relation in frame.relations:
        if relation.group == (THERE,) and places:
            group = tuple(replace(each, indefinite=False) for each in places[-1].group)
            relations.append(Relation("to", group))
        else:
            # "The blue one" is a place like the last, but "next to the blue one" is a thing.
            is_place = relation.preposition in _PLACES and places
            models = places[-1].group if is_place else (*things, *objects)
            relations.append(relation._replace(group=_with_nouns(relation.group, models, objects)))
    first = _with_nouns(frame.first, objects)
    return replace(frame, objects=objects, relations=tuple(relations), first=first)


def _as_what_was_cleared(description: Description, frame: Frame) -> Description:
    """Reads the end of "clear the desk and bin everything" as "bin them"."""
    text = description.text
    is_all = text in _ALL_OF_IT or (text == "it" and " it all" in frame.text)
    is_elsewhere = any(relation.preposition == "from" for relation in frame.relations)
    if not is_all or is_elsewhere or frame.verb.partition(" ")[0] in _OPERATING:
        return description
    return Description("them", plural=True, exceptions=description.exceptions)


def _as_cut_food(description: Description, said: Sequence[Frame]) -> Description:
    """Reads "a slice", "the warm pieces" or "a potato slice" as the food that was last cut."""
    cut = [each for frame in said if frame.verb in _CUTTING for each in frame.objects if each.words]
    is_piece = not _PIECES.isdisjoint(map(singular, description.text.split()))
    if not (cut and is_piece) or description.other:
        return description
    nouns = {*description.words} - {*w.STATE_OF_WORD}
    if nouns:
        return replace(description, indefinite=False) if nouns <= {*cut[-1].words} else description
    if singular(description.text.split()[-1]) not in _PIECES:  # "a slice of it"
        return description
    words = (*description.words[:-1], *cut[-1].words)
    return replace(description, words=words, plural=cut[-1].plural, indefinite=False, count=None)


def _with_nouns(
    group: Iterable[Description],
    earlier: Sequence[Description],
    objects: Sequence[Description] = (),
) -> tuple[Description, ...]:
    """Gives each description that lacks a noun the latest one. `objects` are its frame's."""
    found: list[Description] = []
    for each in group:
        each = _with_noun(each, [*earlier, *found])
        exceptions = _with_nouns(each.exceptions, objects or [*earlier, each])
        found.append(replace(each, exceptions=exceptions))
    return tuple(found)


def _with_noun(description: Description, earlier: Sequence[Description]) -> Description:
    noun = next((each.words[-1] for each in reversed(earlier) if each.words), "")
    if noun and description.text == "one" and not earlier[-1].plural and earlier[-1].words:
        return replace(description, words=(noun,))  # Of several things, it is one of them.
    if not noun or not lacks_noun(description):
        return description
    if description.text in _ALL_OTHERS:
        return replace(description, words=(noun,), plural=True, every=True, other=True)
    modifiers = (word for word in description.words if word != "one")
    is_plural = description.plural or description.text.endswith("ones")
    return replace(description, words=(*modifiers, noun), plural=is_plural)


def lacks_noun(description: Description) -> bool:
    """Whether it is like "the red one" or "the other", and unlike "channel one"."""
    *before, last = description.text.split() or [""]
    if last in ("one", "ones"):
        return bool(before) and before[-1] not in _COUNTING and not w.is_noun(before[-1])
    is_colour = before == ["the"] and last in w.COLOURS - {"orange"}
    return description.text in _ALL_OTHERS or last in ("other", "another") or is_colour
