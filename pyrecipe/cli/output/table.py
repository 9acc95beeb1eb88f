"""Writes records as a table for a terminal: each sentence, with a row for each event."""

from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console

from pyrecipe.cli.output import Record, TextWriter, display_text, graph
from pyrecipe.cli.output.grouping import group_by_recipe, is_recipe
from pyrecipe.cli.output.terminal_columns import Span, column, side_by_side, styled

# The terminal's own palette, which suits its background.
_STYLES = {
    "title": "1",
    "dim": "2",
    "action": "1;33",
    "negated": "1;31",
    "food": "32",
    "tool": "36",
    "entity": "4",
}
_GAP = "  "
_GUTTER = 4  # for the step's number
_INDENT = 2  # of events under their sentence
_MIN_WIDTH, _TWO_PANE_WIDTH, _MAX_WIDTH = 40, 130, 200


class Writer(TextWriter):
    def head(self, entities_only: bool) -> str:
        return _joined(_Layout().header(entities_only))


def render(records: list[Record]) -> str:
    layout = _Layout()
    return _joined([line for group in group_by_recipe(records) for line in layout.group(group)])


def _joined(lines: list[str]) -> str:
    return "".join([f"{line.rstrip(' ')}\n" for line in lines])


class _Layout:
    """Lays out the table: events go beside their sentence in a wide terminal, or else under it."""

    def __init__(self) -> None:
        console = Console()
        has_colour = console.color_system and not (console.no_color or console.legacy_windows)
        self.styles = _STYLES if has_colour else {}
        self.rule, self.bullet, self.arrow = (
            ("-", "-", "->") if console.options.ascii_only else ("─", "·", "→")
        )
        self.width = min(max(console.width, _MIN_WIDTH), _MAX_WIDTH)
        self.is_wide = self.width >= _TWO_PANE_WIDTH
        self.body = self.width - _GUTTER - len(_GAP)
        self.text = self.body * 2 // 5 if self.is_wide else self.body
        self.events = self.body - (self.text + len(_GAP) if self.is_wide else _INDENT)
        shared = self.events - 3 * len(_GAP)
        action = min(12, shared // 4)
        tool, change = (shared - action) // 4, (shared - action) * 7 // 20
        self.type = min(16, self.events // 3)  # of an entity
        self.widths = (action, shared - action - tool - change, tool, change)

    def header(self, entities_only: bool) -> list[str]:
        names = [[self._span(name, "title")] for name in ("action", "food", "tool", "change")]
        text = [self._span("sentence", "title")]
        row = self._entity_row("type", "entities", "title") if entities_only else self._row(*names)
        return self._entry(self._span("step", "title"), text, row)

    def group(self, records: list[Record]) -> Iterator[str]:
        if is_recipe(records):
            yield from self._heading(records[0])
        step, links = None, graph.links(records)
        for record in records:
            label = "" if step and record["step"] == step else str(record.get("step", self.bullet))
            if label and step:
                yield ""
            step = record.get("step")
            text = [self._span(span.text, span.kind) for span in display_text.marked_spans(record)]
            yield from self._entry(self._span(label, "title"), text, self._events(record, links))
        if unused := ", ".join(display_text.unused(records)):
            yield ""
            note = [
                self._span("Listed, but found in no step: ", "title"),
                self._span(unused, "food"),
            ]
            yield from (" " * (_GUTTER + len(_GAP)) + line for line in column(note, self.body))
        if is_recipe(records):
            yield ""

    def _heading(self, record: Record) -> list[str]:
        title, source = (display_text.one_line(record.get(key, "")) for key in ("title", "source"))
        names = [self._span(title, "title"), self._span(source, "dim")]
        room = self.width - cell_len(title + source)
        if title and source and room >= len(_GAP):
            lines = [(" " * room).join(styled(*name) for name in names)]
        else:
            lines = [line for name in names for line in column([name], self.width)]
        return [styled(*self._span(self.rule * self.width, "dim")), *lines, ""]

    def _entry(self, label: Span, text: list[Span], events: list[str]) -> list[str]:
        lines = column(text, self.text)
        if self.is_wide:
            lines = side_by_side([lines, events], [self.text, self.events], _GAP)
        else:
            lines += [" " * _INDENT + line for line in events]
        gutter = column([(label[0].rjust(_GUTTER), label[1])], _GUTTER) if label[0] else []
        return side_by_side([gutter, lines], [_GUTTER, self.body], _GAP)

    def _events(self, record: Record, links: dict[int, str]) -> list[str]:
        if note := display_text.not_read(record):
            return column([self._span(note, "negated")], self.events)
        lines = []
        for event in record.get("events", ()):
            lines += self._event(event) + self._details(event, links.get(event.get("id")))
        if states := display_text.unexplained_states(record):
            lines += self._row([], [], [], self._changes([display_text.describe(states)]))
        for name, words in display_text.entities_by_type(record).items():
            lines += self._entity_row(name, words)
        return lines

    def _entity_row(self, name: str, words: str, kind: str = "") -> list[str]:
        widths = self.type, self.events - self.type - len(_GAP)
        cells = [self._span(name, kind or "action")], [self._span(words, kind)]
        return side_by_side(list(map(column, cells, widths)), widths, _GAP)

    def _event(self, event: Record) -> list[str]:
        action = self._span(event["action"], "action")
        if event["negated"]:
            action = self._span(f"NOT {event['action']}", "negated")
        foods = [self._span(", ".join(event["foods"]), "food")]
        if unnamed := display_text.unnamed_ingredients(event):
            foods += [(" " if event["foods"] else "", ""), self._span(f"({unnamed})", "dim")]
        tools = [self._span(", ".join(event["tools"]), "tool")]
        changes = self._changes([*display_text.changes(event).values()])
        return self._row([action], foods, tools, changes)

    def _details(self, event: Record, link: str | None) -> list[str]:
        """Returns the lines under an event's row: what it follows, how long, how hot and so on."""
        words = [link] if link else []
        words += display_text.choices(event)
        words += [
            f"until {text}" if key == "until" else text
            for key, text in display_text.modifiers(event).items()
        ]
        if not words:
            return []
        indent = self.widths[0] + len(_GAP)
        lines = column([self._span(f" {self.bullet} ".join(words), "dim")], self.events - indent)
        return [" " * indent + line for line in lines]

    def _changes(self, words: list[str]) -> list[Span]:
        return [(f"{self.arrow} {', '.join(words)}", "")] if words else []

    def _row(self, *cells: list[Span]) -> list[str]:
        return side_by_side(list(map(column, cells, self.widths)), self.widths, _GAP)

    def _span(self, text: str, kind: str) -> Span:
        return text, self.styles.get(kind, "")
