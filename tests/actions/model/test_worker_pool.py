"""Whatever happens to a worker or to its parent, nothing hangs and no process is left."""

import errno
import multiprocessing
import os
import signal
import subprocess
import sys
from contextlib import closing
from multiprocessing.connection import Connection
from unittest.mock import Mock

import pytest

from pyrecipe.actions.model.parallel import CAN_FORK
from pyrecipe.actions.model.worker_pool import WorkerPool
from pyrecipe.errors import InputError, PyrecipeError
from tests.actions.model.children import child_processes

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="workers are threads here")


@pytest.fixture(autouse=True)
def _leaves_no_process():
    before = child_processes()
    yield
    assert child_processes() <= before


def mapped(work, tasks):
    results = []
    with closing(WorkerPool(work, results.append, 2)) as pool:
        for task in tasks:
            pool.submit(task)
        pool.drain()
    return results


def test_tasks_and_results_may_be_larger_than_any_buffer():
    tasks = [bytes([97 + index]) * 3_000_000 for index in range(9)]
    assert mapped(bytes.upper, tasks) == list(map(bytes.upper, tasks))


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def test_a_worker_killed_at_work_is_an_error():
    with pytest.raises(PyrecipeError, match="worker process was killed"):
        mapped(die, range(20))


def test_a_worker_killed_in_the_middle_of_an_answer_is_an_error(monkeypatch):
    def send_a_part(connection, message):
        os.write(connection.fileno(), len(message).to_bytes(4) + message[:2])
        die()

    monkeypatch.setattr(Connection, "send_bytes", send_a_part)
    with pytest.raises(PyrecipeError, match="worker process was killed"):
        mapped(abs, [1])


def test_a_worker_killed_while_idle_is_no_broken_pipe():
    pids = []
    with closing(WorkerPool(lambda _: os.getpid(), pids.append, 1)) as pool:
        pool.submit(0)
        pool.drain()
        os.kill(pids[0], signal.SIGKILL)
        os.waitpid(pids[0], 0)
        with pytest.raises(PyrecipeError, match="worker process was killed"):
            pool.submit(0)


def test_an_error_in_the_work_reaches_the_caller():
    with pytest.raises(InputError, match="bad task"):
        mapped(Mock(side_effect=InputError("bad task")), [1])


def test_a_refused_fork_says_what_to_do(monkeypatch):
    forks = [Mock(side_effect=OSError(errno.EAGAIN, "no room")), os.fork]
    monkeypatch.setattr(os, "fork", lambda: forks.pop()())
    with pytest.raises(PyrecipeError, match="cannot start 2 worker processes: no room; ask for"):
        mapped(abs, [1])


def test_it_works_in_a_daemon_process(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert mapped(abs, [-1, -2]) == [1, 2]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGUSR1])
def test_the_programs_signal_handlers_run_in_no_worker(number):
    before = signal.signal(number, die)
    try:
        assert mapped(lambda _: os.kill(os.getpid(), number), range(4)) == [None] * 4
    finally:
        signal.signal(number, before)
    assert number not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_a_fork_of_the_program_cannot_close_its_pool():
    results = []
    with closing(WorkerPool(abs, results.append, 1)) as pool:
        if not (pid := os.fork()):
            try:
                pool.close()
            finally:
                os._exit(0)
        os.waitpid(pid, 0)
        pool.submit(-1)
        pool.drain()
    assert results == [1]


def test_workers_end_when_their_parent_is_killed():
    program = """if True:
        import os, signal
        from pyrecipe.actions.model.worker_pool import WorkerPool
        pools = [WorkerPool(lambda _: signal.pause(), print, 2) for _ in range(2)]
        pools[0].submit(0)
        os.kill(os.getpid(), signal.SIGKILL)"""
    # The output ends only when the last worker has.
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (-signal.SIGKILL, b"")
