"""Predicts in worker processes, and writes the results in order as they are made.

Most of a prediction's time is Python's, which threads do not share out. So once the input shows
itself to be large, forked processes take a batch each.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import Generic, Self, TypeVar

import torch

from pyrecipe.actions.model.predict import Batcher, Prediction, predict_batch
from pyrecipe.actions.model.recipe_model import RecipeModel
from pyrecipe.errors import PyrecipeError
from pyrecipe.text import Record

T = TypeVar("T")

_BATCHES_BEFORE_FORKING = 2
_MOST_WORKERS = 16  # One process cannot read for more.

_work: Callable[[list[Record]], object]  # Set in each worker.


class ParallelPredictor(Generic[T]):
    """Passes each batch's predictions through `render` to `write`, in order.

    `render` may run in another process.
    """

    def __init__(
        self,
        model: RecipeModel,
        render: Callable[[list[Prediction]], T],
        write: Callable[[T], None],
    ) -> None:
        self._model, self._render, self._write = model, render, write
        self._batcher, self._batches = Batcher(), 0
        # Elsewhere a fork is unsafe, and a new process would take a second to import torch.
        can_fork = sys.platform == "linux" and model.device.type == "cpu"
        self._workers = min(torch.get_num_threads(), _MOST_WORKERS) if can_fork else 1
        self._pool: ProcessPoolExecutor | None = None
        self._pending = deque[Future[T]]()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def add(self, record: Record) -> None:
        if self._batcher.add(record):
            self._batches += 1
            if self._workers > 1 and self._batches > _BATCHES_BEFORE_FORKING:
                self._submit(self._batcher.take())
            else:
                self.flush()

    def flush(self) -> None:
        """Writes all that has been added."""
        self._write_all_but(0)
        if batch := self._batcher.take():
            self._write(self._predict(batch))

    def _predict(self, batch: list[Record]) -> T:
        return self._render(predict_batch(self._model, batch))

    def _submit(self, batch: list[Record]) -> None:
        if self._pool is None:
            gc.freeze()  # Or the workers' collections would copy every page that they share.
            context = multiprocessing.get_context("fork")
            self._pool = ProcessPoolExecutor(self._workers, context, _start, (self._predict,))
        self._write_all_but(2 * self._workers)
        self._pending.append(self._pool.submit(_run, batch))  # type: ignore[arg-type]

    def _write_all_but(self, count: int) -> None:
        while len(self._pending) > count or (self._pending and self._pending[0].done()):
            try:
                self._write(self._pending.popleft().result())
            except BrokenExecutor:
                raise PyrecipeError("a worker process was killed, perhaps for memory") from None


def _start(work: Callable[[list[Record]], object]) -> None:
    global _work
    _work = work
    torch.set_num_threads(1)  # OpenMP's threads do not survive a fork.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _run(batch: list[Record]) -> object:
    return _work(batch)
