"""Reads labelled flow graphs: RiCoRecA's, and the model-labelled ones in rebuild/labels."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pyrecipe.text import Recipe
from rebuild.corpora import RICORECA_MARK

LABELS = Path(__file__).parents[1] / "labels"

_RELATION = re.compile(r"(\w+) = (.*?)(?=, +\w+ = |$)")


class LabelledEvent(NamedTuple):
    """Offsets count the characters of the recipe's steps, joined by line feeds."""

    verb: int
    after: Sequence[int] = ()  # the events whose food it takes over
    added: Sequence[Sequence[int]] = ()  # the spans of the ingredients that enter with it
    tool_after: Sequence[int] = ()  # the events of which it takes over only a tool


class LabelledRecipe(NamedTuple):
    ingredients: Sequence[str]
    steps: Sequence[str]
    events: Sequence[LabelledEvent]


def steps_hash(steps: Sequence[str]) -> str:
    return hashlib.sha256("\n".join(steps).encode()).hexdigest()[:12]


def wikibooks(recipes: Iterable[Recipe]) -> list[LabelledRecipe]:
    """Returns those of Wikibooks' recipes that have labels, which hold none of their text."""
    labels = {record["steps_hash"]: record for record in _records("flow-wikibooks.jsonl")}
    return [
        LabelledRecipe(recipe.ingredients, recipe.steps, _events(record))
        for recipe in recipes
        if (record := labels.pop(steps_hash(recipe.steps), None))
    ]


def written() -> list[LabelledRecipe]:
    """Returns the model-written recipes."""
    records = _records("flow-written.jsonl")
    return [LabelledRecipe(each["ingredients"], each["steps"], _events(each)) for each in records]


def _records(name: str) -> Iterator[dict[str, Any]]:
    return map(json.loads, (LABELS / name).read_text("utf-8").splitlines())


def _events(record: dict[str, Any]) -> list[LabelledEvent]:
    return [LabelledEvent(*event) for event in record["events"]]


class _Mark(NamedTuple):
    words: str
    start: int
    kind: str
    owners: list[str]  # an ingredient's actions, or an action's end conditions
    relations: list[tuple[str, str]]

    def targets(self, relation: str) -> list[str]:
        return [target for name, target in self.relations if name == relation]


def ricoreca(marked: str) -> LabelledRecipe:
    """Converts one of RiCoRecA's marked recipes.

    There, an action's end condition holds its dependencies, and actions that are done together
    are joined. Here the action holds them, and joined actions follow each other.
    """
    marks, events = _marks(marked), list[LabelledEvent]()
    latest: dict[str, int] = {}  # the event that each name stands for
    for index, mark in enumerate(marks):
        if mark.kind != "ACTION" or mark.targets("Modifier"):
            continue
        ends = (next((m for m in marks[index:] if m.words == w), mark) for w in mark.owners)
        names = [name for each in (mark, *ends) for name in each.targets("Dependency")]
        after = {latest[name] for name in names if name in latest}
        if joined := [name for name in mark.targets("Join") if latest.get(name) == len(events) - 1]:
            after = {len(events) - 1}
        latest |= dict.fromkeys([mark.words, *mark.owners, *joined], len(events))
        events.append(LabelledEvent(mark.start, sorted(after), []))
    text, seen = RICORECA_MARK.sub(r"\1", marked), set[str]()
    for mark in marks:
        if mark.kind == "INGR" and mark.words.lower() not in seen:
            seen.add(mark.words.lower())
            owners = [e for e in events if text.startswith(mark.owners[0], e.verb)] or events
            owner = min(owners, key=lambda event: abs(event.verb - mark.start))
            owner.added.append((mark.start, mark.start + len(mark.words)))
    return LabelledRecipe((), [text], events)


def _marks(marked: str) -> list[_Mark]:
    marks, removed = [], 0
    for found in RICORECA_MARK.finditer(marked):
        words, owners, kind, relations = found.groups()
        start, targets = found.start() - removed, _RELATION.findall(relations.strip())
        marks.append(_Mark(words, start, kind, owners.split(", "), targets))
        removed += len(found[0]) - len(words)
    return marks
