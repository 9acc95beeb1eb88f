"""Which examples are learned from, and which choose the model. A recipe is never divided."""

import random
import sqlite3
import weakref
from collections.abc import Iterable
from itertools import groupby

from pyrecipe.actions.examples import Example
from pyrecipe.actions.settings import Settings
from pyrecipe.actions.spool import Spool


def split(examples: Spool, valid: Spool | None, settings: Settings) -> tuple[Spool, Spool]:
    """The training and validation examples. `valid` is the user's own validation data, if any."""
    rng = random.Random(settings.seed)
    train, dev = examples, Spool()
    if reserved := _Recipes(e for e in examples if e.split in ("dev", "test")):
        train = examples.where(lambda e: e.split == "train" or e.recipe not in reserved)
        if valid is None and settings.use_dev:
            dev = examples.where(lambda e: e.split == "dev")
    if settings.subset:
        subset = _Recipes(train).draw(settings.subset, rng)
        train = train.where(lambda e: e.recipe in subset)
    valid = dev if valid is None else valid

    # Generated labels choose the model only where there are no others.
    any_given = any(part.count(given=True) for part in (train, valid))
    if valid := valid.only(given=any_given):
        return train, valid
    candidates = _Recipes(example for example in train if example.given == any_given)
    if len(candidates) > 1 and settings.valid_share:
        count = max(round(settings.valid_share * len(candidates)), 1)
        drawn = candidates.draw(min(count, len(candidates) - 1, settings.max_valid), rng)
        held_out = train.where(lambda e: e.recipe in drawn)
        if len(held_out) >= settings.min_valid:
            return train.where(lambda e: e.recipe not in drawn), held_out
    return train, Spool()


class _Recipes:
    """The distinct recipes of some examples, in order. There may be millions, so it is on disk."""

    def __init__(self, examples: Iterable[Example]) -> None:
        database = sqlite3.connect("", check_same_thread=False)  # A temporary file.
        weakref.finalize(self, database.close)
        self._run = database.execute
        self._run("CREATE TABLE recipes (name UNIQUE)")
        names = ((name,) for name, _ in groupby(example.recipe for example in examples))
        try:
            added = database.executemany("INSERT OR IGNORE INTO recipes VALUES (?)", names)
        except sqlite3.OperationalError as error:
            raise OSError(f"cannot write a temporary file: {error}") from None
        self._count = max(added.rowcount, 0)

    def __len__(self) -> int:
        return self._count

    def __contains__(self, name: str) -> bool:
        return bool(self._run("SELECT 1 FROM recipes WHERE name = ?", (name,)).fetchone())

    def draw(self, count: int, rng: random.Random) -> set[str]:
        rows = rng.sample(range(1, len(self) + 1), min(count, len(self)))
        query = "SELECT name FROM recipes WHERE rowid = ?"
        return {self._run(query, (row,)).fetchone()[0] for row in rows}
