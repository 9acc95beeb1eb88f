"""Whether a condition holds in a scene."""

from typing import NamedTuple

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.frames import Condition, Description
from pyrecipe.ground.parsing.references import FLOORS, Names, Scene


class Verdict(NamedTuple):
    holds: bool
    names: Names  # what "them" means next: the things that meet the condition, or else all tried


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
    return Verdict(holds != condition.denied, tuple(n for each in found for n in each.names))


def _of_subject(subject: Description, condition: Condition, scene: Scene) -> Verdict | None:
    names = scene.named(subject)
    if not names and (condition.state or not _is_known(subject, scene)):
        return None
    if condition.state and any(scene.is_in_state(n, condition.state) is None for n in names):
        return None
    met = tuple(name for name in names if _meets(name, condition, scene) != condition.negated)
    needs_all = subject.every and "any" not in subject.text
    return Verdict(len(met) == len(names) > 0 if needs_all else bool(met), met or names)


def _meets(name: str, condition: Condition, scene: Scene) -> bool:
    if condition.relation:
        return scene.stands_in(name, condition.relation)
    return not condition.state or bool(scene.is_in_state(name, condition.state))


def _is_known(description: Description, scene: Scene) -> bool:
    """Whether the room would show such a thing if it had one."""
    head = description.words[-1:]
    is_kind = bool(head) and (head in FLOORS or w.is_noun(head[0]))
    return is_kind or bool(scene.named(description) or scene.substances(description))
