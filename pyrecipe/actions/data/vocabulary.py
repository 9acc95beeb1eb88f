"""Maps names to ids, with UNK for every name that training did not keep."""

from collections.abc import Iterable

UNK = 0


class Vocabulary:
    """A numbering of words or labels. Id 0 is UNK, which no name can collide with."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = sorted(set(names))
        self._ids = {name: index for index, name in enumerate(self.names, start=1)}

    def __len__(self) -> int:
        return len(self.names) + 1

    def __contains__(self, name: str) -> bool:
        return name in self._ids

    def id(self, name: str) -> int:
        return self._ids.get(name, UNK)

    def name(self, index: int) -> str:
        """Returns the name of an id other than UNK."""
        return self.names[index - 1]
