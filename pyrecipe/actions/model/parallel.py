"""Works through passages in batches, and hands over the results in order as they are made.

Much of a prediction's time is Python's, which threads do not share out. So once the input shows
itself to be large, forked processes take a batch each.
"""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Generic, Self, TypeVar

from pyrecipe.actions.model.predict import Passage

if TYPE_CHECKING:
    from pyrecipe.actions.model.worker_pool import WorkerPool

T = TypeVar("T")

CAN_FORK = sys.platform == "linux"  # Elsewhere a fork is unsafe.

# Of text in a batch: some 1,000 sentences. Each distinct token is encoded once in it.
_BATCH_CHARACTERS = 64_000
_LEAST_CHARACTERS = 20  # That a passage counts as, so that empty ones fill a batch too.
_BATCHES_BEFORE_FORKING = 1
_MOST_PROCESSES = 16  # One process cannot read for more.
MOST_CORES = 1024


def available_cores() -> int:
    """Returns OMP_NUM_THREADS, or else the number of cores that this process may run on."""
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min((int(asked[:9]) if asked.isdecimal() else 0) or cores, MOST_CORES)


class BatchPipeline(Generic[T]):
    """Gathers whole passages into batches, and passes each through `work` to `write`, in order.

    With more than one of `processes`, `work` may run in another.
    """

    def __init__(
        self, work: Callable[[list[Passage]], T], write: Callable[[T], None], processes: int
    ) -> None:
        self._work, self._write = work, write
        self._processes = min(processes, _MOST_PROCESSES)
        self._batch: list[Passage] = []
        self._characters = self._full_batches = 0
        self._pool: WorkerPool[list[Passage], T] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()

    def add(self, passage: Passage) -> None:
        self._batch.append(passage)
        self._characters += max(sum(map(len, passage.steps)), _LEAST_CHARACTERS)
        if self._characters < _BATCH_CHARACTERS:
            return
        self._full_batches += 1
        if self._processes == 1 or self._full_batches <= _BATCHES_BEFORE_FORKING:
            self.flush()
            return
        if self._pool is None:
            # Small input is spared the import of multiprocessing.
            from pyrecipe.actions.model.worker_pool import WorkerPool

            self._pool = WorkerPool(self._work, self._write, self._processes)
        self._pool.submit(self._take())

    def flush(self) -> None:
        """Writes all that has been added."""
        if self._pool:
            self._pool.drain()
        if batch := self._take():
            self._write(self._work(batch))

    def _take(self) -> list[Passage]:
        batch, self._batch, self._characters = self._batch, [], 0
        return batch


def map_batches(
    work: Callable[[list[Passage]], T], passages: Iterable[Passage], processes: int
) -> Iterator[T]:
    """Yields what `work` gives for each batch, in order.

    If `passages` raises an error, all that came before it is yielded first.
    """
    results, failures = deque[T](), list[Exception]()

    def until_failure() -> Iterator[Passage]:
        try:
            yield from passages
        except Exception as error:
            failures.append(error)

    with BatchPipeline(work, results.append, processes) as pipeline:
        for passage in until_failure():
            pipeline.add(passage)
            while results:
                yield results.popleft()
        pipeline.flush()
    yield from results
    if failures:
        raise failures.pop()
