"""Refuses files whose labels would be lost or misread in silence."""

from collections.abc import Iterable
from pathlib import Path

from pyrecipe.actions.data.blank_labels import LabelColumn
from pyrecipe.errors import InputError
from pyrecipe.text import Recipe, Sentence
from pyrecipe.text.corpora import on_disk
from pyrecipe.text.io.fields import show
from pyrecipe.text.label_keys import KINDS, nearest_label_key


class FileChecks:
    """Watches sentences as they are read, for misspelled, missing or unfinished labels."""

    def __init__(self) -> None:
        self._usable: set[str] = set()
        self._unlabelled: dict[str, Sentence] = {}
        self._table = ""
        self._columns: dict[str, LabelColumn] = {}

    def add_recipe(self, recipe: Recipe, has_sentences: bool) -> None:
        _check_keys(recipe)
        if has_sentences:
            self._usable.add(recipe.source)

    def add_sentence(self, sentence: Sentence) -> None:
        _check_keys(sentence)
        if sentence.actions is None and sentence.states is None and sentence.entities is None:
            self._unlabelled.setdefault(sentence.source, sentence)
        else:
            self._usable.add(sentence.source)

    def add_row(self, row: Sentence, tokens: tuple[str, ...]) -> None:
        if row.source != self._table:
            self._check_table()
            self._table = row.source
            self._columns = {kind: LabelColumn(kind, f"{kind}_among" in row.keys) for kind in KINDS}
        for kind, column in self._columns.items():
            # A row that lists the labels that were judged has been looked at.
            if tokens and (labels := getattr(row, kind)) is not None:
                is_blank = kind in (row.blank or ()) and getattr(row, f"{kind}_among") is None
                column.add(tokens, labels, is_blank, row.place)

    def finish(self, paths: Iterable[str]) -> None:
        self._check_table()
        for source, first in self._unlabelled.items():
            if source not in self._usable:
                raise InputError(_no_labels_message(first))
        for path in paths:
            name = on_disk(path).stream.source  # A .ann file stands for its text.
            if name in self._usable or Path(path).is_dir():
                continue
            if not any(source.startswith(f"{name}/") for source in self._usable):  # an archive
                raise InputError(f"{name}: no sentences found")

    def _check_table(self) -> None:
        for column in self._columns.values():
            column.check()


def _check_keys(record: Sentence | Recipe) -> None:
    if record.near_miss:
        found, meant = record.near_miss
        raise InputError(
            f"{record.place}: found {show(found)} but no {meant!r}; rename it to {meant!r} "
            "if it holds those labels, and to something unlike that if it does not"
        )


def _no_labels_message(first: Sentence) -> str:
    keys = first.keys or ("text",)
    guesses = [(key, meant) for key in keys if (meant := nearest_label_key(key)) in KINDS]
    hint = f"; should {show(guesses[0][0])} be {guesses[0][1]!r}?" if guesses else ""
    return (
        f"{first.place or 'records'}: no sentence here has a value for 'actions', 'states' or "
        "'entities'; "
        f"found the keys {', '.join(map(repr, keys))}{hint}"
    )
