"""Decides what each column of a table holds, from its name and from its first cells."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pyrecipe.text.formats.table.cells import has_sentences, is_prose, is_sentence, value_of
from pyrecipe.text.formats.table.header import Header
from pyrecipe.text.label_keys import KINDS, could_be_labels, nearest_label_key
from pyrecipe.text.layout.line_patterns import gives_work, names_a_stage, tells_the_cook

_NUMBER = re.compile(r"(?:step ?|#)?\d+(?:\.\d+)?[a-z]?[.):]?", re.IGNORECASE)
_ONE_NAME_ONLY = ("title", "ingredients", "split", *KINDS)


@dataclass(frozen=True)
class Columns:
    """`at` maps what is read to the positions of its cells.

    A table of sentences has 'text' and the other keys of a record. A table of recipes has 'steps',
    and may have 'asides': columns that are named as steps are, but hold something else.
    """

    header: Header
    at: dict[str, list[int]]
    is_row_a_recipe: bool = False  # as far as the first rows show
    doubted: tuple[int, ...] = ()  # columns that are not read, though they give the cook work


def choose_columns(header: Header, rows: Sequence[list[str]]) -> Columns:
    sample = _Sample(header, rows)
    at = {key: sample.alike(key) if key in _ONE_NAME_ONLY else list(header.named[key])
          for key in header.named}  # fmt: skip
    if listed := at.pop("numbered ingredients", None):
        at.setdefault("ingredients", listed)
    candidates = [*at.pop("steps", []), *at.get("step", [])]
    at["step"] = [position for position in candidates if sample.has_numbers(position)][:1]
    candidates = [position for position in candidates if not sample.has_numbers(position)]
    numbered, text = at.pop("numbered steps", []), at.pop("text", [])[:1]
    words = _step_columns(sample, candidates, at)
    if _is_of_sentences(sample, at, text, words):
        return Columns(header, _of_sentences(header, at, text or words[:1]))
    stages, doubted = _further_columns(sample, words)
    steps = sorted(words + stages)
    unused = [position for position in [*candidates, *numbered] if position not in steps]
    chosen = {key: [p for p in positions if p not in steps] for key, positions in at.items()}
    chosen = {key: positions for key, positions in chosen.items() if positions}
    # Columns that were not taken for labels are reported if a later row does hold some.
    chosen |= {key[:-1]: chosen.pop(key) for key in KINDS if key in chosen}
    chosen = _with_near_misses(header, chosen | {"steps": steps, "asides": unused})
    is_whole = "step" not in chosen and sample.has_whole_recipes(chosen)
    return Columns(header, chosen, is_whole, tuple(doubted))


class _Sample:
    """The first rows of a table, by column."""

    def __init__(self, header: Header, rows: Sequence[list[str]]) -> None:
        self.header = header
        self._rows = [[value_of(cell) for cell in row] for row in rows if row != header.cells]

    def column(self, position: int) -> list[str]:
        return [row[position] if position < len(row) else "" for row in self._rows]

    def values(self, position: int) -> list[str]:
        return list(filter(None, self.column(position)))

    def alike(self, key: str) -> list[int]:
        """Returns the columns of `key` that have its most preferred name."""
        positions = self.header.named[key]
        return [p for p in positions if self.header.name(p) == self.header.name(positions[0])]

    def mostly(self, test: Callable[[str], object], position: int) -> bool:
        """Whether most of a column's values pass a test."""
        values = self.values(position)
        return 2 * sum(map(bool, map(test, values))) > len(values)

    def has_numbers(self, position: int) -> bool:
        return self.mostly(_NUMBER.fullmatch, position)

    def words(self, position: int) -> int:
        return sum(value.count(" ") + 1 for value in self.values(position))

    def has_labels(self, key: str, position: int, words: list[int]) -> bool:
        texts = self.column(words[0]) if words else []
        return any(
            could_be_labels(cell.strip("[\"'"), key, text)
            for cell, text in zip(self.column(position), texts, strict=False)
        )

    def has_whole_recipes(self, at: dict[str, list[int]]) -> bool:
        """Whether a title that is repeated is more likely a namesake than one more step."""
        if not ("title" in at and at["steps"]):
            return False
        titles, first = self.column(at["title"][0]), at["steps"][0]
        if 4 * (len(titles) - len(set(titles) - {""})) <= len(titles):
            return True
        is_singular = self.header.name(first).endswith(("step", "ion", "text"))
        has_lists = "ingredients" in at and all(self.column(at["ingredients"][0]))
        return not is_singular and (has_lists or all(map(has_sentences, self.values(first))))


def _step_columns(sample: _Sample, named: list[int], at: dict[str, list[int]]) -> list[int]:
    """Returns the columns of the steps: of those that hold prose, the ones that are best named."""
    header = sample.header
    numbered, text = header.named.get("numbered steps", []), header.named.get("text", [])[:1]
    short = [position for position in named if header.name(position) == "step"]
    named = [position for position in named if position not in short]
    # "Description" and "Action" hold steps beside a step's name or number.
    unsure = [*at.get("description", []), *at.get("actions", [])]
    beside = unsure if short or at["step"] else []
    for group in ([*named, *numbered], text, short, beside[:1], beside):
        prose = [position for position in group if sample.mostly(is_prose, position)]
        sentences = [position for position in prose if sample.mostly(is_sentence, position)]
        if found := sentences or prose:
            # Step 7 may be empty in the first rows.
            return [*dict.fromkeys(found + numbered)] if set(prose) & set(numbered) else found
    known = {position for positions in header.named.values() for position in positions}
    unnamed = [position for position in range(len(header.cells)) if position not in known]
    telling = [position for position in unsure + unnamed if sample.mostly(_instructs, position)]
    fallback = [*named, *text, *short, *beside]
    return numbered or sorted(telling or fallback, key=sample.words, reverse=True)[:1]


def _further_columns(sample: _Sample, steps: list[int]) -> tuple[list[int], list[int]]:
    """Returns the other columns that instruct: those that go on with the method, and the rest."""
    header = sample.header
    known = {at for key, named in header.named.items() if key != "times" for at in named}
    stages: list[int] = []
    doubted = []
    for at, name in enumerate(header.cells):
        if at in known or at in steps or not sample.mostly(_instructs, at):
            continue
        if names_a_stage(name) or (not name.strip() and at - 1 in steps + stages):
            stages.append(at)
        elif sample.mostly(gives_work, at) and sample.mostly(is_sentence, at):
            doubted.append(at)
    return stages, doubted


def _instructs(cell: str) -> bool:
    return " " in cell and tells_the_cook(cell[:200])


def _is_of_sentences(
    sample: _Sample, at: dict[str, list[int]], text: list[int], words: list[int]
) -> bool:
    """Whether a row is a sentence. An "Action" may be a step, and a "State" may be Florida."""
    labels = [(key, p) for key in KINDS for p in at.get(key, []) if p not in words]
    if any(sample.has_labels(key, position, text or words) for key, position in labels):
        return True
    is_plural = any(sample.header.name(position) in KINDS for _, position in labels)
    if "ingredients" in at or (text and "steps" in sample.header.named):
        return bool(text) and is_plural
    if text:
        return bool(labels) or (words == text and not (at["step"] and "title" in at))
    if is_plural:
        return bool(words)
    has_paragraphs = any(has_sentences(value) for p in words for value in sample.values(p))
    return bool(labels and words) and "title" not in at and not has_paragraphs


def _of_sentences(
    header: Header, at: dict[str, list[int]], text: list[int]
) -> dict[str, list[int]]:
    kept = {
        key: positions
        for key, positions in at.items()
        if key in ("title", "id", "split", "links", *KINDS) or key.endswith(("_among", "_spans"))
    }
    return _with_near_misses(header, kept | {"text": text})


def _with_near_misses(header: Header, at: dict[str, list[int]]) -> dict[str, list[int]]:
    """Adds the unread columns that are named nearly as labels are, so that they get reported."""
    read = {position for positions in at.values() for position in positions}
    near = {
        cell: [position]
        for position, cell in enumerate(header.cells)
        if position not in read and nearest_label_key(cell)
    }
    return near | at
