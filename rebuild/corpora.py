"""Loads the public data that the bundled model may learn from, in RISeC's convention."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pyrecipe.text import Recipe, Sentence, records, tokenize

# For "bring to a boil", "let cool" and "deep fry" RiCoRecA marks the first word, and we the last.
_DISPUTED = frozenset({"bring", "let", "allow", "leave", "deep"})


def risec(data: Path) -> list[Sentence]:
    """Returns the training split, without its few `not` actions and its unfinished links."""
    return [
        replace(
            sentence,
            actions=tuple(action for action in sentence.actions or () if action != "not"),
            links=tuple(link for link in sentence.links or () if link.role != "TODO"),
        )
        for sentence in _sentences(data / "actions/risec-train.jsonl")
    ]


def ricoreca(data: Path) -> list[Sentence]:
    """Reads only RiCoRecA's actions, since it marks a food just at its first mention."""
    return [
        replace(sentence, food_spans=None, tool_spans=None)
        for sentence in _sentences(data / "actions/ricoreca.jsonl")
        if _DISPUTED.isdisjoint(sentence.actions or ())
    ]


def openpi(data: Path) -> list[Sentence]:
    return list(_sentences(data / "states/openpi-food.jsonl"))


def wikibooks(data: Path) -> list[Sentence]:
    """Returns each distinct sentence of the Wikibooks recipes, once."""
    sentences = _sentences(data / "recipes/wikibooks.jsonl")
    return list({(*tokenize(sentence.text),): sentence for sentence in sentences}.values())


def _sentences(path: Path) -> Iterator[Sentence]:
    for record in records(path):
        yield from record.sentences() if isinstance(record, Recipe) else [record]
