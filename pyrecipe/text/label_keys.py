"""The keys that hold a sentence's labels, and the keys that were probably meant to."""

import difflib
import re
from functools import lru_cache

KINDS = ("actions", "states")
LABEL_KEYS = (
    *KINDS,
    "actions_among",
    "states_among",
    "action_spans",
    "food_spans",
    "tool_spans",
    "links",
)

_WORD = re.compile(r"[^\W_]+")
_STATE = re.compile(r"[^\W\d]\w*:[^\W\d]")


@lru_cache(1024)
def nearest_label_key(key: str) -> str | None:
    """Returns the label key that `key` nearly is: "actions" for "action" or "Action labels"."""
    if key.strip().lower() in LABEL_KEYS:
        return None
    words = _WORD.findall(key[:100].lower())
    close = difflib.get_close_matches("_".join(words), LABEL_KEYS, 1, cutoff=0.8)
    named = [kind for kind in KINDS if kind in words or kind[:-1] in words]
    return next(iter(close + named), None)


def could_be_labels(value: object, key: str, text: str) -> bool:
    """Whether `value` suits the label key `key`. A `"state": "draft"` or a `"link"` does not."""
    is_about_names = key.startswith(KINDS)
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], str) == is_about_names
    if not (isinstance(value, str) and is_about_names):
        return False
    if key.startswith("states"):
        return _STATE.search(value) is not None
    first = _WORD.search(value.lower())
    return first is not None and first[0] in _WORD.findall(text.lower())
