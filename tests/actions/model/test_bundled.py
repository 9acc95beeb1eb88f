"""What the bundled model must get right, whichever rebuild of it this is."""

import pytest

import pyrecipe
from pyrecipe.actions.model.loading import BUNDLED
from tests.paths import PUBLIC_DATA


@pytest.fixture(scope="module")
def model():
    return pyrecipe.load()


@pytest.fixture
def read(model):
    return lambda text: model.predict([text])[0]


def test_it_is_small():
    assert sum(path.stat().st_size for path in BUNDLED.iterdir()) < 10_000_000


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ("Brown the beef.", ["brown"]),
        ("Put the brown sugar in a baking dish.", ["put"]),
        ("Butter the pan.", ["butter"]),
        ("Add the butter, flour and salt.", ["add"]),
        ("Bring to a boil.", ["boil"]),
        ("Let cool.", ["cool"]),
        ("SAUTÉ THE ONIONS, STIRRING OFTEN", ["saute", "stir"]),
        ("Prehaet the oven and stri the sauce.", ["preheat", "stir"]),
        ("Cover & simmer", ["cover", "simmer"]),
        ("Prune the herbs.", ["prune"]),
        ("Without stirring pour in the cream", ["pour"]),
        ("Mould into balls.", ["mould"]),
        ("This is my favourite cake.", []),
    ],
)
def test_actions(read, text, actions):
    assert read(text)["actions"] == actions


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ("Melt the butter and pour it into a bowl.", ["location:bowl", "temperature:hot"]),
        ("Let cool.", ["temperature:room"]),
        ("Thaw the peas.", ["temperature:room"]),
        ("Put the eggs in the fridge.", ["location:refrigerator", "temperature:cold"]),
        ("Remove from the heat.", []),
        ("Grease a pan.", []),
        ("Serve", []),
        ("Sift the flour into a bowl.", ["location:bowl"]),
    ],
)
def test_states(read, text, states):
    assert read(text)["states"] == states


def test_events_hold_their_own_foods_tools_and_changes(read):
    record = read("Chop the onion, then melt the butter in a skillet.")
    chop, melt = record["events"]
    assert min(chop.pop("confidence"), melt.pop("confidence")) > 0.9
    assert chop == {
        "action": "chop",
        "span": [0, 4],
        "negated": False,
        "foods": ["the onion"],
        "tools": [],
        "changes": {"shape:separated": ["the onion"]},
        "duration": None,
        "temperature": None,
        "until": None,
        "optional": False,
        "alternative": False,
        "id": 0,
        "after": [],
    }
    assert (melt["tools"], melt["changes"]) == (["a skillet"], {"temperature:hot": ["the butter"]})
    assert {"action": [0, 4], "role": "Arg1_PPT", "argument": [5, 14]} in record["links"]


def test_spans_count_the_characters_of_the_text_as_given(read):
    text = "  🍳 Sauté  the jalapeños."
    record = read(text)
    spans = record["action_spans"] + record["food_spans"][-1:]
    assert [text[start:end] for start, end in spans] == ["Sauté", "the jalapeños"]


@pytest.mark.parametrize(
    ("text", "negated", "actions", "states"),
    [
        ("Do not stir.", ["stir"], [], []),
        ("Don't stir, shake or cover.", ["stir", "shake", "cover"], [], []),
        ("Don\u00b4t stir", ["stir"], [], []),
        ("Don`t stir", ["stir"], [], []),
        ("Never let the milk boil.", ["boil"], [], []),
        ("Do not pour it into the bowl.", ["pour"], [], []),
        ("There is no need to peel the apples.", ["peel"], [], []),
        ("Heat the milk but do not boil.", ["boil"], ["heat"], ["temperature:hot"]),
        ("Chill without stirring.", ["stir"], ["chill"], ["temperature:cold"]),
        ("Do not drain, chop the beans.", ["drain"], ["chop"], ["shape:separated"]),
    ],
)
def test_a_negated_action_is_marked_and_changes_nothing(read, text, negated, actions, states):
    record = read(text)
    events = [event for event in record["events"] if event["negated"]]
    assert [event["action"] for event in events] == negated
    assert not any(event["changes"] for event in events)
    assert (record["actions"], record["states"]) == (actions, states)


@pytest.mark.parametrize("text", ["Don't forget to stir.", "If it is not smooth, stir."])
def test_not_every_not_negates(read, text):
    record = read(text)
    assert "stir" in record["actions"]
    assert not any(event["negated"] for event in record["events"])


def test_another_language_is_flagged_and_its_labels_are_unknown(model):
    recipe = {"steps": ["Faites fondre le beurre dans une casserole.", "Servez."]}
    *french, english = model.predict([recipe, "Stir."])
    assert [(r["language"], r["actions"], r["states"]) for r in french] == [("fr", None, None)] * 2
    assert english["actions"] == ["stir"]


def test_its_records_are_training_data(model):
    records = model.predict(["Melt the butter in a pan, then stir in the flour.", "Do not boil."])
    scores = model.evaluate(records)
    assert {name: score["micro_f1"] for name, score in scores.items()} == dict.fromkeys(
        ["actions", "states", "foods", "tools", "arguments", "links", "entities"], 1
    )


@pytest.mark.skipif(not PUBLIC_DATA.is_dir(), reason="needs RISeC in ../shared/data")
def test_it_keeps_its_scores_on_risec(model):
    scores = model.evaluate(PUBLIC_DATA / "actions" / "risec-dev.jsonl")
    least = {"actions": 0.975, "foods": 0.92, "tools": 0.87, "links": 0.8}
    assert {name: f1 for name, f1 in least.items() if scores[name]["micro_f1"] < f1} == {}
