"""Makes the flow model from the public data and the labels."""

import random
from pathlib import Path

from pyrecipe.actions.model.predictor import Predictor
from rebuild import corpora
from rebuild.flow import export, labels
from rebuild.flow.augmentation import varied
from rebuild.flow.batches import shuffled_batches
from rebuild.flow.training import train
from rebuild.flow.word_vectors import common_words, word_vectors

_PARTITIONS = 6  # Ways of batching and varying the recipes, which the epochs take in turn.


def build(data: Path, reader: Predictor, path: Path) -> None:
    """Trains on the phrases that `reader` finds, and writes the model to `path`."""
    wikibooks = corpora.wikibooks_recipes(data)
    others = [*labels.written(), *map(labels.ricoreca, corpora.ricoreca_marked(data).values())]
    recipes = [recipe for recipe in labels.wikibooks(wikibooks) + others if recipe.events]
    print(f"flow: {len(recipes):,} recipes, {sum(len(r.events) for r in recipes):,} events")
    words = common_words(text for r in (*wikibooks, *others) for text in (*r.ingredients, *r.steps))
    vocabulary, rng = {word: index for index, word in enumerate(words)}, random.Random(0)
    variants = ([varied(recipe, rng) for recipe in recipes] for _ in range(_PARTITIONS))
    partitions = [[*shuffled_batches(each, reader, vocabulary, rng)] for each in variants]
    export.write(train(partitions, word_vectors(words)), words, path)
