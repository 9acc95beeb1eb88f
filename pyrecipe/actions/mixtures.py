"""What is together with what, in which vessel, and in which state."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from pyrecipe.actions.pantry import MOST_INGREDIENTS

States = tuple[str, ...]  # sorted, one for each dimension

NO_LOCATION = "location:"  # A change with no value clears its dimension.
_HOT_PLACES = frozenset({"location:oven", "location:microwave"})
_COOLING = frozenset({"temperature:cold", "temperature:room"})


class Mixture:
    """Portions of one or more ingredients. Each portion has states of its own."""

    __slots__ = (
        "coated",
        "is_heated",
        "is_lifted",
        "label",
        "location",
        "medium",
        "members",
        "successor",
        "vessel",
    )

    def __init__(self, members: dict[str, States]) -> None:
        self.members = members
        self.successor: Mixture | None = None  # what it went into
        self.vessel = ""  # the vessel's family
        self.location = ""  # the state that whatever joins it takes
        self.label = ""  # what the text has called it: "dough"
        self.medium: Sequence[str] = ()  # the hot fat or water that the rest went into
        self.coated: Sequence[str] = ()  # what went into that as one, and comes out as one
        self.is_heated = False
        self.is_lifted = False  # out of another, which is still there

    def now(self) -> "Mixture":
        """The mixture that this is part of by now."""
        last = self
        while last.successor:
            last = last.successor
        if last is not self:
            self.successor = last  # Shorten the way for next time.
        return last

    def absorb(self, others: Iterable["Mixture"]) -> None:
        if self.successor:  # Or two mixtures could each go into the other.
            self.now().absorb(others)
            return
        members = self.members
        for other in others:
            if other.successor:
                other = other.now()
            if other is self:
                continue
            if self.location:
                other.change(other.members, (self.location,))
            for name, states in other.members.items():
                members.setdefault(name, states)
            other.successor = self
        if len(members) > MOST_INGREDIENTS:
            self.members = dict(list(members.items())[-MOST_INGREDIENTS:])

    def split(self, names: Iterable[str]) -> "Mixture":
        """Take these out, as a mixture of their own."""
        return Mixture({name: self.members.pop(name) for name in names})

    def change(self, names: Iterable[str], changes: States) -> None:
        if self.location in _HOT_PLACES and not _COOLING.isdisjoint(changes):
            changes = (NO_LOCATION, *changes)  # Recipes seldom say to take it out first.
        members, before, after = self.members, None, changes
        for name in names:
            if members[name] is not before:  # Neighbours mostly share their states.
                before = members[name]
                after = _changed(before, changes)
            members[name] = after
        for state in changes:
            if state == "temperature:hot":
                self.is_heated = True
            elif state.startswith(NO_LOCATION):
                self.location = "" if state == NO_LOCATION else state


@lru_cache(1 << 12)
def _changed(states: States, changes: States) -> States:
    by_dimension = {state.rpartition(":")[0] or state: state for state in states + changes}
    return tuple(sorted(state for state in by_dimension.values() if state != NO_LOCATION))
