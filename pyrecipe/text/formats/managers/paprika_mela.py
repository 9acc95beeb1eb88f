"""Paprika and Mela: the ingredients and the steps are each one string, an item on each line."""

import re

from pyrecipe.text.formats.managers.values import Object

_GROUP = re.compile(r"^#{1,6} *+(?=\D)(.*[^\s:])[\s:]*+$")  # Mela's
_LINK = re.compile(r"\[(?:recipe:([^][\n]*+)|photo:[^][\n]*+)\]")  # Paprika's
_PHOTOS = ("photo_data", "photos", "images")


def is_recipe(value: Object) -> bool:
    steps = value.get("directions", value.get("instructions"))
    return isinstance(steps, str) and isinstance(value.get("ingredients"), str)


def adapted(value: Object) -> Object:
    recipe = {key: item for key, item in value.items() if key not in _PHOTOS}
    for key in "ingredients", "directions", "instructions":
        if isinstance(text := recipe.get(key), str):
            recipe[key] = _LINK.sub(lambda link: link[1] or "", text)
    if "\n" in (listed := str(recipe["ingredients"])):
        recipe["ingredients"] = [_GROUP.sub(r"\1:", line) for line in listed.split("\n")]
    return recipe
