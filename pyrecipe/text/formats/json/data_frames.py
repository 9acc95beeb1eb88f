"""Turns a data frame that was saved by its columns, as pandas does, into its rows."""

from collections.abc import Mapping

from pyrecipe.text.formats.schema_org.json_ld import local_name
from pyrecipe.text.formats.schema_org.vocabulary import TITLE


def as_rows(value: object) -> object:
    """Returns the rows of {"title": {"0": ...}} and {"title": [...]}, or else `value` as it is."""
    if not isinstance(value, Mapping) or not all(
        isinstance(v, dict | list) for v in value.values()
    ):
        return value
    columns = {
        key: column if isinstance(column, dict) else dict(enumerate(column))
        for key, column in value.items()
    }
    titles = next((each for key, each in columns.items() if local_name(str(key)) in TITLE), None)
    if not titles or not all(str(index).isdecimal() for index in titles):
        return value
    if any(column.keys() != titles.keys() for column in columns.values()):
        return value
    return [{key: column[index] for key, column in columns.items()} for index in titles]
