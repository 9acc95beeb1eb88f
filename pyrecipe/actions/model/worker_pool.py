"""Forked processes that run one function, whose results are written in the order of the tasks.

Each worker has a connection of its own, which ends when either side does. The standard library's
pools share one pipe, so they wait for ever if a worker is killed while it writes. They also need
semaphores, and refuse to start in another pool's worker.
"""

import gc
import os
import pickle
import signal
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from queue import SimpleQueue
from threading import Thread
from typing import Any, Generic, NoReturn, TypeVar
from weakref import WeakSet

from pyrecipe.errors import PyrecipeError

Task = TypeVar("Task")
Result = TypeVar("Result")

_connections = WeakSet[Connection]()  # Of every pool. A copy in another worker would keep one open.


class WorkerPool(Generic[Task, Result]):
    """Passes tasks through `work` to `write`. Only a few are under way, so memory stays bounded."""

    def __init__(
        self, work: Callable[[Task], Result], write: Callable[[Result], None], processes: int
    ) -> None:
        self._write, self._owner = write, os.getpid()
        self._workers = deque[_Worker]()
        self._pending = deque[_Worker]()  # The worker of each task that is under way.
        try:
            for _ in range(processes):
                self._workers.append(_Worker(work))
        except BaseException as error:
            self.close()
            if not isinstance(error, OSError):
                raise
            raise PyrecipeError(
                f"cannot start {processes} worker processes: {error.strerror}; "
                "ask for fewer, with OMP_NUM_THREADS or a Reader's workers"
            ) from error

    def submit(self, task: Task) -> None:
        self._write_all_but(2 * len(self._workers))
        self._workers.rotate()
        self._workers[0].send(task)
        self._pending.append(self._workers[0])

    def drain(self) -> None:
        """Waits for every task, and writes its result."""
        self._write_all_but(0)

    def close(self) -> None:
        while self._workers and os.getpid() == self._owner:  # Not if the program has forked.
            self._workers.pop().kill()

    def _write_all_but(self, count: int) -> None:
        while len(self._pending) > count or (self._pending and self._pending[0].has_result()):
            self._write(self._pending.popleft().receive())


class _Worker:
    def __init__(self, work: Callable[[Any], Any]) -> None:
        self._connection, its_end = ends = Pipe()
        _connections.update(ends)
        with its_end, _handled_signals_blocked():
            self._pid = os.fork()
            if not self._pid:
                _serve(work, its_end)

    def send(self, task: object) -> None:
        with _reporting_death():
            self._connection.send(task)

    def has_result(self) -> bool:
        return self._connection.poll()

    def receive(self) -> Any:
        with _reporting_death():
            result, error = self._connection.recv()
        if error:
            raise error
        return result

    def kill(self) -> None:
        with suppress(ProcessLookupError, ChildProcessError):  # The program may reap its children.
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
        self._connection.close()


@contextmanager
def _reporting_death() -> Iterator[None]:
    try:
        yield
    except TimeoutError:  # From a handler of the program's, since the connection has no limit.
        raise
    except (EOFError, OSError):
        raise PyrecipeError("a worker process was killed, perhaps for memory") from None


@contextmanager
def _handled_signals_blocked() -> Iterator[None]:
    """A worker never leaves this block, so only its parent handles Ctrl-C and the like."""
    handled = [each for each in signal.valid_signals() if callable(signal.getsignal(each))]
    before = signal.pthread_sigmask(signal.SIG_BLOCK, handled)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(work: Callable[[Any], Any], connection: Connection) -> NoReturn:
    """Answers tasks. Threads carry them in and out, so that neither side waits for the other."""
    tasks, answers = SimpleQueue[bytes](), SimpleQueue[bytes]()
    try:
        gc.freeze()  # Or its collections would copy every page that it shares with the parent.
        for other in set(_connections) - {connection}:
            with suppress(OSError):  # Another thread was closing it.
                other.close()
        Thread(target=_carry, args=(connection.recv_bytes, tasks.put)).start()
        Thread(target=_carry, args=(answers.get, connection.send_bytes)).start()
        while True:
            answers.put(_answer(work, tasks.get()))
    finally:
        os._exit(1)


def _carry(take: Callable[[], bytes], give: Callable[[bytes], None]) -> NoReturn:
    """Passes messages on, and ends the worker once its parent has gone."""
    try:
        while True:
            give(take())
    finally:
        os._exit(1)


def _answer(work: Callable[[Any], Any], task: bytes) -> bytes:
    try:
        return pickle.dumps((work(pickle.loads(task)), None))
    except Exception as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        return pickle.dumps((None, error))
