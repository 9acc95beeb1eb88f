"""The lines that layout analysis works on: a format's blocks, and the same with their roles."""

from enum import Enum, auto
from typing import NamedTuple

from pyrecipe.text.layout.sections import Section
from pyrecipe.text.schema import Kind

BOLD_LEVEL = 7  # a line all in bold is a heading below any other


class Block(NamedTuple):
    """A line of a document as it is displayed. A list item starts with its bullet or number."""

    line: int
    text: str
    level: int = 0  # of a heading that the format marks as one; 1 is the highest
    gap: bool = True  # whether it starts a paragraph
    kind: Kind | None = None  # if the format settles that it is a note, a time, furniture...
    reason: str = ""  # for that kind


class Role(Enum):
    """What a line is, if it is no section's heading."""

    HEADING = auto()  # a title or a subheading
    PART = auto()  # the heading of a part of the dish: "Filling"
    REMARK = auto()  # a note, a credit, a time
    AMOUNT = auto()  # "2 eggs"
    INSTRUCTION = auto()
    STATEMENT = auto()
    SENTENCE = auto()  # of neither kind, or in another language
    PHRASE = auto()  # short, and with no stop
    CONTINUATION = auto()  # perhaps the rest of the line before

    __hash__ = object.__hash__  # Enum's own is slow, and every line's role is a key.


class Form(Enum):
    """How a line opens."""

    PLAIN = auto()
    BULLETED = auto()
    NUMBERED = auto()


class TaggedLine(NamedTuple):
    """A block with its role, or with the section that it opens."""

    block: Block
    role: Role | Section
    text: str  # without its bullet or number
    form: Form = Form.PLAIN
    kind: Kind | None = None  # of a remark

    @property
    def is_item(self) -> bool:
        return self.form is not Form.PLAIN

    @property
    def is_numbered(self) -> bool:
        return self.form is Form.NUMBERED

    def as_furniture(self, reason: str) -> "TaggedLine":
        block = self.block._replace(level=0, kind=Kind.FURNITURE, reason=reason)
        return TaggedLine(block, Role.REMARK, self.text, self.form, Kind.FURNITURE)
