import textwrap
import time
from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyrecipe.text import read, split_sentences
from tests.paths import PUBLIC_DATA

CORPORA = PUBLIC_DATA / "actions"

# "|" marks each break.
STEPS = [
    "Add 1 tsp. salt and stir.",
    "Add 2 Tbsp. Dijon mustard and 1 c. Greek yogurt.",
    "Add the salt, about 1 tsp.|Stir well.",
    "Bake at 350 F.|Cool on a rack.",
    "Heat the oven to 180°C.|Butter a tin.",
    "Bake at 350 F. for an hour.",
    "Bake 10 min. or until set.|Rest 5 min.|Slice.",
    "Cut into 2 in. cubes and stir them in.|Salt lightly.",
    "Use a firm fish, e.g. Alaskan cod, for approx. 4 people.",
    "Make sauce No. 12 with 1.5 cups of stock.",
    "Heat to 350.|Add the fish (skin down).|Is it crisp?|Turn it!",
    "Chill it (an hour will do.)|Serve.",
    "Stir... and stir again.",
    "melt the butter.|add 1 tsp. salt.|bake at 350 f.|cool.",
    "ADD 1 TSP. SALT.|BAKE AT 350 F. FOR AN HOUR.|TURN TO 200 F.|COOL.",
    "Weigh out 1 lb.|Slice it thinly.",
    "Chill to 4 C.|Slice thinly.",
    "Chill to 4 C.|Slice onions.",
    "Weigh out 8 oz.|Finely grate half.",
    "bake at 350 F.|slice and serve.",
    "fry in 350 F. oil, then cut a 2 in. slice.",
    "Add 1 env. gelatin and 2 sl. bacon, 1 bu. parsley, 1 ctn. yogurt",
    "Add 1 btl. Guinness, 1 bot. beer and 2 pcs. star anise.",
    "Add 1 egg.|Butter a tin.",
    "add 1 egg.|whisk.|bake 1 hour.|slice and serve.",
    "Add 1 tsp. season salt.",
    "add 1 tsp. season salt and 1 lb. roast beef.",
    "Fold in 8 oz. Cool Whip.",
    "Add 1 c. Brown sugar and 2 oz. butter in pieces.",
]


@pytest.mark.parametrize("step", STEPS)
def test_breaks(step):
    assert split_sentences(step.replace("|", " ")) == step.split("|")


@pytest.mark.parametrize(
    "step",
    [
        "1. Melt the butter. 2. Stir.",
        "1) Melt the butter.\n2) Stir.",
        "1.Melt the butter.\n(2) Stir.",
        "Step 1: Melt the butter.\nSTEP 2\nStir.",
        "- Melt the butter.\n• Stir.",
        "  Melt\u00a0the  butter.Stir.\r\n\r\n***",
    ],
)
def test_numbers_bullets_and_spacing_are_dropped(step):
    assert split_sentences(step) == ["Melt the butter.", "Stir."]


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
@pytest.mark.parametrize(
    "text",
    [
        "Melt the butter\nAdd 2 eggs\nWhisk",
        "2 eggs\n1 lime",
        "Chop onions\nSlice carrots\nDice celery\nOnions go in first",
        "Melt the butter in a large saucepan over low heat\n"
        "Slice the onions thinly and add them to the pan\n"
        "Saute until golden and soft, about ten minutes\n"
        "Grate the cheese",
    ],
)
def test_lines_without_stops_stay_apart(text, case):
    assert split_sentences(case(text)) == case(text).splitlines()


@pytest.mark.parametrize("case", [str, str.lower])
@pytest.mark.parametrize("width", range(50, 90, 3))
def test_hard_wrapping_changes_nothing(width, case):
    step = case(
        "Melt the butter in a wide pan, then add 1 tsp. salt and all of the finely grated Parmesan "
        "cheese. Pour in 2 cups of stock and stir until it thickens. Bake at 350 F. Cool for "
        "15 minutes, cut into 2 in. squares and serve with 1 tbsp. Dijon mustard."
    )
    assert split_sentences(textwrap.fill(step, width)) == split_sentences(step)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["tsp", "F", "Cool", "salt", "350", ".", "!", ")", " ", "\n"])))
def test_no_letter_is_lost(parts):
    step = "".join(parts)
    kept = "".join(split_sentences(step))
    assert list(filter(str.isalpha, kept)) == list(filter(str.isalpha, step))


@pytest.mark.parametrize(
    "unit", ["chop it " * 7 + "\n", ".", ". ", "a", "1. ", "tsp. ", "the\n", ")", "- ", ".)"]
)
def test_long_repeats_take_little_time(unit):
    start = time.process_time()
    split_sentences(unit * (100_000 // len(unit)))
    assert time.process_time() - start < 2  # quadratic time would take minutes


@pytest.mark.skipif(not CORPORA.is_dir(), reason="the public corpora are not in ../shared/data")
@pytest.mark.parametrize("name", ["risec-train", "ricoreca"])
@pytest.mark.parametrize(
    ("written", "layout", "least"),
    [
        (str, " ".join, 0.99),
        (str, lambda texts: textwrap.fill(" ".join(texts), 60, break_on_hyphens=False), 0.99),
        (lambda text: text.rstrip(".! "), "\n".join, 0.99),
        (lambda text: text.rstrip(".! ").lower(), "\n".join, 0.97),
    ],
    ids=["joined", "wrapped", "lines", "lower-case lines"],
)
def test_recovers_the_sentences_of_real_recipes(name, written, layout, least):
    found = []
    for _, group in groupby(read(CORPORA / f"{name}.jsonl"), key=lambda s: s.recipe):
        texts = [written(" ".join(sentence.text.split())) for sentence in group]
        pieces = split_sentences(layout(texts))
        found += [text in pieces for text in texts]
    assert sum(found) / len(found) > least
