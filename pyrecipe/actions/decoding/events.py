"""A sentence's events: each action with its arguments and the states that it causes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.data.span_tags import ACTION, FOOD, NONE, TOOL
from pyrecipe.actions.decoding.labels import Readings
from pyrecipe.actions.lexicon import NAMED_PLACE, Lexicon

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
    ingredients: list[str] | None = None  # that it works on; None outside a recipe


class Parse(NamedTuple):
    events: list[Event]  # in the order of the text
    strays: list[Argument]  # phrases that belong to no action


def parse(
    texts: Sequence[str], offsets: Sequence[list[int]], readings: Readings, encoding: Encoding
) -> Iterator[Parse]:
    """Each sentence's events. `offsets` are those that `scan` gave for its tokens."""
    parses = [
        Parse([Event(a, edges[2 * p : 2 * p + 2], round(c, 3), n) for p, a, c, n in verbs], [])
        for edges, verbs in zip(offsets, readings.verbs, strict=True)
    ]
    if readings.phrases is not None:
        _add_arguments(parses, texts, offsets, readings, encoding.roles or ())
    known = encoding.labels["actions"]
    for row, (events, _) in enumerate(parses):
        actions, states = readings.labels["actions"][row], readings.labels["states"][row]
        for action in sorted(actions.difference([e.action for e in events if not e.negated])):
            probability = readings.probabilities["actions"].item(row, known.id(action))
            events.append(Event(action, None, round(probability, 3), False))
        if states and actions:
            _share_states(sorted(states), [e for e in events if not e.negated], encoding.lexicon)
    return iter(parses)


def _add_arguments(
    parses: Sequence[Parse],
    texts: Sequence[str],
    offsets: Sequence[list[int]],
    readings: Readings,
    role_names: Sequence[str],
) -> None:
    assert readings.phrases is not None
    starts, ends, kinds, roles, owners = readings.phrases
    rows = np.searchsorted(readings.starts, starts, "right") - 1
    numbers = np.cumsum(kinds == ACTION) - 1  # Of each verb, among all the events.
    columns = (
        rows,
        starts - readings.starts[rows],
        ends - readings.starts[rows],
        kinds,
        roles,
        np.where(owners == NONE, NONE, numbers[owners]),
        numbers,
    )
    events, names = [event for each in parses for event in each.events], [*role_names, ""]
    for row, start, end, kind, role, owner, number in np.column_stack(columns).tolist():
        edges = offsets[row]
        span = [left := edges[2 * start], right := edges[2 * end - 1]]
        if kind == ACTION:
            events[number].span = span
            if owner == NONE:
                continue
        words = readings.tokens[row][start:end]
        argument = Argument(kind, names[role], span, texts[row][left:right], words)
        (parses[row].strays if owner == NONE else events[owner].arguments).append(argument)


def _share_states(states: Sequence[str], events: Sequence[Event], lexicon: Lexicon) -> None:
    """The network says which states a sentence causes; the verbs say which event causes each."""
    for state in states:
        causes = events if len(events) == 1 else _causes(state, events, lexicon)
        for event in causes:
            event.changes[state] = _bearers(state, event)


def _causes(state: str, events: Sequence[Event], lexicon: Lexicon) -> Sequence[Event]:
    effects = lexicon.verbs
    if causes := [event for event in events if state in effects.get(event.action, ())]:
        return causes
    dimension, _, value = state.rpartition(":")
    for event in events:
        if any(value in (w, lexicon.places.get(w)) for each in event.arguments for w in each.words):
            return [event]  # "into a bowl", "with hot water"
    if dimension == "location":
        causes = [event for event in events if NAMED_PLACE in effects.get(event.action, ())]
    return causes[-1:] or events[-1:]


def _bearers(state: str, event: Event) -> list[str]:
    """The things in the event's own words that take this state."""
    foods = [each for each in event.arguments if each.kind == FOOD]
    if state == "composition:composed":
        return [food.text for food in foods]
    if patients := [food.text for food in foods if is_patient(food)]:
        return patients
    return [each.text for each in event.arguments if each.kind == TOOL and is_patient(each)]


def is_patient(argument: Argument) -> bool:
    """Whether this is what the action is done to. Without roles, every food is."""
    return argument.role.endswith(_PATIENTS) if argument.role else argument.kind == FOOD
