import pytest

import pyrecipe


@pytest.fixture(scope="module")
def reader():
    return pyrecipe.Reader()


def having(reader, text, key):
    (record,) = reader.predict([text])
    values = {event["action"]: event[key] for event in record["events"] if event[key]}
    return {action: v["text"] if isinstance(v, dict) else v for action, v in values.items()}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Cover and simmer for 20 minutes.", {"simmer": "20 minutes"}),
        ("Cook, stirring often, for 5 minutes.", {"cook": "5 minutes"}),
        ("Cook, stirring and turning, 5 minutes.", {"cook": "5 minutes"}),
        ("Remove the foil and keep baking for 10 minutes.", {"bake": "10 minutes"}),
        ("Boil 2 minutes, then chill overnight.", {"boil": "2 minutes", "chill": "overnight"}),
        ("Roast for an hour, basting every 10 minutes.", {"roast": "an hour"}),
        ("For 5 minutes, knead the dough.", {"knead": "5 minutes"}),
        ("Stir  it,\n then bake for 20  minutes.", {"bake": "20  minutes"}),
        ("Bake for 20\u2009minutes.", {"bake": "20\u2009minutes"}),
        ("Grill or fry for 5 minutes.", {"grill": "5 minutes", "fry": "5 minutes"}),
        ("BAKE THE İSKENDER FOR 1\xa0HOUR.", {"bake": "1\xa0HOUR"}),
    ],
)
def test_a_duration_goes_to_its_verb(reader, text, expected):
    assert having(reader, text, "duration") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Over medium heat, melt the butter.", {"melt": "medium heat"}),
        ("Bake in a moderate oven at 180 C.", {"bake": "180 C"}),
        ("Roast until it reaches 165°F.", {}),
        ("Drain the pasta, and over low heat, melt the butter.", {"melt": "low heat"}),
    ],
)
def test_a_temperature_goes_to_its_verb(reader, text, expected):
    assert having(reader, text, "temperature") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fry until golden brown, about 5 minutes.", {"fry": "golden brown"}),
        ("Fry until golden (about 5 minutes).", {"fry": "golden"}),
        (
            "Whisk until thick, pale, and smooth, then add the milk.",
            {"whisk": "thick, pale, and smooth"},
        ),
        ("Boil until tender and drain.", {"boil": "tender"}),
        ("Bake until set, turning once.", {"bake": "set"}),
        ("Bake until golden, crisp, and bubbling.", {"bake": "golden, crisp, and bubbling"}),
        ("Bake for an hour (or until firm).", {"bake": "firm"}),
        ("Add the flour, stirring until smooth.", {"stir": "smooth"}),
        ("Simmer, stirring often until thick.", {"simmer": "thick"}),
    ],
)
def test_a_condition_ends_with_its_clause(reader, text, expected):
    assert having(reader, text, "until") == expected


@pytest.mark.parametrize(
    ("text", "optional", "alternative"),
    [
        ("Optionally, toast and chop the nuts.", ["toast", "chop"], []),
        ("Add salt if desired, and stir.", ["add"], []),
        ("Drain the pasta, and if you like, add oil.", ["add"], []),
        ("You can freeze it.", ["freeze"], []),
        ("Toast until you can smell it, and grind it.", [], []),
        ("If using dried beans, soak them.", [], []),
        ("Alternatively, grill it.", [], ["grill"]),
        ("Grill or fry the fish.", [], ["fry"]),
        ("Add milk or cream and stir.", [], []),
        ("Fry the onion (or shallot) and add the rice.", [], []),
        ("Melt the butter (or heat the oil) and add the rice.", [], ["heat"]),
        ("Alternately add flour and milk.", [], []),
        ("Do not stir or shake.", [], []),
        ("Boil them, or, if you prefer, steam them.", [], ["steam"]),
        ("Serve at once, or cool and freeze.", [], ["cool", "freeze"]),
        ("Grill or fry and serve.", [], ["fry"]),
        ("You can also grill it instead.", [], ["grill"]),
        ("If desired, sprinkle with salt; bake for an hour.", ["sprinkle"], []),
        ("(Optional) Toast the nuts.", ["toast"], []),
        ("Top with cream (optional).", ["top"], []),
        ("Add the flour and nuts (optional), and mix.", [], []),
        ("You can't skip this: chill the dough.", [], []),
        ("If you like it spicy, add chilli.", ["add"], []),
        ("Add sugar if you like and bake.", ["add"], []),
    ],
)
def test_choices_are_marked(reader, text, optional, alternative):
    assert [*having(reader, text, "optional")] == optional
    assert [*having(reader, text, "alternative")] == alternative


def last_states(reader, *steps):
    records = reader.predict([{"ingredients": ["1 fish"], "steps": [*steps, "Serve the fish."]}])
    return records[-1]["ingredients"]["fish"]


def test_an_alternative_changes_no_ingredient(reader):
    states = last_states(reader, "Chill the fish.", "Alternatively, grill it.")
    assert states == ["temperature:cold"]


def test_verbs_that_share_their_food_change_it(reader):
    assert "cookedness:cooked" in last_states(reader, "Grill or fry the fish.")
