"""Chooses the best reading of a recipe's lines as a whole, by Viterbi's algorithm.

A reading puts each line in a zone. Its score is the weight of each line's cues for that zone, less
a cost for each change of zone, which depends on how the two lines are set apart.
"""

from collections.abc import Sequence
from enum import Enum, IntEnum
from functools import lru_cache
from operator import add

from pyrecipe.text.layout.blocks import Role, TaggedLine
from pyrecipe.text.layout.evidence import Cue
from pyrecipe.text.layout.line_patterns import is_instruction
from pyrecipe.text.layout.line_roles import is_wrapped
from pyrecipe.text.layout.scopes import Position

_NEVER = 1e9


class Zone(IntEnum):
    """In the order of a cue's weights."""

    INTRODUCTION = 0
    LIST = 1
    STEPS = 2
    ASIDE = 3


class Boundary(Enum):
    """How a line is set apart from the one before, and what a change of zone costs there.

    The costs are for: going on in the usual order, from the steps to a list, from a list or the
    steps to an aside, and back from an aside.
    """

    HEADING = 0, 0, 0, 0
    COLON = 0, 0, 3, 2
    PARAGRAPH = 0, 3, 1.5, 1.5
    LINE = 1, 3, 3, 1.5
    FULL_LINE = 2.5, 5, 6, 6  # the line before may have been wrapped
    WRAP = 8, 9, 12, 12

    def __init__(self, onward: float, to_list: float, to_aside: float, back: float) -> None:
        # For each zone, the gain of coming from each. Staying wins a tie.
        onward, to_list, to_aside, back = (-0.01 - x for x in (onward, to_list, to_aside, back))
        self.gains = (
            (0, -_NEVER, -_NEVER, -_NEVER),
            (onward, 0, to_list, back),
            (onward, onward, 0, back),
            (to_aside, to_aside, to_aside, 0),
        )


def boundaries(lines: Sequence[TaggedLine], places: Sequence[Position]) -> list[Boundary]:
    """Returns how each line of content is set apart from the one before it."""
    found = []
    for place in places:
        line, previous = lines[place.at], lines[place.at - 1]
        if place.follows_heading:
            found.append(Boundary.HEADING)
        elif line.role is Role.CONTINUATION and is_wrapped(lines, place.at):
            found.append(Boundary.WRAP)
        elif line.role is Role.CONTINUATION and not is_instruction(line.text):
            found.append(Boundary.FULL_LINE)
        elif previous.text.endswith(":"):
            found.append(Boundary.COLON)
        elif line.form is not previous.form or (line.block.gap and not line.is_item):
            is_item_wrap = previous.is_item and not (line.is_item or line.block.gap)
            found.append(Boundary.LINE if is_item_wrap else Boundary.PARAGRAPH)
        else:
            found.append(Boundary.LINE)
    return found


def best_zones(cues: Sequence[tuple[Cue, ...]], before: Sequence[Boundary]) -> list[Zone]:
    """Returns the zone of each line in the reading with the highest score."""
    scores: Sequence[float] = (0, -_NEVER, -_NEVER, -_NEVER)
    history = []
    for each, boundary in zip(cues, before, strict=True):
        history.append((scores, boundary.gains))
        a, b, c, d = scores
        arrivals = [max(a + w, b + x, c + y, d + z) for w, x, y, z in boundary.gains]
        scores = [*map(add, arrivals, _weights(each))]
    zones = []
    for earlier, gains in reversed(history):
        zone = scores.index(max(scores))
        zones.append(_ZONES[zone])
        scores = [*map(add, earlier, gains[zone])]
    return zones[::-1]


_ZONES = tuple(Zone)


@lru_cache(maxsize=1024)
def _weights(cues: tuple[Cue, ...]) -> tuple[float, ...]:
    return tuple(map(sum, zip(*(cue.weights for cue in cues), strict=True)))


@lru_cache(maxsize=1024)
def reason(cues: tuple[Cue, ...], zone: Zone) -> str:
    """Returns the cue that speaks most for a line's zone, or else that its neighbours do."""
    rival = Zone.LIST if zone is Zone.STEPS else Zone.STEPS
    best = max(cues, key=lambda cue: 2 * cue.weights[zone] - cue.weights[rival])
    is_for = best.weights[zone] > best.weights[rival] and best is not Cue.NO_LIST
    return best.reason if is_for else "it goes with the lines around it"
