"""From demonstrations to a model's knowledge."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from pyrecipe.ground import induction
from pyrecipe.ground.crf import decisions, fit_weights
from pyrecipe.ground.imitation import fit_habits
from pyrecipe.ground.induction import Example
from pyrecipe.ground.knowledge import Knowledge, Method
from pyrecipe.ground.language.frames import frames_of
from pyrecipe.ground.reading import parse
from pyrecipe.ground.tasks import Task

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
        verbs=frozenset(frame.verb for each in examples for frame in frames_of(each.nodes)),
    )
    for number in range(1, ROUNDS + 1):
        report(f"Fitting, round {number} of {ROUNDS}")
        if method.habits:
            knowledge = replace(knowledge, habits=fit_habits(examples, knowledge))
        data = [decision for each in examples for decision in decisions(each, knowledge)]
        knowledge = replace(knowledge, weights=fit_weights(data, method.extra_features))
    return knowledge
