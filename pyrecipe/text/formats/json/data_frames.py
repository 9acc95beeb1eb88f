"""Turns a data frame that was saved by its columns, as pandas does, into its rows."""

from collections.abc import Mapping

from pyrecipe.text.formats.schema_org.json_ld import local_name
from pyrecipe.text.formats.schema_org.vocabulary import TITLE


def as_rows(value: object) -> object:
    """Returns a list of rows for {"title": {"0": ...}, ...}, and any other value as it is."""
    if not isinstance(value, Mapping) or not all(isinstance(v, dict) for v in value.values()):
        return value
    titles = next((column for key, column in value.items() if local_name(str(key)) in TITLE), None)
    if not titles or not all(str(index).isdecimal() for index in titles):
        return value
    if any(column.keys() != titles.keys() for column in value.values()):
        return value
    return [{key: column[index] for key, column in value.items()} for index in titles]
