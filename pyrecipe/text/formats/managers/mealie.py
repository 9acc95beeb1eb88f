"""Mealie: a recipe as its API or its export writes it, and the database in its backup."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from pyrecipe.text.formats.managers.values import (
    Object,
    amount,
    as_list,
    heading,
    in_order,
    ingredient,
    objects,
    text,
)

_CAPITAL = re.compile(r"(?<=[a-z])[A-Z]")
# A backup's tables, and the keys under which a recipe would hold their rows.
_TABLES = {
    "recipe_instructions": "recipe_instructions",
    "recipes_ingredients": "recipe_ingredient",
    "notes": "notes",
}


def is_recipe(value: Object) -> bool:
    has_steps = "recipe_instructions" in value or "recipeInstructions" in value
    if not has_steps or "@type" in value:
        return False
    listed = objects(value.get("recipe_ingredient") or value.get("recipeIngredient"))
    return "slug" in value or any("note" in item for item in listed)


def adapted(value: Object) -> Object:
    recipe = _snake_case(value)
    listed = as_list(recipe.get("recipe_ingredient"))
    made = [amount(recipe.get("recipe_yield_quantity")), text(recipe.get("recipe_yield"))]
    return {
        "name": recipe.get("name"),
        "yield": ingredient(made) or amount(recipe.get("recipe_servings")),
        "prepTime": recipe.get("prep_time"),
        "cookTime": recipe.get("perform_time") or recipe.get("cook_time"),
        "totalTime": recipe.get("total_time"),
        "ingredients": [line for item in listed for line in _ingredient_lines(item)],
        "instructions": recipe.get("recipe_instructions"),
        "notes": [
            ": ".join(filter(None, (text(note.get("title")), text(note.get("text")))))
            for note in objects(recipe.get("notes"))
        ],
    }


def is_backup(value: object) -> bool:
    return isinstance(value, Mapping) and "recipes" in value and "recipe_instructions" in value


def backup_recipes(database: Object) -> Iterator[Object]:
    """Joins the tables of a backup's database.json into recipes."""
    foods, units = (
        {text(row.get("id")): row for row in objects(database.get(table))}
        for table in ("ingredient_foods", "ingredient_units")
    )
    rows: dict[tuple[str, str], list[object]] = defaultdict(list)
    for table, key in _TABLES.items():
        for row in in_order(objects(database.get(table)), "position"):
            food, unit = foods.get(text(row.get("food_id"))), units.get(text(row.get("unit_id")))
            rows[text(row.get("recipe_id")), key].append({**row, "food": food, "unit": unit})
    for recipe in objects(database.get("recipes")):
        name = text(recipe.get("id"))
        yield {"slug": "", **recipe} | {key: rows.pop((name, key), []) for key in _TABLES.values()}


def _snake_case(value: Object) -> Object:
    """The API writes "recipeYield", and the export "recipe_yield"."""
    return {_CAPITAL.sub(r"_\g<0>", str(key)).lower(): item for key, item in value.items()}


def _ingredient_lines(value: object) -> list[object]:
    if not isinstance(value, Mapping) or "name" in value:
        return [value]
    item = _snake_case(value)
    food, note = text(item.get("food") or item.get("referenced_recipe")), text(item.get("note"))
    quantity, unit = amount(item.get("quantity")), text(item.get("unit"))
    if food or unit or quantity not in ("", "1"):
        built = ingredient([quantity, unit, food or note], note if food else "")
    else:
        built = note  # One that was never parsed is all in its note, with a quantity of 1.
    is_as_written = item.get("disable_amount") is True
    line = text(item.get("display")) or (note if is_as_written else "") or built
    return [*heading(item.get("title")), line or text(item.get("original_text"))]
