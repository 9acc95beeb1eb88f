"""Forked processes that run one function, whose results are written in the order of the tasks."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import Any, Generic, TypeVar

from pyrecipe.errors import PyrecipeError

Task = TypeVar("Task")
Result = TypeVar("Result")

_work: Callable[[Any], Any]  # Set in each worker.


class WorkerPool(Generic[Task, Result]):
    """Passes tasks through `work` to `write`. Only a few are under way, so memory stays bounded."""

    def __init__(
        self, work: Callable[[Task], Result], write: Callable[[Result], None], processes: int
    ) -> None:
        self._write, self._most_pending = write, 2 * processes
        context = multiprocessing.get_context("fork")
        self._executor = ProcessPoolExecutor(processes, context, _start, (work,))
        self._pending = deque[Future[Result]]()

    def submit(self, task: Task) -> None:
        try:
            self._write_all_but(self._most_pending)
            self._pending.append(self._executor.submit(_run, task))
        except BrokenExecutor:
            raise _killed() from None

    def drain(self) -> None:
        """Waits for every task, and writes its result."""
        try:
            self._write_all_but(0)
        except BrokenExecutor:
            raise _killed() from None

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    def _write_all_but(self, count: int) -> None:
        while len(self._pending) > count or (self._pending and self._pending[0].done()):
            self._write(self._pending.popleft().result())


def _killed() -> PyrecipeError:
    return PyrecipeError("a worker process was killed, perhaps for memory")


def _start(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    gc.freeze()  # Or its collections would copy every page that it shares with the parent.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _run(task: object) -> Any:
    return _work(task)
