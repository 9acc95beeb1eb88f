"""`accelerate`, and the object that undoes it and counts its calls."""

import threading
import warnings
from collections import Counter
from typing import Self

import torch

from pyrecipe.nn.acceleration import kernels
from pyrecipe.nn.acceleration.registration import Overrides

_LOCK = threading.Lock()
_OVERRIDES = Overrides()
_IN_EFFECT: set["Acceleration"] = set()  # No count, which undoing a copy would lower.


def accelerate() -> "Acceleration":
    """Runs torch's recurrent layers and cells on our CPU kernels from now on, in every thread.

    No model is changed. Calls that our kernels cannot run, or would run more slowly, go on to
    torch's. The result is a context manager that undoes this call.
    """
    return Acceleration()


class Acceleration:
    """One call of `accelerate`. Torch's operators are restored once every call has been undone."""

    def __init__(self) -> None:
        with _LOCK:
            if not _IN_EFFECT:
                _install()
            _IN_EFFECT.add(self)
        self._at_start = Counter(kernels.CALLS.copy())
        self._at_end: Counter[kernels.Outcome] | None = None

    def undo(self) -> None:
        """Ends this acceleration and its counts. A second call does nothing."""
        with _LOCK:
            if self._at_end is None:
                self._at_end = Counter(kernels.CALLS.copy())
                _IN_EFFECT.discard(self)
                if not _IN_EFFECT:
                    _OVERRIDES.remove()

    def __enter__(self) -> Self:
        if self._at_end is not None:
            raise RuntimeError("this acceleration has been undone; call accelerate() again")
        return self

    def __exit__(self, *_: object) -> None:
        self.undo()

    @property
    def taken(self) -> Counter[str]:
        """How many calls ran on our kernels, by torch's operator."""
        return Counter({name: n for (name, reason), n in self._calls().items() if not reason})

    @property
    def passed(self) -> Counter[tuple[str, str]]:
        """How many calls went on to torch's kernels, by operator and reason."""
        return Counter({outcome: n for outcome, n in self._calls().items() if outcome[1]})

    def _calls(self) -> Counter[kernels.Outcome]:
        now = Counter(kernels.CALLS.copy()) if self._at_end is None else self._at_end
        return now - self._at_start

    def __str__(self) -> str:
        calls = self._calls()
        if not calls:
            return "no recurrent layer or cell was called on the CPU"
        taken, width = self.taken.total(), len(f"{max(calls.values()):,}")
        lines = [f"accelerated {taken:,} of {calls.total():,} recurrent calls"]
        for (name, reason), count in sorted(calls.items()):
            outcome = f"left to torch: {reason}" if reason else "accelerated"
            lines.append(f"  {count:{width},} {name} {outcome}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        state = "in effect" if self._at_end is None else "undone"
        return f"<Acceleration {state}: {self.taken.total()} taken, {self.passed.total()} passed>"


def _install() -> None:
    """Overrides torch's operators, or warns if its private functions are not as we know them."""
    try:
        _OVERRIDES.install()
    except (AttributeError, TypeError) as error:
        message = f"accelerate() has no effect with torch {torch.__version__}: {error}"
        warnings.warn(message, RuntimeWarning, stacklevel=4)
