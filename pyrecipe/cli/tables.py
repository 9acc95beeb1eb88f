"""Results as tables for people. Every cell is plain text, whatever the user's data holds."""

from collections.abc import Iterable
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from pyrecipe.terminal import printable

_PERCENTAGES = {
    "micro_f1": "micro F1",
    "macro_f1": "macro F1",
    "precision": "precision",
    "recall": "recall",
    "exact_match": "exact match",
    "one_missing": "at most one missing",
}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # Rich would exit with a failure; `main` ends quietly.


def show_predictions(batches: Iterable[list[dict[str, Any]]]) -> None:
    """One table, printed a batch at a time: the columns' widths do not depend on the rows."""
    console = _Console()
    for index, batch in enumerate(batches):
        shares = {"sentence": 9, "actions": 3, "states": 5}
        columns = [Column(name, ratio=share, overflow="fold") for name, share in shares.items()]
        table = _table(*columns, expand=True, show_header=index == 0)
        for record in batch:
            labels = [", ".join(record[kind]) for kind in ("actions", "states")]
            _add_row(table, " ".join(record["text"].split()), *labels)
        console.print(table)


def show_scores(scores: dict[str, dict[str, Any]]) -> None:
    """Each label's figures, then the totals, which so stay on the screen."""
    console = _Console()
    for kind, score in scores.items():
        table = _table(*_columns(kind, "given", "predicted", "precision", "recall", "F1"))
        for name, label in sorted(score["labels"].items(), key=lambda item: -item[1]["given"]):
            rates = [_percent(label[key]) for key in ("precision", "recall", "f1")]
            _add_row(table, name, f"{label['given']:,}", f"{label['predicted']:,}", *rates)
        console.print(table, "")
    for kind, score in scores.items():
        title = f"{kind} of {score['sentences']:,} sentences"
        table = _table(*_columns(title, "model", "empty prediction"))
        for key, name in _PERCENTAGES.items():
            _add_row(table, name, _percent(score[key]), _percent(score["empty"][key]))
        errors = [f"{figures['error']:.5f}" for figures in (score, score["empty"])]
        _add_row(table, "error (equation 4)", *errors)
        console.print(table, "")


def show_rows(rows: Iterable[tuple[str, str]]) -> None:
    table = _table(Column(style="bold"), Column(overflow="fold"), show_header=False)
    for row in rows:
        _add_row(table, *row)
    _Console().print(table)


def _table(*columns: Column, **options: Any) -> Table:
    return Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, **options)


def _columns(name: str, *figures: str) -> list[Column]:
    return [Column(name, overflow="fold"), *(Column(title, justify="right") for title in figures)]


def _add_row(table: Table, *cells: str) -> None:
    table.add_row(*(Text(printable(cell)) for cell in cells))


def _percent(rate: float) -> str:
    return f"{100 * rate:.1f}"
