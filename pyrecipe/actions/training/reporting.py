"""Reports training's progress on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import rich.progress
from rich.console import Console

from pyrecipe.terminal import printable

Advance = Callable[[int, float], None]
Note = Callable[[str], None]

_MEASURES = {"f1": "F1", "agreement": "agreement"}


class Reporter:
    """Prints lines of text, and on a terminal a progress bar beneath them."""

    def __init__(self, verbose: bool) -> None:
        self.console = Console(
            stderr=True, quiet=not verbose, markup=False, emoji=False, highlight=False
        )

    def note(self, message: str) -> None:
        self.console.print(printable(message), soft_wrap=True)

    def epoch(self, name: str, row: dict[str, Any], epochs: int) -> None:
        parts = [f"{name} epoch {row['epoch']}/{epochs}", f"loss {row['loss']:.4g}"]
        for key, value in row.items():
            kind, _, measure = key.rpartition("_")
            if measure in _MEASURES:
                parts.append(f"{kind.replace('_', ' ')} {_MEASURES[measure]} {100 * value:.1f}")
        if "valid_error" in row:
            parts.append(f"error {row['valid_error']:.3g}")
        self.note(", ".join([*parts, f"{row['seconds']:.1f} s"]))

    @contextmanager
    def bar(self, name: str, done: int, total: int) -> Iterator[Advance]:
        """Yields a function that takes the number of steps done and the mean loss."""
        with rich.progress.Progress(
            name,
            rich.progress.BarColumn(),
            rich.progress.TaskProgressColumn(),
            "loss {task.fields[loss]}",
            rich.progress.TimeRemainingColumn(),
            "left",
            console=self.console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
            disable=self.console.quiet or not (self.console.is_terminal or self.console.is_jupyter),
        ) as bar:
            task = bar.add_task(name, completed=done, total=total, loss="-")
            yield lambda steps, loss: bar.update(task, completed=steps, loss=f"{loss:.4g}")
