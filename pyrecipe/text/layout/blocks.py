"""The lines that layout analysis works on: a format's blocks, and the same with their roles."""

from enum import Enum, auto
from typing import NamedTuple

from pyrecipe.text.layout.sections import Section


class Block(NamedTuple):
    """A line of a document as it is displayed. A list item starts with its bullet or number."""

    line: int
    text: str
    level: int = 0  # of a heading that the format marks as one; 1 is the highest
    gap: bool = True  # whether it starts a paragraph


class Role(Enum):
    """What a line is, if it is no section's heading."""

    HEADING = auto()  # a title or a subheading
    REMARK = auto()  # a note, a credit, a time
    AMOUNT = auto()  # "2 eggs"
    INSTRUCTION = auto()
    STATEMENT = auto()
    SENTENCE = auto()  # of neither kind, or in another language
    PHRASE = auto()  # short, and with no stop
    CONTINUATION = auto()  # perhaps the rest of the line before


class TaggedLine(NamedTuple):
    """A block with its role, or with the section that it opens."""

    block: Block
    role: Role | Section
    text: str  # without its bullet or number

    @property
    def is_item(self) -> bool:
        return self.text != self.block.text

    @property
    def is_numbered(self) -> bool:
        return self.is_item and any(map(str.isalnum, self.block.text[:2]))
