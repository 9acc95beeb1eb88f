"""A grounded paragraph as the record that `ground run` writes."""

from typing import Any

from pyrecipe.ground.decoding.beam_search import Path
from pyrecipe.ground.decoding.candidates import Step
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.world.pddl import Literal

Record = dict[str, Any]


def record(task: Task, path: Path) -> Record:
    spell = task.world.spelling.literal
    clauses = [_clause(task, step) for step in path.steps]
    reasons = [f'"{each["text"]}": {each["reason"]}' for each in clauses if "reason" in each]
    if not path.steps:
        reasons = ["the text has no instruction"]
    result: Record = {
        "id": task.id,
        "actions": list(path.actions),
        "postconditions": list(map(spell, postconditions(path))),
        "complete": not reasons,
    }
    return result | ({"reason": "; ".join(reasons)} if reasons else {}) | {"clauses": clauses}


def postconditions(path: Path) -> list[Literal]:
    """What the clauses ask for, less what later steps undo: all of it holds after the plan."""
    asked = dict.fromkeys(literal for step in path.steps for literal in step.aim.goal)
    return [literal for literal in asked if (literal[1] in path.state) == literal[0]]


def kept(task: Task, path: Path) -> list[Literal]:
    """What the prohibitions keep as it was, as far as a final state can show it."""
    limits = [step.limits for step in path.steps]
    spared = {name for each in limits for name in each.objects}
    found = {(not positive, atom) for each in limits for positive, atom in each.literals}
    found |= {(True, atom) for atom in task.state if atom[1] in spared}
    return sorted(x for x in found if (x[1] in task.state) == (x[1] in path.state) == x[0])


def _clause(task: Task, step: Step) -> Record:
    spell = task.world.spelling.literal
    choices = step.form.binding.values() if step.form else ()
    clause: Record = {
        "text": step.text,
        "objects": {d.text: list(names) for choice in choices for d, names in choice.meant},
        "postconditions": list(map(spell, step.aim.goal)),
        "actions": [action.text for action in step.plan.actions],
    }
    if step.form:
        clause["source"] = step.form.entry.source
    if step.note:
        clause["note"] = step.note
    if step.problems:
        clause["reason"] = ", and ".join(step.problems)
    return clause
