"""What the shallow parser finds: descriptions, frames, conditions and branches."""

from dataclasses import dataclass
from typing import NamedTuple

Names = tuple[str, ...]  # of objects


@dataclass(frozen=True)
class Description:
    """A noun phrase, such as "both red cups on the shelf except the mug"."""

    text: str
    words: tuple[str, ...] = ()  # in the singular, without determiners; none for a pronoun
    plural: bool = False
    every: bool = False  # "all", "each", "both"
    indefinite: bool = False  # "a cup", which need not be the one spoken of
    other: bool = False  # "another", "the other", "else"
    count: int | None = None
    qualifiers: tuple["Relation", ...] = ()
    exceptions: tuple["Description", ...] = ()
    aside: str = ""  # what follows the noun and was not understood, such as a relative clause
    ordinal: str = ""  # "second"
    names: tuple[str, ...] = ()  # its objects, where the room has settled them already


class Relation(NamedTuple):
    """A preposition, reduced to one of a few, with what it governs."""

    preposition: str
    group: tuple[Description, ...]
    either: bool = False  # the group is joined by "or"
    is_at: bool = False  # "at the table" may be on it, unlike "behind the table"


@dataclass(frozen=True)
class Condition:
    """That the subject is in a state ("open") or in a relation ("on the table"), or exists."""

    text: str
    subject: tuple[Description, ...] = ()
    state: str = ""
    relation: Relation | None = None
    negated: bool = False  # of each thing: "a cup is not in the sink"
    denied: bool = False  # as a whole: "no cup is in the sink", "unless"
    understood: bool = True
    parts: tuple["Condition", ...] = ()  # of a compound condition, which has nothing else
    either: bool = False  # they, or the subjects, are joined by "or"
    is_of_each: bool = False  # "if the cups are dirty", which may be so of only some


@dataclass(frozen=True)
class Frame:
    """One instruction: a verb with its particle, its objects and its relations."""

    text: str
    verb: str = ""
    objects: tuple[Description, ...] = ()
    either: bool = False
    relations: tuple[Relation, ...] = ()
    negated: bool = False
    until: Condition | None = None
    timed: bool = False  # "for three minutes"
    goes_back: bool = False  # "put it back", with no place named
    is_lasting: bool = False  # "leave it open", which "close everything" does not undo
    governs: int = 0  # how many of the next frames wait for `until`
    is_fallback: bool = False  # after "or": done only if the frame before cannot be
    problem: str = ""  # why this is no instruction that can be followed
    claim: Condition | None = None  # what it states, which lifts `problem` if the room shows it
    topic: tuple[Description, ...] = ()  # what a remark is about, which lifts `problem` too
    first: tuple[Description, ...] = ()  # of its objects, the ones to start with
    doubts: tuple[str, ...] = ()  # why following it may not be what was meant
    ignored: tuple[str, ...] = ()  # phrases that ask nothing of the robot: "for dinner"


@dataclass(frozen=True)
class Branch:
    condition: Condition
    then: tuple["Node", ...] = ()
    otherwise: tuple["Node", ...] = ()


Node = Frame | Branch


def frames_of(nodes: tuple[Node, ...]) -> list[Frame]:
    """Returns every frame, whichever branch it is on."""
    return [
        frame
        for node in nodes
        for frame in ([node] if isinstance(node, Frame) else frames_of(node.then + node.otherwise))
    ]
