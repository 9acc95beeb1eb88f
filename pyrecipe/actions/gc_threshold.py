"""Keeps Python's cycle collector out of the way of work that makes many small containers."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_CONTAINERS = 100_000  # Between two collections: more than a batch of sentences makes.


@contextmanager
def infrequent_gc() -> Iterator[None]:
    """Raises the garbage collector's threshold during a block.

    At the usual pace it goes through every live object so often as to double the time.
    """
    before = gc.get_threshold()[0]
    is_raised = 0 < before < _NEW_CONTAINERS  # Not if it is off, or another call has raised it.
    if is_raised:
        gc.set_threshold(_NEW_CONTAINERS)
    try:
        yield
    finally:
        if is_raised:
            gc.set_threshold(before)
