"""Prints plans, states and grounding scores as tables."""

from collections.abc import Iterable
from typing import Any

from rich.table import Column
from rich.text import Text

from pyrecipe.cli.tables import add_row, show, table
from pyrecipe.terminal import printable

Record = dict[str, Any]

_VERDICTS = {"met": "goal met", "refused": "refused", "wrong": "complete but wrong"}
_SUBSETS = {"unseen_texts": "unseen texts", "unseen_verbs": "unseen verbs"}


def show_plan(record: Record) -> None:
    """Prints each clause, with the objects chosen, its postconditions and its actions."""
    titles = ("clause", "objects", "postconditions", "actions")
    rows = table(*(Column(title, overflow="fold") for title in titles), title=_title(record))
    for clause in record["clauses"]:
        text = _lines([clause["text"]] if clause["text"] else [])
        for key, label, style in (("note", "", "dim"), ("reason", "NOT GROUNDED: ", "red")):
            if key in clause:
                text.append("\n" * bool(text) + f"({label}{printable(clause[key])})", style)
        objects = [f"{words}: {', '.join(names)}" for words, names in clause["objects"].items()]
        rows.add_row(text, *map(_lines, (objects, clause["postconditions"], clause["actions"])))
        rows.add_section()
    show(rows)
    if not record["complete"] and not any("reason" in clause for clause in record["clauses"]):
        show(Text(f"NOT GROUNDED: {printable(record['reason'])}", "red"))


def show_states(record: Record) -> None:
    """Prints the initial state, and then what each action changes."""
    columns = (Column(title, overflow="fold") for title in ("step", "true", "no longer true"))
    rows, before = table(*columns, title=_title(record)), list[str]()
    for step, state in enumerate(record["states"]):
        gained, lost = sorted({*state} - {*before}), sorted({*before} - {*state})
        rows.add_row(str(step), _lines(gained), _lines(lost))
        before = state
    show(rows)


def show_evaluation(systems: dict[str, Record]) -> None:
    """Prints the figures for goals where there are any, and then those for demonstrations."""
    for scores in systems.values():
        if "goals" in scores:
            show_goals(scores["goals"])
    if all("ied" in scores for scores in systems.values()):
        show_scores(systems)
    show("± is one standard error, clustered by room.")


def show_goals(scores: Record) -> None:
    """Prints the share of tasks whose goals were met, that were refused, and that went wrong."""
    rows = table(Column(f"{scores['tasks']:,} tasks"), Column("%", justify="right"))
    for key, label in _VERDICTS.items():
        add_row(rows, label, _figure(scores, key))
    show(rows, "")


def show_scores(systems: dict[str, Record]) -> None:
    """Prints each system's IED and END, overall and on the unseen texts and verbs."""
    for key, subset in {"": "all", **_SUBSETS}.items():
        figures = {name: scores.get(key, scores) for name, scores in systems.items()}
        count = next(iter(figures.values()))["paragraphs"]
        columns = [Column(title, justify="right") for title in ("IED", "END")]
        rows = table(Column(f"{subset}: {count:,} paragraphs"), *columns)
        for name, own in figures.items():
            add_row(rows, name, _figure(own, "ied"), _figure(own, "end"))
        show(rows, "")


def _figure(figures: Record, key: str) -> str:
    mean, error = figures[key], figures[f"{key}_se"]
    return "-" if mean is None else f"{mean:.1f}" + ("" if error is None else f" ± {error:.1f}")


def _title(record: Record) -> Text | None:
    return None if record["id"] is None else Text(printable(f"task {record['id']}"))


def _lines(lines: Iterable[str]) -> Text:
    return Text("\n".join(printable(" ".join(line.split())) for line in lines))
