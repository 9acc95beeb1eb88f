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
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text.english.grammar import NEGATIONS, unnegated

Floats = NDArray[np.float32]


class Scores(NamedTuple):
    """What a network gives for some sentences, whose tokens are laid end to end."""

    probabilities: dict[str, Floats]  # [sentences, labels], by vocabulary id
    verbs: Floats | None = None  # [tokens] the probability of naming an action
    phrases: Floats | None = None  # [tokens, tags] logits


class Verb(NamedTuple):
    position: int
    action: str
    confidence: float
    negated: bool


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
            ruled = [
                verb
                for verb in _found_by_rule(sentence, names, encoding.lexicon)
                if encoding.open_actions or verb.action in known
            ]
            answers = (labels[kind][row] for kind in KINDS)
            verbs[row] = _negate(sentence, verbs[row], ruled, encoding.lexicon, *answers)

    phrases = None
    if scores.phrases is not None:
        is_verb = np.zeros(len(words), np.bool_)
        found = zip(offsets, verbs, strict=False)
        is_verb[[start + verb.position for start, each in found for verb in each]] = True
        phrases = from_tags(scores.phrases, is_verb, rows)
    return Readings(tokens, labels, scores.probabilities, verbs, phrases, starts)


def _found_by_rule(tokens: list[str], names: Sequence[str], lexicon: Lexicon) -> list[Verb]:
    """The verbs of "do not stir" and of "do not forget to stir"."""
    reminded = [
        position
        for position in range(2, len(tokens))
        if tokens[position - 2 : position] == ["forget", "to"] and lexicon.lemma(tokens[position])
    ]
    forbidden = lexicon.find_forbidden(tokens)
    return [Verb(p, names[p], 1.0, negated=p in forbidden) for p in {*forbidden, *reminded}]


def _negate(
    tokens: Sequence[str],
    tagged: list[Verb],
    ruled: list[Verb],
    lexicon: Lexicon,
    actions: set[str],
    states: set[str],
) -> list[Verb]:
    """All the verbs. What the negated ones would do is taken out of `actions` and `states`.

    Rules decide this: few labelled sentences say "do not", and to miss one reverses its meaning.
    """
    forbidden = [verb for verb in ruled if verb.negated]
    by_position = {verb.position: verb for verb in (*ruled, *tagged)}
    done = [by_position[position] for position in unnegated(tokens, by_position)]
    undone = set(by_position.values()).difference(done)
    actions -= {verb.action for verb in undone}
    actions |= {verb.action for verb in done}
    if undone and not actions:
        states.clear()
    positions = {verb.position for verb in (*done, *undone)}
    caused, prevented = (
        {state for verb in each for state in lexicon.effects(tokens, verb.position, positions)}
        for each in (done, undone)
    )
    states -= prevented - caused
    return sorted(done + forbidden)
