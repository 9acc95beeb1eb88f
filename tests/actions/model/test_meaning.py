"""Sentences that the bundled model once misread, and others of each kind. Model-labelled."""

import pytest

import pyrecipe

COOKED, HOT, COLD = "cookedness:cooked", "temperature:hot", "temperature:cold"
ROOM, MIXED, CUT = "temperature:room", "composition:composed", "shape:separated"


@pytest.fixture(scope="module")
def read():
    reader = pyrecipe.Reader()
    return lambda text: reader.predict([text])[0]


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ("Juice limes.", "juice"),
        ("Grease tin, flour board.", "flour grease"),
        ("Stem mushrooms, core cabbage.", "core stem"),
        ("She slices the onion and fries it.", "fry slice"),
        ("He whisks the eggs, then pours them into the pan.", "pour whisk"),
        ("I roasted the squash and scooped out the flesh.", "roast scoop"),
        ("In a small pan, dry roast cumin and fennel until fragrant.", "roast"),
        ("Stir-fry the pork.", "stir-fry"),
        ("Pan-sear the cod, then re-season.", "pan-sear re-season"),
        ("It keeps for a week.", ""),
        ("The loaf stores well.", ""),
        ("You mustnt stir the rice.", ""),
    ],
)
def test_actions(read, text, actions):
    assert read(text)["actions"] == actions.split()


@pytest.mark.parametrize(
    ("text", "misreading"),
    [
        ("Sous vide the steak.", "soup"),
        ("Sous vide the steak.", "sour"),
        ("Shirr the eggs.", "shirt"),
        ("Beard the mussels.", "bread"),
        ("Sate your guests.", "saute"),
    ],
)
def test_a_rare_word_is_no_typo(read, text, misreading):
    assert misreading not in read(text)["actions"]


@pytest.mark.parametrize(
    ("text", "key", "phrases"),
    [
        ("Scatter the chives on top.", "foods", ["the chives"]),
        ("Spread the jam over the top.", "foods", ["the jam"]),
        (
            "In a small pan, dry roast cumin and fennel until fragrant.",
            "foods",
            ["cumin", "fennel"],
        ),
        ("Preheat the waffle press according to its manual.", "tools", ["the waffle press"]),
        (
            "Add swede, suet, kale, mace and stout.",
            "foods",
            ["swede", "suet", "kale", "mace", "stout"],
        ),
    ],
)
def test_phrases(read, text, key, phrases):
    (event,) = read(text)["events"]
    assert event[key] == phrases


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ("Top with sliced radishes.", [MIXED]),
        ("Stir in the toasted, chopped pecans.", [MIXED]),
        ("Tip the oats into a microwave-safe bowl.", ["location:bowl"]),
        ("When ready to bake, take the buns out of the fridge.", []),
        ("Take the butter out of the fridge.", []),
        ("Pat the slices of tofu dry.", ["cleanliness:dry"]),
        ("While the oven preheats, combine the oats and cold butter.", [MIXED]),
        ("Drain the noodles.", [CUT]),
        ("Pour the milk over the oats without stirring.", [MIXED]),
    ],
)
def test_states(read, text, states):
    assert read(text)["states"] == states


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("Cut in the butter, then cut the dough in half.", [[MIXED], [CUT]]),
        ("Fold in the cream, and fold the pastry over.", [[MIXED], ["shape:molded"]]),
        ("Boil the water, then boil the eggs.", [[HOT], [COOKED, HOT]]),
        ("Let it cool, then chill.", [[ROOM], [COLD]]),
        ("Fry the leeks, stirring, and season.", [[COOKED, HOT], [], [MIXED]]),
    ],
)
def test_each_event_has_its_own_states(read, text, changes):
    assert [list(event["changes"]) for event in read(text)["events"]] == changes
