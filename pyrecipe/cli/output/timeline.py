"""Lays out a recipe's flow graph like a transit map: a row for each event, a line for each branch.

A row's height depends on its text, which only the browser knows. So each row has a drawing of its
own, whose lines run on far below it and are cut off at its edge. Lengths are in CSS pixels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import NamedTuple

from pyrecipe.cli.output import Record
from pyrecipe.cli.output.graph import parents

# These agree with page.css.
MAX_LANES = 6  # that leave room for text on a phone
COLOURS = 6
_LANE_WIDTH = 18
_STOP_Y = 14
_BEND = 10
_FAR = 99999


class Stroke(NamedTuple):
    colour: int
    path: str  # in SVG's notation


class Stop(NamedTuple):
    x: int
    y: int
    colour: int
    is_terminus: bool  # Nothing follows it.


class Row(NamedTuple):
    strokes: list[Stroke]
    stop: Stop | None  # None for an event that is on no line
    is_complete: bool  # whether every edge into the event is drawn


@dataclass(eq=False)
class _Branch:
    """A run of events, each of which is the last to take over from the one before."""

    first: int  # the rows that it spans
    last: int
    events: int = 0
    lane: int | None = None  # None where all are taken
    colour: int = 0

    @property
    def x(self) -> int:
        assert self.lane is not None
        return self.lane * _LANE_WIDTH + _LANE_WIDTH // 2


class Timeline:
    """The lines of one recipe, whose rows are its events in order."""

    def __init__(self, events: Sequence[Record]) -> None:
        self._parents = parents(events)
        self._last_taker = {parent: row for row, own in self._parents.items() for parent in own}
        self._branch: dict[int, _Branch] = {}
        branches = list(self._find_branches(events))
        self._lanes: list[list[_Branch | None]] = []  # what runs in each lane at each row
        for branch in sorted(branches, key=lambda branch: -branch.events):
            self._place(branch, len(events))
        self._colour([branch for branch in branches if branch.lane is not None])
        self.lanes = len(self._lanes)

    def above(self, row: int) -> list[Stroke]:
        """Returns the lines that run through the space above a row."""
        running = [branch for branch in self._at(row) if branch.first < row]
        return [Stroke(branch.colour, f"M{branch.x} 0V{_FAR}") for branch in running]

    def row(self, row: int) -> Row:
        own, strokes = self._branch.get(row), []
        for branch in self._at(row):
            top = 0 if branch.first < row else _STOP_Y
            bottom = _FAR if row < branch.last else _STOP_Y
            if top < bottom and (branch is own or bottom == _FAR):
                strokes.append(Stroke(branch.colour, f"M{branch.x} {top}V{bottom}"))
        if own is None or own.lane is None:
            return Row(strokes, None, own is None)
        sources = [self._branch[parent] for parent in self._parents[row]]
        joining = [each for each in sources if each.lane is not None and each is not own]
        # The nearer of two bends lies on top of the other.
        for source in sorted(joining, key=lambda source: -abs(source.x - own.x)):
            turn = _BEND if own.x > source.x else -_BEND
            path = f"M{source.x} 0V{_STOP_Y - _BEND}q0 {_BEND} {turn} {_BEND}H{own.x}"
            strokes.append(Stroke(source.colour, path))
        stop = Stop(own.x, _STOP_Y, own.colour, row not in self._last_taker)
        return Row(strokes, stop, all(source.lane is not None for source in sources))

    def _at(self, row: int) -> list[_Branch]:
        return [branch for lane in self._lanes if row < len(lane) and (branch := lane[row])]

    def _find_branches(self, events: Sequence[Record]) -> Iterator[_Branch]:
        def weight(row: int) -> tuple[int, int]:
            return len(events[row].get("ingredients", ())), self._branch[row].events

        for row, own in self._parents.items():
            # Where branches meet, the food's goes on, and not the oven's.
            if ending := [parent for parent in own if self._last_taker[parent] == row]:
                branch = self._branch[max(ending, key=weight)]
            else:
                yield (branch := _Branch(row, row))
            branch.last = self._last_taker.get(row, row)
            branch.events += 1
            self._branch[row] = branch

    def _place(self, branch: _Branch, rows: int) -> None:
        span = range(branch.first, branch.last + 1)
        for number in range(MAX_LANES):
            if number == len(self._lanes):
                self._lanes.append([None] * rows)
            lane = self._lanes[number]
            if not any(map(lane.__getitem__, span)):
                lane[span.start : span.stop] = [branch] * len(span)
                branch.lane = number
                return

    def _colour(self, branches: list[_Branch]) -> None:
        """Gives the first lane the first colour, and no two lines side by side the same."""
        colours = cycle(range(1, COLOURS))
        for branch in branches:
            if branch.lane:
                taken = {other.colour for other in self._at(branch.first)}
                branch.colour = next(colour for colour in colours if colour not in taken)
