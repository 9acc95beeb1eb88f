"""Steps and ingredients in the shapes that apps give them."""

import json

import pytest

from pyrecipe.errors import DoubtfulReading
from pyrecipe.text import read, records
from tests.text.formats.helpers import recipe

pytestmark = pytest.mark.filterwarnings("error")

STEPS = A, B = "Boil the water.", "Pour it on the leaves."


def step(text, kind="HowToStep", **others):
    return {"@type": kind, "text": text} | others


def section(name, *steps, **others):
    return {"@type": "HowToSection", "name": name, "itemListElement": list(steps)} | others


METHODS = {
    "numbered": [{"step": 2, "text": B}, {"step": 1, "text": A}],
    "numbered in words": [{"step": "Step 1", "description": A}, {"step": "Step 2", "body": B}],
    "text under step": [{"number": 1, "step": A}, {"number": 2, "step": B}],
    "snake case": [{"step_number": "1", "step_text": A}, {"position": 2, "display_text": B}],
    "named by step": [{"step": "Water", "instruction": A}, {"step": "Brew", "details": B}],
    "unknown keys": [{"id": "a-1", "photo": "http://a.b/c d", "how": A}, {"title": "Go", "do": B}],
    "keyed by number": {"10": B, "9": A},
    "keyed by step": [{"Step 1": A}, {"step_2": B}],
    "keyed by part": {"Water": [A], "Tea": [B]},
    "pairs": [[1, A], [2, B]],
    "groups": [{"title": "Water", "steps": [A]}, {"heading": "Tea", "directions": B}],
    "blank text": [step(None, name=A), step("<p>&nbsp;</p>", name=B)],
    "blank text and description": [step("", description=A, name="Water"), step([], name=B)],
    "name cut short": [step(A, name="Boil the wa..."), step(B, name=B)],
    "step in the name": [step(B, name=A)],
    "sections as steps": [section(A), section(B)],
    "section with its text": [section("Tea", A, B, text=f"{A} {B}")],
    "section with a blurb": [section("Tea", A, B, description="This is the easy part.")],
    "text and directions": [step(A, itemListElement=[step(B, "HowToDirection")])],
    "text repeated as a direction": [step(A, itemListElement=step(A, "HowToDirection")), B],
    "tip inside": [step(A, itemListElement=step("Use a kettle.", "HowToTip")), B],
    "tip as a key": [{"text": A, "tip": "Use a kettle."}, {"text": B, "notes": ["It is hot."]}],
    "emphasis": ["Boil the **water**.", "_Pour_ it on the *leaves*."],
    "links": ["Boil the [water](/w). ![kettle](k.png)", "Pour it on the `leaves`."],
    "Markdown list": f"## Tea\n\n1. {A}\n2. {B}",
    "bold heading": f"**For the pot**\n{A}\n{B}",
    "HTML heading": f"<h3>Brew the tea</h3><p>{A}<span hidden>Buy now.</span></p>{B}",
    "printed by Python": str([step(A, image=None), step(B)]),
    "printed strings": str([A, B]),
    "encoded twice": [json.dumps([A, B])],
    "printed object": [json.dumps(step(A)), str(step(B))],
    "translations": [
        {"@value": "Hervir el agua.", "@language": "es"},
        {"@value": A, "@language": "en-GB"},
        B,
    ],
    "translated steps": [step("Wasser kochen.", inLanguage="de"), step(A, inLanguage="en"), B],
    "language map": {"fr": ["Faire bouillir."], "en": [A, B]},
    "language maps": [step({"de": "Kochen.", "en-US": A}), {"en": B, "it": "Versare."}],
}


@pytest.mark.parametrize("case", METHODS)
def test_steps(case):
    assert [r.steps for r in records([recipe(METHODS[case])])] == [STEPS]


@pytest.mark.parametrize(
    "keys",
    [
        {"recipe_instructions": STEPS},
        {"Cooking Instructions": STEPS},
        {"method": "Stovetop", "directions": STEPS},
        {"instructions": "See below.", "steps": [{"text": A}, {"text": B}]},
        {"instructions": f"{A} {B}"[:20], "analyzedInstructions": [{"name": "", "steps": STEPS}]},
        {"preparation": [A], "directions": [B]},
        {"sections": [{"title": "Water", "steps": [A]}, {"title": "Tea", "steps": [B]}]},
        {"instructions": [{"title": "Water", "directions": [A]}, {"title": "Tea", "steps": [B]}]},
    ],
)
def test_the_keys_that_hold_steps(keys):
    assert [(r.title, r.steps) for r in records([{"name": "Tea"} | keys])] == [("Tea", STEPS)]


@pytest.mark.parametrize(
    "text",
    ["Check if a<b and stir.", "Stir if a<b and c>d.", "Cut 2*3 cm or 4*5 cm bits.", "Add salt*."],
)
@pytest.mark.parametrize("form", ["{}", "<p>{}</p>", "**{}**"])
def test_text_that_only_looks_like_markup_stays(text, form):
    if "*" not in text or "*" not in form:
        assert next(records([recipe([form.format(text)])])).steps == (text,)


@pytest.mark.parametrize(
    "ingredients",
    [
        [{"amount": 2, "unit": "cups", "name": "water"}],
        [{"quantity": 2.0, "unit": {"name": "cups"}, "food": {"name": "water"}, "note": ""}],
        [{"qty": "2 cups", "item": "water"}],
        [{"quantity": {"value": 2, "unit": "cups"}, "ingredient": "water"}],
        [{"original": "2 cups water", "name": "water", "amount": 2}],
        [{"text": "water", "amount": "2", "units": "cups"}],
        [{"title": "Pot", "ingredients": ["2 cups water"]}],
        {"Pot": ["2 cups water"]},
        {"water": "2 cups"},
        [{"water": {"amount": 2, "unit": "cups"}}],
        "['2 cups water']",
    ],
)
def test_ingredients(ingredients):
    found = next(records([{"title": "Tea", "ingredients": ingredients, "directions": STEPS}]))
    assert found.ingredients == ("2 cups water",)


def test_the_rest_of_the_recipe_is_kept():
    steps = [
        section("Water", step(A, name="Heat"), step("Mind out.", "HowToTip")),
        section("Tea", B),
    ]
    others = {"recipeYield": ["2", "2 cups"], "totalTime": "PT1H5M", "notes": "It is bitter."}
    found = next(records([recipe(steps, prepTime="PT0M", **others)]))
    assert (found.yields, found.times) == (("2 cups",), ("Total time: 1 hour 5 minutes",))
    assert found.sections == (("Water", 0), ("Tea", 1))
    assert found.notes == ("Mind out.", "It is bitter.")


NODES = [
    step(B, **{"@id": "_:b"}),
    recipe({"@id": "_:list"}),
    {"@id": "_:list", "itemListElement": [{"@id": "_:a"}, {"@id": "_:b"}]},
    step(A, **{"@id": "_:a"}),
]


@pytest.mark.parametrize("shift", range(4))
def test_a_flattened_list_in_any_order(write, shift):
    text = json.dumps([*NODES[shift:], *NODES[:shift]])
    assert [r.steps for r in read(write("a.json", text))] == [STEPS]


def test_a_reference_to_nothing_is_doubted(write):
    with pytest.warns(DoubtfulReading, match="refers to '_:b', which is missing"):
        assert read(write("a.json", json.dumps(NODES[1:])))[0].steps == (A,)


def test_a_long_note_that_is_marked_as_a_step_stays_one():
    note = "Note: " + "my kettle is an old one. " * 6 + "The water then goes over the leaves."
    assert next(records([recipe([A, B, note])])).steps == (*STEPS, note)


def test_a_name_that_was_cut_inside_an_emoji():
    assert next(records([recipe([step(A, name="Hot \ud83d")])])).sections == (("Hot", 0),)
