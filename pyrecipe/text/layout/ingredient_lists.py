"""Cleans the lines that a source declares to be ingredients, and finds the headings among them."""

import re
from collections.abc import Sequence

from pyrecipe.text.layout.line_patterns import (
    has_amount,
    is_only_a_part,
    is_part_name,
)
from pyrecipe.text.layout.sections import section_of
from pyrecipe.text.schema import Kind, SourceLine
from pyrecipe.text.sentences import strip_marker

_MAX_HEADING = 60  # characters
_DECORATED = re.compile(r"(?:\#++|[-=*_~]{2,}+|\[(?=[^]]++\]$)) ?(?P<name>\w.*?)[ \]=*_~:-]*+")
_PURPOSE = re.compile(r"(?:for|to) [^\d,(]++", re.IGNORECASE)


def with_ingredient_headings(lines: Sequence[SourceLine]) -> list[SourceLine]:
    """Returns the lines with no bullets on their ingredients, and with headings as sections."""
    found = list(lines)
    following = ""
    for at in reversed(range(len(found))):
        kind, text, number, reason = found[at]
        if kind is not Kind.INGREDIENT:
            following = ""
            continue
        name = strip_marker(text)
        if not name:
            found[at] = SourceLine(Kind.FURNITURE, text, number, "it has no words")
        elif not name[0].isdigit() and (heading := _heading(name, following)):
            found[at] = SourceLine(Kind.SECTION, heading, number, "it heads some ingredients")
        elif name != text:
            found[at] = SourceLine(kind, name, number, reason)
        following = name
    return found


def _heading(text: str, following: str) -> str:
    """Returns the heading that a line is, if it is one. `following` is the next ingredient."""
    if text.endswith((":", "\uff1a")):
        return "" if has_amount(text) else text
    if not following or len(text) > _MAX_HEADING or any(map(str.isdigit, text)):
        return ""
    if decorated := _DECORATED.fullmatch(text):
        return decorated["name"]
    if _PURPOSE.fullmatch(text) or ((heading := section_of(text)) and not heading[1]):
        return text
    if not has_amount(following) or has_amount(text):
        return ""
    is_capital = text.isupper() and not following.isupper() and len(text) > len("MSG")
    return text if is_capital or is_only_a_part(text) or is_part_name(text) else ""
