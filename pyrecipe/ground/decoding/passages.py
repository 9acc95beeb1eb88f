"""Grounds several clauses, or one, as a single goal, where that beats reading them by rule."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, takewhile

from pyrecipe.ground.decoding.candidates import CLOSE, Step
from pyrecipe.ground.goals.model import GoalModel
from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.frames import Frame, Node
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.semantics.explanations import ignoring
from pyrecipe.ground.semantics.learned_forms import PassageReader, is_plain
from pyrecipe.ground.world.domain import CORNELL, Domain
from pyrecipe.ground.world.kinds import name_words
from pyrecipe.ground.world.pddl import Atom
from pyrecipe.ground.world.planner import Planner

MAX_CLAUSES = 7  # in one goal's description
_READINGS = 3  # that are planned or named
_EXPRESSIBLE = frozenset(["on", "in", "grasping", "near", "running", *w.STATE_OF_WORD.values()])


def leading_passages(todo: Sequence[Node]) -> list[tuple[Frame, ...]]:
    """Returns the runs of clauses at the start that may be one goal: all plain ones, or one."""
    frames = (node if isinstance(node, Frame) else Frame("") for node in todo[: MAX_CLAUSES + 1])
    plain = tuple(takewhile(is_plain, frames))
    following = todo[len(plain) : len(plain) + 1]
    if any(isinstance(node, Frame) and node.is_fallback for node in following):
        plain = plain[:-1]
    return [plain] * (1 < len(plain) <= MAX_CLAUSES) + [plain[:1]] * bool(plain)


def learned_step(
    frames: Sequence[Frame], scene: Scene, planner: Planner, models: Iterable[GoalModel]
) -> Step | None:
    """Returns the step for the passage's likeliest goal that has a plan, by the first model."""
    for model in models:
        readings = list(islice(PassageReader(frames, scene, model).readings(), _READINGS))
        for number, (form, stand_ins, ignored) in enumerate(readings, 1):
            if plan := planner.plan(scene.state, form.objective):
                close = (x.form for x in readings[number:] if x.form.score > form.score - CLOSE)
                total = sum(math.exp(each.form.score) for each in readings[number - 1 :])
                return Step(
                    ", ".join(dict.fromkeys(frame.text for frame in frames)),
                    plan,
                    scene.focus.after(*(choice.objects for choice in form.binding.values())),
                    form.objective,
                    form,
                    log_probability=form.score - math.log(total),
                    note="; ".join(filter(None, (*stand_ins, ignoring(ignored)))),
                    alternatives=tuple(
                        {x.objective.goal: 0 for x in close if x.objective != form.objective}
                    ),
                )
    return None


def is_settled(by_rule: Sequence[Step], domain: Domain, *, is_taught: bool) -> bool:
    """Whether the rules' steps for a passage stand, whatever the goal model makes of it.

    They do if they are whole, and either do something that no learned goal can say, or were
    `taught` by demonstrations, which know the user's rooms better. In Cornell's rooms, which are
    unlike ALFRED's, any taught plan stands.
    """
    if any(step.reasons for step in by_rule):
        return is_taught and domain.name == CORNELL and all(step.form for step in by_rule)
    asked = (literal for step in by_rule for literal in step.objective.goal)
    is_beyond = any(
        atom[0] not in (_EXPRESSIBLE if true else ("grasping",)) for true, atom in asked
    )
    return is_taught or is_beyond


def improves_on(learned: Step, by_rule: Sequence[Step]) -> bool:
    """Whether the rules' steps for the same clauses are refused, or miss the learned goal."""
    if any(step.reasons for step in by_rule):
        return True
    asked = [literal for step in by_rule for literal in step.objective.goal]
    handled = {atom[1] for _, atom in asked}
    reached = _by_sort(atom for atom in by_rule[-1].plan.state if atom[1] in handled)
    return not _by_sort(atom for _, atom in learned.objective.goal) <= reached


def with_rival(learned: Step, by_rule: Sequence[Step]) -> Step:
    """Names the rules' reading as a close one, if it is whole and takes only other objects."""
    goal = tuple(dict.fromkeys(literal for step in by_rule for literal in step.objective.goal))
    shapes = ([atom[0] for _, atom in each] for each in (goal, learned.objective.goal))
    if any(step.reasons for step in by_rule) or sorted(next(shapes)) != sorted(next(shapes)):
        return learned
    return learned._replace(alternatives=tuple(dict.fromkeys((goal, *learned.alternatives))))


def _by_sort(atoms: Iterable[Atom]) -> Counter[tuple[object, ...]]:
    """Counts atoms without their objects' numbers and colours, of which goals teach nothing."""
    return Counter(
        (predicate, *(frozenset(name_words(name)) - w.COLOURS for name in terms))
        for predicate, *terms in atoms
    )
