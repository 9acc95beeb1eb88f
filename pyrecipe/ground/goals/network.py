"""The goal network: a bidirectional GRU over the words, which points at the room's objects.

`forward` uses only what NumPy arrays and torch tensors share, so training runs the same code.
"""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NamedTuple

from pyrecipe.ground.goals.encoding import MATCHES, NAME_LENGTH, PAD, TRAITS, Encoded

WIDTH, HIDDEN = 64, 96
MOST = 4  # things that one goal may count
THING, CARRIER, TARGET = SLOTS = range(3)  # the target is a place, or a lamp to hold the thing by
RECURRENT = "gru."  # starts the names of the GRU's weights

_NEVER = -1e4  # the score of padding


class Scores(NamedTuple):
    """The logits of a batch's goals."""

    pairs: Any  # [batch, thing, target]
    carriers: Any  # [batch, carrier]
    counts: Any  # [batch, MOST]
    states: Any  # [batch, states], each on its own


def weight_shapes(words: int, states: int) -> dict[str, tuple[int, ...]]:
    """Returns the shape of each weight but the GRU's."""
    traits, slots = len(TRAITS) + 2, len(SLOTS)
    return {
        "words": (words, WIDTH),
        "plural": (WIDTH,),
        "named": (len(MATCHES) * traits, WIDTH),
        "name_places": (NAME_LENGTH, WIDTH),
        "traits": (traits, WIDTH),
        "attention": (2 * HIDDEN, slots + 1),
        "queries": (slots, 2 * HIDDEN, WIDTH),
        "roles": (2 * HIDDEN, slots * len(MATCHES)),
        "pairs": (WIDTH, WIDTH),
        "located": (1,),
        "labels": (2 * HIDDEN, MOST + states),
        "label_bias": (MOST + states,),
    }


def forward(
    weights: Mapping[str, Any], batch: Encoded, recurrent: Callable[[Any], Any], xp: ModuleType
) -> Scores:
    """Scores every goal of each text. `xp` is numpy or torch, and `recurrent` runs the GRU."""
    size, length, sorts, _ = batch.matches.shape
    # A word is also known by what it names in this room, which carries over to new words.
    named = (batch.matches.swapaxes(2, 3) @ batch.traits[:, None]).clip(max=1)
    inputs = weights["words"][batch.words] + batch.plural[..., None] * weights["plural"]
    states = recurrent(inputs + named.reshape(size, length, -1) @ weights["named"])

    logits = states @ weights["attention"] + _NEVER * (batch.words == PAD)[..., None]
    odds = xp.exp(logits - xp.amax(logits, 1)[:, None])
    summaries = (odds / odds.sum(1)[:, None]).swapaxes(1, 2) @ states

    names = weights["words"][batch.names] * (batch.names != PAD)[..., None]
    objects = (names * weights["name_places"]).sum(2) + batch.traits @ weights["traits"]
    queries = (summaries[:, :-1].swapaxes(0, 1) @ weights["queries"]).swapaxes(0, 1)
    # Each word votes for the objects that it names, in the slot that its context gives it.
    roles = (states @ weights["roles"]).reshape(size, -1, len(SLOTS))
    votes = batch.matches.swapaxes(1, 2).reshape(size, sorts, -1) @ roles
    is_padding = batch.names.sum(2) + batch.traits.sum(2) == 0
    slots = objects @ queries.swapaxes(1, 2) + votes + _NEVER * is_padding[..., None]

    pairs = objects @ weights["pairs"] @ objects.swapaxes(1, 2) + batch.located * weights["located"]
    pairs = pairs + slots[:, :, None, THING] + slots[:, None, :, TARGET]
    labels = summaries[:, -1] @ weights["labels"] + weights["label_bias"]
    return Scores(pairs, slots[..., CARRIER], labels[:, :MOST], labels[:, MOST:])
