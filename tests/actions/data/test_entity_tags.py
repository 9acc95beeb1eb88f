import numpy as np
import pytest

from pyrecipe.actions.data.entity_tags import (
    MAX_LENGTH,
    EntityLabels,
    from_entity_tags,
    to_entity_tags,
)
from pyrecipe.actions.data.span_tags import UNKNOWN
from pyrecipe.text import Entity

TEXT = "a b c d e f"
TYPES = "X", "Y"


def tags(*spans, among=None):
    entities = tuple(Entity(2 * start, 2 * end - 1, TYPES[kind]) for start, end, kind in spans)
    return to_entity_tags(EntityLabels(TEXT, entities, among), 6, TYPES)


def decoded(logits, sentences=None, threshold=0.5, may_overlap=False):
    rows = np.zeros(len(logits), np.int64) if sentences is None else np.array(sentences)
    found = from_entity_tags(np.asarray(logits, np.float32), rows, threshold, may_overlap)
    return list(zip(*(column.tolist() for column in found), strict=True))


@pytest.mark.parametrize(
    "spans",
    [[], [(0, 6, 1)], [(0, 1, 0), (1, 2, 0)], [(0, 2, 0), (2, 5, 0), (5, 6, 1)]],
)
def test_tags_decode_to_their_entities(spans):
    assert decoded(2 * tags(*spans) - 1) == spans


def test_the_likelier_of_two_that_overlap_is_taken_unless_both_may_be():
    logits = 2 * tags((0, 4, 0)) + 3 * tags((1, 3, 1)) - 1
    assert decoded(logits) == [(1, 3, 1)]
    assert decoded(logits, may_overlap=True) == [(0, 4, 0), (1, 3, 1)]
    assert decoded(logits, threshold=0.8, may_overlap=True) == [(1, 3, 1)]


def test_an_entity_needs_all_its_tags_within_one_sentence():
    logits = 2 * tags((1, 4, 0)) - 1
    assert decoded(logits, [0, 0, 0, 1, 1, 1]) == []
    logits[2] = -1
    assert decoded(logits) == []


def test_types_that_were_not_judged_are_unknown():
    assert (tags(among=("X",)) == [0] * 4 + [UNKNOWN] * 4).all()
    assert (to_entity_tags(None, 2, TYPES) == UNKNOWN).all()


def test_part_of_a_word_is_learned_as_the_word():
    labels = EntityLabels("Add 1xPBS", (Entity(6, 9, "X"),))
    assert labels.misaligned() == [(6, 9, "X")]
    assert decoded(2 * to_entity_tags(labels, 3, TYPES) - 1) == [(2, 3, 0)]


@pytest.mark.parametrize("scale", [0, 1])
def test_any_logits_give_entities_that_do_not_overlap(scale):
    logits = 2 + scale * np.random.default_rng(0).normal(size=(MAX_LENGTH + 50, 8))
    found = decoded(logits)
    covered = [token for start, end, _ in found for token in range(start, end)]
    assert covered == sorted(set(covered))
    assert 0 < len(covered) <= len(logits)
