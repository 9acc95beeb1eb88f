"""Builds the records that `predict` returns, a batch of recipes and sentences at a time."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pyrecipe.actions.data.span_tags import FOOD, TOOL
from pyrecipe.actions.decoding.events import Argument, Event, Parse, parse
from pyrecipe.actions.decoding.labels import Decoder
from pyrecipe.actions.gc_threshold import infrequent_gc
from pyrecipe.actions.tracking.tracker import Tracker
from pyrecipe.errors import InputError
from pyrecipe.text import Recipe, Record, records, split_sentences
from pyrecipe.text.language import foreign_language
from pyrecipe.text.tokens import scan

Input = str | Mapping[str, object] | Record
Prediction = dict[str, Any]


def as_records(inputs: Iterable[Input]) -> Iterator[Record]:
    if isinstance(inputs, str | bytes | os.PathLike | Mapping) or not isinstance(inputs, Iterable):
        raise InputError(
            f"predict takes a list, not a bare {type(inputs).__name__}: pass [sentence] or "
            "[record], or pyrecipe.read(path) for a file"
        )
    return records({"text": item} if isinstance(item, str) else item for item in inputs)


@infrequent_gc()
def predict_batch(model: Decoder, batch: Sequence[Record]) -> list[Prediction]:
    groups = [_blank_records(record) for record in batch]
    predictions = [prediction for group in groups for prediction in group]
    texts = [prediction["text"] for prediction in predictions]
    scans = list(map(scan, texts))
    decoded = model.decode([tokens for tokens, _ in scans])
    parses = parse(texts, [offsets for _, offsets in scans], decoded, model.encoding)
    labels = zip(decoded.labels["actions"], decoded.labels["states"], strict=True)
    finds_phrases = model.encoding.roles is not None
    for record, group in zip(batch, groups, strict=True):
        text = " ".join(record.steps) if isinstance(record, Recipe) else record.text
        language = foreign_language(text) if model.encoding.is_english else None
        tracker = None
        if finds_phrases and isinstance(record, Recipe):
            tracker = Tracker(record.ingredients)
        for prediction, sentence, (actions, states) in zip(group, parses, labels, strict=False):
            if language:  # Unknown, which is not the same as none.
                prediction.update(actions=None, states=None, language=language)
                continue
            prediction["actions"], prediction["states"] = sorted(actions), sorted(states)
            if tracker:
                prediction["ingredients"] = tracker.follow(sentence.events, prediction["text"])
            _describe(sentence, prediction, finds_phrases)
    return predictions


def _blank_records(record: Record) -> list[Prediction]:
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


def _describe(sentence: Parse, prediction: Prediction, with_phrases: bool) -> None:
    """Adds the events, and their spans and links in the form that `train` reads."""
    events = sentence.events
    prediction["events"] = list(map(_event_record, events))
    prediction["action_spans"] = [e.span for e in events if e.span and not e.negated]
    if with_phrases:
        phrases: list[Argument] = [each for event in events for each in event.arguments]
        phrases += sentence.unattached
        prediction["food_spans"] = sorted([each.span for each in phrases if each.kind == FOOD])
        prediction["tool_spans"] = sorted([each.span for each in phrases if each.kind == TOOL])
        prediction["links"] = [
            {"action": event.span, "role": each.role, "argument": each.span}
            for event in events
            for each in event.arguments
            if each.role
        ]


def _event_record(event: Event) -> dict[str, Any]:
    record = {
        "action": event.action,
        "span": event.span,
        "confidence": event.confidence,
        "negated": event.negated,
        "foods": [each.text for each in event.arguments if each.kind == FOOD],
        "tools": [each.text for each in event.arguments if each.kind == TOOL],
        "changes": event.changes,
    }
    if event.ingredients is not None:
        record["ingredients"] = event.ingredients
    return record
