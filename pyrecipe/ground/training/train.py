"""Trains a grounding model's parameters on demonstrations and goals."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from pyrecipe.errors import InputError
from pyrecipe.ground.decoding.beam_search import BeamSearch
from pyrecipe.ground.decoding.rerank import index_terms
from pyrecipe.ground.semantics.parameters import Exemplar, Method, Parameters
from pyrecipe.ground.semantics.task_parser import parse_task, verbs_of
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.training import induction
from pyrecipe.ground.training.crf import decisions, fit_weights
from pyrecipe.ground.training.induction import Example
from pyrecipe.ground.training.preferences import fit_preferences
from pyrecipe.ground.world.goals import KindGoal, LiteralGoal
from pyrecipe.ground.world.planner import Objective, Planner
from pyrecipe.ground.world.preferences import Preferences

ROUNDS = 2


def learn(
    tasks: Sequence[Task], method: Method, report: Callable[[str], None] = lambda _: None
) -> Parameters:
    """Trains on tasks that have actions, a goal or both. It is deterministic.

    Goals of kinds train a goal model. A goal of literals is planned, and its plan then teaches
    words as a demonstration does, but no habits.
    """
    shown = [task for task in tasks if task.actions or not task.goal]
    unshown = [task for task in tasks if not task.actions and isinstance(task.goal, LiteralGoal)]
    goals = [(task, task.goal) for task in tasks if isinstance(task.goal, KindGoal)]
    if not (shown or unshown or method.goals):
        raise InputError(f"{tasks[0].place}: has only a goal, and learning goals is switched off")
    parameters = Parameters(method, weights=fit_weights([], method.extra_features))
    if shown or unshown:
        parameters = _from_plans(shown, [*map(_planned, unshown)], method, report)
    if goals and method.goals:
        from pyrecipe.ground.training.goals import learn_goals  # Imports torch.

        parameters = replace(parameters, goal_model=learn_goals(goals, report))
    return parameters


def _planned(task: Task) -> Task:
    """Returns the task with the planner's actions for its goal."""
    assert isinstance(task.goal, LiteralGoal)
    plan = Planner(task.world, Preferences({})).plan(task.state, Objective(task.goal.literals))
    if plan is None:
        raise InputError(f"{task.place}: no plan in its room reaches its goal")
    return replace(task, actions=tuple(action.text for action in plan.actions))


def _from_plans(
    shown: list[Task], planned: list[Task], method: Method, report: Callable[[str], None]
) -> Parameters:
    """Induces the lexicon, then fits preferences and weights in turn."""
    demonstrations = shown + planned
    examples = [
        Example(task, parse_task(task), task.replay(check=False)) for task in demonstrations
    ]
    peoples = examples[: len(shown)]
    report(f"Inducing the lexicon from {len(examples):,} demonstrations")
    parameters = Parameters(
        method,
        weights=fit_weights([], method.extra_features),
        lexicon=induction.anchored_lexicon(examples) if method.anchored else {},
        translations=induction.translations(examples),
        priors=induction.postcondition_priors(examples),
        usage=induction.usage(examples) if method.extra_features else {},
        verbs=frozenset(verb for task in demonstrations for verb in verbs_of(task)),
        texts=frozenset(map(Task.text_fingerprint, demonstrations)),
    )
    for number in range(1, ROUNDS + 1):
        report(f"Fitting, round {number} of {ROUNDS}")
        if method.habits:
            parameters = replace(parameters, preferences=fit_preferences(peoples, parameters))
        data = [decision for each in examples for decision in decisions(each, parameters)]
        parameters = replace(parameters, weights=fit_weights(data, method.extra_features))
    if method.retrieval:
        exemplars = tuple(_exemplar(example, parameters) for example in peoples)
        parameters = replace(parameters, exemplars=exemplars)
    return parameters


def _exemplar(example: Example, parameters: Parameters) -> Exemplar:
    planned = BeamSearch(example.task, example.nodes, parameters).beam(1)[0].actions
    return Exemplar(index_terms(example.task.text, planned), example.task.actions)
