"""The parts of a small recipe page."""

import json

STEPS = ("Rinse the rice.", "Simmer it in the milk for 30 minutes.", "Stir in the sugar and serve.")
A, B, C = STEPS
INGREDIENTS = ("100 g rice", "1 litre milk", "2 tbsp sugar")


def tags(tag, texts=STEPS, attributes=""):
    return "".join(f"<{tag} {attributes}>{text}</{tag}>" for text in texts)


def script(text):
    return f'<script type="application/ld+json">{text}</script>'


def data(steps=STEPS, **others):
    recipe = {"@type": "Recipe", "name": "Rice pudding", "recipeIngredient": INGREDIENTS}
    return script(json.dumps(recipe | {"recipeInstructions": steps} | others))


def item(body):
    name = "<h1 itemprop=name>Rice pudding</h1>"
    listed = tags("li", INGREDIENTS, "itemprop=recipeIngredient")
    return f"<div itemscope itemtype=//schema.org/Recipe>{name}<ul>{listed}</ul>{body}</div>"


TITLE = "<h1>Rice pudding</h1>"
LIST = f"<h2>Ingredients</h2><ul>{tags('li', INGREDIENTS)}</ul>"
TOP = TITLE + LIST
OL = f"<ol>{tags('li')}</ol>"
METHOD = f"<h2>Method</h2>{OL}"
PUDDING = ("Rice pudding", INGREDIENTS, STEPS)
