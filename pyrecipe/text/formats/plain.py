"""Reads plain text: whole recipes as people type them, or bare instructions."""

import re
from collections.abc import Iterator

from pyrecipe.errors import InputError
from pyrecipe.text.io.lines import PAUSE, Stream
from pyrecipe.text.layout.blocks import Block
from pyrecipe.text.layout.outline import outline_recipes
from pyrecipe.text.schema import Recipe

_JSON_OBJECT = re.compile(r'\[?\s*+\{\s*+(?:"[^"]*+"\s*+:|$)')
_QUOTING = re.compile(r"^(?:>++(?:\s++|$))++")  # of a forwarded e-mail


def read(stream: Stream) -> Iterator[Recipe]:
    return outline_recipes(_blocks(stream), stream.source)


def _blocks(stream: Stream) -> Iterator[Block | None]:
    first, gap = 0, True
    for line in stream.lines(pauses=True):
        number, text = line[0], line[1].strip()
        text = _QUOTING.sub("", text) if text[:1] == ">" else text
        if line is PAUSE:
            yield None
        elif _JSON_OBJECT.match(text):
            # Read as a step, a record would lose its labels.
            raise InputError(
                f"{stream.source}:{number}: found JSON, but line {first or 1} is plain text; "
                "JSON Lines has a record on every line, with no title or comment"
            )
        elif any(map(str.isalnum, text)):
            yield Block(number, text, gap=gap)
            first, gap = first or number, False
        else:
            gap = True  # a blank line, or a rule
