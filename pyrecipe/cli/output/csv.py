"""CSV for a spreadsheet: a row for each sentence, which `train` can read back."""

import csv
import io
import json
import re

from pyrecipe.cli.output import Record, TextWriter
from pyrecipe.cli.output.display_text import modifiers, names, not_read, one_line

_COLUMNS = (
    "source,recipe,step,sentence,text,actions,states,negated,foods,tools,ingredients,note,"
    "actions_among,states_among,duration,temperature,until,optional,alternative,"
    "after,added,unused,entities"
)
# Where commas are decimal marks, Excel starts a cell at each semicolon, between quotes too.
_FORMULA = re.compile(r"""(^|;)(?=[\s"]*+[-=+@\uff0d\uff1d\uff0b\uff20])""")
_PLAIN_LABEL = re.compile(r"(?!(?i:nan?|n/a|null|none)$)\w[\w :/.-]*")


class Writer(TextWriter):
    def head(self, entities_only: bool) -> str:
        return f"\ufeff{_COLUMNS}\n"  # Without the mark, Excel does not read UTF-8.


def render(records: list[Record]) -> str:
    rows = io.StringIO()
    writer = csv.writer(rows, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows(map(_row, records))
    return rows.getvalue()


def _row(record: Record) -> list[object]:
    events, source, note = record.get("events", ()), record.get("source", ""), not_read(record)
    # `train` keeps the sentences of a recipe together by this name, so each recipe needs one.
    recipe = record.get("title", source) if "step" in record else record.get("recipe", "")
    ingredients = record.get("ingredients", {}).items()
    judged = "[]" if record["actions"] is None else ""  # Or `train` would read it as no labels.
    cells = [
        source,
        recipe,
        record.get("step", ""),
        record.get("sentence", ""),
        text := record["text"],
        _labels(record["actions"]),
        _labels(record["states"]),
        _labels([event["action"] for event in events if event["negated"]]),
        _phrases(record, "food_spans"),
        _phrases(record, "tool_spans"),
        "; ".join(f"{name} ({', '.join(now)})" if now else name for name, now in ingredients),
        note,
        judged,
        judged,
        *_modifiers(events),
        _labels([event["action"] for event in events if event["optional"]]),
        _labels([event["action"] for event in events if event["alternative"]]),
        "; ".join(_after(event) for event in events if "id" in event and not event["negated"]),
        "; ".join(_added(event) for event in events if event.get("added")),
        "; ".join(names(record.get("unused", ()))),
        "; ".join(f"{e['type']}: {text[slice(*e['span'])]}" for e in record.get("entities", ())),
    ]
    return [_as_text(cell) if cell and isinstance(cell, str) else cell for cell in cells]


def _labels(labels: list[str] | None) -> str:
    if labels is None:
        return "N/A"
    if all(map(_PLAIN_LABEL.fullmatch, labels)):
        return "; ".join(labels)
    return json.dumps(labels)  # A label such as "+1" or "a, b" is read back whole from this.


def _modifiers(events: list[Record]) -> list[str]:
    cells: dict[str, list[str]] = {"duration": [], "temperature": [], "until": []}
    for event in events:
        for key, text in modifiers(event).items():
            cells[key].append(f"{event['action']}: {text}")
    return ["; ".join(texts) for texts in cells.values()]


def _after(event: Record) -> str:
    earlier = ", ".join(f"#{each}" for each in event["after"])
    return f"{event['action']} #{event['id']}: {earlier or 'start'}"


def _added(event: Record) -> str:
    return f"{event['action']}: {', '.join(names(event['added']))}"


def _phrases(record: Record, key: str) -> str:
    return "; ".join(record["text"][start:end] for start, end in record.get(key, ()))


def _as_text(cell: str) -> str:
    cell = one_line(cell)
    return _FORMULA.sub(r"\1'", cell) if ";" in cell or not cell[0].isalnum() else cell
