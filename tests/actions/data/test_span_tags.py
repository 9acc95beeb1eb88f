import numpy as np
import pytest

from pyrecipe.actions.data import span_tags
from pyrecipe.actions.data.examples import read_examples
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.errors import InputError
from pyrecipe.text.spelling import Speller

TEXT = "In a bowl, peel and chop onions carrots; stir in milk for a minute."
ROLES = ["LOC", "PPT", "TMP", "X"]


def span(words):
    return [TEXT.index(words), TEXT.index(words) + len(words)]


LINKS = [
    ("peel", "LOC", "a bowl"),
    ("peel", "PPT", "onions"),
    ("chop", "PPT", "carrots"),
    ("stir in", "X", "chop"),
    ("stir in", "PPT", "milk"),
    ("stir in", "TMP", "for a minute"),
]
RECORD = {
    "text": TEXT,
    "actions": ["peel", "chop", "stir"],
    "action_spans": [span("peel"), span("chop"), span("stir in")],
    "food_spans": [span("onions"), span("carrots"), span("milk")],
    "tool_spans": [span("a bowl")],
    "links": [{"action": span(a), "role": role, "argument": span(b)} for a, role, b in LINKS],
}


def tagged(record):
    (example,) = read_examples([record], Lexicon.load())
    return example, span_tags.to_tags(example.spans, len(example.tokens), ROLES)


def test_tags_give_the_links_back_and_none_crosses_a_sentence():
    example, tags = tagged(RECORD)
    length, tokens = len(tags), example.tokens * 3
    is_verb = np.isin(np.arange(length), example.positions)
    found = span_tags.from_tags(
        np.tile(np.where(tags == 1, 1, -1), (3, 1)),
        np.concatenate([is_verb, np.zeros_like(is_verb), is_verb]),
        np.repeat(np.arange(3), length),
    )
    words = [" ".join(tokens[start:end]) for start, end in zip(*found[:2], strict=True)]
    links = [
        (words[owner], ROLES[role], argument)
        for argument, role, owner in zip(words, found.roles, found.owners, strict=True)
        if owner != span_tags.NONE
    ]
    assert sorted(links) == sorted(LINKS * 2)


def test_what_a_record_leaves_out_is_unknown():
    _, tags = tagged({key: RECORD[key] for key in ("text", "actions", "food_spans")})
    outside = tags[tags[:, span_tags.FOOD] == 0]
    assert len(outside) == len(tags) - 3
    assert (np.delete(outside, span_tags.FOOD, axis=1) == span_tags.UNKNOWN).all()


@pytest.mark.parametrize(
    "change", [{"food_spans": [[3, 999]]}, {"links": [{"role": "PPT"}]}, {"tool_spans": "bowl"}]
)
def test_a_bad_span_or_link_is_named(change):
    with pytest.raises(InputError, match=f"record 1: .*'{next(iter(change))}'"):
        tagged(RECORD | change)


@pytest.mark.parametrize(
    ("token", "meant"),
    [
        *((typo, "stir") for typo in ("stri", "sitr", "tsir", "str", "stirr", "stor")),
        ("star", "star"),
        ("astir", "astir"),
        ("st", "st"),
        ("stir2", "stir2"),
    ],
)
def test_a_typo_is_read_as_the_commonest_word_near_it(token, meant):
    assert Speller(["stir", "store", "star"]).correct(token) == meant
