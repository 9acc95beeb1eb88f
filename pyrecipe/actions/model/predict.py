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


def sentences_of(record: Record) -> list[tuple[int, str]]:
    """Returns the text of each sentence, after the number of its step. Only a recipe is split."""
    if not isinstance(record, Recipe):
        return [(0, record.text)]
    steps = enumerate(filter(None, map(split_sentences, record.steps)), start=1)
    return [(step, text) for step, texts in steps for text in texts]


def predictions_of(
    record: Record, sentences: list[tuple[int, str]], parses: Iterator[Parse], encoding: Encoding
) -> list[Prediction]:
    """Returns a record for each of the `sentences_of` an input, and takes one parse for each."""
    is_recipe, origin = isinstance(record, Recipe), _origin(record)
    whole = " ".join(record.steps) if isinstance(record, Recipe) else record.text
    language = foreign_language(whole) if encoding.is_english else None
    finds_phrases, tracker = encoding.roles is not None, None
    if finds_phrases and isinstance(record, Recipe) and not language:
        tracker = Tracker(record.ingredients)
    predictions: list[Prediction] = []
    for (step, text), parse in zip(sentences, parses, strict=False):
        prediction = {"text": text, "actions": parse.actions, "states": parse.states, **origin}
        predictions.append(prediction)
        if is_recipe:
            prediction["step"], prediction["sentence"] = step, len(predictions)
        if language:  # Unknown, which is not the same as none.
            prediction.update(actions=None, states=None, language=language)
            continue
        if tracker:
            prediction["ingredients"] = tracker.follow(parse.events, text)
        prediction["events"] = list(map(_event_record, parse.events))
        prediction["action_spans"] = parse.action_spans
        if finds_phrases:
            prediction["food_spans"], prediction["tool_spans"] = parse.food_spans, parse.tool_spans
            prediction["links"] = parse.links
    return predictions


def _origin(record: Record) -> dict[str, Any]:
    """Returns the keys that say where a record's sentences come from."""
    origin = {"source": record.place} if record.source else {}
    if isinstance(record, Recipe):
        if record.title:
            origin["title"] = record.title
    elif record.recipe is not None:
        origin["recipe"] = record.recipe
    return origin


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
