"""From demonstrations to a model's knowledge."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from pyrecipe.ground.decoding.beam_search import Search
from pyrecipe.ground.decoding.rerank import cues
from pyrecipe.ground.semantics.parameters import Knowledge, Memory, Method
from pyrecipe.ground.semantics.task_text import parse, text_key, verbs_of
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.training import induction
from pyrecipe.ground.training.crf import decisions, fit_weights
from pyrecipe.ground.training.induction import Example
from pyrecipe.ground.training.preferences import fit_habits

ROUNDS = 2


def learn(
    demonstrations: Sequence[Task], method: Method, report: Callable[[str], None] = lambda _: None
) -> Knowledge:
    """Deterministic: the same demonstrations give the same knowledge."""
    examples = [Example(task, parse(task), task.replay(check=False)) for task in demonstrations]
    report(f"Inducing the lexicon from {len(examples):,} demonstrations")
    knowledge = Knowledge(
        method,
        weights=fit_weights([], method.extra_features),
        lexicon=induction.anchored_lexicon(examples) if method.anchored else {},
        translations=induction.translations(examples),
        priors=induction.postcondition_priors(examples),
        usage=induction.usage(examples) if method.extra_features else {},
        verbs=frozenset(verb for task in demonstrations for verb in verbs_of(task)),
        texts=frozenset(map(text_key, demonstrations)),
    )
    for number in range(1, ROUNDS + 1):
        report(f"Fitting, round {number} of {ROUNDS}")
        if method.habits:
            knowledge = replace(knowledge, habits=fit_habits(examples, knowledge))
        data = [decision for each in examples for decision in decisions(each, knowledge)]
        knowledge = replace(knowledge, weights=fit_weights(data, method.extra_features))
    if method.retrieval:
        knowledge = replace(knowledge, memories=tuple(_memory(x, knowledge) for x in examples))
    return knowledge


def _memory(example: Example, knowledge: Knowledge) -> Memory:
    planned = Search(example.task, example.nodes, knowledge).beam(1)[0].actions
    return Memory(cues(example.task.text, planned), example.task.actions)
