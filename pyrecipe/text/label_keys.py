"""The keys that hold a sentence's labels, and the keys that were probably meant to."""

import difflib
import re
from collections.abc import Mapping, Sequence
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
    "entities",
    "entities_among",
)

# The types of entity that a recipe model has by itself: its phrases, and what its rules find.
FOOD_TYPE, TOOL_TYPE, TIME_TYPE, TEMPERATURE_TYPE = "food", "tool", "time", "temperature"
RECIPE_TYPES = frozenset((FOOD_TYPE, TOOL_TYPE, TIME_TYPE, TEMPERATURE_TYPE))

BETWEEN_LABELS = re.compile(r"[,;|\n]")

_MOST_WORDS = 2  # In an action's name: "set aside".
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
    if key == "entities":  # "entries" is near it, and may list anything.
        first = value[0] if isinstance(value, list | tuple) and value else None
        return isinstance(first, Mapping) and "span" in first
    is_about_names = key.startswith(KINDS) or key.endswith("among")
    if isinstance(value, list | tuple):
        return bool(value) and isinstance(value[0], str) == is_about_names
    if not (isinstance(value, str) and is_about_names):
        return False
    if key.startswith("states"):
        return _STATE.search(value) is not None
    words = _WORD.findall(BETWEEN_LABELS.split(value.lower(), 1)[0])
    return 0 < len(words) <= _MOST_WORDS and words[0] in _WORD.findall(text.lower())


def near_miss_in_recipe(
    values: Mapping[str, object], steps: Sequence[str]
) -> tuple[str, str] | None:
    """Finds a key that seems to label `steps`, and returns it with the key that was meant.

    Recipes have many keys of their own, so a list counts only if its first item reads as a label.
    """
    for key, value in values.items():
        if (meant := nearest_label_key(str(key))) in KINDS:
            first = value[0] if isinstance(value, list | tuple) and value else value
            if isinstance(first, str) and could_be_labels(first, meant, " ".join(steps)):
                return key, meant
    return None
