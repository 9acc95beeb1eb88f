"""Sets of words, from a string in the code or from a TOML file beside a module."""

import tomllib
from pathlib import Path


def word_set(text: str) -> frozenset[str]:
    """The words of `text`. For a handful that belong to one rule; longer lists go in a file."""
    return frozenset(text.split())


class WordLists:
    """A TOML file whose values are words with spaces between them, or tables of such values."""

    def __init__(self, path: Path) -> None:
        self._lists = tomllib.loads(path.read_text(encoding="utf-8"))

    def __getitem__(self, name: str) -> frozenset[str]:
        return word_set(self._lists[name])

    def groups(self, table: str) -> dict[str, frozenset[str]]:
        """Each key of a table, with its words."""
        return {key: word_set(words) for key, words in self._lists[table].items()}

    def group_of(self, table: str) -> dict[str, str]:
        """Each word of a table, with the key that it is listed under."""
        return {word: key for key, words in self._lists[table].items() for word in words.split()}

    def phrases(self, table: str) -> dict[tuple[str, ...], str]:
        """Each phrase of a table, with the key that it is listed under. Commas part the phrases."""
        lists = self._lists[table].items()
        return {tuple(phrase.split()): key for key, text in lists for phrase in text.split(",")}
