"""Resolves the pronouns of a clause that is carried out before the one that it refers back to."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.frames import Description, Frame, Relation
from pyrecipe.text.english.word_lists import word_set

Group = tuple[Description, ...]

_READYING = word_set("fill empty rinse wash clean")


def with_antecedents(frames: Iterable[Frame], earlier: Sequence[Frame]) -> list[Frame]:
    """Resolves pronouns by a clause that was said earlier, but is carried out later."""
    if not (earlier and earlier[0].objects):
        return list(frames)
    return [_resolved(frame, earlier[0]) for frame in frames]


def antecedent(group: Group, earlier: Sequence[Frame]) -> Group:
    """Replaces a pronoun by the first frame's objects: "close the door if it is open"."""
    return earlier[0].objects if _is_pronoun(group) and earlier and earlier[0].objects else group


def _resolved(frame: Frame, said: Frame) -> Frame:
    """Has a pronoun mean the objects that were `said`, or failing that their destination."""
    places = next((r.group for r in said.relations if r.preposition in w.DESTINATIONS), ())
    either = len(said.objects) == len(places) == 1
    meant = said.objects + places if either else said.objects
    if _is_pronoun(frame.objects):
        is_portion = said.verb in ("add", "pour") or said.objects[0].text.startswith("some ")
        if either and is_portion and frame.verb in _READYING:
            meant = meant[::-1]  # "Pour the milk into the mug after you rinse it."
        return replace(frame, objects=meant, either=either)
    relations = frame.relations
    if frame.verb == "add" and not relations:  # "Heat the mug once you add milk."
        relations = (Relation("to", (Description("it"),)),)
    return replace(
        frame,
        relations=tuple(
            r._replace(group=meant, either=either) if _is_pronoun(r.group) else r for r in relations
        ),
    )


def _is_pronoun(group: Group) -> bool:
    return len(group) == 1 and not group[0].words
