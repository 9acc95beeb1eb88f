"""Recognises each recipe manager's objects by their keys."""

from collections.abc import Callable, Mapping

from pyrecipe.text.formats.managers import mealie, open_recipe, paprika_mela, tandoor
from pyrecipe.text.formats.managers.values import Object

_DEEPEST = 3  # A server's answer wraps its recipes: {"data": {"items": [...]}}.
_ADAPTERS: list[tuple[Callable[[Object], bool], Callable[[Object], Object]]] = [
    (mealie.is_recipe, mealie.adapted),
    (tandoor.is_recipe, tandoor.adapted),
    (open_recipe.is_recipe, open_recipe.adapted),
    (paprika_mela.is_recipe, paprika_mela.adapted),
]


def adapted(value: object, depth: int = 0) -> object:
    """Returns `value` with any manager's recipes in it under common keys."""
    if isinstance(value, list) and depth <= _DEEPEST:
        return [adapted(item, depth + 1) for item in value]
    if not isinstance(value, Mapping) or depth > _DEEPEST:
        return value
    for is_recipe, adapt in _ADAPTERS:
        if is_recipe(value):
            return adapt(value)
    if ("name" in value or "title" in value) and "recipes" not in value:
        return value
    return {key: adapted(item, depth + 1) for key, item in value.items()}
