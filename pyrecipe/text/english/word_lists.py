"""Sets of words, from a string in the code or from a TOML file beside a module."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

_LONGEST_PHRASE = 4  # words


def word_set(text: str) -> frozenset[str]:
    """Returns the words of `text`.

    For a handful that belong to one rule; longer lists go in a file.
    """
    return frozenset(text.split())


def phrase_at(
    table: Mapping[tuple[str, ...], str], words: Sequence[str], index: int
) -> tuple[str, int] | None:
    """Returns the value and the length of the longest phrase of `table` that starts at `index`."""
    for length in range(min(_LONGEST_PHRASE, len(words) - index), 0, -1):
        if value := table.get(tuple(words[index : index + length])):
            return value, length
    return None


class WordLists:
    """A TOML file whose values are words with spaces between them, or tables of such values."""

    def __init__(self, path: Path) -> None:
        self._lists = tomllib.loads(path.read_text(encoding="utf-8"))

    def __getitem__(self, name: str) -> frozenset[str]:
        return word_set(self._lists[name])

    def any_of(self, name: str) -> str:
        """Returns a pattern that matches any word of a list. The words are patterns themselves."""
        return f"(?:{'|'.join(sorted(self[name]))})"

    def groups(self, table: str) -> dict[str, frozenset[str]]:
        """Returns each key of a table, with its words."""
        return {key: word_set(words) for key, words in self._lists[table].items()}

    def group_of(self, table: str) -> dict[str, str]:
        """Returns each word of a table, with the key that it is listed under."""
        return {word: key for key, words in self._lists[table].items() for word in words.split()}

    def split_phrases(self, table: str, key: str) -> list[str]:
        """Returns the phrases under one key of a table, which commas separate, in order."""
        return [" ".join(phrase.split()) for phrase in self._lists[table][key].split(",")]

    def phrases(self, table: str) -> dict[tuple[str, ...], str]:
        """Returns each phrase of a table, with the key that it is listed under.

        Commas separate the phrases.
        """
        lists = self._lists[table].items()
        found = {tuple(phrase.split()): key for key, text in lists for phrase in text.split(",")}
        if max(map(len, found)) > _LONGEST_PHRASE:
            raise ValueError(f"[{table}] has a phrase of more than {_LONGEST_PHRASE} words")
        return found
