"""`pyrecipe run`: starts Python itself on the program, so that all else is as it would be."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from pyrecipe.errors import PyrecipeError

_STARTUP = Path(__file__).with_name("startup")


def become_python(program: list[str], is_module: bool, quiet: bool) -> NoReturn:
    """Replaces this process with one that calls `accelerate` once it has imported torch."""
    if not program:
        raise PyrecipeError("run needs a script, or -m and a module (see --help)")
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, [str(_STARTUP), os.environ.get("PYTHONPATH")])),
        "PYRECIPE_RUN": "quiet" if quiet else str(os.getpid()),
    }
    os.execve(sys.executable, [sys.executable, *["-m"] * is_module, *program], environment)
