"""Turns a hypothesis into the record that `ground run` writes."""

from typing import Any

from pyrecipe.ground.decoding.beam_search import Hypothesis
from pyrecipe.ground.decoding.candidates import Step
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.world.pddl import Literal

Record = dict[str, Any]


def record(task: Task, hypothesis: Hypothesis, *, partial: bool = False) -> Record:
    """Builds a task's record: its actions, postconditions, clauses and any reason for failing.

    A clause that is not understood may forbid the others, so only a `partial` record has them done.
    """
    spell = task.world.notation.literal
    clauses = [_clause(task, step) for step in hypothesis.steps]
    reasons = [f'"{each["text"]}": {each["reason"]}' for each in clauses if "reason" in each]
    if not hypothesis.steps:
        reasons = ["the text has no instruction"]
    if reasons and not partial:
        hypothesis = hypothesis._replace(steps=())
        clauses = [clause | {"actions": []} for clause in clauses if clause["text"]]
    return {
        "id": task.id,
        "actions": list(hypothesis.actions),
        "postconditions": list(map(spell, postconditions(hypothesis))),
        "complete": not reasons,
        "reason": "; ".join(reasons) or None,
        "clauses": clauses,
    }


def postconditions(hypothesis: Hypothesis) -> list[Literal]:
    """Returns the literals that the clauses ask for and that still hold after the plan."""
    asked = dict.fromkeys(literal for step in hypothesis.steps for literal in step.objective.goal)
    return [literal for literal in asked if (literal[1] in hypothesis.state) == literal[0]]


def preserved_literals(task: Task, hypothesis: Hypothesis) -> list[Literal]:
    """Returns the literals that prohibitions protect and that hold before and after the plan."""
    constraints = [step.constraints for step in hypothesis.steps]
    spared = {name for each in constraints for name in each.objects}
    found = {(not positive, atom) for each in constraints for positive, atom in each.literals}
    found |= {(True, atom) for atom in task.state if atom[1] in spared}
    return sorted(x for x in found if (x[1] in task.state) == (x[1] in hypothesis.state) == x[0])


def _clause(task: Task, step: Step) -> Record:
    spell = task.world.notation.literal
    choices = step.form.binding.values() if step.form else ()
    clause: Record = {
        "text": step.text,
        "objects": {d.text: list(names) for choice in choices for d, names in choice.referents},
        "postconditions": list(map(spell, step.objective.goal)),
        "actions": [action.text for action in step.plan.actions],
    }
    if step.form:
        clause["source"] = step.form.entry.source
    notes = [step.note] * bool(step.note)
    if step.alternatives:
        clause["alternatives"] = [list(map(spell, goal)) for goal in step.alternatives]
        notes.append(f"could also mean {' or '.join(map(', '.join, clause['alternatives']))}")
    if notes:
        clause["note"] = "; ".join(notes)
    if step.reasons:
        clause["reason"] = ", and ".join(step.reasons)
    return clause
