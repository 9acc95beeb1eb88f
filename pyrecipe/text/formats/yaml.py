"""Reads YAML: recipes under the keys that JSON has, and the Open Recipe Format."""

import re
from collections.abc import Iterator

from pyrecipe.text.formats.json.objects import object_recipes, object_records
from pyrecipe.text.formats.table.cells import is_prose
from pyrecipe.text.io.lines import Stream
from pyrecipe.text.io.yaml_stream import yaml_values
from pyrecipe.text.schema import Recipe, Record

_STEPS = re.compile(
    r"(?:recipe|cooking)?[\W_]?(?:steps|instructions|directions|method|preparation|procedure)",
    re.IGNORECASE,
)
# What an item's only key may be. Any other is the start of a step that has a colon in it.
_ITEM_KEY = re.compile(r"step|text|instruction|direction|description|notes?|tips?", re.IGNORECASE)


def read(stream: Stream) -> Iterator[Record]:
    for value, place in yaml_values(stream.chunks(), stream.source):
        if isinstance(value, dict) and "text" in value and not any(map(_STEPS.fullmatch, value)):
            yield from object_records(value, place, stream.source)
        else:
            yield from setting_recipes(value, place, stream.source)


def setting_recipes(value: object, place: str, source: str) -> Iterator[Recipe]:
    """Yields the recipes in settings that people wrote by hand."""
    return object_recipes(_mended(value), place, source)


def _mended(value: object) -> object:
    """Returns `value` with its steps as their writer meant them, and marked as a recipe's."""
    if isinstance(value, list):
        return list(map(_mended, value))
    if not isinstance(value, dict):
        return value
    mended: dict[str, object] = {}
    for written, item in value.items():
        key = written.removesuffix("_markdown")  # Chowdown's
        if not _STEPS.fullmatch(key):
            mended[key] = _mended(item)
        elif _has_prose(item):  # Other programs' settings have 'steps' too.
            mended[key] = _all_steps(item) if isinstance(item, list) else item
            mended.setdefault("yields", None)  # With any key of a recipe, 'steps' are a recipe's.
        elif not isinstance(item, str) or key.lower().endswith("ions"):  # unlike "method: GET"
            mended[key] = _mended(item)
    return mended


def _all_steps(items: list[object]) -> list[object]:
    return [step for item in items for step in _steps(item)]


def _steps(item: object) -> list[object]:
    """YAML takes "- Bake: 20 minutes" for an object. Returns such an item as text again."""
    if not (isinstance(item, dict) and len(item) == 1):
        return [_mended(item)]
    ((key, value),) = item.items()
    if _ITEM_KEY.fullmatch(key) or key in ("name", "title", "section"):
        is_cut = isinstance(value, dict) and len(value) == 1
        return [{key: _steps(value)}] if is_cut else [item]
    if isinstance(value, list):
        return [f"{key}:", *_all_steps(value)]
    is_text = value is None or type(value) in (str, int)
    return [f"{key}: {'' if value is None else value}"] if is_text else [item]


def _has_prose(value: object, is_listed: bool = False) -> bool:
    """Whether steps are written for people, unlike "- run: make" and "- build"."""
    if isinstance(value, list):
        return any(_has_prose(item, is_listed=True) for item in value)
    if isinstance(value, dict):
        return any(
            not key[:1].islower() or (_ITEM_KEY.fullmatch(key) and _has_prose(item, is_listed))
            for key, item in value.items()
        )
    return isinstance(value, str) and (is_prose(value) or (is_listed and " " in value))
