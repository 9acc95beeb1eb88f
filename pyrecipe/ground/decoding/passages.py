"""Scores the readings of a passage as one goal against the rules' reading of its clauses."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from pyrecipe.ground.decoding.candidates import CLOSE, Step
from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.frames import Frame, Node
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.semantics.learned_forms import Reading, is_plain
from pyrecipe.ground.semantics.parameters import Features, Parameters
from pyrecipe.ground.world.domain import CORNELL, Domain
from pyrecipe.ground.world.kinds import name_words
from pyrecipe.ground.world.means_ends import Goal
from pyrecipe.ground.world.pddl import Atom
from pyrecipe.ground.world.planner import Planner

MAX_CLAUSES = 7  # in one goal's description
_ALTERNATIVES = 3  # that are named
_EXPRESSIBLE = frozenset(["on", "in", "grasping", "near", "running", *w.STATE_OF_WORD.values()])
_CHANGES = {"on": "place", "in": "place", "grasping": "grasping", "running": "running"}


def leading_passages(todo: Sequence[Node]) -> list[tuple[Frame, ...]]:
    """Returns the runs of clauses at the start that may be one goal: all plain ones, or one."""
    frames = (node if isinstance(node, Frame) else Frame("") for node in todo[: MAX_CLAUSES + 1])
    plain = tuple(takewhile(is_plain, frames))
    following = todo[len(plain) : len(plain) + 1]
    if any(isinstance(node, Frame) and node.is_fallback for node in following):
        plain = plain[:-1]
    return [plain] * (1 < len(plain) <= MAX_CLAUSES) + [plain[:1]] * bool(plain)


def learned_steps(
    frames: Sequence[Frame],
    readings: Sequence[Reading],
    by_rule: Sequence[Step],
    scene: Scene,
    planner: Planner,
    parameters: Parameters,
    least: float = 0.0,
) -> Iterator[Step]:
    """Yields a step for each reading that has a plan and scores above `least`, the best first.

    The rules' steps for the same clauses score 0. They stand for any reading that they reach.
    """
    scored = []
    for reading in readings:
        changes = _changes(reading.form.objective.goal, by_rule)
        form = reading.form._replace(parts=(*reading.form.parts, changes))
        if changes.get("only other objects") and not reading.is_familiar:
            continue  # The network knows no more of these objects than the rules do.
        if changes and (score := parameters.score_passage(form.features)) > least:
            scored.append(reading._replace(form=form._replace(score=score)))
    scored.sort(key=lambda reading: -reading.form.score)
    for number, (form, probability, _, note) in enumerate(scored, 1):
        if plan := planner.plan(scene.state, form.objective):
            close = [
                each.form.objective.goal
                for each in scored[number:]
                if math.log(probability / each.probability) < CLOSE
            ]
            rivals = dict.fromkeys(_other_objects(form.objective.goal, by_rule) + close)
            yield Step(
                ", ".join(dict.fromkeys(frame.text for frame in frames)),
                plan,
                scene.focus.after(*(choice.objects for choice in form.binding.values())),
                form.objective,
                form,
                note=note,
                alternatives=tuple(x for x in rivals if x != form.objective.goal)[:_ALTERNATIVES],
            )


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


def _changes(goal: Goal, by_rule: Sequence[Step]) -> Features:
    """Returns the features of how a goal differs from the rules' steps; none if they reach it."""
    if any(step.reasons for step in by_rule):
        return {"rules refuse": 1.0}
    final = by_rule[-1].plan.state
    asked = {atom for step in by_rule for true, atom in step.objective.goal if true}
    handled = {name for atom in asked for name in atom[1:]}
    wanted = _by_sort(atom for _, atom in goal)
    added = wanted - _by_sort(atom for atom in final if atom[1] in handled)
    if not added:
        return {}
    dropped = _by_sort(asked & final) - wanted
    features = {f"adds {_CHANGES.get(str(key[0]), 'state')}": 1.0 for key in added}
    features |= {f"drops {_CHANGES.get(str(key[0]), 'state')}": 1.0 for key in dropped}
    features["leaves a thing alone"] = float(not {x[1] for x in dropped} <= {x[1] for x in wanted})
    features["only other objects"] = float(bool(_other_objects(goal, by_rule)))
    features["rules have a note"] = float(any(step.note for step in by_rule))
    features["rules see two readings"] = float(any(step.alternatives for step in by_rule))
    return features


def _other_objects(goal: Goal, by_rule: Sequence[Step]) -> list[Goal]:
    """Returns the rules' goal, if it is whole and differs from `goal` only in its objects."""
    own = tuple(dict.fromkeys(literal for step in by_rule for literal in step.objective.goal))
    ours, theirs = (sorted(atom[0] for _, atom in each) for each in (goal, own))
    return [own] if ours == theirs and not any(step.reasons for step in by_rule) else []


def _by_sort(atoms: Iterable[Atom]) -> Counter[tuple[object, ...]]:
    """Counts atoms without their objects' numbers and colours, of which goals teach nothing."""
    return Counter(
        (predicate, *(frozenset(name_words(name)) - w.COLOURS for name in terms))
        for predicate, *terms in atoms
    )
