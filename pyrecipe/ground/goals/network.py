"""The goal network: a bidirectional GRU over the words, which points at the room's objects.

It gives the thing and its target, then the carrier given those, then the count and the states.
The functions use only what NumPy arrays and torch tensors share, so training runs the same code.
"""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NamedTuple

from pyrecipe.ground.goals.encoding import MATCHES, NAME_LENGTH, PAD, TRAITS, Encoded

WIDTH, HIDDEN, _LABEL_HIDDEN = 64, 96, 128
MOST = 4  # things that one goal may count
RECURRENT = "gru."  # starts the names of the GRU's weights

# What a word may name. The target is a place, or a lamp to hold the thing by. The last two are not
# in the goal: where the thing is now, and what lies at the target.
_THING, _CARRIER, _TARGET, _ORIGIN, _LANDMARK = _ROLES = range(5)
_SLOTS = 3
_NEVER = -1e4  # the score of padding

Weights = Mapping[str, Any]


class Encoding(NamedTuple):
    """What the network has made of a batch's texts and rooms."""

    pairs: Any  # [batch, thing, target] logits
    carriers: Any  # [batch, sorts] logits, by the words alone
    objects: Any  # [batch, sorts, WIDTH]
    summary: Any  # [batch, 2 * HIDDEN]
    located: Any  # [batch, sorts, sorts]


def weight_shapes(words: int, states: int) -> dict[str, tuple[int, ...]]:
    """Returns the shape of each weight but the GRU's."""
    traits, labels = len(TRAITS) + 2, MOST + states
    return {
        "words": (words, WIDTH),
        "plural": (WIDTH,),
        "named": (len(MATCHES) * traits, WIDTH),
        "name_places": (NAME_LENGTH, WIDTH),
        "traits": (traits, WIDTH),
        "support": (traits, WIDTH),
        "attention": (2 * HIDDEN, _SLOTS + 1),
        "queries": (_SLOTS, 2 * HIDDEN, WIDTH),
        "roles": (2 * HIDDEN, len(_ROLES) * len(MATCHES)),
        "pairs": (WIDTH, WIDTH),
        "at_target": (1,),
        "in_carrier": (1,),
        "carrier_at_origin": (1,),
        "carrier_query": (2 * WIDTH, WIDTH),
        "hidden": (2 * HIDDEN + _SLOTS * WIDTH, _LABEL_HIDDEN),
        "hidden_bias": (_LABEL_HIDDEN,),
        "hidden_labels": (_LABEL_HIDDEN, labels),
        "labels": (2 * HIDDEN, labels),
        "label_bias": (labels,),
    }


def encoded(
    weights: Weights, batch: Encoded, recurrent: Callable[[Any], Any], xp: ModuleType
) -> Encoding:
    """Reads each text in its room. `xp` is numpy or torch, and `recurrent` runs the GRU."""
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
    # What lies in the open is likelier meant. The place's name is left out: ALFRED's rooms have a
    # thing on a burner only if it is the goal's.
    objects = objects + batch.located @ batch.traits @ weights["support"]
    queries = (summaries[:, :-1].swapaxes(0, 1) @ weights["queries"]).swapaxes(0, 1)
    # Each word votes for the objects that it names, in the role that its context gives it.
    roles = (states @ weights["roles"]).reshape(size, -1, len(_ROLES))
    votes = batch.matches.swapaxes(1, 2).reshape(size, sorts, -1) @ roles
    is_padding = batch.names.sum(2) + batch.traits.sum(2) == 0
    slots = objects @ queries.swapaxes(1, 2) + votes[..., :_SLOTS] + _NEVER * is_padding[..., None]
    at_origin = (batch.located @ votes[..., _ORIGIN, None])[..., 0]
    at_landmark = (batch.located.swapaxes(1, 2) @ votes[..., _LANDMARK, None])[..., 0]

    things, targets = slots[..., _THING] + at_origin, slots[..., _TARGET] + at_landmark
    pairs = objects @ weights["pairs"] @ objects.swapaxes(1, 2)
    pairs = pairs + batch.located * weights["at_target"] + things[:, :, None] + targets[:, None]
    carriers = slots[..., _CARRIER] + at_origin * weights["carrier_at_origin"]
    return Encoding(pairs, carriers, objects, summaries[:, -1], batch.located)


def carrier_logits(
    weights: Weights, encoding: Encoding, rows: Any, things: Any, targets: Any, xp: ModuleType
) -> Any:
    """Scores each sort as the carrier. The indices give a text, a thing and a target for each."""
    objects = encoding.objects
    given = xp.concatenate([objects[rows, things], objects[rows, targets]], 1)
    fits = (objects[rows] @ (given @ weights["carrier_query"])[..., None])[..., 0]
    logits = encoding.carriers[rows] + fits + encoding.located[rows, things] * weights["in_carrier"]
    return logits + _NEVER * (xp.arange(logits.shape[1]) == things[:, None])


def label_logits(
    weights: Weights, encoding: Encoding, rows: Any, slots: tuple[Any, Any, Any], xp: ModuleType
) -> tuple[Any, Any]:
    """Scores the counts, and each state on its own, given the things, carriers and targets."""
    summary = encoding.summary[rows]
    given = xp.concatenate([summary, *(encoding.objects[rows, slot] for slot in slots)], 1)
    hidden = (given @ weights["hidden"] + weights["hidden_bias"]).clip(min=0)
    logits = summary @ weights["labels"] + hidden @ weights["hidden_labels"] + weights["label_bias"]
    return logits[:, :MOST], logits[:, MOST:]
