"""Which examples are learned from, and which choose the model. A recipe is never divided."""

import random

from pyrecipe.actions.examples import Example
from pyrecipe.actions.settings import Settings


def split(
    examples: list[Example], valid: list[Example] | None, settings: Settings
) -> tuple[list[Example], list[Example]]:
    """The training and validation examples. `valid` is the user's own validation data, if any."""
    rng = random.Random(settings.seed)
    reserved = {example.recipe for example in examples if example.split in ("dev", "test")}
    train = [e for e in examples if e.split == "train" or e.recipe not in reserved]
    if settings.subset:
        train, _ = _draw(train, _recipes(train), settings.subset, rng)
    if valid is None:
        valid = [example for example in examples if example.split == "dev" and settings.use_dev]

    # Generated labels choose the model only where there are no others.
    any_given = any(example.given for example in train + valid)
    if valid := [example for example in valid if example.given == any_given]:
        return train, valid
    candidates = _recipes([example for example in train if example.given == any_given])
    if len(candidates) > 1 and settings.valid_share:
        count = min(max(round(settings.valid_share * len(candidates)), 1), len(candidates) - 1)
        held_out, rest = _draw(train, candidates, count, rng)
        if len(held_out) >= settings.min_valid:
            return rest, held_out
    return train, []


def _recipes(examples: list[Example]) -> list[str]:
    return list(dict.fromkeys(example.recipe for example in examples))


def _draw(
    examples: list[Example], recipes: list[str], count: int, rng: random.Random
) -> tuple[list[Example], list[Example]]:
    """The examples of `count` of the `recipes`, and all the others."""
    drawn = set(rng.sample(recipes, min(count, len(recipes))))
    return (
        [example for example in examples if example.recipe in drawn],
        [example for example in examples if example.recipe not in drawn],
    )
