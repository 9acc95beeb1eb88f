"""Between words and tensors: a model's vocabularies, and the features of a token."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch

from pyrecipe.actions.corpus import Answers, Corpus, LabelTable, Target
from pyrecipe.actions.examples import KINDS, Example, Labels, action_name
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.settings import Settings
from pyrecipe.actions.vocabulary import UNK, Vocabulary

Tokens = Sequence[str]

_UNKNOWN = Labels(frozenset(), among=frozenset())
_NO_FEATURE = ""  # Reads as UNK, so a verb that loses its features looks like an unknown word.


@dataclass(frozen=True)
class Encoding:
    lexicon: Lexicon
    words_only: bool
    inputs: Vocabulary
    labels: dict[str, Vocabulary]
    open_actions: bool  # whether a tagged word is an action even if it is not among the labels

    @classmethod
    def build(cls, examples: Iterable[Example], lexicon: Lexicon, settings: Settings) -> Self:
        words, names, located = Counter[str](), {kind: Counter[str]() for kind in KINDS}, 0
        for example in examples:
            words.update(example.tokens)
            located += len(example.positions)
            for kind, given in example.labels.items():
                names[kind].update(given.names)
        words_only = settings.encoder == "one-hot"
        counts = Counter[str]()
        for token, count in words.items():
            counts.update(dict.fromkeys(_features(token, lexicon, words_only), count))
        del counts[_NO_FEATURE]
        inputs = Vocabulary(name for name, count in counts.items() if count >= settings.min_count)
        labels = {kind: Vocabulary(names[kind]) for kind in KINDS}
        is_open = settings.action_set == "open" or (
            settings.action_set == "auto" and _look_open(names["actions"], located)
        )
        return cls(lexicon, words_only, inputs, labels, is_open)

    def to_json(self) -> dict[str, Any]:
        return {
            "words_only": self.words_only,
            "open_actions": self.open_actions,
            "labels": {kind: vocabulary.names for kind, vocabulary in self.labels.items()},
            "inputs": self.inputs.names,
            "lexicon": self.lexicon.to_json(),
        }

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> Self:
        return cls(
            Lexicon.from_json(value["lexicon"]),
            value["words_only"],
            Vocabulary(value["inputs"]),
            {kind: Vocabulary(value["labels"][kind]) for kind in KINDS},
            value["open_actions"],
        )

    def corpus(self, sentences: Sequence[Tokens]) -> Corpus:
        distinct: dict[str, int] = {}
        types = [distinct.setdefault(t, len(distinct)) for tokens in sentences for t in tokens]
        features = [
            [self.inputs.id(name) for name in _features(token, self.lexicon, self.words_only)]
            for token in distinct
        ]
        actions, states = self.labels["actions"], self.labels["states"]
        by_value = {name.rpartition(":")[2]: states.id(name) for name in states.names}
        named = [
            [actions.id(action_name(token, self.lexicon)), by_value.get(token, UNK)]
            for token in distinct
        ]
        lengths = _ids([len(tokens) for tokens in sentences])
        starts = lengths.cumsum(0) - lengths
        return Corpus(starts, lengths, _ids(types), _ids(features), _ids(named))

    def answers(self, examples: Sequence[Example]) -> Answers:
        tables = {
            kind: label_table([example.labels.get(kind) for example in examples], vocabulary)
            for kind, vocabulary in self.labels.items()
        }
        tags = torch.from_numpy(
            np.fromiter((tag for e in examples for tag in self._tags(e)), np.dtype((bool, 2)))
        )
        return Answers(tables, Target(tags[:, :1], tags[:, 1:]))

    def _tags(self, example: Example) -> Iterator[tuple[bool, bool]]:
        """For each token, whether it names an action, and whether that is known."""
        labels = example.labels.get("actions", _UNKNOWN)
        lemmas = [action_name(token, self.lexicon) for token in example.tokens]
        # Of two tokens that could name a given action, the sentence's loss picks one.
        unplaced = labels.names - {lemmas[position] for position in example.positions}
        positions = set(example.positions)
        for position, lemma in enumerate(lemmas):
            yield position in positions, labels.judges(lemma) and lemma not in unplaced


def label_table(rows: Sequence[Labels | None], vocabulary: Vocabulary) -> LabelTable:
    """The labels of each row as ids, with UNK for any that the vocabulary lacks."""
    known = [_UNKNOWN if labels is None else labels for labels in rows]
    counts = _ids([len(labels.names) for labels in known])
    ids = _ids([vocabulary.id(name) for labels in known for name in labels.names])
    distinct: dict[frozenset[str] | None, int] = {}
    mask_ids = [distinct.setdefault(labels.among, len(distinct)) for labels in known]
    masks = torch.zeros(len(distinct), len(vocabulary))
    for mask, among in zip(masks, distinct, strict=True):
        mask[slice(None) if among is None else [vocabulary.id(name) for name in among]] = 1
    return LabelTable(
        counts.cumsum(0) - counts, counts, ids, masks, _ids(mask_ids), int(counts.max())
    )


def _ids(values: Sequence[int] | Sequence[Sequence[int]]) -> torch.Tensor:
    return torch.from_numpy(np.array(values, np.int64))


def _features(token: str, lexicon: Lexicon, words_only: bool) -> tuple[str, ...]:
    """The word, then what still describes it when it is UNK. No word has a space, so none clash."""
    if words_only:
        return (token,)
    effects = form = _NO_FEATURE
    if lemma := lexicon.lemma(token):
        effects = " ".join(["verb causing", *sorted(lexicon.verbs[lemma])])
        form = "base form" if token == lemma else f"form in -{token[-1]}"
    elif not token.isalpha():
        form = "a number" if token[0].isnumeric() else "a mark"
    return token, effects, form, f"ending {token[-3:]}"


def _look_open(counts: Counter[str], located: int) -> bool:
    """Whether the actions are any verb of the text, rather than a list that the user fixed.

    They are if most are words of their sentence, and there are many, with a tail of rare ones.
    """
    rare = sum(count == 1 for count in counts.values())
    return located >= 0.8 * counts.total() and len(counts) >= 20 and rare >= 0.05 * len(counts)
