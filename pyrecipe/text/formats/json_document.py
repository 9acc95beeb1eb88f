"""JSON in any layout: one object, a list of them such as Recipe1M's, or several in a row."""

from collections.abc import Iterator

from pyrecipe.text.formats.objects import object_records
from pyrecipe.text.json_values import json_values
from pyrecipe.text.lines import Stream
from pyrecipe.text.schema import Record


def read(stream: Stream) -> Iterator[Record]:
    for value, place in json_values(stream):
        yield from object_records(value, place, stream.source)
