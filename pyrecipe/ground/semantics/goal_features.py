"""The CRF's features of a learned form: how well the words of its passage bear it out."""

import math
from collections.abc import Iterator

from pyrecipe.ground.semantics.features import total
from pyrecipe.ground.semantics.goal_alignment import Alignment
from pyrecipe.ground.semantics.parameters import Features
from pyrecipe.ground.semantics.passage import Passage
from pyrecipe.ground.semantics.slot_fillers import Filler

_LEAST_SHARE = 0.01


def alignment_features(alignment: Alignment, passage: Passage) -> Features:
    """Returns the features of the words for each slot and state, and of the other phrases' uses."""
    guess, thing, carrier, target, others = alignment
    slots = {"thing": thing, "carrier": carrier}
    slots["lamp" if passage.is_lamp(target.names[0]) else "place"] = target
    filled = {slot: filler for slot, filler in slots.items() if filler.names}
    parts = [{"every object is named": float(all(each.is_named for each in filled.values()))}]
    parts += (x for slot, filler in filled.items() for x in _slot_features(slot, filler, passage))
    parts += ({"state share": _log(passage.state_share(passage.terms, [x]))} for x in guess.states)
    parts += ({f"phrase as {use}": 1.0} for _, use in others)
    return total(parts)


def _slot_features(slot: str, filler: Filler, passage: Passage) -> Iterator[Features]:
    """Yields the features of how the words lead to a slot's objects."""
    yield {f"{slot} by {filler.rule}": 1.0}
    if filler.mention and not filler.is_named:
        said = filler.mention.description
        yield {
            f"{slot} share": _log(filler.share),
            f"{slot} is the word for another kind": float(passage.is_kind(said)),
            "suggests, though it names another": float(bool(passage.scene.named(said))),
        }


def _log(share: float) -> float:
    return math.log(max(share, _LEAST_SHARE))
