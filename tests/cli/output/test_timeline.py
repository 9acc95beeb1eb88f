import re

from hypothesis import given, settings
from hypothesis import strategies as st

from pyrecipe.cli.output.graph import events_of
from pyrecipe.cli.output.timeline import MAX_LANES, Timeline
from tests.cli.output.helpers import PIE, flow


@st.composite
def graphs(draw):
    rows = range(1, draw(st.integers(1, 25)))
    return [[], *(sorted(draw(st.sets(st.integers(0, n - 1), max_size=3))) for n in rows)]


def timeline_of(after):
    return Timeline(events_of(flow(*(("go", own) for own in after))))


def test_the_food_keeps_the_first_lane_and_the_oven_joins_it():
    timeline = Timeline(events_of(PIE))
    stops = [timeline.row(number).stop for number in range(len(PIE))]
    assert [stop and (stop.x // 18, stop.colour) for stop in stops] == [
        (1, 1),
        (0, 0),
        (0, 0),
        None,
        (2, 2),
        *[(0, 0)] * 3,
    ]
    assert [stop.is_terminus for stop in stops if stop] == [False] * 6 + [True]


def test_a_lane_is_used_again_once_its_branch_has_joined():
    assert timeline_of([[], [0], [], [1, 2], [], [3, 4], [], [5, 6]]).lanes == 2


@settings(max_examples=200, deadline=None, derandomize=True)
@given(graphs())
def test_following_the_drawn_lines_gives_the_graph(after):
    timeline = timeline_of(after)
    assert timeline.lanes <= MAX_LANES
    running = {}  # at each x, the row of the last stop on the line that runs there
    for number, parents in enumerate(after):
        above = timeline.above(number)
        assert {int(path[1:].split()[0]) for _, path in above} == set(running)
        assert len({colour for colour, _ in above}) == len(above)
        strokes, stop, is_complete = timeline.row(number)
        reached, onward = set(), {}
        for _, path in strokes:
            x, top, bottom = map(int, re.match(r"M(\d+) (\d+)V(\d+)", path).groups())
            if stop and top == 0 and (x == stop.x or path.endswith(f"H{stop.x}")):
                reached.add(running[x])
            if bottom > 1000:
                onward[x] = number if stop and x == stop.x else running[x]
        assert reached == set(parents) if is_complete else reached <= set(parents)
        assert is_complete or timeline.lanes == MAX_LANES
        running = onward
    assert not running
