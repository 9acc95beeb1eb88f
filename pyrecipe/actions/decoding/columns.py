"""Turns a batch's arrays into Python's lists, with as little Python as may be for each item."""

from collections.abc import Iterable
from itertools import pairwise, repeat
from typing import Any, TypeVar

import numpy as np

from pyrecipe.actions.data.span_tags import Integers

T = TypeVar("T")
Row = TypeVar("Row", bound=tuple[Any, ...])


def split_by(items: list[T], groups: Integers, count: int) -> list[list[T]]:
    """Returns the items of each of `count` groups. `groups` has each item's, and is sorted."""
    edges = groups.searchsorted(np.arange(count + 1)).tolist()
    return [items[start:end] for start, end in pairwise(edges)]


def pick(items: list[T], indices: Integers) -> list[T]:
    return [items[index] for index in indices.tolist()]


def named_tuples(kind: type[Row], *columns: Iterable[object]) -> list[Row]:
    """Does `map(kind, *columns)` for a NamedTuple, whose own constructor is twice as slow."""
    return list(map(tuple.__new__, repeat(kind), zip(*columns, strict=True)))
