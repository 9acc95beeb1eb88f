"""Reranks the beam by minimum Bayes risk, with similar demonstrations as references."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import nlargest

from pyrecipe.errors import InputError
from pyrecipe.ground.decoding.beam_search import Hypothesis
from pyrecipe.ground.metrics import Outcome, agreement, outcome
from pyrecipe.ground.semantics.parameters import Exemplar
from pyrecipe.ground.tasks import Task
from pyrecipe.text.tokens import tokenize

NEIGHBOURS = 20
_OWN_SHARE = 0.02  # of the expectation, for the beam's hypotheses: they settle near ties


def index_terms(text: str, actions: Iterable[str] = ()) -> tuple[str, ...]:
    """Returns the terms that a task is retrieved by: its words, and its actions for synonyms."""
    return tuple(dict.fromkeys([*filter(str.isalpha, tokenize(text)), *actions]))


class ExemplarIndex:
    """An inverted index of exemplars, ranked by cosine similarity with IDF weights."""

    def __init__(self, exemplars: Sequence[Exemplar]) -> None:
        self._exemplars = exemplars
        self._postings: dict[str, list[int]] = {}
        for number, exemplar in enumerate(exemplars):
            for term in exemplar.index_terms:
                self._postings.setdefault(term, []).append(number)
        total = len(exemplars) + 1
        self._weight = {c: math.log(total / len(own)) ** 2 for c, own in self._postings.items()}
        self._norms = [
            math.sqrt(sum(map(self._weight.__getitem__, m.index_terms))) for m in exemplars
        ]

    def nearest(self, task: Task, query: Iterable[str], count: int) -> list[tuple[float, Outcome]]:
        """Returns the most similar demonstrations, replayed in the task's room, with weights."""
        overlap = Counter[int]()
        for term in query:
            overlap.update(dict.fromkeys(self._postings.get(term, ()), self._weight.get(term, 0.0)))
        scored = ((value / self._norms[number], number) for number, value in overlap.items())
        best = nlargest(count, scored)
        found = ((weight, replayed(task, self._exemplars[at].actions)) for weight, at in best)
        return [(weight, each) for weight, each in found if each]


def replayed(task: Task, demonstrated: Sequence[str]) -> Outcome | None:
    """Replays a demonstration in the task's room, without its actions on absent objects."""
    actions = [action for action in demonstrated if _is_possible(task, action)]
    # If most of it is lost, it was in another kind of room.
    return outcome(task, actions) if 2 * len(actions) > len(demonstrated) else None


def minimum_bayes_risk(
    task: Task, hypotheses: Sequence[Hypothesis], index: ExemplarIndex
) -> Hypothesis:
    """Returns the hypothesis with the best expected score, of those as complete as the first."""
    hypotheses = [each for each in hypotheses if each.problems <= hypotheses[0].problems]
    if len(hypotheses) == 1:
        return hypotheses[0]
    outcomes = [outcome(task, each.actions, each.state) for each in hypotheses]
    own = [(math.exp(h.score), each) for h, each in zip(hypotheses, outcomes, strict=True)]
    near = index.nearest(task, index_terms(task.text, hypotheses[0].actions), NEIGHBOURS)
    references = _scaled(own, _OWN_SHARE) + _scaled(near, 1 - _OWN_SHARE)
    return hypotheses[outcomes.index(consensus(outcomes, references))]


def consensus(options: Sequence[Outcome], references: Sequence[tuple[float, Outcome]]) -> Outcome:
    """Returns the option with the highest weighted agreement with the references."""
    return max(options, key=lambda x: sum(weight * agreement(x, y) for weight, y in references))


def _scaled(weighted: list[tuple[float, Outcome]], total: float) -> list[tuple[float, Outcome]]:
    mass = sum(weight for weight, _ in weighted) or 1.0
    return [(total * weight / mass, each) for weight, each in weighted]


def _is_possible(task: Task, action: str) -> bool:
    try:
        task.world.read_action(action)
    except InputError:
        return False
    return True
