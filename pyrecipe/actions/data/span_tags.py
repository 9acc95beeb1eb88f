"""Encodes spans and links as tags on tokens, and decodes them.

A phrase belongs to the action before it, the one after it, or the second before it. That covers
99.7% of RISeC's links, and costs two tags where scoring every pair would cost a square.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrecipe.text import Sentence, token_spans
from pyrecipe.text.schema import Span

Integers = NDArray[np.int64]

# The columns of a token's tags. One for each role follows. The first four are the kinds of phrase;
# ACTION is on the particle of "stir in", since the verb itself has a tag of its own.
ACTION, FOOD, TOOL, DETAIL, BEGINS, AHEAD, TWO_BACK, FIRST_ROLE = range(8)
UNKNOWN = -1
NONE = -1

_OUTSIDE = BEGINS
_STEPS = (-2, -1, 1)


class Phrase(NamedTuple):
    start: int  # in tokens
    end: int
    kind: int
    role: str  # in its action; empty if it has none
    verb: int  # the position of that action; NONE if unknown


class SpanLabels(NamedTuple):
    """The phrases of a sentence. DETAIL is judged if the links are."""

    judged: tuple[int, ...]  # the kinds that are all listed
    phrases: tuple[Phrase, ...]
    verbs: tuple[int, ...]  # the positions of the actions, as they were labelled with these


class Phrases(NamedTuple):
    """The phrases of many sentences laid end to end, in order. Each action is one too."""

    starts: Integers
    ends: Integers
    kinds: Integers
    roles: Integers  # or NONE
    owners: Integers  # the phrase that is its action, or NONE


def align_spans(sentence: Sentence, actions: Sequence[int]) -> SpanLabels | None:
    """Aligns the spans and links of `sentence` with its tokens. `actions` are positions."""
    arguments = None if sentence.links is None else [link.argument for link in sentence.links]
    by_kind = {
        ACTION: sentence.action_spans,
        FOOD: sentence.food_spans,
        TOOL: sentence.tool_spans,
        DETAIL: arguments,
    }
    judged = tuple(kind for kind, spans in by_kind.items() if spans is not None)
    if judged in ((), (ACTION,)):
        return None
    offsets = token_spans(sentence.text)
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]

    def tokens(span: Span) -> Span:
        return bisect_right(ends, span[0]), bisect_left(starts, span[1])

    links = {tokens(link.argument): link for link in sentence.links or ()}
    phrases, is_taken = [], [False] * len(offsets)
    for kind in judged:
        for start, end in map(tokens, by_kind[kind] or ()):
            if start >= end or any(is_taken[start:end]):
                continue
            is_taken[start:end] = [True] * (end - start)
            link = links.get((start, end))
            verb = tokens(link.action)[0] if link else NONE
            verb = verb if step_to(verb, start, actions) else NONE
            phrases.append(Phrase(start, end, kind, link.role if link else "", verb))
    return SpanLabels(judged, tuple(sorted(phrases)), tuple(actions))


def step_to(verb: int, start: int, verbs: Sequence[int]) -> int:
    """Counts the `verbs` from a phrase's start to `verb`, with a sign. 0 if it is none of them."""
    index = bisect_left(verbs, verb)
    if verb not in verbs[index : index + 1]:
        return 0
    return index - (bisect_right(verbs, start) - 1 if verb > start else bisect_left(verbs, start))


def to_tags(spans: SpanLabels | None, length: int, roles: Sequence[str]) -> NDArray[np.int8]:
    """Returns a sentence's [tokens, tags] targets, each 0, 1 or UNKNOWN."""
    tags = np.full((length, FIRST_ROLE + len(roles)), UNKNOWN, np.int8)
    if spans is None:
        return tags
    tags[:, spans.judged] = 0
    for start, end, kind, role, verb in spans.phrases:
        rows = tags[start:end]
        rows[:, :BEGINS] = 0
        if kind == ACTION:
            rows[1:, ACTION] = 1
        else:
            rows[:, kind] = 1
            rows[:, BEGINS] = 0
            rows[0, BEGINS] = 1
        if DETAIL in spans.judged:
            rows[:, FIRST_ROLE:] = [name == role for name in roles]
        if (step := step_to(verb, start, spans.verbs)) in _STEPS:
            rows[:, AHEAD], rows[:, TWO_BACK] = step == 1, step == -2
    return tags


def from_tags(
    logits: NDArray[np.float32], is_verb: NDArray[np.bool_], sentences: Integers
) -> Phrases:
    """Decodes the tokens' `logits` into phrases. `sentences` says which each token is in."""
    opens = np.diff(sentences, prepend=-1) != 0
    kinds = logits[:, :BEGINS].argmax(1)
    kinds[logits[np.arange(len(kinds)), kinds] <= 0] = _OUTSIDE
    kinds[(kinds == ACTION) & (opens | ~np.roll(is_verb, 1))] = _OUTSIDE
    kinds[is_verb] = ACTION
    begins = np.where(kinds == ACTION, is_verb, logits[:, BEGINS] > 0)
    edges = np.flatnonzero(opens | begins | (kinds != np.roll(kinds, 1)))
    inside = kinds[edges] != _OUTSIDE
    starts, ends = edges[inside], np.append(edges[1:], len(kinds))[inside]
    kinds = kinds[starts]
    roles, owners = np.full((2, len(starts)), NONE)
    verbs = np.flatnonzero(kinds == ACTION)
    if not len(verbs):
        return Phrases(starts, ends, kinds, roles, owners)

    # A phrase's first and last tokens vote on its role and its action.
    votes = logits[starts] + logits[ends - 1]
    row, index = sentences[starts], np.arange(len(starts))
    padded = np.concatenate([[NONE, NONE], verbs, [NONE]])
    before, after = (np.searchsorted(verbs, index, side) for side in ("left", "right"))
    two_back, back, ahead = (
        np.where(row[candidates] == row, candidates, NONE)
        for candidates in (padded[before], padded[before + 1], padded[after + 2])
    )
    owners = np.where((votes[:, TWO_BACK] > 0) & (two_back != NONE), two_back, back)
    is_ahead = votes[:, AHEAD] > 0
    owners = np.where((is_ahead | (back == NONE)) & (ahead != NONE), ahead, owners)
    # A food in an action's sentence is nearly always its argument. Another action seldom is.
    is_alone = kinds == ACTION
    if votes.shape[1] > FIRST_ROLE:
        roles = votes[:, FIRST_ROLE:].argmax(1)
        is_alone &= (votes[index, FIRST_ROLE + roles] <= 0) | (is_ahead != (owners > index))
    owners[is_alone] = NONE
    return Phrases(starts, ends, kinds, np.where(owners == NONE, NONE, roles), owners)
