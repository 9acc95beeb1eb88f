"""Encodes a batch of recipes as the flow model's input arrays."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrecipe.actions.data.features import Encoded
from pyrecipe.actions.data.span_tags import FOOD, TOOL, Integers, Phrases
from pyrecipe.actions.tracking.mentions import word_key
from pyrecipe.text.english import word_classes as classes

# The values that each of a token's traits can take: its part in a phrase, how its word was used
# earlier in the recipe, how often the ingredient list has that word, and whether it opens a step.
TRAITS = 5, 4, 4, 2
_OTHER, _VERB, _FOOD_START, _FOOD, _TOOL = range(TRAITS[0])
_FUNCTION_WORDS = frozenset().union(
    classes.DETERMINERS,
    classes.PRONOUNS,
    classes.GOAL_PREPOSITIONS,
    classes.OTHER_PREPOSITIONS,
    classes.PARTICLES,
    classes.COORDINATORS,
    classes.SUBORDINATORS,
    classes.COPULAS,
    classes.ADVERBS,
    ["minute", "minutes"],
)


class Layout(NamedTuple):
    """How a batch's sentences make up recipes."""

    sentence_counts: Sequence[int]  # [recipes]
    steps: Sequence[int]  # [sentences] the number of each one's step
    listed: Sequence[Iterable[str]]  # [recipes] the keys of the ingredient list's words


class FlowInput(NamedTuple):
    """Recipes laid end to end. A clause runs from one event's verb to the next one's."""

    lengths: Integers  # [sentences]
    words: Integers  # [tokens] vocabulary ids
    traits: Integers  # [tokens] indices into a table of shape TRAITS
    clauses: Integers  # [tokens] the event of each; -1 in a recipe that has none
    event_counts: Integers  # [recipes]
    verbs: Integers  # [events] tokens
    sentences: Integers  # [events]
    steps: Integers  # [events]
    # A cue is a token whose word occurs in more than one place in its recipe.
    cues: Integers  # [cues] tokens
    cue_words: Integers  # [cues] equal for the same word in the same recipe, and below len(cues)


def encode_recipes(
    encoded: Encoded,
    phrases: Phrases,
    verbs: Integers,
    layout: Layout,
    vocabulary: Mapping[str, int],
) -> FlowInput:
    """Returns the input for these sentences. `verbs` are the tokens of the events to be linked."""
    lengths, types = encoded.lengths, encoded.types
    steps = np.array(layout.steps, np.int64)
    recipe_of_sentence = np.arange(len(layout.sentence_counts)).repeat(layout.sentence_counts)
    recipes, starts = recipe_of_sentence.repeat(lengths), lengths.cumsum() - lengths
    sentences = np.arange(len(lengths)).repeat(lengths)[verbs]
    event_counts = np.bincount(recipes[verbs], minlength=len(layout.sentence_counts))
    clauses = _clauses(verbs, sentences, starts + lengths, recipes)

    keys = [_content_key(word.token, word.action) for word in encoded.words]
    key_ids = dict(zip(dict.fromkeys(["", *keys]), count(), strict=False))
    token_keys = np.array([key_ids[key] for key in keys], np.int64)[types]
    content = np.flatnonzero((token_keys > 0) & (clauses >= 0))
    distinct, first, groups, sizes = np.unique(
        recipes[content] * len(key_ids) + token_keys[content], True, True, True
    )
    parts = _parts(phrases, verbs, len(types))
    earlier, listed, opens_step = np.zeros((3, len(types)), np.int64)
    earlier[content] = _earlier_uses(groups, first, np.isin(parts[content], (_FOOD_START, _FOOD)))
    listed[content] = _listing(distinct, layout.listed, key_ids)[groups]
    is_new_step = (np.diff(steps, prepend=-1) != 0) | (np.diff(recipe_of_sentence, prepend=-1) != 0)
    opens_step[starts[is_new_step & (lengths > 0)]] = 1

    words = np.array([vocabulary.get(word.token, 0) for word in encoded.words], np.int64)[types]
    traits = np.ravel_multi_index((parts, earlier, listed, opens_step), TRAITS)
    is_cue, numbers = sizes[groups] > 1, (sizes > 1).cumsum() - 1
    of_events = event_counts, verbs, sentences, steps[sentences]
    return FlowInput(
        lengths, words, traits, clauses, *of_events, content[is_cue], numbers[groups[is_cue]]
    )


@lru_cache(1 << 15)
def _content_key(token: str, lemma: str) -> str:
    """Returns what a word is matched by, so that "chopped" finds "chop"; or nothing."""
    if token in _FUNCTION_WORDS or not token.isalpha():
        return ""
    return word_key(lemma if token.endswith(("ed", "ing")) else token)


def _clauses(verbs: Integers, sentences: Integers, ends: Integers, recipes: Integers) -> Integers:
    """Returns each token's event. A sentence's first verb also has the words before it."""
    if not len(verbs):
        return np.full(len(recipes), -1)
    starts, owners = verbs.copy(), recipes[verbs]
    later = np.flatnonzero(np.diff(sentences)) + 1
    starts[later] = ends[sentences[later - 1]]
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    starts[firsts] = recipes.searchsorted(owners[firsts])
    clauses = np.bincount(starts, minlength=len(recipes)).cumsum() - 1
    return np.where(owners[clauses] == recipes, clauses, -1)


def _parts(phrases: Phrases, verbs: Integers, tokens: int) -> Integers:
    edges = np.zeros(tokens + 1, np.int64)
    parts = np.select([phrases.kinds == FOOD, phrases.kinds == TOOL], [_FOOD, _TOOL], _OTHER)
    edges[phrases.starts] += parts
    edges[phrases.ends] -= parts
    result = edges[:-1].cumsum()
    result[phrases.starts[phrases.kinds == FOOD]] = _FOOD_START
    result[verbs] = _VERB
    return result


def _earlier_uses(groups: Integers, first: Integers, is_food: NDArray[np.bool_]) -> Integers:
    """Returns 0 for a word's first use, 1 after uses as no food, 2 after one as a food, else 3."""
    order = groups.argsort(kind="stable")
    before = np.empty_like(groups)
    before[order] = is_food[order].cumsum() - is_food[order]
    before -= before[first][groups]
    return np.where(first[groups] < np.arange(len(groups)), 1 + before.clip(max=2), 0)


def _listing(codes: Integers, lists: Sequence[Iterable[str]], ids: Mapping[str, int]) -> Integers:
    """Returns 0 for the words of a recipe with no list, and else 1 + their count there, up to 2."""
    width = len(ids)
    given = [row * width + ids.get(key, 0) for row, keys in enumerate(lists) for key in keys]
    listed = np.sort(np.array(given, np.int64))
    has_list = np.bincount(listed // width, minlength=len(lists)) > 0
    counts = listed.searchsorted(codes, "right") - listed.searchsorted(codes)
    return np.where(has_list[codes // width], 1 + counts.clip(max=2), 0)
