"""Decodes a network's scores into each sentence's labels, verbs and phrases."""

from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple, Protocol

import numpy as np

from pyrecipe.actions.data.features import Encoded, Encoding, Tokens, Word
from pyrecipe.actions.data.span_tags import (
    ACTION,
    DETAIL,
    FOOD,
    NONE,
    TOOL,
    Integers,
    Phrase,
    Phrases,
    SpanLabels,
    from_tags,
)
from pyrecipe.actions.data.vocabulary import UNK
from pyrecipe.actions.decoding.negation import Verb, apply_negation
from pyrecipe.actions.decoding.scores import Floats, Scores
from pyrecipe.text.english.negation_cues import NEGATIONS
from pyrecipe.text.label_keys import KINDS

LabelSets = dict[str, list[set[str]]]  # for each kind of label, those of each sentence


class Decoded(NamedTuple):
    """A model's answers for some sentences. Each list has an item for each sentence."""

    tokens: list[list[str]]  # folded, and with typos corrected
    labels: LabelSets
    probabilities: dict[str, Floats]
    verbs: list[list[Verb]]  # in order
    phrases: list[list[Phrase]] | None  # in order, with one of the kind ACTION for each verb
    has_roles: bool

    def span_labels(self, row: int) -> SpanLabels | None:
        """Returns a sentence's phrases as a labelled example has them, without negated links."""
        if self.phrases is None:
            return None
        done = tuple(verb.position for verb in self.verbs[row] if not verb.negated)
        kept = {*done, NONE}
        phrases = (p if p.verb in kept else p._replace(verb=NONE) for p in self.phrases[row])
        judged = (ACTION, FOOD, TOOL, DETAIL) if self.has_roles else (ACTION, FOOD, TOOL)
        return SpanLabels(judged, tuple(phrases), done)


class Decoder(Protocol):
    """What prediction and scoring need of a model."""

    @property
    def encoding(self) -> Encoding: ...

    def decode(self, sentences: Sequence[Tokens]) -> Decoded: ...


def decode_scores(
    encoded: Encoded, scores: Scores, encoding: Encoding, threshold: float
) -> Decoded:
    """Turns the sentences' `scores` into labels, verbs and phrases. Any scores will do."""
    lengths = encoded.lengths
    labels = _labels_above(threshold, scores, encoding, len(lengths))
    words = list(map(encoded.words.__getitem__, encoded.types.tolist()))
    starts, rows = lengths.cumsum() - lengths, np.repeat(np.arange(len(lengths)), lengths)
    offsets, flat = [*starts.tolist(), len(words)], list(map(attrgetter("token"), words))
    tokens = [flat[start:end] for start, end in pairwise(offsets)]
    if scores.verbs is None:
        return Decoded(tokens, labels, scores.probabilities, [[] for _ in tokens], None, False)

    verbs = _verbs_above(threshold, scores.verbs, words, rows, offsets, encoding)
    for row, sentence in enumerate(tokens):
        labels["actions"][row].update([verb.action for verb in verbs[row]])
        if not NEGATIONS.isdisjoint(sentence):
            names = [word.action for word in words[offsets[row] : offsets[row + 1]]]
            answers = (labels[kind][row] for kind in KINDS)
            verbs[row] = apply_negation(sentence, names, verbs[row], encoding, *answers)

    phrases, roles = None, encoding.roles or ()
    if scores.phrases is not None:
        is_verb = np.zeros(len(words), np.bool_)
        found = zip(offsets, verbs, strict=False)
        is_verb[[start + verb.position for start, each in found for verb in each]] = True
        phrases = _by_sentence(from_tags(scores.phrases, is_verb, rows), rows, starts, roles)
    return Decoded(tokens, labels, scores.probabilities, verbs, phrases, bool(roles))


def _labels_above(threshold: float, scores: Scores, encoding: Encoding, count: int) -> LabelSets:
    labels: LabelSets = {kind: [set() for _ in range(count)] for kind in KINDS}
    for kind, vocabulary in encoding.labels.items():
        for row, label in np.argwhere(scores.probabilities[kind] > threshold).tolist():
            if label != UNK:
                labels[kind][row].add(vocabulary.name(label))
    return labels


def _verbs_above(
    threshold: float,
    probabilities: Floats,
    words: Sequence[Word],
    rows: Integers,
    offsets: Sequence[int],
    encoding: Encoding,
) -> list[list[Verb]]:
    """Returns each sentence's tagged tokens, of those that can name an action."""
    verbs: list[list[Verb]] = [[] for _ in offsets[1:]]
    tagged, known = np.flatnonzero(probabilities > threshold), encoding.labels["actions"]
    for index, row, confidence in zip(
        tagged.tolist(), rows[tagged].tolist(), probabilities[tagged].tolist(), strict=True
    ):
        action = words[index].action
        if action in known or (encoding.open_actions and action.isalpha()):
            verbs[row].append(Verb(index - offsets[row], action, confidence, False))
    return verbs


def _by_sentence(
    phrases: Phrases, rows: Integers, sentence_starts: Integers, role_names: Sequence[str]
) -> list[list[Phrase]]:
    """Groups a batch's phrases by sentence, with positions counted within each."""
    starts, ends, kinds, roles, owners = phrases
    rows = rows[starts]
    first = sentence_starts[rows]
    verbs = np.where(owners == NONE, NONE, starts[owners] - first)
    names = np.array([*role_names, ""], object)[roles]  # NONE picks the last.
    columns = starts - first, ends - first, kinds, names, verbs
    flat = list(map(Phrase._make, zip(*(column.tolist() for column in columns), strict=True)))
    edges = np.searchsorted(rows, np.arange(len(sentence_starts) + 1)).tolist()
    return [flat[start:end] for start, end in pairwise(edges)]
