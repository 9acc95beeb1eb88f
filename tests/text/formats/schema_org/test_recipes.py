import json

import pytest

from pyrecipe.text import read, records
from tests.text.formats.helpers import recipe


def step(text, **others):
    return {"@type": "HowToStep", "text": text} | others


@pytest.mark.parametrize(
    "value",
    [
        recipe("Boil it.,Pour &amp;amp; stir."),
        recipe("<ol><li>Boil <b>it</b>.</li><li>Pour &amp; stir.</li></ol>"),
        recipe("Boil&nbsp;it.<br>Pour & stir."),
        recipe([["For the tea:", "Boil it."], None, "", {"@value": "Pour & stir."}, "Serves 2"]),
        recipe([step("Pour & stir.", position=2), step("Boil it.", position="1")]),
        recipe([{"@type": "HowToStep", "name": "Boil it."}, step("Pour & stir.")]),
        recipe({"@type": "ItemList", "itemListElement": ["Boil it.", {"item": "Pour & stir."}]}),
        recipe(
            {
                "@type": "HowToStep",
                "itemListElement": [
                    {"@type": "HowToDirection", "text": "Boil it."},
                    {"@type": "HowToTip", "text": "Use soft water."},
                    {"@type": "HowToDirection", "text": "Pour & stir."},
                ],
            }
        ),
        {"@graph": [recipe([{"@id": "#a"}, "Pour & stir."]), step("Boil it.", **{"@id": "#a"})]},
        {"@type": "WebPage", "text": "Read on.", "mainEntity": recipe("Boil it.\nPour & stir.")},
        {
            "@type": "schema:Recipe",
            "schema:name": "Tea",
            "schema:step": ["Boil it.", "Pour & stir."],
        },
        {"@type": "HowTo", "name": "Tea", "step": [step("Boil it."), step("Pour & stir.")]},
        {"recipes": [{"Title": "Tea", "Directions": ["Boil it.", "Pour & stir."]}]},
        {"title": "Tea", "steps": "1. Boil it.\n2. Pour & stir."},
    ],
)
def test_the_shapes_that_steps_take(write, value):
    for found in records([value]), read(write("a.json", json.dumps(value, indent=1))):
        assert [(r.title, r.steps) for r in found] == [("Tea", ("Boil it.", "Pour & stir."))]


def test_text_that_only_looks_like_markup_stays():
    text = "Chill to <5 C but >0 C; see salt&notes."
    assert next(records([recipe(text)])).steps == (text,)


def test_an_ingredient_in_parts():
    parts = {"@type": "PropertyValue", "value": 2, "unitText": "tsp", "name": "tea"}
    assert next(records([recipe("Boil.", recipeIngredient=[parts])])).ingredients == ("2 tsp tea",)


def test_recipe1m_keeps_its_partitions_and_skips_entries_without_steps(write):
    entries = [
        {"partition": name, "instructions": [{"text": "Stir."}] * steps}
        for name, steps in [("train", 1), ("train", 0), ("val", 1), ("test", 1)]
    ]
    found = read(write("layer1.json", json.dumps(entries)))
    assert [r.split for r in found] == ["train", "dev", "test"]
    assert found[1].place == "layer1.json:1: item 3"
