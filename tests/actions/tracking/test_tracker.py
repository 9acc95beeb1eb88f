"""Graphs are written out, so no model is involved.

A step is a verb, the numbers of the steps that it follows, `+` before each ingredient that enters,
and `=` before each food that it only names.
"""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyrecipe.actions.data.span_tags import FOOD
from pyrecipe.actions.decoding.events import Argument, Event
from pyrecipe.actions.tracking.flow_model import Entry, Flow
from pyrecipe.actions.tracking.ingredient_index import MAX_INGREDIENTS
from pyrecipe.actions.tracking.ingredient_list import IngredientList
from pyrecipe.actions.tracking.tracker import Tracker

HOT, ROOM, CUT = "temperature:hot", "temperature:room", "shape:separated"
POT, OVEN = "location:pot", "location:oven"
EFFECTS = {
    "simmer": [HOT],
    "bake": [OVEN, HOT],
    "cool": [ROOM],
    "chop": [CUT],
    "put": [POT],
    "tip": ["location:bowl"],
}


def prepare(steps, lines=()):
    flow, events = Flow([], [], []), []
    for step in steps.split("; "):
        verb, *words = step.split()
        flow.after.append([int(word.rstrip("t")) for word in words if word[0].isdigit()])
        flow.food_after.append([int(word) for word in words if word.isdigit()])
        flow.entries.append([Entry(word, 1, len(word), 5) for word in words if word[0] == "+"])
        events.append(event := Event(verb, [0, 1], 1.0, False))
        event.changes = {state: [] for state in EFFECTS.get(verb, ())}
        event.foods = [word[1:] for word in words if word[0] in "+="]
        event.arguments = [Argument(FOOD, "", [0, 1], food, [food]) for food in event.foods]
    return Tracker(flow, IngredientList(lines)), events


def last_states(steps):
    tracker, events = prepare(steps)
    return [tracker.follow([event]) for event in events][-1]


STEW = "heat +oil; add 0 +chicken +onion +bay; "
CASES = {
    "a chain": ("mix +flour +water; knead 0; add 1 +salt", "flour water salt"),
    "side by side": ("mix +flour; beat +eggs; stir 0", "flour"),
    "a join": ("mix +flour; beat +eggs; fold 0 1", "flour eggs"),
    "only the pan": ("fry +bacon; fry 0t +onion", "onion"),
    "one of two children": ("mix +flour; add 0 +cocoa; add 0 +milk", "flour milk"),
    "draining": ("boil +pasta +water; drain 0; serve 1", "pasta"),
    "reserved water": (
        "boil +pasta +water; drain 0; fry +kale; add 1 2 =liquid",
        "water pasta kale",
    ),
    "only water": ("boil +water; drain 0", "water"),
    "a flavoring": (STEW + "remove 1 =bay; serve 2", "oil chicken onion"),
    "discarding": (STEW + "discard 1 =onion; serve 2", "oil chicken bay"),
    "what is lifted out": (STEW + "remove 1 =chicken; stir 1; cool 2", "chicken"),
    "what stays": (STEW + "remove 1 =chicken; stir 1", "oil onion bay"),
    "what goes back": (STEW + "remove 1 =chicken; stir 1; return 2 3", "chicken oil onion bay"),
    "off the heat": (STEW + "remove 1 =chicken; serve 2", "oil chicken onion bay"),
    "a coating": (
        "rub +beef +salt; heat +oil; add 0 1; remove 2 =beef; stir 2; cool 3",
        "beef salt",
    ),
}


@pytest.mark.parametrize(("steps", "expected"), CASES.values(), ids=CASES)
def test_what_the_last_action_works_on(steps, expected):
    assert " ".join(last_states(steps)) == expected


STATES = {
    "one for each dimension": (
        "chop +nuts; simmer 0 +butter; cool 1",
        {"nuts": [CUT, ROOM], "butter": [ROOM]},
    ),
    "what cools has left the oven": ("bake +pears; cool 0", {"pears": [ROOM]}),
    "so has what is garnished": ("bake +pears; add 0 +mint", {"pears": [HOT], "mint": []}),
    "only what is added is cut": ("stir +pasta; chop 0 +cheese", {"pasta": [], "cheese": [CUT]}),
    "only what is named is cut": ("mix +ham +peas; chop 0 =ham", {"ham": [CUT], "peas": []}),
    "a place passes to what joins": ("put +rice; add 0 +peas", {"rice": [POT], "peas": [POT]}),
    "and to a branch": ("put +rice; stir +peas; add 0 1", {"rice": [POT], "peas": [POT]}),
    "but two leave it unknown": ("put +rice; tip +ham; add 0 1", {"rice": [], "ham": []}),
    "removal ends it": ("put +rice; remove 0", {"rice": []}),
    "a reserved part keeps its own": ("mix +jam; simmer 0; spread 0", {"jam": []}),
    "more of a food": ("simmer +milk; add 0 +milk", {"milk": [HOT]}),
}


@pytest.mark.parametrize(("steps", "expected"), STATES.values(), ids=STATES)
def test_states(steps, expected):
    assert last_states(steps) == expected


@pytest.mark.parametrize(
    ("bearers", "expected"),
    [([], ["flour", "water"]), (["It"], ["flour", "water"]), (["the dough"], ["the dough"])],
)
def test_only_unnamed_bearers_are_filled_in(bearers, expected):
    tracker, (mix, stir) = prepare("mix +flour +water; stir 0")
    event = Event("zap", None, 1.0, False, changes={"glowing": bearers})  # A user's own labels.
    assert tracker.follow([mix, event]) == {"flour": ["glowing"], "water": ["glowing"]}
    assert event.changes == {"glowing": expected}
    assert tracker.follow([stir]) == {"flour": ["glowing"], "water": ["glowing"]}


def test_a_negated_event_changes_nothing_and_nothing_follows_it():
    tracker, (mix, stir, serve) = prepare("mix +flour; stir 0; serve 1", ["flour", "2 eggs"])
    negated = [
        Event("add", [0, 1], 1.0, True, foods=["the eggs"]),
        Event("bake", [0, 1], 1.0, True),
    ]
    tracker.follow([mix])
    assert tracker.follow(negated) == {}
    assert [event.ingredients for event in negated] == [["eggs"], ["flour"]]
    assert tracker.follow([stir, serve]) == {"flour": []}
    assert [(e.id, e.after) for e in (*negated, stir, serve)] == [
        (1, [0]),
        (2, [0]),
        (3, [0]),
        (4, [3]),
    ]


def test_an_alternative_is_no_second_cooking():
    tracker, (mix, simmer, serve) = prepare("mix +flour; simmer 0; serve 1")
    simmer.alternative = True
    assert tracker.follow([mix, simmer, serve]) == {"flour": []}


def test_a_mixture_keeps_its_latest_ingredients():
    names = [f"x{a}{b}x" for a in "abcdefghijkl" for b in "abcdefghijkl"]
    steps = "; ".join(["mix", *(f"add {number} +{name}" for number, name in enumerate(names))])
    assert list(last_states(steps)) == names[-MAX_INGREDIENTS:]


VERBS = ["add", "simmer", "bake", "remove", "drain", "discard", "chop", "put", "cool"]
FOODS = ["oil", "water", "beef", "it", "sauce", "ingredients", "spices", "2", "yolks", "bay"]
FOOD_WORD = st.tuples(st.sampled_from("+="), st.sampled_from(FOODS)).map("".join)
STEP = st.tuples(
    st.sampled_from(VERBS), st.sets(st.integers(0, 7)), st.lists(FOOD_WORD, max_size=3)
)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(STEP, min_size=1, max_size=8), st.sampled_from([[], ["beef", "2 eggs", "salt"]]))
def test_any_graph_keeps_the_contract(steps, lines):
    rows = (
        " ".join([verb, *(str(parent) for parent in sorted(parents) if parent < number), *foods])
        for number, (verb, parents, foods) in enumerate(steps)
    )
    (tracker, events), results, copies = prepare("; ".join(rows), lines), [], []
    for event in events:
        results.append(tracker.follow([event]))
        copies.append(copy.deepcopy(results[-1]))
        assert list(results[-1]) == event.ingredients
    assert results == copies
    used = {food["line"] for event in events for food in event.added} - {None}
    assert sorted([*used, *(food["line"] for food in tracker.unused([]))]) == list(
        range(len(lines))
    )
