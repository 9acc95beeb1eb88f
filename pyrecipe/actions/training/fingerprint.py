"""Fingerprints a run's settings and data, to compare it with a checkpoint or another process."""

import dataclasses
import hashlib
import json
from typing import Any

from pyrecipe.actions.data.examples import Example, batched
from pyrecipe.actions.data.span_tags import SpanLabels, step_to
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.settings import Settings
from pyrecipe.actions.training.disk_cache import ExampleCache

Fingerprint = dict[str, Any]
START = "model to start from"


def fingerprint_of(
    settings: Settings,
    lexicon: Lexicon,
    train: ExampleCache,
    valid: ExampleCache,
    pretrained: str | None,
) -> Fingerprint:
    return {
        "settings": json.loads(json.dumps(dataclasses.asdict(settings))),
        "lexicon": hashlib.sha256(json.dumps(lexicon.to_json()).encode()).hexdigest(),
        START: pretrained,
        "training data": _digest(train),
        "validation data": _digest(valid),
    }


def difference(
    earlier: Fingerprint, later: Fingerprint, apart_from: str | None = None
) -> str | None:
    """Describes the first difference, if any. The setting `apart_from` may change."""
    for name, value in later["settings"].items():
        # A checkpoint from before a setting was added ran with its default.
        before = earlier["settings"].get(name, getattr(Settings, name, None))
        if before != value and name != apart_from:
            return f"the setting {name} was {before!r}, and is now {value!r}"
    for part, digest in later.items():
        if part != "settings" and earlier.get(part) != digest:
            return f"the {part} has changed"
    return None


def _digest(examples: ExampleCache) -> str:
    """Hashes all that training takes from the examples, which leaves out the files' names."""
    digest = hashlib.sha256()
    for batch in batched(examples):
        content = list(map(_content, batch))
        digest.update(json.dumps(content, default=sorted).encode())
    return digest.hexdigest()


def _content(example: Example) -> list[object]:
    by_token = *_linked(example.spans), *example.changes, *(example.entities or ())
    return [example.tokens, example.labels, example.positions, example.given, *by_token]


def _linked(spans: SpanLabels | None) -> list[object]:
    """Lists the phrases with their links counted in verbs, which is how checkpoints hash them."""
    if spans is None:
        return []
    phrases = [(*p[:-1], step_to(p.verb, p.start, spans.verbs)) for p in spans.phrases]
    return [spans.judged, phrases]
