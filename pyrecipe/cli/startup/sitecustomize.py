"""Calls `accelerate` as soon as the program has imported torch, and reports at exit.

Python runs this as it starts, under `pyrecipe run` and in every Python process started from there.
It does not import torch itself, since a program may first set variables such as OMP_NUM_THREADS.
PYRECIPE_RUN is `quiet`, or else the id of the first process.
"""

from __future__ import annotations  # The program may start a Python that is older than ours.

import atexit
import os
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from types import ModuleType

_SETTING = os.environ.get("PYRECIPE_RUN", "quiet")
_PROCESS = os.getpid()


class _AfterTorch:
    """A finder that accelerates once neither torch nor pyrecipe is still being imported."""

    def __init__(self) -> None:
        self.unfinished, self.is_waiting = 0, True
        self.outcome: object = "torch was never imported"

    def find_spec(self, name: str, *where: object) -> ModuleSpec | None:
        if not self.is_waiting or not (name == "torch" or name.partition(".")[0] == "pyrecipe"):
            return None
        others = (f for f in sys.meta_path if f is not self and hasattr(f, "find_spec"))
        spec = next(filter(None, (other.find_spec(name, *where) for other in others)), None)  # type: ignore[arg-type]
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_accelerate(module: ModuleType) -> None:
                self.unfinished += 1
                try:
                    execute(module)
                finally:
                    self.unfinished -= 1
                if self.is_waiting and not self.unfinished and "torch" in sys.modules:
                    self.accelerate()

            spec.loader.exec_module = execute_and_accelerate  # type: ignore[method-assign]
        return spec

    def accelerate(self) -> None:
        self.is_waiting = False
        try:
            from pyrecipe.nn import accelerate
        except ImportError as error:  # The program has started another environment's Python.
            self.outcome = f"not accelerated: {error}"
        else:
            self.outcome = accelerate()

    def report(self) -> None:
        """Prints the calls of the first process, and of any other that made some."""
        if _SETTING == "quiet" or os.getpid() != _PROCESS or sys.stderr is None:
            return
        is_first = str(_PROCESS) == _SETTING
        if is_first or any(getattr(self.outcome, calls, None) for calls in ("taken", "passed")):
            who = "pyrecipe" if is_first else f"pyrecipe (process {_PROCESS})"
            with suppress(OSError, ValueError):
                sys.stderr.write(f"{who}: {self.outcome}\n")


def _run_the_hidden_sitecustomize() -> None:
    """Takes this folder off the path, and runs the `sitecustomize` that Python would have run."""
    sys.path.remove(os.path.dirname(__file__))  # noqa: PTH120 (pathlib would slow every start)
    spec = PathFinder.find_spec(__name__)
    if spec is not None and spec.loader is not None:
        sys.modules[__name__] = module = module_from_spec(spec)
        spec.loader.exec_module(module)


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _finder := _AfterTorch())
    atexit.register(_finder.report)
    _run_the_hidden_sitecustomize()
