"""The `pyrecipe` command: arguments and display only.

Each command imports what it needs when it runs, so `--help` does not wait for torch.
"""

import io
import os
import signal
import sys
from collections.abc import Sequence

from pyrecipe.cli.arguments import build_parser
from pyrecipe.errors import PyrecipeError
from pyrecipe.terminal import report

# What a shell reports for a program that the signal ended.
_INTERRUPTED = 128 + signal.SIGINT


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    arguments = build_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a terminal that has no "é".
    try:
        arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has all it wants. Python flushes again at exit, and must not complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except KeyboardInterrupt as interrupt:
        return _fail("; ".join(["interrupted", *interrupt.args]), interrupt, _INTERRUPTED)
    except PyrecipeError as error:
        return _fail(str(error), error)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), error)
    return 0


def _fail(message: str, error: BaseException, status: int = 1) -> int:
    # Under torchrun, one process on each machine reports an error that all of them have.
    if not getattr(error, "is_shared", False) or os.environ.get("LOCAL_RANK", "0") == "0":
        report(message)
    return status
