"""Events are written out, as in "<Add> [the eggs] to {the pan}", so no model is involved."""

import copy
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyrecipe
from pyrecipe.actions.data.span_tags import FOOD, TOOL
from pyrecipe.actions.decoding.events import Argument, Event
from pyrecipe.actions.tracking.ingredient_index import MAX_INGREDIENTS
from pyrecipe.actions.tracking.state import Mixture
from pyrecipe.actions.tracking.tracker import Tracker

HOT, COLD, CUT = "temperature:hot", "temperature:cold", "shape:separated"
EFFECTS = {"bake": HOT, "melt": HOT, "simmer": HOT, "cool": COLD, "chop": CUT, "sprinkle": CUT}
MARK = re.compile(r"<(.*?)>|\[(.*?)]|{(.*?)}")


def read(marked):
    """The events and the text. Phrases have no roles, and belong to the verb before them."""
    events, early = [], []
    for count, match in enumerate(MARK.finditer(marked)):
        phrase = match[match.lastindex]
        span = [start := match.start() - 2 * count, start + len(phrase)]
        if match[1]:
            verb = phrase.split()[0].lower()
            changes = {EFFECTS[verb]: []} if verb in EFFECTS else {}
            is_negated = marked[: match.start()].endswith("not ")
            events.append(Event(verb, span, 1.0, is_negated, [] if events else early, changes))
        else:
            argument = Argument(FOOD if match[2] else TOOL, "", span, phrase, phrase.split())
            (events[-1].arguments if events else early).append(argument)
    return events, re.sub(r"[][<>{}]", "", marked)


def last_ingredients(ingredients, steps):
    tracker = Tracker(ingredients.split(", ") if ingredients else [])
    for step in steps.split(". "):
        events, text = read(step)
        tracker.follow(events, text)
    return ", ".join(events[-1].ingredients)


DOUGH = "<Mix> [flour] and [water] in {a bowl}. "
BOWLS = "<Sift> [flour] and [salt]. In {another bowl}, <whisk> [eggs] and [milk]. "
STEW = "<Heat> [oil] in {a pan}. <Add> [chicken], [onion] and [a bay leaf]. "
CASES = {
    "no food named": (DOUGH + "<Bake> 20 minutes", "flour, water"),
    "the oven": (DOUGH + "<Preheat> {the oven}", ""),
    "a greased pan": (DOUGH + "<Grease> {a pan} with [butter]", ""),
    "past tools": (DOUGH + "<Preheat> {the oven}. <Grease> {a pan}. <Bake>", "flour, water"),
    "adding": (DOUGH + "<Add> [the eggs]", "flour, water, eggs"),
    "a particle": (DOUGH + "<Beat in> [the eggs]", "flour, water, eggs"),
    "no particle": (DOUGH + "<Beat> [the eggs]", "eggs"),
    "meanwhile": (DOUGH + "Meanwhile, <stir> [the milk]", "milk"),
    "the dough": (DOUGH + "<Mix> [eggs] and [milk]. <Knead> [the dough]", "flour, water"),
    "a pronoun": (DOUGH + "<Chop> [nuts]. <Toast> [them]", "nuts"),
    "adding it": (DOUGH + "<Melt> [butter] and <add> [it]", "flour, water, butter"),
    "past chopping": (DOUGH + "<Chop> [nuts]. <Add> [milk]", "flour, water, milk"),
    "another bowl": (BOWLS + "<Chill>", "eggs, milk"),
    "a named mixture": (BOWLS + "<Chill> [the flour mixture]", "flour, salt"),
    "the dry bowl": (BOWLS + "<Add> [the dry ingredients]", "eggs, milk, flour, salt"),
    "one vessel": (STEW + "<Simmer> [the onion]", "oil, chicken, onion, bay leaf"),
    "one cut": (STEW + "<Chop> [the chicken]", "chicken"),
    "lifting": (STEW + "<Remove> [the chicken] and <cool>", "chicken"),
    "what stays": (STEW + "<Remove> [the chicken]. <Simmer>", "oil, onion, bay leaf"),
    "a flavoring": (STEW + "<Remove> [the bay leaf]. <Serve>", "oil, chicken, onion"),
    "off the heat": (DOUGH + "<Remove> [the flour] from {the oven}", "flour, water"),
    "draining": ("<Boil> [pasta] in [water]. <Drain>", "pasta"),
    "rinsing": ("<Rinse> [the rice] in [cold water]", "rice"),
    "hot fat": ("<Heat> [oil]. <Fry> [the onion]", "oil, onion"),
    "a hot pan": (DOUGH + "<Heat> {a skillet}. <Add> [oil]", "oil"),
    "a known pan": (
        STEW + DOUGH + "<Add> [wine] to {the pan}",
        "oil, chicken, onion, bay leaf, wine",
    ),
    "two uses": ("<Cream> [butter] and [sugar]. <Melt> [the remaining butter]", "butter"),
    "salt twice": (BOWLS + "<Add> [salt]", "eggs, milk, salt"),
    "the sauce": (
        "<Mix> [honey] and [mustard]. <Grill> [fish]. <Pour> [the sauce] over [the fish]",
        "fish, honey, mustard",
    ),
    "a coating": (
        "<Season> [beef] with [salt]. <Heat> [oil]. <Add> [beef]. <Remove> [the beef]",
        "beef, salt",
    ),
}


@pytest.mark.parametrize(("steps", "expected"), CASES.values(), ids=CASES)
def test_what_the_last_action_works_on(steps, expected):
    assert last_ingredients("", steps) == expected


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("<Mix> [all the ingredients]", "flour, eggs, brown sugar, nuts"),
        ("<Sift> [the dry ingredients]", "flour, brown sugar"),
        ("<Beat> [eggs]. <Mix> [the remaining ingredients] except [nuts]", "flour, brown sugar"),
        ("<Beat> [eggs]. <Add> [sugar] and [water]", "eggs, brown sugar, water"),
        ("<Beat> [eggs] and [flour]. <Fry> [the crullers]", "eggs, flour"),
    ],
)
def test_the_list_gives_the_names(steps, expected):
    assert last_ingredients("2 cups flour, 3 eggs, 1 cup brown sugar, nuts", steps) == expected


def test_verbs_share_an_object():
    events, text = read("<Peel> and <chop> [the pears]")
    Tracker([]).follow(events, text)
    assert [event.ingredients for event in events] == [["pears"], ["pears"]]


def test_states_last_and_each_dimension_has_one():
    tracker = Tracker([])
    steps = ["<Chop> [nuts]", "<Melt> [butter]", "<Add> [the nuts] and <simmer>", "<Cool>"]
    results = [tracker.follow(*read(step)) for step in steps]
    assert results == [
        {"nuts": [CUT]},
        {"butter": [HOT]},
        {"butter": [HOT], "nuts": [CUT, HOT]},
        {"butter": [COLD], "nuts": [CUT, COLD]},
    ]


def test_what_cools_has_left_the_oven():
    tracker = Tracker([])
    events, text = read("<Bake> [the pears]")
    events[0].changes["location:oven"] = []
    assert tracker.follow(events, text) == {"pears": ["location:oven", HOT]}
    assert tracker.follow(*read("<Cool>")) == {"pears": [COLD]}


def test_a_shape_stays_with_what_is_added():
    states = Tracker([]).follow(*read("<Sprinkle> [cheese] over [the pasta]"))
    assert states == {"pasta": [], "cheese": [CUT]}


def test_a_place_passes_to_what_joins_and_ends_on_removal():
    tracker = Tracker([])
    events, text = read("<Put> [rice] in {a pot}")
    events[0].changes["location:pot"] = ["rice"]
    tracker.follow(events, text)
    assert tracker.follow(*read("<Add> [peas]"))["peas"] == ["location:pot"]
    assert tracker.follow(*read("<Remove> [the peas]")) == {"peas": []}


@pytest.mark.parametrize(
    ("bearers", "expected"),
    [([], ["flour", "water"]), (["It"], ["flour", "water"]), (["the dough"], ["the dough"])],
)
def test_only_unnamed_bearers_are_filled_in(bearers, expected):
    tracker = Tracker([])
    tracker.follow(*read(DOUGH))
    event = Event("zap", None, 1.0, False, changes={"glowing": bearers})  # A user's own labels.
    assert tracker.follow([event]) == {"flour": ["glowing"], "water": ["glowing"]}
    assert event.changes == {"glowing": expected}


def test_a_negated_event_changes_nothing():
    tracker = Tracker(["flour", "water", "eggs"])
    tracker.follow(*read(DOUGH))
    events, text = read("Do not <add> [the eggs], and do not <bake>")
    assert tracker.follow(events, text) == {}
    assert [event.ingredients for event in events] == [["eggs"], ["flour", "water"]]
    assert tracker.follow(*read("<Stir>")) == {"flour": [], "water": []}


def test_roles_stand_in_for_the_text():
    tracker = Tracker([])
    tracker.follow(*read(DOUGH))
    (event,), _ = read("<Pour> [milk] over [the oats]")
    roles = zip(event.arguments, ["Arg1_PPT", "Arg3_GOL"], strict=True)
    event.arguments = [replace(argument, role=role) for argument, role in roles]
    assert list(tracker.follow([event])) == ["oats", "milk"]


def test_a_mixture_keeps_its_latest_ingredients():
    names = [f"x{a}{b}x" for a in "abcdefghijkl" for b in "abcdefghijkl"]
    tracker = Tracker(names)
    for name in names:
        states = tracker.follow(*read(f"<Add> [{name}]"))
    assert list(states) == names[-MAX_INGREDIENTS:]


VERBS = ["add", "stir in", "heat", "fry", "remove", "drain", "discard", "chop", "put", "cool"]
PHRASES = ["[oil]", "[water]", "[the beef]", "[it]", "[the sauce]", "[all ingredients]", "[2]"]
PHRASES += ["[the yolks]", "[the pieces]", "[the skin]", "{the pan}", "{a bowl}", "{the oven}"]
PHRASE = st.tuples(st.sampled_from(["", "to", "with", "from", "except"]), st.sampled_from(PHRASES))
CLAUSE = st.tuples(st.sampled_from(VERBS), st.lists(PHRASE.map(" ".join), max_size=3))
STEP = st.lists(CLAUSE.map(lambda c: f"<{c[0]}> {' '.join(c[1])}"), min_size=1, max_size=3)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(STEP.map(" and ".join), max_size=8), st.sampled_from([[], ["beef", "2 eggs"]]))
def test_any_steps_keep_the_contract(steps, ingredients):
    tracker, results, copies = Tracker(ingredients), [], []
    for events, text in map(read, steps):
        results.append(tracker.follow(events, text))
        copies.append(copy.deepcopy(results[-1]))
        assert set(results[-1]) == {name for event in events for name in event.ingredients}
        assert all(len(set(event.ingredients)) == len(event.ingredients) for event in events)
    assert results == copies


def test_the_bundled_model_bakes_what_was_mixed():
    steps = ["Mix the flour and water in a bowl.", "Preheat the oven.", "Bake for 20 minutes."]
    records = pyrecipe.load().predict([{"ingredients": ["2 cups flour", "water"], "steps": steps}])
    assert records[1]["ingredients"] == {}
    assert records[2]["events"][0]["changes"]["cookedness:cooked"] == ["flour", "water"]
    assert "cookedness:cooked" in records[2]["ingredients"]["flour"]


def test_two_mixtures_cannot_each_go_into_the_other():
    flour, milk = Mixture({"flour": ()}), Mixture({"milk": ()})
    milk.absorb([flour])
    flour.absorb([milk])
    assert (flour.merged_into, milk.merged_into) == (milk, None)
