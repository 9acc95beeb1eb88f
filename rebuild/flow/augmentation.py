"""Data augmentation for flow graphs: recipes that stop early."""

import random
import re

from rebuild.flow.labels import LabelledRecipe

_UNFINISHED = 0.5  # Of the recipes, or every last event would learn to join all branches.
_SENTENCE_END = re.compile(r"[.!](?= [A-Z])|(?=\n)|\Z")


def varied(recipe: LabelledRecipe, rng: random.Random) -> LabelledRecipe:
    """Returns the recipe, or at times only its first sentences."""
    if rng.random() >= _UNFINISHED:
        return recipe
    text = "\n".join(recipe.steps)
    end = rng.choice([stop.end() for stop in _SENTENCE_END.finditer(text)])
    steps = text[:end].split("\n")
    events = [
        event._replace(added=[span for span in event.added if span[1] <= end])
        for event in recipe.events
        if event.verb < end
    ]
    return recipe._replace(steps=steps, events=events) if events else recipe
