"""Splits examples into training and validation sets, and never divides a recipe."""

import json
import random
import sqlite3
import weakref
from collections.abc import Iterable
from itertools import groupby

from pyrecipe.actions.settings import Settings
from pyrecipe.actions.training.disk_cache import ExampleCache
from pyrecipe.actions.training.reporting import Note
from pyrecipe.text.io.fields import show

_RESERVED = ("dev", "test")


def reserve(
    examples: ExampleCache, valid: ExampleCache | None, settings: Settings, note: Note
) -> tuple[ExampleCache, ExampleCache]:
    """Returns the examples that may be learned from, and the user's `valid` or dev split."""
    train = _without_splits(examples, note) if examples.has_splits else examples
    if valid is not None:
        return _without_copies(train, valid, note), valid
    has_dev = settings.use_dev and len(train) < len(examples)
    return train, examples.where(lambda e: e.split == "dev") if has_dev else ExampleCache()


def hold_out(
    train: ExampleCache, valid: ExampleCache, settings: Settings
) -> tuple[ExampleCache, ExampleCache]:
    """Returns the training and validation examples. If `valid` will not do, some are drawn."""
    rng = random.Random(settings.seed)
    if settings.subset:
        subset = _Names(e.recipe for e in train).draw(settings.subset, rng)
        train = train.where(lambda e: e.recipe in subset)

    # Generated labels choose the model only where there are no others.
    any_given = any(part.count(given=True) for part in (train, valid))
    if valid := valid.only(given=any_given):
        return train, valid
    candidates = _Names(e.recipe for e in train.each(given=any_given))
    if len(candidates) > 1 and settings.valid_share:
        count = max(round(settings.valid_share * len(candidates)), 1)
        drawn = candidates.draw(min(count, len(candidates) - 1, settings.max_valid), rng)
        held_out = train.where(lambda e: e.recipe in drawn)
        if len(held_out) >= settings.min_valid:
            return train.where(lambda e: e.recipe not in drawn), held_out
    return train, ExampleCache()


def _without_splits(examples: ExampleCache, note: Note) -> ExampleCache:
    reserved = _Names(e.recipe for e in examples if e.split in _RESERVED)
    if not reserved:
        return examples
    # Two files may use one id for different recipes, which only the user can tell.
    joined = (e.recipe for e in examples if e.split is None and e.recipe in reserved)
    if (first := next(joined, None)) is not None:
        note(
            f"left out {1 + sum(1 for _ in joined):,} sentences with no split whose recipe is also "
            f'in a dev or test split, such as {show(first)}; "split": "train" keeps them'
        )
    return examples.where(lambda e: e.split == "train" or e.recipe not in reserved)


def _without_copies(train: ExampleCache, valid: ExampleCache, note: Note) -> ExampleCache:
    """Removes the recipes that share a sentence with `valid`.

    Ids recur between files, and "Serve." between recipes, so a copy must have both alike.
    """
    originals = _Names(json.dumps([e.recipe, e.tokens]) for e in valid)
    copies = (e for e in train if json.dumps([e.recipe, e.tokens]) in originals)
    if not (recipes := _Names(json.dumps([e.source, e.recipe]) for e in copies)):
        return train
    rest = train.where(lambda e: json.dumps([e.source, e.recipe]) not in recipes)
    note(
        f"left out {len(train) - len(rest):,} sentences of {len(recipes):,} recipes that are also "
        "in the validation data"
    )
    return rest


class _Names:
    """An ordered set of names, kept on disk since there may be millions."""

    def __init__(self, names: Iterable[str]) -> None:
        database = sqlite3.connect("", check_same_thread=False)  # A temporary file.
        weakref.finalize(self, database.close)
        self._run = database.execute
        self._run("CREATE TABLE names (name UNIQUE)")
        rows = ((name,) for name, _ in groupby(names))
        try:
            added = database.executemany("INSERT OR IGNORE INTO names VALUES (?)", rows)
        except sqlite3.OperationalError as error:
            raise OSError(f"cannot write a temporary file: {error}") from None
        self._count = max(added.rowcount, 0)

    def __len__(self) -> int:
        return self._count

    def __contains__(self, name: str) -> bool:
        return bool(self._run("SELECT 1 FROM names WHERE name = ?", (name,)).fetchone())

    def draw(self, count: int, rng: random.Random) -> set[str]:
        rows = rng.sample(range(1, len(self) + 1), min(count, len(self)))
        query = "SELECT name FROM names WHERE rowid = ?"
        return {self._run(query, (row,)).fetchone()[0] for row in rows}
