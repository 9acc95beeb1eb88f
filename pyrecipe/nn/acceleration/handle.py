"""`accelerate`, and the object that undoes it and counts its calls."""

import threading
from collections import Counter
from typing import Self

from pyrecipe.nn.acceleration import kernels
from pyrecipe.nn.acceleration.registration import Overrides

_LOCK = threading.Lock()
_OVERRIDES = Overrides()


def accelerate() -> "Acceleration":
    """Runs torch's recurrent layers and cells on our CPU kernels from now on, in every thread.

    No model is changed. Calls that our kernels cannot run, or would run more slowly, go on to
    torch's. The result is a context manager that undoes this call.
    """
    return Acceleration()


class Acceleration:
    """One call of `accelerate`. Torch's operators are restored once every call has been undone."""

    _in_effect = 0

    def __init__(self) -> None:
        with _LOCK:
            if not Acceleration._in_effect:
                _OVERRIDES.install()
            Acceleration._in_effect += 1
        self._at_start = Counter(kernels.CALLS.copy())
        self._at_end: Counter[kernels.Outcome] | None = None

    def undo(self) -> None:
        """Ends this acceleration and its counts. A second call does nothing."""
        with _LOCK:
            if self._at_end is None:
                self._at_end = Counter(kernels.CALLS.copy())
                Acceleration._in_effect -= 1
                if not Acceleration._in_effect:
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
