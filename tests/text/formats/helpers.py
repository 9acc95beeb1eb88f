"""A small recipe, and helpers that the tests of several formats share."""

import io
import zipfile

from pyrecipe.text import read


def recipe(steps, **others):
    return {"@type": "Recipe", "name": "Tea", "recipeInstructions": steps} | others


TEA = ("Tea", ("2 cups water",), ("Boil water.", "Pour."))


def contents(name):
    return [(recipe.title, recipe.ingredients, recipe.steps) for recipe in read(name)]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return data.getvalue()
