"""From a network's scores to each sentence's labels."""

from collections.abc import Sequence
from itertools import chain, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrecipe.actions.data.examples import KINDS
from pyrecipe.actions.data.features import Encoding, Tokens
from pyrecipe.actions.data.span_tags import (
    ACTION,
    DETAIL,
    FOOD,
    NONE,
    TOOL,
    Integers,
    Markup,
    Phrase,
    Phrases,
    from_tags,
    step_to,
)
from pyrecipe.actions.data.vocabulary import UNK
from pyrecipe.actions.decoding.negation import Verb, apply_negation
from pyrecipe.text.english.grammar import NEGATIONS

Floats = NDArray[np.float32]


class Scores(NamedTuple):
    """What a network gives for some sentences, whose tokens are laid end to end."""

    probabilities: dict[str, Floats]  # [sentences, labels], by vocabulary id
    verbs: Floats | None = None  # [tokens] the probability of naming an action
    phrases: Floats | None = None  # [tokens, tags] logits


class Readings(NamedTuple):
    """What a model makes of some sentences."""

    tokens: list[list[str]]  # folded, and with slips put right
    labels: dict[str, list[set[str]]]
    probabilities: dict[str, Floats]
    verbs: list[list[Verb]]  # in order
    phrases: Phrases | None  # with a phrase of the kind ACTION for each verb
    starts: Integers  # [sentences] of their tokens, as `phrases` counts them

    def markups(self, roles: Sequence[str]) -> list[Markup]:
        """Each sentence's phrases, as training takes them."""
        found: list[list[Phrase]] = [[] for _ in self.tokens]
        if self.phrases is not None:
            starts, names = self.phrases.starts, [*roles, ""]
            rows = np.searchsorted(self.starts, starts, "right") - 1
            done = [[verb.position for verb in verbs if not verb.negated] for verbs in self.verbs]
            columns = np.column_stack([rows, self.starts[rows], *self.phrases]).tolist()
            for row, first, start, end, kind, role, owner in columns:
                verb = NONE if owner == NONE else int(starts[owner]) - first
                step = step_to(verb, start - first, done[row])
                found[row].append(Phrase(start - first, end - first, kind, names[role], step))
        judged = (ACTION, FOOD, TOOL, DETAIL) if roles else (ACTION, FOOD, TOOL)
        return [Markup(judged, tuple(phrases)) for phrases in found]


def interpret(
    sentences: Sequence[Tokens], scores: Scores, encoding: Encoding, threshold: float
) -> Readings:
    labels: dict[str, list[set[str]]] = {kind: [set() for _ in sentences] for kind in KINDS}
    for kind, vocabulary in encoding.labels.items():
        for row, label in np.argwhere(scores.probabilities[kind] > threshold).tolist():
            if label != UNK:
                labels[kind][row].add(vocabulary.name(label))

    words = encoding.words(list(chain.from_iterable(sentences)))
    lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
    starts = lengths.cumsum() - lengths
    offsets, flat = [*starts.tolist(), len(words)], list(map(attrgetter("token"), words))
    tokens = [flat[start:end] for start, end in pairwise(offsets)]
    verbs: list[list[Verb]] = [[] for _ in sentences]
    if scores.verbs is None:
        return Readings(tokens, labels, scores.probabilities, verbs, None, starts)

    rows = np.repeat(np.arange(len(sentences)), lengths)
    tagged = np.flatnonzero(scores.verbs > threshold)
    known = encoding.labels["actions"]
    for index, row, confidence in zip(
        tagged.tolist(), rows[tagged].tolist(), scores.verbs[tagged].tolist(), strict=True
    ):
        action = words[index].action
        if action in known or (encoding.open_actions and action.isalpha()):
            labels["actions"][row].add(action)
            verbs[row].append(Verb(index - offsets[row], action, confidence, False))
    for row, sentence in enumerate(tokens):
        if not NEGATIONS.isdisjoint(sentence):
            names = [word.action for word in words[offsets[row] : offsets[row + 1]]]
            answers = (labels[kind][row] for kind in KINDS)
            verbs[row] = apply_negation(sentence, names, verbs[row], encoding, *answers)

    phrases = None
    if scores.phrases is not None:
        is_verb = np.zeros(len(words), np.bool_)
        found = zip(offsets, verbs, strict=False)
        is_verb[[start + verb.position for start, each in found for verb in each]] = True
        phrases = from_tags(scores.phrases, is_verb, rows)
    return Readings(tokens, labels, scores.probabilities, verbs, phrases, starts)
