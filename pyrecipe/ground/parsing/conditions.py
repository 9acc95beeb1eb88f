"""Whether a condition holds in a scene, and of which things."""

from dataclasses import replace
from typing import NamedTuple

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.frames import Branch, Condition, Description, Frame, Names, Node
from pyrecipe.ground.parsing.references import FLOORS, Scene


class Verdict(NamedTuple):
    holds: bool
    names: Names  # what "them" means next: the things that meet the condition, or else all tried
    failing: Names = ()  # the things tried that do not meet it


def verdict(condition: Condition, scene: Scene) -> Verdict | None:
    """Whether the condition holds, or None if the room cannot show it."""
    others = condition.relation.group if condition.relation else ()
    if not condition.understood or not all(_is_known(other, scene) for other in others):
        return None
    tried = [verdict(part, scene) for part in condition.parts]
    tried += [_of_subject(subject, condition, scene) for subject in condition.subject]
    found = [each for each in tried if each is not None]
    if not found or len(found) < len(tried):
        return None
    holds = (any if condition.either else all)(each.holds for each in found)
    if condition.either and holds:  # "If the fan or the lamp is on, turn it off."
        found = [each for each in found if each.holds]
    names = tuple(name for each in found for name in each.names)
    return Verdict(holds != condition.denied, names, tuple(n for x in found for n in x.failing))


def verdict_on_all(condition: Condition, scene: Scene) -> Verdict | None:
    """Like `verdict`, but "until the windows are shut" is of every one."""
    subject = tuple(
        replace(each, every=True) if condition.is_of_each and each.plural else each
        for each in condition.subject
    )
    return verdict(replace(condition, subject=subject), scene)


def split_subject(condition: Condition, result: Verdict) -> tuple[Names, Names] | None:
    """Returns the things that meet "if they are dirty" and the others, if there are both."""
    met = tuple(name for name in result.names if name not in result.failing)
    if not (condition.is_of_each and met and result.failing):
        return None
    return (result.failing, met) if condition.denied else (met, result.failing)


def for_some(branch: Branch, met: Names, failing: Names, scene: Scene) -> tuple[Node, ...] | None:
    """Returns a branch's orders for the things that are `met` alone.

    None if the orders are about other things, or if an "otherwise" would have to be done too.
    """
    first = branch.then[0] if branch.then else None
    if branch.otherwise or not isinstance(first, Frame) or first.negated:
        return None
    groups = (first.objects, *(relation.group for relation in first.relations))
    things = [each for group in groups for each in group]
    if first.objects and all(x.words and {*met}.isdisjoint(scene.named(x)) for x in things):
        return None
    return tuple(_without(x, failing, scene) if isinstance(x, Frame) else x for x in branch.then)


def _without(frame: Frame, names: Names, scene: Scene) -> Frame:
    """Takes the `names` out of a frame's objects, unless that would leave it none."""
    kept = []
    for each in frame.objects:
        named = {*scene.named(each)} if each.words else set()
        if named.isdisjoint(names):
            kept.append(each)
        elif not named.issubset(names):
            others = Description(each.text, each.words[-1:], plural=True, names=names)
            kept.append(replace(each, exceptions=(*each.exceptions, others)))
    return replace(frame, objects=tuple(kept) or frame.objects)


def _of_subject(subject: Description, condition: Condition, scene: Scene) -> Verdict | None:
    names = scene.named(subject)
    if not names and (condition.state or not _is_known(subject, scene)):
        return None
    truths = _truths(names, condition, scene)
    if None in truths.values():
        return None
    met = tuple(name for name in names if truths[name] != condition.negated)
    needs_all = subject.every and "any" not in subject.text
    holds = len(met) == len(names) > 0 if needs_all else bool(met)
    return Verdict(holds, met or names, tuple(name for name in names if name not in met))


def _truths(names: Names, condition: Condition, scene: Scene) -> dict[str, bool | None]:
    """Whether each thing meets the condition. A room that marks one as dirty would mark all."""
    if condition.relation:
        return {name: scene.stands_in(name, condition.relation) for name in names}
    if not condition.state:
        return dict.fromkeys(names, True)
    truths = {name: scene.is_in_state(name, condition.state) for name in names}
    shown = {*truths.values()} - {None}
    unmarked = not shown.pop() if len(shown) == 1 else None
    return {name: unmarked if truth is None else truth for name, truth in truths.items()}


def _is_known(description: Description, scene: Scene) -> bool:
    """Whether the room would show such a thing if it had one."""
    head = description.words[-1:]
    is_kind = bool(head) and (head in FLOORS or w.is_noun(head[0]))
    return is_kind or bool(scene.named(description) or scene.substances(description))
