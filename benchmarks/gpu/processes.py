"""Runs commands side by side until a deadline, each in a process group of its own."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
OK, FAILED, OUT_OF_TIME = "ok", "FAILED", "OUT OF TIME"
GRACE_SECONDS = 8  # After an interruption, in which pytest still reports.

Command = Sequence[str | Path]


class Ended(NamedTuple):
    outcome: str
    output: str


def run(commands: list[Command], environment: dict[str, str], deadline: float) -> list[Ended]:
    """Returns how each command ended. One that exits with 0 when interrupted has not failed."""
    if time.monotonic() >= deadline:
        return [Ended(OUT_OF_TIME, "not started\n")] * len(commands)
    with ExitStack() as stack:
        files = [
            stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace"))
            for _ in commands
        ]
        processes = []
        for command, file in zip(commands, files, strict=True):
            process = subprocess.Popen(
                ["env", *command],  # A program that is missing then fails like any other.
                cwd=ROOT,
                env=os.environ | environment,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                start_new_session=True,
                # A shell's background job would inherit it as ignored.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
            stack.callback(_send, process, signal.SIGKILL)
            processes.append(process)
        late = _still_running(processes, deadline)
        for process in late:
            _send(process, signal.SIGINT)
        _still_running(late, deadline + GRACE_SECONDS)
        ended = []
        for process, file in zip(processes, files, strict=True):
            file.seek(0)
            failure = OUT_OF_TIME if process in late else FAILED
            ended.append(Ended(OK if process.returncode == 0 else failure, file.read()))
        return ended


def _still_running(processes: list[subprocess.Popen], deadline: float) -> list[subprocess.Popen]:
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(deadline - time.monotonic(), 0))
    return [process for process in processes if process.poll() is None]


def _send(process: subprocess.Popen, number: int) -> None:
    if process.poll() is None:
        os.killpg(process.pid, number)
        with suppress(subprocess.TimeoutExpired):
            process.wait(1 if number == signal.SIGKILL else 0)
