"""What `evaluate` shows: the labels with the most errors, then the totals."""

from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from pyrecipe.cli.output.display_text import one_line
from pyrecipe.cli.tables import add_row, show, table

Score = dict[str, Any]

_WEAKEST = 5  # labels of each kind
_RATES = {"micro_f1": "micro F1", "precision": "precision", "recall": "recall"}
_SET_RATES = {
    "macro_f1": "macro F1",
    "exact_match": "exact match",
    "one_missing": "at most\none missing",
}


def show_scores(scores: dict[str, Score]) -> None:
    """Prints the scores, with the totals last so that they stay on the screen."""
    labelled = {kind: score for kind, score in scores.items() if "labels" in score}
    parts = [part for kind, score in labelled.items() for part in _weakest(kind, score["labels"])]
    if labelled:
        parts += [_whole_sets(labelled), ""]
    if "entities" in scores:
        types = scores["entities"]["types"]
        parts += [*_weakest("entities", types, "types"), _by_type(types), ""]
    show(*parts, _totals(scores))


def _weakest(kind: str, labels: dict[str, Score], noun: str = "labels") -> Iterator[RenderableType]:
    wrong = [name for name, label in labels.items() if sum(_errors(label))]
    wrong.sort(key=lambda name: -sum(_errors(labels[name])))
    if not wrong:
        yield Text(f"{kind}: no errors\n", style="bold")
        return
    heading = f"{kind}: errors in {len(wrong):,} of {len(labels):,} {noun}"
    more = f"; the worst {_WEAKEST} (--format json has all)" if len(wrong) > _WEAKEST else ""
    yield Text.assemble((heading, "bold"), more, "\n")
    for name in wrong[:_WEAKEST]:
        label = labels[name]
        missed, extra = _errors(label)
        counts = f"{missed:,} missed of {label['given']:,}, {extra:,} extra"
        yield Text.assemble(
            "  ", (one_line(name), "bold yellow"), f"  {counts}, F1 {_percent(label['f1'])}"
        )
        yield _examples(label["mistakes"])
        yield ""


def _errors(label: Score) -> tuple[int, int]:
    right = round(label["recall"] * label["given"])
    return label["given"] - right, label["predicted"] - right


def _examples(mistakes: list[dict[str, str]]) -> Table:
    grid = Table.grid(Column(width=10), Column(overflow="fold"), padding=(0, 2))
    for mistake in mistakes:
        source = one_line(mistake["source"])
        text = Text.assemble(one_line(mistake["text"]), "  ", (source, "dim"))
        if "entity" in mistake:
            text = Text.assemble((f"[{one_line(mistake['entity'])}]", "bold"), " in ", text)
        grid.add_row(Text(f"    {mistake['error']}"), text)
    return grid


def _whole_sets(scores: dict[str, Score]) -> Table:
    figures = _figures(*_SET_RATES.values(), "error (eq. 4)")
    for kind, score in scores.items():
        for name, each, style in ((kind, score, ""), ("  empty prediction", score["empty"], "dim")):
            rates = [_percent(each[key]) for key in _SET_RATES]
            add_row(figures, name, *rates, f"{each['error']:.5f}", style=style)
    return figures


def _by_type(types: dict[str, Score]) -> Table:
    figures = _figures("span F1", "precision", "recall", "given", "predicted")
    for name, each in types.items():
        rates = [_percent(each[key]) for key in ("f1", "precision", "recall")]
        add_row(figures, one_line(name), *rates, f"{each['given']:,}", f"{each['predicted']:,}")
    return figures


def _totals(scores: dict[str, Score]) -> Table:
    figures = _figures(*_RATES.values(), "sentences")
    figures.columns[0].style = figures.columns[1].style = "bold"
    for kind, score in scores.items():
        rates = [_percent(score[key]) for key in _RATES]
        add_row(figures, kind, *rates, f"{score['sentences']:,}")
    return figures


def _figures(*titles: str) -> Table:
    return table(Column(min_width=18), *(Column(title, justify="right") for title in titles))


def _percent(rate: float) -> str:
    return f"{100 * rate:.1f}"
