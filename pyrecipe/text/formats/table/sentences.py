"""Reads a table that has a sentence and its labels in each row."""

import re
from functools import lru_cache
from itertools import filterfalse

from pyrecipe.text.formats.table.cells import Row, list_in
from pyrecipe.text.io.fields import Fields
from pyrecipe.text.io.lines import parse_json
from pyrecipe.text.label_keys import BETWEEN_LABELS, KINDS, LABEL_KEYS
from pyrecipe.text.schema import Sentence, read_sentence

# Autocorrection turns a lone hyphen into a dash.
_NO_LABELS = ("none", "-", "\N{EN DASH}", "\N{EM DASH}")
_NOT_LABELLED = re.compile(r"\?+|to[ -]?do|tb[acd]", re.IGNORECASE)
# How people, spreadsheets, pandas and databases write a missing value, or a formula's error.
_MISSING_LABELS = re.compile(
    r"#?n/?a|<na>|nan|null|\\N|#(?:value!|ref!|name\?|div/0!|error!)", re.IGNORECASE
)
# Other text in that column, such as what `predict` writes there, has no offsets.
_ENTITY_LIST = re.compile(r"\[\s*+[\[\]{]")


def row_sentence(row: Row, names: tuple[str, ...], source: str) -> Sentence:
    """Returns the sentence in a row. `names` are those of the table's columns."""
    place, line, cells, _ = row
    value: dict[str, object] = {}
    blank: list[str] = []
    for key, values in cells.items():
        if key in KINDS:
            values = list(filterfalse(_MISSING_LABELS.fullmatch, values))
            blank += () if values else (key,)
        cell = "\n".join(values)
        if key not in LABEL_KEYS:
            value["recipe" if key in ("title", "id") else key] = cell
        elif key in KINDS or (cell and key.endswith("among")):
            value[key] = (cell[:1] in "[c" and list_in(cell, place)) or _labels(cell)
        elif cell and (key != "entities" or _ENTITY_LIST.match(cell)):
            value[key] = parse_json(cell, source, line)
    fields = Fields(value, place)
    return read_sentence(fields.string("text") or "", fields, source, names, tuple(sorted(blank)))


@lru_cache(256)  # The same labels come again and again.
def _labels(cell: str) -> tuple[str, ...] | None:
    if _NOT_LABELLED.fullmatch(cell):
        return None
    return () if cell.lower() in _NO_LABELS else tuple(BETWEEN_LABELS.split(cell.strip("[]")))
