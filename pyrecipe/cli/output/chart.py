"""Lays out a recipe's chart: a row for each ingredient, a column for each step."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from math import ceil
from typing import NamedTuple

from pyrecipe.cli.output import Record

_MAX_COLUMNS = 12  # that fit across a printed page; a longer recipe gets more panels
_MAX_ACTIONS = 3  # named above a column

# The symbol of a state, or else of its dimension.
_SYMBOLS = {
    "shape:separated": "cut",
    "shape": "shaped",
    "cleanliness": "cleaned",
    "composition": "combined",
    "cookedness": "cooked",
    "temperature:hot": "hot",
    "temperature:cold": "cold",
    "temperature": "room",
    "location": "moved",
}
# Each symbol's meaning, in the order in which they share a cell.
_LEGEND = {
    "cleaned": "washed or dried",
    "cut": "cut or separated",
    "shaped": "shaped",
    "combined": "combined",
    "hot": "heated",
    "cooked": "cooked",
    "room": "to room temperature",
    "cold": "cooled",
    "moved": "moved",
    "used": "used",
}
_LINES = {"plain": "in use", "hot": "hot", "cold": "cold", "cooked": "cooked, not hot"}


class Step(NamedTuple):
    label: str
    records: list[Record]


class Column(NamedTuple):
    label: str
    actions: list[str]
    places: list[str]  # that food goes to


class Cell(NamedTuple):
    """A step that touches the ingredient, or a run of steps that do not.

    Runs keep the page's size in proportion to the records, and not to rows times columns.
    """

    span: int
    symbols: list[str]  # empty for a run
    states: Sequence[str]
    before: str  # the line that comes in, a key of _LINES; empty before the first use
    after: str


class Panel(NamedTuple):
    columns: list[Column]
    rows: dict[str, list[Cell]]


_UNUSED = Cell(0, [], (), "", "")


def symbol(state: str) -> str:
    return _SYMBOLS.get(state) or _SYMBOLS.get(state.partition(":")[0], "used")


def panels(steps: Sequence[Step]) -> Iterator[Panel]:
    """Splits the chart into panels of equal width, each with the ingredients that it touches."""
    width = ceil(len(steps) / ceil(len(steps) / _MAX_COLUMNS))
    latest: dict[str, Cell] = {}
    order: dict[str, int] = {}
    for first in range(0, len(steps), width):
        shown = steps[first : first + width]
        rows: dict[str, list[Cell]] = {}
        for index, step in enumerate(shown):
            for name, history in _histories(step).items():
                last = latest.get(name, _UNUSED)
                order.setdefault(name, len(order))
                row = rows.setdefault(name, [])
                _pad_row(row, index, last)
                latest[name] = _next_cell(last, history, _caused(step, name))
                row.append(latest[name])
        for name, row in rows.items():
            _pad_row(row, len(shown), latest[name])
        if rows:
            names = sorted(rows, key=order.__getitem__)
            yield Panel(list(map(_column, shown)), {name: rows[name] for name in names})


def symbols_in(panels: Sequence[Panel]) -> dict[str, str]:
    drawn = {name for cell in _cells(panels) for name in cell.symbols}
    return {name: meaning for name, meaning in _LEGEND.items() if name in drawn}


def lines_in(panels: Sequence[Panel]) -> dict[str, str]:
    drawn = {cell.after for cell in _cells(panels)}
    return {name: meaning for name, meaning in _LINES.items() if name in drawn}


def _cells(panels: Sequence[Panel]) -> Iterator[Cell]:
    return (cell for panel in panels for row in panel.rows.values() for cell in row)


def _events(step: Step) -> Iterator[Record]:
    return (e for record in step.records for e in record.get("events", ()) if not e["negated"])


def _column(step: Step) -> Column:
    events = list(_events(step))
    actions = list(dict.fromkeys(event["action"] for event in events))
    if len(actions) > _MAX_ACTIONS:
        actions[_MAX_ACTIONS - 1 :] = [f"+{len(actions) - _MAX_ACTIONS + 1}"]
    states = (state for event in events if event.get("ingredients") for state in event["changes"])
    places = [state.partition(":")[2] for state in states if symbol(state) == "moved"]
    return Column(step.label, actions, list(dict.fromkeys(places)))


def _histories(step: Step) -> dict[str, list[list[str]]]:
    """Returns each ingredient's states after each of the step's sentences that touches it."""
    histories: dict[str, list[list[str]]] = {}
    for record in step.records:
        for name, states in record.get("ingredients", {}).items():
            histories.setdefault(name, []).append(states)
    return histories


def _caused(step: Step, name: str) -> set[str]:
    events = (event for event in _events(step) if name in event.get("ingredients", ()))
    return {state for event in events for state in event["changes"]}


def _next_cell(last: Cell, history: list[list[str]], caused: set[str]) -> Cell:
    """Returns the cell of a step that touches an ingredient whose previous cell is `last`."""
    # What is fried and then baked is cooked twice, though its state changes only once.
    gained = {s for states in history for s in states if s in caused or s not in last.states}
    return Cell(1, _symbols(gained), history[-1], last.after, _line(history[-1]))


def _symbols(states: Iterable[str]) -> list[str]:
    found = set(map(symbol, states)) - {"used"}
    if "cooked" in found:
        found.discard("hot")
    if len(found) > 1:
        found.discard("moved")  # The row of places says where.
    return [name for name in _LEGEND if name in found] or ["used"]


def _line(states: Collection[str]) -> str:
    for state in ("temperature:hot", "temperature:cold", "cookedness:cooked"):
        if state in states:
            return symbol(state)
    return "plain"


def _pad_row(row: list[Cell], end: int, last: Cell) -> None:
    """Fills a row up to column `end` with one cell that keeps the states of `last`."""
    if span := end - sum(cell.span for cell in row):
        row.append(Cell(span, [], last.states, last.after, last.after))
