"""What makes two runs the same: a resumed run and its checkpoint, or two processes of one run."""

import dataclasses
import hashlib
import json
from typing import Any

from pyrecipe.actions.data.examples import batched
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.settings import Settings
from pyrecipe.actions.training.disk_cache import Spool

Identity = dict[str, Any]


def identify(
    settings: Settings, lexicon: Lexicon, train: Spool, valid: Spool, origin: str | None
) -> Identity:
    return {
        "settings": json.loads(json.dumps(dataclasses.asdict(settings))),
        "lexicon": hashlib.sha256(json.dumps(lexicon.to_json()).encode()).hexdigest(),
        "model to start from": origin,
        "training data": _digest(train),
        "validation data": _digest(valid),
    }


def difference(earlier: Identity, later: Identity, apart_from: str | None = None) -> str | None:
    """The first change, in words. The setting `apart_from` may change."""
    for name, value in later["settings"].items():
        if (before := earlier["settings"].get(name)) != value and name != apart_from:
            return f"the setting {name} was {before!r}, and is now {value!r}"
    for part, digest in later.items():
        if part != "settings" and earlier.get(part) != digest:
            return f"the {part} has changed"
    return None


def _digest(examples: Spool) -> str:
    """Of all that training takes from the examples. Files may be moved or renamed."""
    digest = hashlib.sha256()
    for batch in batched(examples):
        content = [[e.tokens, e.labels, e.positions, e.given, *(e.markup or ())] for e in batch]
        digest.update(json.dumps(content, default=sorted).encode())
    return digest.hexdigest()
