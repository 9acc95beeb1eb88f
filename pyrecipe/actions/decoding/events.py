"""Builds sentences' events: each action with its arguments and the states that it causes.

The phrases of a whole batch are sorted out in NumPy, which leaves little to do for each sentence.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.data.span_tags import ACTION, FOOD, NONE, TOOL, Integers, Phrases
from pyrecipe.actions.decoding.columns import named_tuples, pick, split_by
from pyrecipe.actions.decoding.labels import Decoded
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text.english.lexicon_file import NAMED_PLACE

Offsets = list[int]  # [start, end) in the sentence's characters; a list, as JSON gives it back

# RISeC's roles end in PropBank's function tags. These mark the thing that is acted on.
_PATIENTS = ("_PPT", "_PAG")


class Argument(NamedTuple):
    kind: int  # FOOD, TOOL or DETAIL; ACTION for another action, or for what that one leaves
    role: str  # empty if the model learned no links
    span: Offsets
    text: str
    words: list[str]  # its tokens


@dataclass(slots=True)
class Event:
    action: str
    span: Offsets | None  # None for a label that is no word of the text
    confidence: float
    negated: bool
    arguments: list[Argument] = field(default_factory=list)
    # Each state that it causes, with the things that take it. None may be named.
    changes: dict[str, list[str]] = field(default_factory=dict)
    # The texts of its arguments: the foods, the tools, and those that it is done to.
    foods: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    patients: list[str] = field(default_factory=list)
    ingredients: list[str] | None = None  # that it works on; None outside a recipe


class Parse(NamedTuple):
    """What a sentence says, as the keys of its record have it."""

    actions: list[str]
    states: list[str]
    events: list[Event]  # in the order of the text
    action_spans: list[Offsets]
    food_spans: list[Offsets]
    tool_spans: list[Offsets]
    links: list[dict[str, Any]]


def parse(
    texts: Sequence[str], spans: Integers, decoded: Decoded, encoding: Encoding
) -> Iterator[Parse]:
    """Returns the parse of each sentence. `spans` are those of its tokens, from `index_texts`."""
    phrases, verbs = _PhraseTable(texts, spans, decoded), decoded.all_verbs
    confidences = verbs.confidences.astype(np.float64).round(3).tolist()
    events = map(
        Event,
        verbs.actions,
        phrases.verb_spans,
        confidences,
        verbs.negated.tolist(),
        phrases.arguments(),
        map(dict, repeat(())),
        *phrases.argument_texts(),
    )
    by_sentence = split_by(list(events), decoded.rows[verbs.tokens], decoded.count)
    actions, states = (list(map(sorted, decoded.labels[kind])) for kind in ("actions", "states"))
    known, lexicon = encoding.labels["actions"], encoding.lexicon
    for row, own in enumerate(by_sentence):
        done, unplaced = [], decoded.labels["actions"][row].copy()
        for event in own:
            if not event.negated:
                done.append(event)
                unplaced.discard(event.action)
        for action in sorted(unplaced) if unplaced else ():
            probability = decoded.probabilities["actions"].item(row, known.id(action))
            own.append(Event(action, None, round(probability, 3), False))
            done.append(own[-1])
        if done:
            _assign_states(states[row], done, lexicon)
    spans_by_kind = map(phrases.spans_by_sentence, (ACTION, FOOD, TOOL))
    return iter(named_tuples(Parse, actions, states, by_sentence, *spans_by_kind, phrases.links()))


class _PhraseTable:
    """The phrases of a batch in columns. Each verb is one, with its particle."""

    def __init__(self, texts: Sequence[str], token_spans: Integers, decoded: Decoded) -> None:
        tokens = decoded.all_verbs.tokens
        none = np.full_like(tokens, NONE)
        only_verbs = Phrases(tokens, tokens + 1, np.full_like(tokens, ACTION), none, none)
        starts, ends, self._kinds, roles, owners = decoded.all_phrases or only_verbs
        self._decoded, self._rows = decoded, decoded.rows[starts]
        offsets = np.stack([token_spans[starts, 0], token_spans[ends - 1, 1]], axis=1)
        self._spans: list[Offsets] = offsets.tolist()
        self._verbs = np.flatnonzero(self._kinds == ACTION)
        self.verb_spans = pick(self._spans, self._verbs)

        # From here on, only the phrases that are a verb's arguments, in the order of the verbs.
        attached = np.flatnonzero(owners != NONE)
        attached = attached[owners[attached].argsort(kind="stable")]
        self._owners = self._verbs.searchsorted(owners[attached])
        self._attached, self._roles = attached, roles[attached]
        self._role_names: list[str] = decoded.role_names(self._roles).tolist()
        self._argument_spans = pick(self._spans, attached)
        places = zip(self._rows[attached].tolist(), self._argument_spans, strict=True)
        self._texts = [texts[row][start:end] for row, (start, end) in places]
        tokens_of = zip(starts[attached].tolist(), ends[attached].tolist(), strict=True)
        words = decoded.tokens
        self._words = [words[start:end] for start, end in tokens_of]

    def arguments(self) -> list[list[Argument]]:
        """Returns each verb's arguments."""
        kinds = self._kinds[self._attached].tolist()
        columns = kinds, self._role_names, self._argument_spans, self._texts, self._words
        return split_by(named_tuples(Argument, *columns), self._owners, len(self._verbs))

    def argument_texts(self) -> Iterator[list[list[str]]]:
        """Yields the foods of each verb, then its tools, and then its patients."""
        kinds, owners = self._kinds[self._attached], self._owners
        is_food, is_tool = kinds == FOOD, kinds == TOOL
        marks_patient = [role.endswith(_PATIENTS) for role in self._decoded.roles]
        # Without roles, every food is a patient. A tool is one only if no food is.
        has_role = np.array([*marks_patient, False])[self._roles]
        is_patient = is_food & (has_role | (self._roles == NONE))
        has_patient = np.bincount(owners[is_patient], minlength=len(self._verbs)) > 0
        is_patient |= is_tool & has_role & ~has_patient[owners]
        for chosen in map(np.flatnonzero, (is_food, is_tool, is_patient)):
            yield split_by(pick(self._texts, chosen), owners[chosen], len(self._verbs))

    def spans_by_sentence(self, kind: int) -> list[list[Offsets]]:
        """Returns each sentence's spans of this kind, without those of negated verbs."""
        is_chosen: NDArray[np.bool_] = self._kinds == kind
        is_chosen[self._verbs[self._decoded.all_verbs.negated]] = False
        chosen = np.flatnonzero(is_chosen)
        return split_by(pick(self._spans, chosen), self._rows[chosen], self._decoded.count)

    def links(self) -> list[list[dict[str, Any]]]:
        """Returns each sentence's links, in the form that `train` reads."""
        verbs = pick(self.verb_spans, self._owners)
        columns = zip(verbs, self._role_names, self._argument_spans, strict=True)
        links = [{"action": v, "role": role, "argument": span} for v, role, span in columns if role]
        has_role = np.array([*map(bool, self._decoded.roles), False])[self._roles]
        return split_by(links, self._rows[self._attached[has_role]], self._decoded.count)


def _assign_states(states: Sequence[str], events: Sequence[Event], lexicon: Lexicon) -> None:
    """Assigns each of the sentence's predicted states to the events that cause it."""
    for state in states:
        for event in events if len(events) == 1 else _causes(state, events, lexicon):
            bearers = event.foods if state == "composition:composed" else event.patients
            event.changes[state] = bearers.copy()


def _causes(state: str, events: Sequence[Event], lexicon: Lexicon) -> Sequence[Event]:
    effects, places = lexicon.verbs, lexicon.places
    if causes := [event for event in events if state in effects.get(event.action, ())]:
        return causes
    dimension, _, value = state.rpartition(":")
    for event in events:
        for argument in event.arguments:
            if value in argument.words or value in map(places.get, argument.words):
                return [event]  # "into a bowl", "with hot water"
    if dimension == "location":
        causes = [event for event in events if NAMED_PLACE in effects.get(event.action, ())]
    return causes[-1:] or events[-1:]
