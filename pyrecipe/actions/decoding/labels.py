"""Decodes a network's scores into each sentence's labels, verbs and phrases."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import compress, pairwise
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from pyrecipe.actions.data.change_tags import Changes
from pyrecipe.actions.data.entity_tags import Entities, from_entity_tags
from pyrecipe.actions.data.features import Encoded, Encoding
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
from pyrecipe.actions.data.token_index import Tokens
from pyrecipe.actions.data.vocabulary import UNK, Vocabulary
from pyrecipe.actions.decoding.changes import assign_changes, states_of
from pyrecipe.actions.decoding.negation import Verb, apply_negation
from pyrecipe.actions.decoding.scores import Scores, sigmoid
from pyrecipe.actions.layers import Floats
from pyrecipe.text.english.compound_verbs import PREFIX_TOKENS, compound_name
from pyrecipe.text.english.negation_cues import NEGATIONS
from pyrecipe.text.label_keys import KINDS

T = TypeVar("T")

_TINY = 1e-50  # Below any float32 but 0.


class Verbs(NamedTuple):
    """The verbs of many sentences laid end to end, in order."""

    tokens: Integers
    actions: list[str]
    confidences: Floats
    negated: NDArray[np.bool_]


class Decoded:
    """A model's answers for some sentences, whose tokens are laid end to end. Any scores will do.

    `labels`, `verbs` and `phrases` have an item for each sentence.
    """

    def __init__(
        self, encoded: Encoded, scores: Scores, encoding: Encoding, threshold: float
    ) -> None:
        self.encoded, lengths = encoded, encoded.lengths
        self.count, self.logits = len(lengths), scores.labels
        self.starts: Integers = lengths.cumsum() - lengths  # of each sentence
        self.rows: Integers = np.arange(self.count).repeat(lengths)  # the sentence of each token
        # Folded, and with typos corrected.
        folded = np.array([word.token for word in encoded.words], object)
        self.tokens: list[str] = folded[encoded.types].tolist()
        self.labels = {
            kind: _labels_above(threshold, scores.labels[kind], vocabulary)
            for kind, vocabulary in encoding.labels.items()
        }
        self.roles = encoding.roles or ()
        self.prefixes = np.zeros_like(self.rows)  # the earlier tokens of each: 2 for "stir-[fry]"
        self._with_negation: list[int] = []  # the sentences that have a negative word
        self.all_verbs = Verbs(self.rows[:0], [], np.zeros(0, np.float32), np.zeros(0, np.bool_))
        self.all_phrases: Phrases | None = None  # with one of the kind ACTION for each verb
        if scores.verbs is not None:
            self.all_verbs = self._find_verbs(encoded, scores.verbs.copy(), encoding, threshold)
        # For each verb, the states that the network says it causes.
        self.all_changes: list[tuple[str, ...]] = [()] * len(self.all_verbs.tokens)
        if scores.changes is not None:
            self._find_changes(scores.changes, encoding, threshold)
        if scores.phrases is not None:
            is_verb = np.zeros(len(self.rows), np.bool_)
            is_verb[self.all_verbs.tokens] = True
            logits, verbs = scores.phrases, self.all_verbs.tokens
            if len(compounds := verbs[self.prefixes[verbs] > 0]):
                logits = logits.copy()
                logits[compounds[:, None] - np.arange(1, 1 + PREFIX_TOKENS)] = -1  # In no phrase.
            self.all_phrases = from_tags(logits, is_verb, self.rows)
        self.all_entities: Entities | None = None  # of the types that were learned
        if scores.entities is not None:
            overlap = encoding.entities_overlap
            self.all_entities = from_entity_tags(scores.entities, self.rows, threshold, overlap)

    @cached_property
    def probabilities(self) -> dict[str, Floats]:
        """[sentences, labels] for each kind, by vocabulary id."""
        return {kind: sigmoid(logits) for kind, logits in self.logits.items()}

    @cached_property
    def verbs(self) -> list[list[Verb]]:
        tokens, actions, confidences, negated = self.all_verbs
        rows = self.rows[tokens]
        positions = (tokens - self.starts[rows]).tolist()
        verbs = map(Verb, positions, actions, confidences.tolist(), negated.tolist())
        return self._by_sentence(list(verbs), rows)

    @cached_property
    def phrases(self) -> list[list[Phrase]] | None:
        """Positions are counted within each sentence."""
        if self.all_phrases is None:
            return None
        starts, ends, kinds, roles, owners = self.all_phrases
        rows = self.rows[starts]
        first = self.starts[rows]
        verbs = np.where(owners == NONE, NONE, starts[owners] - first)
        columns = starts - first, ends - first, kinds, self.role_names(roles), verbs
        phrases = map(Phrase._make, zip(*(column.tolist() for column in columns), strict=True))
        return self._by_sentence(list(phrases), rows)

    def role_names(self, roles: Integers) -> NDArray[np.object_]:
        return np.array([*self.roles, ""], object)[roles]  # NONE picks the last.

    def span_labels(self, row: int) -> SpanLabels | None:
        """Returns a sentence's phrases as a labelled example has them, without negated links."""
        if self.phrases is None:
            return None
        done = tuple(verb.position for verb in self.verbs[row] if not verb.negated)
        kept = {*done, NONE}
        phrases = (p if p.verb in kept else p._replace(verb=NONE) for p in self.phrases[row])
        judged = (ACTION, FOOD, TOOL, DETAIL) if self.roles else (ACTION, FOOD, TOOL)
        return SpanLabels(judged, tuple(phrases), done)

    def changes(self, row: int) -> Changes:
        """Returns a sentence's changes as a labelled example has them."""
        start, verbs = self.starts.item(row), self.verbs[row]
        first = int(self.all_verbs.tokens.searchsorted(start))
        caused = zip(verbs, self.all_changes[first : first + len(verbs)], strict=True)
        return tuple((verb.position, state) for verb, states in caused for state in states)

    def _find_changes(self, logits: Floats, encoding: Encoding, threshold: float) -> None:
        """Gives the verbs their states, and takes from the labels those of negated verbs."""
        tokens, _, _, negated = self.all_verbs
        rows, names = self.rows[tokens], encoding.changes
        is_label = sigmoid(self.logits["states"][:, encoding.change_ids]) > threshold
        logits = np.where(negated[:, None], -np.inf, logits[tokens])
        for row in self._with_negation:
            if len(own := logits[slice(*rows.searchsorted([row, row + 1]))]):
                is_label[row] &= sigmoid(own.max(axis=0)) > threshold
                self.labels["states"][row].difference_update(names)
                self.labels["states"][row].update(compress(names, is_label[row]))
        self.all_changes = states_of(assign_changes(logits, rows, is_label, threshold), names)

    def _by_sentence(self, items: list[T], rows: Integers) -> list[list[T]]:
        edges = rows.searchsorted(np.arange(self.count + 1)).tolist()
        return [items[start:end] for start, end in pairwise(edges)]

    def _join_compounds(
        self,
        encoded: Encoded,
        actions: NDArray[np.object_],
        confidences: Floats,
        encoding: Encoding,
        threshold: float,
    ) -> None:
        """Makes one verb of "stir-fry", at its last word, in `actions` and `confidences`."""
        is_hyphen = np.array([word.token == "-" for word in encoded.words])
        for last in (np.flatnonzero(is_hyphen[encoded.types[:-1]]) + 1).tolist():
            first, row = last - PREFIX_TOKENS, self.rows.item(last)
            name = compound_name(self.tokens, last, actions[last])
            is_wanted = name and (encoding.open_actions or name in encoding.labels["actions"])
            if is_wanted and first >= self.starts[row]:
                confidences[last] = max(confidences[first], confidences[last])
                confidences[first : first + PREFIX_TOKENS] = 0
                if confidences[last] > threshold:
                    self.labels["actions"][row] -= {actions[first], actions[last]}
                actions[last], self.prefixes[last] = name, PREFIX_TOKENS

    def _find_verbs(
        self, encoded: Encoded, confidences: Floats, encoding: Encoding, threshold: float
    ) -> Verbs:
        """Finds the verbs, by their tags and by the rules of negation, and updates the labels."""
        types, words = encoded.types, encoded.words
        actions = np.array([word.action for word in words], object)[types]
        is_verb, is_negated = np.zeros((2, len(types)), np.bool_)
        known, labels = encoding.labels["actions"], self.labels["actions"]
        self._join_compounds(encoded, actions, confidences, encoding, threshold)
        tagged = np.flatnonzero(confidences > threshold)
        found = []
        for token, row, action in zip(
            tagged.tolist(), self.rows[tagged].tolist(), actions[tagged].tolist(), strict=True
        ):
            if action in known or (encoding.open_actions and action.replace("-", "").isalpha()):
                labels[row].add(action)
                found.append(token)
        is_verb[found] = True

        is_negation = np.array([word.token in NEGATIONS for word in words])
        for row in dict.fromkeys(self.rows[is_negation[types]].tolist()):
            self._with_negation.append(row)
            own = slice(start := self.starts.item(row), start + encoded.lengths.item(row))
            names = actions[own].tolist()
            positions = is_verb[own].nonzero()[0].tolist()
            verbs = [Verb(p, names[p], confidences.item(start + p), False) for p in positions]
            answers = (self.labels[kind][row] for kind in KINDS)
            is_verb[own] = False
            for verb in apply_negation(self.tokens[own], names, verbs, encoding, *answers):
                token = start + verb.position
                is_verb[token], is_negated[token] = True, verb.negated
                confidences[token] = verb.confidence
        tokens = np.flatnonzero(is_verb)
        return Verbs(tokens, actions[tokens].tolist(), confidences[tokens], is_negated[tokens])


class Decoder(Protocol):
    """What scoring needs of a model."""

    @property
    def encoding(self) -> Encoding: ...

    def decode(self, sentences: Sequence[Tokens]) -> Decoded: ...

    def predict(self, inputs: Iterable[str]) -> list[dict[str, Any]]: ...


def _labels_above(threshold: float, logits: Floats, names: Vocabulary) -> list[set[str]]:
    # Few logits are worth a sigmoid: a probability is less than the exponential of its logit.
    cells = np.flatnonzero(logits > math.log(max(threshold, _TINY) / 2))
    cells = cells[(sigmoid(logits.take(cells)) > threshold) & (cells % len(names) != UNK)]
    rows, ids = np.divmod(cells, len(names))
    labels: list[set[str]] = [set() for _ in range(len(logits))]
    for row, label in zip(rows.tolist(), ids.tolist(), strict=True):
        labels[row].add(names.name(label))
    return labels
