"""Recognises the headings of a recipe's sections, in English and other common languages."""

import re
import tomllib
from enum import Enum
from itertools import chain
from pathlib import Path


class Section(Enum):
    """A part of a recipe. The value names its table in sections.toml."""

    INGREDIENTS = "ingredients"
    STEPS = "steps"
    EQUIPMENT = "equipment"
    ASIDE = "aside"

    __hash__ = object.__hash__  # Enum's own is slow, and every line's role is a key.


_MAX_HEADING = 70  # characters, but for what follows a colon
_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_NOT_NOTES = re.compile("|".join(_TABLES["aside"]["furniture"]), re.IGNORECASE)


def _heading_groups() -> str:
    """Returns a pattern that has each section's headings in a group named after the section."""
    return "|".join(
        f"(?P<{section.name}>{'|'.join(chain(*_TABLES[section.value].values()))})"
        for section in Section
    )


_HEADING = re.compile(
    rf"\W{{0,8}}+(?:the )?(?:{_heading_groups()})"
    r"(?: (?:for|pour|für|para|per) [^:.]{1,40}+| ?[(\uff08][^()]{0,40}[)\uff09])?"
    r"(?:\W{0,8}$|\s?[:\uff1a]\s*+(?P<rest>.+))",
    re.IGNORECASE,
)


def section_of(line: str) -> tuple[Section, str] | None:
    """Returns the section that `line` opens, and any text after its colon: "Method: Boil it."."""
    if len(line) > _MAX_HEADING and ":" not in line and "\uff1a" not in line:
        return None
    heading = _HEADING.match(line.replace("\u2019", "'"))
    if heading is None:
        return None
    section = next(section for section in Section if heading[section.name])
    return section, line[heading.start("rest") :] if heading["rest"] else ""


def heads_notes(heading: str) -> bool:
    """Whether the heading of an aside is over the recipe's notes, and not comments or links."""
    return _NOT_NOTES.search(heading) is None
