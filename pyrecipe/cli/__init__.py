"""The `pyrecipe` command: arguments and display only.

Each command imports what it needs when it runs, so `--help` does not wait for torch.
"""

import errno
import io
import os
import signal
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from pyrecipe.cli.arguments import build_parser
from pyrecipe.errors import DoubtfulReading, PyrecipeError, SkippedFile
from pyrecipe.terminal import report

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

# What a shell reports for a program that the signal ended.
_INTERRUPTED = 128 + signal.SIGINT
_FULL = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    _replace_closed_streams()
    _ignore_failed_messages()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a terminal that has no "é".
    try:
        arguments = _parse(argv)
        with _warnings_as_lines() as categories:
            arguments.run(arguments)
        sys.stdout.flush()
        return int(SkippedFile in categories)
    except BrokenPipeError:
        _drop_output()  # The reader has all it wants.
    except KeyboardInterrupt as interrupt:
        return _fail("; ".join(["interrupted", *interrupt.args]), interrupt, _INTERRUPTED)
    except PyrecipeError as error:
        return _fail(str(error), error)
    except OSError as error:
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        return _fail(_describe(error), error)
    return 0


def _parse(argv: Sequence[str] | None) -> Namespace:
    try:
        return build_parser().parse_args(argv)
    finally:
        sys.stdout.flush()  # What --help wrote, before it exits.


def _replace_closed_streams() -> None:
    """Opens the null device in place of a closed standard stream.

    Otherwise the next file to be opened would take the stream's descriptor. Standard output is
    opened for reading, so that a command with results to write fails, and any other runs.
    """
    if sys.stdin is None:
        os.open(os.devnull, os.O_RDONLY)
    for name, flags in ("stdout", os.O_RDONLY), ("stderr", os.O_WRONLY):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), "w", errors="replace"))


def _ignore_failed_messages() -> None:
    """Keeps a command running when standard error cannot be written: `train ... 2>&1 | head`."""
    stream = sys.__stderr__
    if stream is not None and stream is sys.stderr:
        file = io.BufferedWriter(_LossyFile(stream.fileno(), "w", closefd=False))
        sys.stderr = io.TextIOWrapper(file, stream.encoding, stream.errors, line_buffering=True)


class _LossyFile(io.FileIO):
    """A file that drops what it cannot write."""

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError:
            return memoryview(data).nbytes


def _describe(error: OSError) -> str:
    if error.filename:
        return f"{error.filename}: {error.strerror}"
    if error.errno == errno.EBADF:
        return "cannot write the output: standard output is closed"
    return f"cannot write the output: {error.strerror}" if error.errno in _FULL else str(error)


@contextmanager
def _warnings_as_lines() -> Iterator[set[type[Warning]]]:
    """Yields the kinds of warning that have been shown."""
    categories: set[type[Warning]] = set()

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        categories.add(category)
        # Under torchrun, every process reads the same files.
        if category not in (DoubtfulReading, SkippedFile) or _is_first_process():
            report(str(message))

    with warnings.catch_warnings(action="always", category=SkippedFile):
        warnings.showwarning = show
        yield categories


def _is_first_process() -> bool:
    return os.environ.get("LOCAL_RANK", "0") == "0"


def _drop_output() -> None:
    """Discards the rest of the output, which Python would try to flush again at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, error: BaseException, status: int = 1) -> int:
    # Under torchrun, one process on each machine reports an error that all of them have.
    if not getattr(error, "is_shared", False) or _is_first_process():
        report(message)
    return status
