"""IED and END, against values worked by hand and against their definitions."""

import random
from functools import cache

import pytest

from pyrecipe.ground.metrics import Outcome, agreement, end, ied

KITTEN = Outcome(tuple("kitten"), frozenset([("a",), ("b",)]))
SITTING = Outcome(tuple("sitting"), frozenset([("b",), ("c",), ("d",)]))
EMPTY = Outcome((), frozenset())


@cache
def edits(left, right):
    if not left or not right:
        return len(left) + len(right)
    replaced = edits(left[1:], right[1:]) + (left[0] != right[0])
    return min(replaced, edits(left[1:], right) + 1, edits(left, right[1:]) + 1)


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [(KITTEN, SITTING, (4 / 7, 1 / 4)), (EMPTY, SITTING, (0, 0)), (EMPTY, EMPTY, (1, 1))],
)
def test_ied_and_end_by_hand(left, right, expected):
    assert (ied(left, right), end(left, right)) == pytest.approx(expected)
    assert agreement(left, right) == pytest.approx(sum(expected) / 2)


def test_ied_and_end_match_a_plain_implementation():
    rng = random.Random(0)
    actions = ["moveto Mug", "moveto Mug_1", "grasp Mug", "wait"]

    def outcome():
        changed = frozenset(("running", name) for name in rng.sample("abcdef", rng.randrange(6)))
        return Outcome(tuple(rng.choices(actions, k=rng.randrange(12))), changed)

    for _ in range(300):
        left, right = outcome(), outcome()
        longer = max(len(left.actions), len(right.actions), 1)
        both, either = left.changed & right.changed, left.changed | right.changed
        assert ied(left, right) == pytest.approx(1 - edits(left.actions, right.actions) / longer)
        assert end(left, right) == pytest.approx(len(both) / len(either) if either else 1)
