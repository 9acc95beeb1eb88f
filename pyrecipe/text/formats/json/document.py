"""JSON in any layout: one object, a list of them such as Recipe1M's, or several in a row."""

from collections.abc import Iterator

from pyrecipe.text.formats.json.objects import object_records
from pyrecipe.text.formats.schema_org.flattened import whole_graphs
from pyrecipe.text.io.json_stream import json_values
from pyrecipe.text.io.lines import Stream
from pyrecipe.text.schema import Record


def read(stream: Stream) -> Iterator[Record]:
    for value, place in whole_graphs(json_values(stream)):
        yield from object_records(value, place, stream.source)
