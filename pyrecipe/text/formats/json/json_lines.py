"""JSON Lines: a record on each line."""

from collections.abc import Iterator

from pyrecipe.text.formats.json.objects import object_records
from pyrecipe.text.io.lines import Stream, parse_json
from pyrecipe.text.schema import Record


def read(stream: Stream) -> Iterator[Record]:
    source = stream.source
    for number, line in stream.lines():
        if text := line.strip():
            yield from object_records(
                parse_json(text, source, number), f"{source}:{number}", source
            )
