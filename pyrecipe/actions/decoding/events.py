"""Builds a sentence's events: each action with its arguments and the states that it causes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.data.span_tags import ACTION, FOOD, NONE, TOOL, Integers, Phrases
from pyrecipe.actions.decoding.entities import EntityRecord, learned_entities, with_learned
from pyrecipe.actions.decoding.labels import Decoded
from pyrecipe.actions.decoding.modifiers import add_modifiers
from pyrecipe.actions.decoding.scores import sigmoid
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text.english.lexicon_file import NAMED_PLACE
from pyrecipe.text.label_keys import FOOD_TYPE, TOOL_TYPE

Offsets = list[int]  # [start, end) in the sentence's characters; a list, as JSON gives it back

# RISeC's roles end in PropBank's function tags. These mark the thing that is acted on.
_PATIENTS = ("_PPT", "_PAG")
_ARTICLES = frozenset({"a", "an", "the"})  # Alone, one is what is left of a phrase that was missed.


@dataclass(slots=True)
class Argument:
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
    foods: list[str] = field(default_factory=list)  # the texts of those arguments
    tools: list[str] = field(default_factory=list)
    id: int = 0  # These four are set by tracking.
    after: list[int] | None = None
    added: Sequence[Any] = ()
    ingredients: list[str] | None = None
    duration: dict[str, Any] | None = None  # These five are as the record has them.
    temperature: dict[str, Any] | None = None
    until: str | None = None
    optional: bool = False
    alternative: bool = False


@dataclass(slots=True)
class Parse:
    """What a sentence says, as the keys of its record have it."""

    actions: list[str]
    states: list[str]
    events: list[Event]  # in the order of the text
    action_spans: list[Offsets]
    food_spans: list[Offsets]
    tool_spans: list[Offsets]
    links: list[dict[str, Any]]
    entities: list[EntityRecord] = field(default_factory=list)


def parse(
    texts: Sequence[str], spans: Integers, decoded: Decoded, encoding: Encoding
) -> Iterator[Parse]:
    """Yields the parse of each sentence. `spans` are those of its tokens, from `index_texts`.

    Each is made only when it is asked for, so that it is still in the cache when it is used.
    """
    (verb_counts, verbs), (phrase_counts, phrases) = _rows(spans, decoded)
    labels = decoded.labels["actions"], decoded.labels["states"]
    known, lexicon = encoding.labels["actions"], encoding.lexicon
    entities = learned_entities(spans, decoded, encoding.entities)
    finds_phrases = encoding.roles is not None
    for row, (text, verb_count, phrase_count, learned, actions, states) in enumerate(
        zip(texts, verb_counts, phrase_counts, entities, *labels, strict=True)
    ):
        sentence = Parse(sorted(actions), sorted(states), [], [], [], [], [], [])
        done, changes, unplaced = [], [], actions.copy()
        for action, left, right, confidence, negated, caused in islice(verbs, verb_count):
            span = [left, right]
            event = Event(action, span, confidence, negated, [], {}, [], [])
            sentence.events.append(event)
            changes.append(caused)
            if not negated:
                done.append(event)
                sentence.action_spans.append(span)
                unplaced.discard(action)
        _add_phrases(sentence, islice(phrases, phrase_count), text, decoded.tokens)
        for action in sorted(unplaced) if unplaced else ():
            probability = sigmoid(decoded.logits["actions"][row, [known.id(action)]]).item()
            sentence.events.append(event := Event(action, None, round(probability, 3), False))
            done.append(event)
        for state in sentence.states if done else ():
            if len(causes := done) > 1:
                causes = [
                    e for e, own in zip(sentence.events, changes, strict=False) if state in own
                ]
            for event in causes or _likely_causes(state, done, lexicon):
                event.changes[state] = _bearers(state, event)
        measures = add_modifiers(text, sentence.events)
        if measures or learned:
            own = sentence.entities + measures if finds_phrases else []
            sentence.entities = with_learned(own, learned)
        yield sentence


def _rows(spans: Integers, decoded: Decoded) -> list[tuple[list[int], Iterator[tuple[Any, ...]]]]:
    """Lists the verbs, and then the phrases: how many each sentence has, and a row for each."""
    tokens, actions, confidences, negated = decoded.all_verbs
    none = np.full_like(tokens, NONE)
    only_verbs = Phrases(tokens, tokens + 1, np.full_like(tokens, ACTION), none, none)
    starts, ends, kinds, roles, owners = decoded.all_phrases or only_verbs
    starts = starts - decoded.prefixes[starts] * (kinds == ACTION)
    rows, left, right = decoded.rows[starts], spans[starts, 0], spans[ends - 1, 1]
    verbs = np.flatnonzero(kinds == ACTION)  # Each with its particle.
    verb_counts = np.bincount(rows[verbs], minlength=decoded.count)
    of_verbs = left[verbs], right[verbs], confidences.astype(np.float64).round(3), negated

    earlier = (verb_counts.cumsum() - verb_counts)[rows]
    events = np.where(owners == NONE, NONE, verbs.searchsorted(owners) - earlier)
    kept = np.flatnonzero((owners != NONE) | (kinds == FOOD) | (kinds == TOOL))
    phrase_counts = np.bincount(rows[kept], minlength=decoded.count)
    of_phrases = kinds, decoded.role_names(roles), left, right, starts, ends, events
    columns = actions, *(each.tolist() for each in of_verbs), decoded.all_changes
    return [
        (verb_counts.tolist(), zip(*columns, strict=True)),
        (phrase_counts.tolist(), zip(*(each[kept].tolist() for each in of_phrases), strict=True)),
    ]


def _add_phrases(
    sentence: Parse, phrases: Iterable[tuple[Any, ...]], text: str, tokens: list[str]
) -> None:
    """Adds the spans of the foods and tools, and gives the events their arguments and links."""
    events = sentence.events
    for kind, role, left, right, start, end, index in phrases:
        if end - start == 1 and tokens[start] in _ARTICLES:
            continue
        span = [left, right]
        if kind == FOOD:
            sentence.food_spans.append(span)
            sentence.entities.append({"span": span, "type": FOOD_TYPE})
        elif kind == TOOL:
            sentence.tool_spans.append(span)
            sentence.entities.append({"span": span, "type": TOOL_TYPE})
        if index != NONE:
            event, phrase = events[index], text[left:right]
            event.arguments.append(Argument(kind, role, span, phrase, tokens[start:end]))
            if kind == FOOD:
                event.foods.append(phrase)
            elif kind == TOOL:
                event.tools.append(phrase)
    sentence.links = [
        {"action": event.span, "role": each.role, "argument": each.span}
        for event in events
        for each in event.arguments
        if each.role
    ]


def _likely_causes(state: str, events: Sequence[Event], lexicon: Lexicon) -> Sequence[Event]:
    """Guesses the events that cause a state which the model learned only for whole sentences."""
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


def _bearers(state: str, event: Event) -> list[str]:
    """Returns the event's own phrases that take this state: its foods, or failing that its tools.

    They are those that the action is done to. Without roles, every food is.
    """
    if state == "composition:composed":
        return event.foods.copy()
    foods, tools = [], []
    for each in event.arguments:
        if each.kind == FOOD:
            if each.role.endswith(_PATIENTS) or not each.role:
                foods.append(each.text)
        elif each.kind == TOOL and each.role.endswith(_PATIENTS):
            tools.append(each.text)
    return foods or tools
