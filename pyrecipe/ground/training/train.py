"""Trains a grounding model's parameters on demonstrations."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from pyrecipe.ground.decoding.beam_search import BeamSearch
from pyrecipe.ground.decoding.rerank import index_terms
from pyrecipe.ground.semantics.parameters import Exemplar, Method, Parameters
from pyrecipe.ground.semantics.task_parser import parse_task, verbs_of
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.training import induction
from pyrecipe.ground.training.crf import decisions, fit_weights
from pyrecipe.ground.training.induction import Example
from pyrecipe.ground.training.preferences import fit_preferences

ROUNDS = 2


def learn(
    demonstrations: Sequence[Task], method: Method, report: Callable[[str], None] = lambda _: None
) -> Parameters:
    """Induces the lexicon, then fits preferences and weights in turn. It is deterministic."""
    examples = [
        Example(task, parse_task(task), task.replay(check=False)) for task in demonstrations
    ]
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
            parameters = replace(parameters, preferences=fit_preferences(examples, parameters))
        data = [decision for each in examples for decision in decisions(each, parameters)]
        parameters = replace(parameters, weights=fit_weights(data, method.extra_features))
    if method.retrieval:
        exemplars = tuple(_exemplar(example, parameters) for example in examples)
        parameters = replace(parameters, exemplars=exemplars)
    return parameters


def _exemplar(example: Example, parameters: Parameters) -> Exemplar:
    planned = BeamSearch(example.task, example.nodes, parameters).beam(1)[0].actions
    return Exemplar(index_terms(example.task.text, planned), example.task.actions)
