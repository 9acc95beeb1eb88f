"""The discourse focus: the objects that a text has lately been about."""

from typing import NamedTuple

from pyrecipe.ground.parsing.frames import Names

_HISTORY = 6  # clauses


class Focus(NamedTuple):
    """What the text has been about, for pronouns and for "the cup" after "a cup"."""

    clauses: tuple[tuple[Names, ...], ...] = ()  # each one's groups of objects, the latest first
    gathered: Names = ()  # fetched, and not yet put anywhere
    is_lost: bool = False  # the last thing spoken of is not in the room

    @property
    def recent(self) -> list[Names]:
        return [group for groups in self.clauses for group in groups]

    def after(self, *groups: Names, gathered: Names = ()) -> "Focus":
        latest = tuple(filter(None, groups))
        return Focus((latest, *self.clauses[:_HISTORY]) if latest else self.clauses, gathered)
