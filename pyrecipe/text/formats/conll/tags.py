"""Parses the tags of every common scheme: IO, IOB1, BIO, BIOES, BILOU and BMES."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

_PREFIXED = re.compile(r"([BIESLUM])[-_](\S.*)", re.IGNORECASE)
_SUFFIXED = re.compile(r"(\w.*)-([BIESLU])")
_BARE_TYPE = re.compile(r"[^\W\d][\w./-]*+")
_UNTYPED = "entity"  # The type of a plain B or I.


class Tag(NamedTuple):
    type: str  # empty outside any entity
    begins: bool = False
    ends: bool = False


OUTSIDE = Tag("")


@lru_cache(1024)
def parse_tag(cell: str, has_prefixes: bool = True) -> Tag | None:
    """Returns the tag in a cell, if it holds one. Without prefixes, a tag is its type alone."""
    if cell in ("O", "o"):
        return OUTSIDE
    if not has_prefixes:
        return Tag(cell) if _BARE_TYPE.fullmatch(cell) else None
    if match := _PREFIXED.fullmatch(cell):
        position, name = match[1].upper(), match[2]
    elif match := _SUFFIXED.fullmatch(cell):
        name, position = match.groups()
    elif cell in ("B", "I", "E", "S"):
        position, name = cell, _UNTYPED
    else:
        return None
    return Tag(name, position in "BSU", position in "ESLU")


def tagged_spans(tags: Iterable[Tag]) -> Iterator[tuple[int, int, str]]:
    """Yields each entity's first token, last token and type.

    As in conlleval, any tag starts an entity unless it continues one, so no scheme need be named.
    """
    first, before = 0, OUTSIDE
    for position, tag in enumerate([*tags, OUTSIDE]):
        if tag.begins or before.ends or tag.type != before.type:
            if before.type:
                yield first, position - 1, before.type
            first = position
        before = tag
