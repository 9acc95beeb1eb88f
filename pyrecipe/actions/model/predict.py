"""Builds the records that `predict` returns, from sentences and their parses."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Self

from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.decoding.events import Event, Parse
from pyrecipe.actions.tracking.tracker import Tracker
from pyrecipe.errors import InputError
from pyrecipe.text import Recipe, Record, records, split_sentences
from pyrecipe.text.language import foreign_language

Input = str | Mapping[str, object] | Record
Prediction = dict[str, Any]


class Passage(NamedTuple):
    """What prediction needs of a recipe or a sentence, which is all that a worker is sent."""

    steps: tuple[str, ...]  # A sentence is one, which is not split.
    ingredients: tuple[str, ...] | None  # None for a sentence
    origin: dict[str, Any]  # the keys that say where its sentences come from

    @classmethod
    def of(cls, record: Record) -> Self:
        origin = {"source": record.place} if record.source else {}
        if isinstance(record, Recipe):
            if record.title:
                origin["title"] = record.title
            return cls(record.steps, record.ingredients, origin)
        if record.recipe is not None:
            origin["recipe"] = record.recipe
        return cls((record.text,), None, origin)

    def sentences(self) -> list[tuple[int, str]]:
        """Returns the text of each sentence, after the number of its step."""
        if self.ingredients is None:
            return [(1, self.steps[0])]
        steps = enumerate(filter(None, map(split_sentences, self.steps)), start=1)
        return [(step, text) for step, texts in steps for text in texts]


def as_passages(inputs: Iterable[Input]) -> Iterator[Passage]:
    if isinstance(inputs, str | bytes | os.PathLike | Mapping) or not isinstance(inputs, Iterable):
        raise InputError(
            f"predict takes a list, not a bare {type(inputs).__name__}: pass [sentence] or "
            "[record], or pyrecipe.read(path) for a file"
        )
    items = ({"text": item} if isinstance(item, str) else item for item in inputs)
    return map(Passage.of, records(items))


def predictions_of(
    passage: Passage,
    sentences: list[tuple[int, str]],
    parses: Iterator[Parse],
    tracker: Tracker | None,
    encoding: Encoding,
) -> list[Prediction]:
    """Returns a record for each of a passage's `sentences`, and takes one parse for each."""
    steps, ingredients, origin = passage
    language = foreign_language(" ".join(steps)) if encoding.is_english else None
    finds_phrases, is_recipe = encoding.roles is not None, ingredients is not None
    predictions: list[Prediction] = []
    for (step, text), parse in zip(sentences, parses, strict=False):
        prediction = {"text": text, "actions": parse.actions, "states": parse.states, **origin}
        predictions.append(prediction)
        if is_recipe:
            prediction["step"], prediction["sentence"] = step, len(predictions)
        if language:  # Unknown, which is not the same as none.
            prediction.update(actions=None, states=None, language=language)
            continue
        if encoding.entities_only:
            prediction.update(actions=None, states=None, events=[], entities=parse.entities)
            continue
        if tracker:
            states = tracker.follow(parse.events)
            if is_recipe:
                prediction["ingredients"] = states
        prediction["events"] = [_event_record(event, is_recipe) for event in parse.events]
        prediction["action_spans"] = parse.action_spans
        if finds_phrases:
            prediction["food_spans"], prediction["tool_spans"] = parse.food_spans, parse.tool_spans
            prediction["links"] = parse.links
        if finds_phrases or encoding.entities:
            prediction["entities"] = parse.entities
    if tracker and is_recipe and predictions and not language:
        predictions[-1]["unused"] = tracker.unused(steps)
    return predictions


def _event_record(event: Event, is_recipe: bool) -> dict[str, Any]:
    record = {
        "action": event.action,
        "span": event.span,
        "confidence": event.confidence,
        "negated": event.negated,
        "foods": event.foods,
        "tools": event.tools,
        "changes": event.changes,
        "duration": event.duration,
        "temperature": event.temperature,
        "until": event.until,
        "optional": event.optional,
        "alternative": event.alternative,
    }
    if event.after is not None:
        record["id"], record["after"] = event.id, event.after
        if is_recipe:
            record["added"], record["ingredients"] = [*event.added], event.ingredients
    return record
