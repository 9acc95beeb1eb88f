"""The `pyrecipe` command: arguments and display only.

Each command imports what it needs when it runs, so `--help` does not wait for torch.
"""

import errno
import io
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from pyrecipe.cli.arguments import build_parser
from pyrecipe.errors import PyrecipeError, SkippedFile
from pyrecipe.terminal import report

# What a shell reports for a program that the signal ended.
_INTERRUPTED = 128 + signal.SIGINT
_FULL = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a terminal that has no "é".
    try:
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
        place = error.filename or ("cannot write the output" if error.errno in _FULL else None)
        return _fail(f"{place}: {error.strerror}" if place else str(error), error)
    return 0


@contextmanager
def _warnings_as_lines() -> Iterator[set[type[Warning]]]:
    """Yields the kinds of warning that have been shown."""
    categories: set[type[Warning]] = set()

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        categories.add(category)
        report(str(message))

    with warnings.catch_warnings(action="always", category=SkippedFile):
        warnings.showwarning = show
        yield categories


def _drop_output() -> None:
    """Python flushes again at exit, and must not complain then."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str, error: BaseException, status: int = 1) -> int:
    # Under torchrun, one process on each machine reports an error that all of them have.
    if not getattr(error, "is_shared", False) or os.environ.get("LOCAL_RANK", "0") == "0":
        report(message)
    return status
