"""Edits the text of a labelled sentence, and moves its spans along."""

from collections.abc import Iterable
from dataclasses import replace

from pyrecipe.text import Sentence
from pyrecipe.text.schema import Link, Span

Edit = tuple[int, int, str]  # The characters from a start to an end, and what replaces them.


def edited(sentence: Sentence, edits: Iterable[Edit]) -> Sentence:
    """Applies `edits`, which must not overlap. Text inserted at a span's edge stays outside it."""
    ordered, text = sorted(edits), sentence.text
    for start, end, new in reversed(ordered):
        text = text[:start] + new + text[end:]

    def moved(span: Span) -> Span:
        left, right = span
        return (
            left + sum(len(new) - (end - start) for start, end, new in ordered if end <= left),
            right + sum(len(new) - (end - start) for start, end, new in ordered if start < right),
        )

    def all_moved(spans: tuple[Span, ...] | None) -> tuple[Span, ...] | None:
        return spans and tuple(map(moved, spans))

    links = (Link(moved(verb), role, moved(phrase)) for verb, role, phrase in sentence.links or ())
    return replace(
        sentence,
        text=text,
        action_spans=all_moved(sentence.action_spans),
        food_spans=all_moved(sentence.food_spans),
        tool_spans=all_moved(sentence.tool_spans),
        links=sentence.links and tuple(links),
        changes=tuple(each._replace(action=moved(each.action)) for each in sentence.changes),
    )


def joined(first: Sentence, joint: str, second: Sentence) -> Sentence:
    """Returns two wholly labelled sentences as one, with `joint` in place of the first's stop."""
    head = first.text.rstrip(". ") + joint
    second = edited(second, [(0, 0, head), (0, 1, second.text[0].lower())])
    fields = "action_spans", "food_spans", "tool_spans", "links", "changes"
    return replace(second, **{f: getattr(first, f) + getattr(second, f) for f in fields})
