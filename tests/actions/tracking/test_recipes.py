"""Whole recipes, read with the bundled models."""

import pytest

import pyrecipe

# The list, the steps, and then what the last action works on.
CASES = {
    "yolks and whites": (
        "3 eggs, separated; 100 g sugar; 100 g chocolate; 80 g flour",
        "Whisk the yolks with the sugar. Melt the chocolate. Add to the yolks and sugar. "
        "Whisk the egg whites and fold in. Fold in the flour. Bake for 15 minutes.",
        "eggs, sugar, chocolate, flour",
    ),
    "an early branch, added by name": (
        "500 g lamb; 1 onion; 2 carrots; 2 tbsp oil; 100 ml cider; 300 ml stock",
        "Brown the lamb in a frying pan. Place a pot over high heat and add the oil. "
        "Chop the onion, add it to the pot, and fry. "
        "Add the carrots, the lamb, and deglaze the pot with the cider. "
        "Add the stock and simmer for an hour.",
        "lamb, oil, onion, carrots, cider, stock",
    ),
    "except": (
        "1 onion; 1 tsp cumin; 1 tsp paprika; 1 tsp garam masala",
        "Fry the onion. Add the spices (except the garam masala).",
        "onion, cumin, paprika",
    ),
    "headings in the list": (
        "Dough; 300 g flour; 200 ml water; Topping; 2 tomatoes",
        "Mix the flour and water. Knead the dough. Bake the dough for 20 minutes.",
        "flour, water",
    ),
    "other spellings": (
        "1 cup semi-sweet or milk chocolate chips; 1 cup cornmeal; 2 bags ginger cookies",
        "Line a dish with the cookies. Mix the corn meal and the chocolate chips.",
        "cornmeal, chocolate chips",
    ),
    "listed twice": (
        "2 cups bread cubes; 1 clove garlic; 2 tbsp oil; 1 clove garlic; 1 lemon; 2 pork chops",
        "Toss the bread cubes with the oil and garlic. Bake for 10 minutes and set aside. "
        "In a small bowl, combine lemon and garlic. Add the pork chops and marinate for an hour.",
        "lemon, garlic, pork chops",
    ),
    "a named mixture": (
        "flour; salt; 2 eggs; milk",
        "Sift the flour and salt. In another bowl, whisk the eggs and milk. "
        "Chill the flour mixture.",
        "flour, salt",
    ),
    "back to the first pot": (
        "spaghetti; oil; garlic; tomatoes",
        "Boil the spaghetti in salted water. Meanwhile, fry the garlic in the oil. "
        "Add the tomatoes and simmer. Drain the pasta.",
        "spaghetti",
    ),
    "the oven": ("flour; water", "Mix the flour and water. Preheat the oven.", ""),
}


@pytest.fixture(scope="module")
def reader():
    return pyrecipe.Reader()


def recipe(lines, steps):
    return {"ingredients": lines.split("; "), "steps": steps.replace(". ", ".\n").split("\n")}


@pytest.mark.parametrize(("lines", "steps", "expected"), CASES.values(), ids=CASES)
def test_what_the_last_action_works_on(reader, lines, steps, expected):
    found = reader.predict([recipe(lines, steps)])[-1]["events"][-1]["ingredients"]
    assert sorted(found) == sorted(filter(None, expected.split(", ")))


def test_a_recipe_s_graph_does_not_depend_on_its_neighbours(reader):
    recipes = [recipe(*case[:2]) for case in CASES.values()]
    inputs = [recipes[0], "", "Enjoy!", {"steps": ["No eggs."]}, *recipes, "Chop and fry it.", ""]

    def graphs(records):
        return [[(e["id"], e["after"], e.get("added")) for e in r["events"]] for r in records]

    alone = [record for each in inputs for record in reader.predict([each])]
    assert graphs(reader.predict(inputs)) == graphs(alone)
    assert graphs(alone)[-2] == [(0, [], None), (1, [0], None)]


def test_a_very_long_recipe_has_a_sound_graph(reader):
    steps = ["Preheat the oven.", *["Do not stir.", "Chop an onion and add it to the pot."] * 300]
    events = [event for record in reader.predict([{"steps": steps}]) for event in record["events"]]
    assert [event["id"] for event in events] == list(range(901))
    assert all(0 <= earlier < event["id"] for event in events for earlier in event["after"])
    assert not any(events[earlier]["negated"] for event in events for earlier in event["after"])
