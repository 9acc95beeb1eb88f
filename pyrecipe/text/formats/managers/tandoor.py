"""Tandoor: each step lists its own ingredients, and may refer to them in a template."""

import re
from collections.abc import Mapping

from pyrecipe.text.formats.managers.values import (
    Object,
    amount,
    heading,
    in_order,
    ingredient,
    objects,
    text,
)
from pyrecipe.text.io.fields import MAX_TEXT
from pyrecipe.text.io.json_stream import MAX_VALUE

# The templates that Tandoor documents. They are matched, and never run.
_TEMPLATE = re.compile(
    r"\{\{\s*+(?:ingredients\[(?P<index>-?\d{1,4})\](?:\.(?P<part>amount|unit|food|note))?"
    r"|scale\((?P<scaled>[\d.]{1,20})\))\s*+\}\}|\{#[^#{]*+#\}"
)
_LONGEST_PART = 256  # characters, as in its database


def is_recipe(value: Object) -> bool:
    steps = value.get("steps")
    if not isinstance(steps, list) or "ingredients" in value:
        return False
    return bool(steps) and all(isinstance(s, Mapping) and "instruction" in s for s in steps)


def adapted(recipe: Object) -> Object:
    lines, steps, size = [], [], 0
    for step in in_order(objects(recipe.get("steps")), "order"):
        listed = step.get("ingredients")
        items = in_order(objects(listed), "order")
        lines += [line for item in items for line in _lines(item)] if items else [listed]
        rest = {key: item for key, item in step.items() if key not in ("ingredients", "order")}
        instruction = _rendered(step["instruction"], items)
        steps.append(rest | {"instruction": instruction})
        size += len(instruction) if isinstance(instruction, str) else 0
        if size > MAX_VALUE:  # Templates multiply text. The general reader refuses this much.
            break
    working, waiting = (amount(recipe.get(key)) for key in ("working_time", "waiting_time"))
    servings = [amount(recipe.get("servings")), text(recipe.get("servings_text"))]
    return {key: item for key, item in recipe.items() if key not in ("steps", "servings")} | {
        "yield": ingredient(servings) or recipe.get("yield"),
        "prepTime": f"{working} minutes" if working else recipe.get("prepTime"),
        "cookTime": f"{waiting} minutes" if waiting else recipe.get("cookTime"),
        "ingredients": lines,
        "instructions": steps,
    }


def _parts(item: Object) -> dict[str, str]:
    quantity = "" if item.get("no_amount") else amount(item.get("amount"))
    return {"amount": quantity} | {key: text(item.get(key)) for key in ("unit", "food", "note")}


def _lines(item: Object) -> list[object]:
    if item.get("is_header"):
        return [*heading(item.get("note"))]
    if "food" not in item:  # another program's
        return [item]
    quantity, unit, food, note = _parts(item).values()
    return [ingredient([quantity, unit if quantity else "", food], note)]


def _rendered(instruction: object, items: list[Object]) -> object:
    def value(template: re.Match[str]) -> str:
        if template["index"] is None:
            return template["scaled"] or ""
        if not -len(items) <= (index := int(template["index"])) < len(items):
            return ""
        parts = _parts(items[index])
        keys = [template["part"]] if template["part"] else ["amount", "unit", "food"]
        return ingredient(parts[key][:_LONGEST_PART] for key in keys)

    is_text = isinstance(instruction, str) and len(instruction) <= MAX_TEXT
    return _TEMPLATE.sub(value, str(instruction)) if is_text else instruction
