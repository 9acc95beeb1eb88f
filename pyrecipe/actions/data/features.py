"""Encodes tokens as feature ids, with a model's vocabularies."""

import re
from array import array
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from pyrecipe.actions.data.entity_tags import TAGS_PER_TYPE
from pyrecipe.actions.data.examples import Example, action_name
from pyrecipe.actions.data.span_tags import FIRST_ROLE, Integers
from pyrecipe.actions.data.token_index import TokenIndex
from pyrecipe.actions.data.vocabulary import UNK, Vocabulary
from pyrecipe.actions.lexicon import NO_LEXICON, Lexicon
from pyrecipe.actions.settings import Settings
from pyrecipe.text.english.morphology import verb_stems
from pyrecipe.text.label_keys import KINDS
from pyrecipe.text.language import foreign_language
from pyrecipe.text.spelling import Speller
from pyrecipe.text.tokens import fold, scan

_NO_FEATURE = ""  # Reads as UNK, so a verb that loses its features looks like an unknown word.


# With a smaller vocabulary, an unknown word is more likely a new one than a typo.
_ENOUGH_TO_SPELL = 4_000
_STRAY_SHARE = 0.01  # Of sentences in other languages, below which they teach nothing.
_MOST_REMEMBERED = 100_000
_STRAY_OVERLAPS = 0.02  # Of the entities. With fewer, the model predicts none that overlap.
_LONG_RUN = re.compile(r"(.)\1\1+")


class Word(NamedTuple):
    """A token's normal form and ids, which do not depend on its context."""

    token: str  # folded, and with any typo put right
    action: str  # that it would name
    ids: bytes  # int64: of its features, and then of the action and the state that it would name


class Encoded(NamedTuple):
    """Sentences laid end to end. A type is a distinct token."""

    lengths: Integers  # [sentences]
    types: Integers  # [tokens] indices into the next three
    features: Integers  # [types, features] input ids; the word is the first
    named: Integers  # [types, 2] the action and the state that each would name, or UNK
    words: list[Word]  # [types]


@dataclass(frozen=True)
class Encoding:
    """A model's lexicon and vocabularies, which turn tokens into ids."""

    lexicon: Lexicon
    words_only: bool
    inputs: Vocabulary
    labels: dict[str, Vocabulary]
    open_actions: bool  # whether a tagged word is an action even if it is not among the labels
    roles: tuple[str, ...] | None = None  # of links; None if the model finds no phrases
    spelling: tuple[str, ...] = ()  # the words that typos are read as, commonest first
    is_english: bool = False  # whether text in another language is to be flagged
    changes: tuple[str, ...] = ()  # the states that are predicted for each verb
    entities: tuple[str, ...] = ()  # the types that are learned
    entities_overlap: bool = False  # whether those of different types may
    entities_only: bool = False  # for any domain: no actions, states, lexicon or spelling

    @classmethod
    def build(cls, examples: Iterable[Example], lexicon: Lexicon, settings: Settings) -> Self:
        types, overlaps = Counter[str](), 0

        def counted() -> Iterator[Example]:
            nonlocal overlaps
            for example in examples:
                if labels := example.entities:
                    types.update(entity.type for entity in labels.entities)
                    overlaps += labels.overlaps()
                yield example

        if settings.encoder == "entities":
            encoding = cls._for_entities(counted(), settings.min_count)
        else:
            encoding = cls._for_recipes(counted(), lexicon, settings)
        overlap = overlaps > _STRAY_OVERLAPS * types.total()
        return replace(encoding, entities=tuple(sorted(types)), entities_overlap=overlap)

    @classmethod
    def _for_entities(cls, examples: Iterable[Example], min_count: int) -> Self:
        words = Counter(token for example in examples for token in _as_written(example))
        inputs = _frequent(((general_features(word), n) for word, n in words.items()), min_count)
        labels = dict.fromkeys(KINDS, Vocabulary(()))
        return cls(NO_LEXICON, False, inputs, labels, open_actions=False, entities_only=True)

    @classmethod
    def _for_recipes(
        cls, examples: Iterable[Example], lexicon: Lexicon, settings: Settings
    ) -> Self:
        words, names, located = Counter[str](), {kind: Counter[str]() for kind in KINDS}, 0
        roles: set[str] | None = None
        is_foreign, changes = Counter[bool](), set[str]()
        for example in examples:
            words.update(example.tokens)
            is_foreign[foreign_language(" ".join(example.tokens)) is not None] += 1
            located += len(example.positions)
            changes.update(state for _, state in example.changes)
            for kind, given in example.labels.items():
                names[kind].update(given.names)
            if example.spans:
                roles = {phrase.role for phrase in example.spans.phrases}.union(roles or ())
        words_only = settings.encoder == "one-hot"
        features = ((_features(word, lexicon, words_only), n) for word, n in words.items())
        inputs = _frequent(features, settings.min_count)
        labels = {kind: Vocabulary(names[kind]) for kind in KINDS}
        is_open = settings.action_set == "open" or (
            settings.action_set == "auto" and _look_open(names["actions"], located)
        )
        encoding = cls(lexicon, words_only, inputs, labels, is_open)
        if words_only:
            return encoding
        # A word that occurs once may itself be a typo.
        spelling = [word for word, times in words.most_common() if times > 1 and word.isalpha()]
        is_enough = len(spelling) >= _ENOUGH_TO_SPELL
        spelling += filter(str.isalpha, [*lexicon.forms, *labels["actions"].names])
        return replace(
            encoding,
            roles=None if roles is None else tuple(sorted(roles - {""})),
            spelling=tuple(dict.fromkeys(spelling)) if is_enough else (),
            changes=tuple(sorted(changes)),
            is_english="the" in words and is_foreign[True] < _STRAY_SHARE * is_foreign.total(),
        )

    def to_json(self) -> dict[str, Any]:
        return {
            "words_only": self.words_only,
            "open_actions": self.open_actions,
            "labels": {kind: vocabulary.names for kind, vocabulary in self.labels.items()},
            "is_english": self.is_english,
            "roles": self.roles,
            "changes": self.changes,
            "entities": self.entities,
            "entities_overlap": self.entities_overlap,
            "entities_only": self.entities_only,
            "inputs": self.inputs.names,
            "spelling": " ".join(self.spelling),
            "lexicon": self.lexicon.to_json(),
        }

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> Self:
        roles = value.get("roles")  # Format version 1 lacks this and all later fields.
        changes, types = (value.get(key, ()) for key in ("changes", "entities"))  # So does 2.
        overlap, only = (value.get(key, False) for key in ("entities_overlap", "entities_only"))
        names: list[Any] = [value["inputs"], *value["labels"].values(), changes, types]
        names += [] if roles is None else [roles]
        flags = [value["words_only"], value["open_actions"], value.get("is_english", False)]
        if not all(type(each) in (list, tuple) and {*map(type, each)} <= {str} for each in names):
            raise TypeError("a vocabulary must be a list of strings")
        if {*map(type, (*flags, overlap, only))} != {bool}:
            raise TypeError("a flag must be true or false")
        if not {*changes} <= {*value["labels"]["states"]}:
            raise ValueError("a verb's state must be one of the labels")
        if only and not types:
            raise ValueError("a model of entities must have a type")
        return cls(
            NO_LEXICON if only else Lexicon.from_json(value["lexicon"]),
            value["words_only"],
            Vocabulary(value["inputs"]),
            {kind: Vocabulary(value["labels"][kind]) for kind in KINDS},
            value["open_actions"],
            None if roles is None else tuple(roles),
            tuple(value.get("spelling", "").split()),
            value.get("is_english", False),
            tuple(changes),
            tuple(types),
            overlap,
            only,
        )

    @property
    def heads(self) -> dict[str, Vocabulary]:
        """The labels of each output that a network has for a whole sentence."""
        return {} if self.entities_only else self.labels

    @property
    def tag_widths(self) -> dict[str, int]:
        """The width of each output that a network has for every token, but for `tags`."""
        widths = {
            "phrases": 0 if self.roles is None else FIRST_ROLE + len(self.roles),
            "changes": len(self.changes),
            "entities": TAGS_PER_TYPE * len(self.entities),
        }
        return {name: width for name, width in widths.items() if width}

    def tokens_of(self, example: Example) -> Sequence[str]:
        """Returns the tokens that the network reads. Only a model of entities sees capitals."""
        return _as_written(example) if self.entities_only else example.tokens

    @property
    def change_ids(self) -> list[int]:
        """The ids that the `changes` have among the states."""
        return [self.labels["states"].id(state) for state in self.changes]

    def words(self, tokens: Collection[str]) -> list[Word]:
        """Returns the word for each token, which need not be folded."""
        known = self._words
        try:
            return list(map(known.__getitem__, tokens))
        except KeyError:
            if len(known) > _MOST_REMEMBERED:
                known.clear()
            return [known.get(t) or known.setdefault(t, self._word(t)) for t in tokens]

    def encode(self, index: TokenIndex) -> Encoded:
        """Encodes sentences, whose tokens need not be folded."""
        words = self.words(index.written)
        ids = np.frombuffer(b"".join([word.ids for word in words]), np.int64)
        ids = ids.reshape(-1, len(self.words([""])[0].ids) // ids.itemsize)
        features, named = ids[:, : -len(KINDS)].copy(), ids[:, -len(KINDS) :].copy()
        return Encoded(index.lengths, index.types, features, named, words)

    def _word(self, written: str) -> Word:
        if self.entities_only:
            names = general_features(written)
            ids = array("q", [*map(self.inputs.id, names), UNK, UNK])
            return Word(names[0], "", ids.tobytes())
        token = self._speller.correct(fold(written))
        action = action_name(token, self.lexicon)
        if token.endswith(("ing", "s", "ed")) and token.isalpha() and not self.lexicon.lemma(token):
            action = self._stem(token)
        features = map(self.inputs.id, _features(token, self.lexicon, self.words_only))
        by_value = self._states_by_value
        state = by_value.get(token) or by_value.get(self.lexicon.places.get(token, ""), UNK)
        ids = array("q", [*features, self.labels["actions"].id(action), state])
        return Word(token, action, ids.tobytes())

    def _stem(self, token: str) -> str:
        """Returns the known word behind an inflected form, unless the form is itself a label."""
        if token in self.labels["actions"]:
            return token
        return next(filter(self._speller.knows, verb_stems(token)), token)

    @cached_property
    def _words(self) -> dict[str, Word]:
        return {}

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.spelling)

    @cached_property
    def _states_by_value(self) -> dict[str, int]:
        states = self.labels["states"]
        return {name.rpartition(":")[2]: states.id(name) for name in states.names}


def general_features(written: str) -> tuple[str, str, str, str]:
    """Returns a token's features in a model of entities: its word, start, ending and shape.

    The shape of "NaCl" is "XxXx", and that of "Protein" is "Xxx".
    """
    token = fold(written)
    kinds = (
        "X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c for c in written
    )
    shape = _LONG_RUN.sub(r"\1\1", "".join(kinds))
    return token, f"start {token[:4]}", f"ending {token[-3:]}", f"shape {shape}"


def _as_written(example: Example) -> Sequence[str]:
    return scan(example.entities.text)[0] if example.entities else example.tokens


def _frequent(features: Iterable[tuple[Sequence[str], int]], min_count: int) -> Vocabulary:
    """Returns the features that occur often enough, given each word's with its count."""
    counts = Counter[str]()
    for names, times in features:
        counts.update(dict.fromkeys(names, times))
    del counts[_NO_FEATURE]
    return Vocabulary(name for name, times in counts.items() if times >= min_count)


def _features(token: str, lexicon: Lexicon, words_only: bool) -> tuple[str, ...]:
    """Returns the word, and then the features that still describe it when it is UNK.

    Their names hold a space, which no word does, so none clash.
    """
    if words_only:
        return (token,)
    effects = form = _NO_FEATURE
    if lemma := lexicon.lemma(token):
        effects = " ".join(["verb causing", *sorted(lexicon.verbs[lemma])])
        form = "base form" if token == lemma else f"form in -{token[-1]}"
    elif not token.isalpha():
        form = "a number" if token[:1].isnumeric() else "a mark"
    return token, effects, form, f"ending {token[-3:]}"


def _look_open(counts: Counter[str], located: int) -> bool:
    """Whether the actions are any verb of the text, rather than a list that the user fixed.

    They are if most are words of their sentence, and there are many, with a tail of rare ones.
    """
    rare = sum(times == 1 for times in counts.values())
    return located >= 0.8 * counts.total() and len(counts) >= 20 and rare >= 0.05 * len(counts)
