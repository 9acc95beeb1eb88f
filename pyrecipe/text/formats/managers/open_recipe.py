"""The Open Recipe Format: an ingredient is a key, with its amounts under it."""

from collections.abc import Mapping

from pyrecipe.text.formats.managers.values import Object, as_list, ingredient, objects, text


def is_recipe(value: Object) -> bool:
    return "recipe_name" in value and "steps" in value


def adapted(recipe: Object) -> Object:
    return {key: item for key, item in recipe.items() if key not in ("steps", "yields")} | {
        "name": recipe["recipe_name"],
        "yield": _first_amount(recipe.get("yields")) or recipe.get("yield"),
        "cookTime": recipe.get("oven_time") or recipe.get("bake_time") or recipe.get("cookTime"),
        "ingredients": _ingredients(recipe.get("ingredients")),
        "instructions": _steps(recipe["steps"]),
    }


def _first_amount(amounts: object) -> str:
    """Each further amount is for another yield."""
    for first in objects(amounts)[:1]:
        if "amount" in first or "unit" in first:
            return ingredient([text(first.get("amount")), text(first.get("unit"))])
        return ", ".join(f"{text(number)} {unit}" for unit, number in first.items())  # loaves: 3
    return text(amounts)


def _ingredients(value: object) -> object:
    return [_ingredient(item) for item in value] if isinstance(value, list) else value


def _ingredient(item: object) -> object:
    if not isinstance(item, Mapping) or len(item) != 1:
        return item
    ((name, about),) = item.items()
    if not isinstance(about, Mapping):
        return name if about is None else item
    remarks = [*as_list(about.get("processing")), *as_list(about.get("notes"))]
    return ingredient([_first_amount(about.get("amounts")), str(name)], *map(text, remarks))


def _steps(value: object) -> object:
    return [_step(item) for item in value] if isinstance(value, list) else value


def _step(item: object) -> object:
    """Keeps a step's food-safety points as its notes."""
    if not (isinstance(item, Mapping) and "haccp" in item):
        return item
    points = [point for haccp in objects(item["haccp"]) for point in haccp.values()]
    return {"step": item.get("step"), "notes": [*as_list(item.get("notes")), *points]}
