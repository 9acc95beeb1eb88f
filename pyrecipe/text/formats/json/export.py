"""The JSON of Paprika and Mela, in which every object is a recipe, even one with no steps."""

from collections.abc import Iterator

from pyrecipe.text.formats.json.objects import object_recipes
from pyrecipe.text.io.json_stream import json_values
from pyrecipe.text.io.lines import Stream
from pyrecipe.text.schema import Recipe


def read(stream: Stream) -> Iterator[Recipe]:
    for value, place in json_values(stream):
        yield from object_recipes(value, place, stream.source)
