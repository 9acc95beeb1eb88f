"""Builds a sentence's events: each action with its arguments and the states that it causes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.data.span_tags import ACTION, FOOD, NONE, TOOL, Phrase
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
    ingredients: list[str] | None = None  # that it works on; None outside a recipe


class Parse(NamedTuple):
    events: list[Event]  # in the order of the text
    unattached: list[Argument]  # phrases that belong to no action


def parse(
    texts: Sequence[str], offsets: Sequence[list[int]], decoded: Decoded, encoding: Encoding
) -> Iterator[Parse]:
    """Yields each sentence's events. `offsets` are those that `scan` gave for its tokens."""
    known = encoding.labels["actions"]
    for row, (text, edges, verbs) in enumerate(zip(texts, offsets, decoded.verbs, strict=True)):
        by_position = {
            p: Event(a, edges[2 * p : 2 * p + 2], round(c, 3), n) for p, a, c, n in verbs
        }
        phrases = decoded.phrases[row] if decoded.phrases else ()
        unattached = _add_arguments(by_position, phrases, text, edges, decoded.tokens[row])
        events = [*by_position.values()]
        actions, states = decoded.labels["actions"][row], decoded.labels["states"][row]
        for action in sorted(actions.difference([e.action for e in events if not e.negated])):
            probability = decoded.probabilities["actions"].item(row, known.id(action))
            events.append(Event(action, None, round(probability, 3), False))
        if states and actions:
            _assign_states(sorted(states), [e for e in events if not e.negated], encoding.lexicon)
        yield Parse(events, unattached)


def _add_arguments(
    events: dict[int, Event],
    phrases: Sequence[Phrase],
    text: str,
    edges: list[int],
    tokens: list[str],
) -> list[Argument]:
    """Gives the events, by their verbs' positions, their phrases. Returns those that have none."""
    unattached: list[Argument] = []
    for start, end, kind, role, verb in phrases:
        span = [left := edges[2 * start], right := edges[2 * end - 1]]
        if kind == ACTION:
            events[start].span = span  # With its particle.
            if verb == NONE:
                continue
        argument = Argument(kind, role, span, text[left:right], tokens[start:end])
        (unattached if verb == NONE else events[verb].arguments).append(argument)
    return unattached


def _assign_states(states: Sequence[str], events: Sequence[Event], lexicon: Lexicon) -> None:
    """Assigns each of the sentence's predicted states to the events that cause it."""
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
    """Returns the event's own phrases that take this state."""
    foods = [each for each in event.arguments if each.kind == FOOD]
    if state == "composition:composed":
        return [food.text for food in foods]
    if patients := [food.text for food in foods if is_patient(food)]:
        return patients
    return [each.text for each in event.arguments if each.kind == TOOL and is_patient(each)]


def is_patient(argument: Argument) -> bool:
    """Whether this is what the action is done to. Without roles, every food is."""
    return argument.role.endswith(_PATIENTS) if argument.role else argument.kind == FOOD
