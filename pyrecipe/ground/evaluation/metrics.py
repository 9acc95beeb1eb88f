"""IED and END of many paragraphs at once, in numba."""

from collections.abc import Hashable, Iterable, Sequence

import numba
import numpy as np
from numpy.typing import NDArray

from pyrecipe.ground.metrics import Outcome

Integers = NDArray[np.int64]
Scores = NDArray[np.float64]


def scores(predicted: Sequence[Outcome], shown: Sequence[Outcome]) -> Scores:
    """A row of IED and END, from 0 to 100, for each pair. Two empty outcomes agree wholly."""
    if len(predicted) != len(shown):
        raise ValueError("every prediction needs one demonstration")
    outcomes = [each for pair in zip(predicted, shown, strict=True) for each in pair]
    ied = _ied(*_ragged(each.actions for each in outcomes))
    end = _end(*_ragged(each.changed for each in outcomes))
    return np.stack([100 * ied, 100 * end], axis=1)


def _ragged(rows: Iterable[Iterable[Hashable]]) -> tuple[Integers, Integers]:
    """The rows' items as numbers, end to end, and where each row starts."""
    numbers: dict[Hashable, int] = {}
    items, starts = list[int](), [0]
    for row in rows:
        items += (numbers.setdefault(item, len(numbers)) for item in row)
        starts.append(len(items))
    return np.array(items, np.int64), np.array(starts, np.int64)


@numba.njit  # type: ignore[untyped-decorator]
def _ied(items: Integers, starts: Integers) -> Scores:
    result = np.ones(len(starts) // 2)
    for pair in range(len(result)):
        left = items[starts[2 * pair] : starts[2 * pair + 1]]
        right = items[starts[2 * pair + 1] : starts[2 * pair + 2]]
        row = np.arange(len(right) + 1)  # distances from a prefix of `left` to each of `right`
        for i in range(len(left)):
            diagonal, row[0] = row[0], i + 1
            for j in range(len(right)):
                replaced = diagonal + (left[i] != right[j])
                diagonal = row[j + 1]
                row[j + 1] = min(replaced, diagonal + 1, row[j] + 1)
        result[pair] = 1 - row[-1] / max(len(left), len(right), 1)
    return result


@numba.njit  # type: ignore[untyped-decorator]
def _end(items: Integers, starts: Integers) -> Scores:
    result = np.ones(len(starts) // 2)
    last_pair = np.full(len(items), -1)  # the last pair whose first set had each item
    for pair in range(len(result)):
        first, middle, end = starts[2 * pair], starts[2 * pair + 1], starts[2 * pair + 2]
        shared = 0
        for at in range(first, middle):
            last_pair[items[at]] = pair
        for at in range(middle, end):
            shared += last_pair[items[at]] == pair
        if end > first:
            result[pair] = shared / (end - first - shared)
    return result
