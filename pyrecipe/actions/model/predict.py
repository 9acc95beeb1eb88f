"""Builds the records that `predict` returns, from sentences and their parses."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.decoding.events import Event, Parse
from pyrecipe.actions.tracking.tracker import Tracker
from pyrecipe.errors import InputError
from pyrecipe.text import Recipe, Record, records, split_sentences
from pyrecipe.text.language import foreign_language

Input = str | Mapping[str, object] | Record
Prediction = dict[str, Any]


def as_records(inputs: Iterable[Input]) -> Iterator[Record]:
    if isinstance(inputs, str | bytes | os.PathLike | Mapping) or not isinstance(inputs, Iterable):
        raise InputError(
            f"predict takes a list, not a bare {type(inputs).__name__}: pass [sentence] or "
            "[record], or pyrecipe.read(path) for a file"
        )
    return records({"text": item} if isinstance(item, str) else item for item in inputs)


def blank_records(record: Record) -> list[Prediction]:
    """Returns a record with no labels for each sentence, which says where it comes from."""
    origin: dict[str, object] = {"source": record.place} if record.source else {}
    if not isinstance(record, Recipe):
        if record.recipe is not None:
            origin["recipe"] = record.recipe
        return [{"text": record.text, "actions": [], "states": [], **origin}]
    if record.title:
        origin["title"] = record.title
    steps = enumerate(filter(None, map(split_sentences, record.steps)), start=1)
    sentences = [(step, text) for step, texts in steps for text in texts]
    return [
        {"text": text, "actions": [], "states": [], **origin, "step": step, "sentence": number}
        for number, (step, text) in enumerate(sentences, start=1)
    ]


def complete(
    record: Record, predictions: list[Prediction], parses: Iterator[Parse], encoding: Encoding
) -> None:
    """Fills in the `blank_records` of a record, and takes one of `parses` for each."""
    text = " ".join(record.steps) if isinstance(record, Recipe) else record.text
    if encoding.is_english and (language := foreign_language(text)):
        for prediction, _ in zip(predictions, parses, strict=False):
            # Unknown, which is not the same as none.
            prediction.update(actions=None, states=None, language=language)
        return
    finds_phrases = encoding.roles is not None
    tracker = Tracker(record.ingredients) if finds_phrases and isinstance(record, Recipe) else None
    for prediction, sentence in zip(predictions, parses, strict=False):
        actions, states, events, action_spans, food_spans, tool_spans, links = sentence
        prediction["actions"], prediction["states"] = actions, states
        if tracker:
            prediction["ingredients"] = tracker.follow(events, prediction["text"])
        prediction["events"] = list(map(_event_record, events))
        prediction["action_spans"] = action_spans
        if finds_phrases:
            prediction["food_spans"], prediction["tool_spans"] = food_spans, tool_spans
            prediction["links"] = links


def _event_record(event: Event) -> dict[str, Any]:
    record = {
        "action": event.action,
        "span": event.span,
        "confidence": event.confidence,
        "negated": event.negated,
        "foods": event.foods,
        "tools": event.tools,
        "changes": event.changes,
    }
    if event.ingredients is not None:
        record["ingredients"] = event.ingredients
    return record
