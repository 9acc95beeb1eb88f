"""Turns labelled recipes into the flow network's inputs and targets."""

import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pyrecipe.actions.data.token_index import index_texts
from pyrecipe.actions.model.predict import Passage
from pyrecipe.actions.model.predictor import Predictor
from pyrecipe.actions.tracking.flow_features import FlowInput, Layout, encode_recipes
from pyrecipe.actions.tracking.flow_model import OWNER_OFFSETS
from pyrecipe.actions.tracking.ingredient_list import IngredientList
from rebuild.flow.labels import LabelledRecipe
from rebuild.flow.network import Graph

UNKNOWN = -100  # torch's `ignore_index`
_SIZE = 16
_WITHOUT_LIST, _AS_ONE_STEP = 0.5, 0.4  # Shares of the recipes.


class Batch(NamedTuple):
    input: FlowInput
    graph: Graph
    is_name: Tensor  # [tokens] of an ingredient that enters the recipe
    begins: Tensor  # [tokens] a name
    owners: Tensor  # [tokens] indices into OWNER_OFFSETS, or UNKNOWN


def shuffled_batches(
    recipes: Sequence[LabelledRecipe],
    reader: Predictor,
    vocabulary: Mapping[str, int],
    rng: random.Random,
) -> Iterator[Batch]:
    """Batches recipes of like length. Some lose their list or their steps' breaks, as users' do."""
    ordered = sorted(recipes, key=lambda recipe: len(recipe.events) * rng.uniform(0.85, 1.15))
    for start in range(0, len(ordered), _SIZE):
        chosen = ordered[start : start + _SIZE]
        chosen = [r._replace(ingredients=()) if rng.random() < _WITHOUT_LIST else r for r in chosen]
        yield batch_of(chosen, [rng.random() < _AS_ONE_STEP for _ in chosen], reader, vocabulary)


def batch_of(
    recipes: Sequence[LabelledRecipe],
    is_one_step: Sequence[bool],
    reader: Predictor,
    vocabulary: Mapping[str, int],
) -> Batch:
    """Encodes the recipes with their labelled verbs, and the phrases that `reader` finds."""
    sentences = [Passage(tuple(recipe.steps), (), {}).sentences() for recipe in recipes]
    texts = [text for own in sentences for _, text in own]
    steps = [
        1 if one else n for own, one in zip(sentences, is_one_step, strict=True) for n, _ in own
    ]
    index, spans = index_texts(texts)
    decoded = reader.decode_index(index)

    # Offsets are counted through all the recipes, so that one search finds any token.
    whole = ["\n".join(recipe.steps) + "\n" for recipe in recipes]
    bases = np.cumsum([0, *map(len, whole)])
    ends = spans[:, 1] + np.repeat(list(_offsets("".join(whole), texts)), index.lengths)
    events = [
        (base, e) for base, recipe in zip(bases, recipes, strict=False) for e in recipe.events
    ]
    verbs = ends.searchsorted([base + event.verb for base, event in events], "right")
    listed = [IngredientList(recipe.ingredients).keys for recipe in recipes]
    layout = Layout(list(map(len, sentences)), steps, listed)
    input = encode_recipes(decoded.encoded, decoded.all_phrases, verbs, layout, vocabulary)

    is_name, begins = torch.zeros(2, len(ends))
    owners = torch.full((len(ends),), UNKNOWN)
    for number, (base, event) in enumerate(events):
        for start, end in event.added:
            first, last = ends.searchsorted([base + start, base + end - 1], "right")
            is_name[first : last + 1], begins[first] = 1, 1
            if (offset := number - input.clauses[first]) in OWNER_OFFSETS:
                owners[first : last + 1] = OWNER_OFFSETS.index(offset)
    return Batch(input, _graph(recipes), is_name, begins, owners)


def _offsets(whole: str, texts: Sequence[str]) -> Iterator[int]:
    end = 0
    for text in texts:
        yield (start := whole.index(text, end))
        end = start + len(text)


def _graph(recipes: Sequence[LabelledRecipe]) -> Graph:
    size = max(len(recipe.events) for recipe in recipes)
    foods, tools = np.zeros((2, len(recipes), size, size), np.bool_)
    for row, recipe in enumerate(recipes):
        for later, event in enumerate(recipe.events):
            foods[row, later, list(event.after)] = tools[row, later, list(event.tool_after)] = True
    return Graph(torch.from_numpy(foods | tools), torch.from_numpy(foods))
