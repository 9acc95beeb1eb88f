"""The view for a terminal: each sentence, with a row for each thing that it does."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console

from pyrecipe.cli.output import Record, display_text
from pyrecipe.cli.output.passages import is_recipe, passages, pieces
from pyrecipe.cli.output.terminal_columns import Piece, column, paint, side_by_side

# The terminal's own palette, which suits its background.
_STYLES = {
    "title": "1",
    "quiet": "2",
    "action": "1;33",
    "negated": "1;31",
    "food": "32",
    "tool": "36",
}
_GAP = "  "
_GUTTER = 4  # for the step's number
_INDENT = 2  # of events under their sentence
_NARROWEST, _TWO_PANES, _WIDEST = 40, 130, 200


def head() -> str:
    return _joined(_View().header())


def render(records: list[Record]) -> str:
    view = _View()
    return _joined([line for passage in passages(records) for line in view.passage(passage)])


def foot() -> str:
    return ""


def _joined(lines: list[str]) -> str:
    return "".join([f"{line.rstrip(' ')}\n" for line in lines])


class _View:
    """Events go beside their sentence if the terminal is wide, and under it otherwise."""

    def __init__(self) -> None:
        console = Console()
        has_colour = console.color_system and not (console.no_color or console.legacy_windows)
        self.styles = _STYLES if has_colour else {}
        self.rule, self.bullet, self.arrow = (
            ("-", "-", "->") if console.options.ascii_only else ("─", "·", "→")
        )
        self.width = min(max(console.width, _NARROWEST), _WIDEST)
        self.is_wide = self.width >= _TWO_PANES
        self.body = self.width - _GUTTER - len(_GAP)
        self.text = self.body * 2 // 5 if self.is_wide else self.body
        self.events = self.body - (self.text + len(_GAP) if self.is_wide else _INDENT)
        shared = self.events - 3 * len(_GAP)
        action = min(12, shared // 4)
        tool, change = (shared - action) // 4, (shared - action) * 7 // 20
        self.widths = (action, shared - action - tool - change, tool, change)

    def header(self) -> list[str]:
        names = [[self._piece(name, "title")] for name in ("action", "food", "tool", "change")]
        text = [self._piece("sentence", "title")]
        return self._entry(self._piece("step", "title"), text, self._row(*names))

    def passage(self, records: list[Record]) -> Iterator[str]:
        if is_recipe(records):
            yield from self._heading(records[0])
        step = None
        for record in records:
            label = "" if step and record["step"] == step else str(record.get("step", self.bullet))
            if label and step:
                yield ""
            step = record.get("step")
            text = [self._piece(*piece) for piece in pieces(record)]
            yield from self._entry(self._piece(label, "title"), text, self._events(record))
        if is_recipe(records):
            yield ""

    def _heading(self, record: Record) -> list[str]:
        title, source = (display_text.one_line(record.get(key, "")) for key in ("title", "source"))
        names = [self._piece(title, "title"), self._piece(source, "quiet")]
        room = self.width - cell_len(title + source)
        if title and source and room >= len(_GAP):
            lines = [(" " * room).join(paint(*name) for name in names)]
        else:
            lines = [line for name in names for line in column([name], self.width)]
        return [paint(*self._piece(self.rule * self.width, "quiet")), *lines, ""]

    def _entry(self, label: Piece, text: list[Piece], events: list[str]) -> list[str]:
        lines = column(text, self.text)
        if self.is_wide:
            lines = side_by_side([lines, events], [self.text, self.events], _GAP)
        else:
            lines += [" " * _INDENT + line for line in events]
        gutter = column([(label[0].rjust(_GUTTER), label[1])], _GUTTER) if label[0] else []
        return side_by_side([gutter, lines], [_GUTTER, self.body], _GAP)

    def _events(self, record: Record) -> list[str]:
        if note := display_text.not_read(record):
            return column([self._piece(note, "negated")], self.events)
        lines = [line for event in record.get("events", ()) for line in self._event(event)]
        if states := display_text.unexplained_states(record):
            lines += self._row([], [], [], self._changes([display_text.describe(states)]))
        return lines

    def _event(self, event: Record) -> list[str]:
        action = self._piece(event["action"], "action")
        if event["negated"]:
            action = self._piece(f"NOT {event['action']}", "negated")
        foods = [self._piece(", ".join(event["foods"]), "food")]
        if unnamed := display_text.unnamed_ingredients(event):
            foods += [(" " if event["foods"] else "", ""), self._piece(f"({unnamed})", "quiet")]
        tools = [self._piece(", ".join(event["tools"]), "tool")]
        return self._row(
            [action], foods, tools, self._changes([*display_text.changes(event).values()])
        )

    def _changes(self, words: list[str]) -> list[Piece]:
        return [(f"{self.arrow} {', '.join(words)}", "")] if words else []

    def _row(self, *cells: list[Piece]) -> list[str]:
        return side_by_side(list(map(column, cells, self.widths)), self.widths, _GAP)

    def _piece(self, text: str, kind: str) -> Piece:
        return text, self.styles.get(kind, "")
