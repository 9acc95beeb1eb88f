"""Exports as each manager's own source writes them."""

import gzip
import json

import pytest

from pyrecipe.errors import NoRecipe
from pyrecipe.text import read, records
from tests.text.formats.helpers import zipped

STEPS = ("Slice the leeks.", "Melt the butter in a pan.", "Season with salt.")
INGREDIENTS = ("2 leeks", "1.5 tbsp butter, cold", "salt")
NOTE = "It keeps for a day."

MEALIE = {
    "name": "Soup",
    "slug": "soup",
    "description": "Serve this on cold days.",
    "recipe_servings": 2.0,
    "recipe_yield": None,
    "perform_time": "20 minutes",
    "recipe_ingredient": [
        {"quantity": 1.0, "unit": None, "food": None, "note": "2 leeks", "title": "Base"},
        {"quantity": 1.5, "unit": {"name": "tbsp"}, "food": {"name": "butter"}, "note": "cold"},
        {"quantity": 0.0, "food": {"name": "x"}, "display": "salt", "original_text": "some salt"},
    ],
    "recipe_instructions": [
        {"id": "a", "title": "", "summary": "", "text": "Slice the **leeks**."},
        {"id": "b", "title": "At the stove", "text": STEPS[1], "ingredient_references": []},
        {"id": "c", "title": None, "text": STEPS[2]},
    ],
    "notes": [{"title": "", "text": NOTE}],
    "comments": [{"text": "Add more salt next time."}],
}
MEALIE_API = json.loads(json.dumps(MEALIE).replace("recipe_i", "recipeI").replace("m_t", "mT"))
MEALIE_BACKUP = {
    "recipes": [
        {"id": "q", "name": "Link", "slug": "link"},
        {
            "id": "r",
            "name": "Soup",
            "slug": "soup",
            "recipe_servings": 2,
            "perform_time": "20 minutes",
        },
    ],
    "recipe_instructions": [
        {"recipe_id": "r", "position": n, "title": "", "text": STEPS[n]} for n in (2, 0, 1)
    ],
    "recipes_ingredients": [
        {
            "recipe_id": "r",
            "position": 1,
            "quantity": 1.5,
            "unit_id": "u",
            "food_id": "f",
            "note": "cold",
        },
        {"recipe_id": "r", "position": 0, "quantity": 1, "food_id": None, "note": "2 leeks"},
        {"recipe_id": "r", "position": 2, "quantity": 0, "food_id": None, "note": "salt"},
    ],
    "ingredient_foods": [{"id": "f", "name": "butter"}],
    "ingredient_units": [{"id": "u", "name": "tbsp"}],
    "notes": [{"recipe_id": "r", "title": "", "text": NOTE}],
}
TANDOOR = {
    "name": "Soup",
    "servings": 2,
    "working_time": 0,
    "waiting_time": 20,
    "steps": [
        {
            "name": "At the stove",
            "order": 1,
            "instruction": "Melt the {{ ingredients[1].food }} in a pan.{# or a pot #}  \n"
            "Season with {{ingredients[2]}}.",
            "ingredients": [
                {"food": None, "amount": 0, "note": "To finish", "is_header": True},
                {
                    "food": {"name": "butter"},
                    "unit": {"name": "tbsp"},
                    "amount": "1.500",
                    "note": "cold",
                },
                {"food": {"name": "salt"}, "unit": None, "amount": 1, "no_amount": True},
            ],
        },
        {
            "name": "",
            "order": 0,
            "instruction": STEPS[0],
            "ingredients": [{"food": {"name": "leeks"}, "unit": None, "amount": 2.0, "note": None}],
        },
    ],
}
PAPRIKA = {
    "name": "Soup",
    "servings": "2",
    "cook_time": "20 minutes",
    "ingredients": "2 leeks\n1.5 tbsp [recipe:butter], cold\n\nsalt",
    "directions": "\n\n".join(STEPS) + "\n[photo:1]",
    "notes": NOTE,
    "photo_data": "/9j/" * 50_000,
}
MELA = {
    "title": "Soup",
    "text": "Serve this on cold days.",
    "yield": "2",
    "cookTime": "20 minutes",
    "ingredients": "# Base\n" + "\n".join(INGREDIENTS),
    "instructions": "# Base\n" + "\n".join(STEPS),
    "notes": NOTE,
    "images": ["/9j/" * 50_000],
}
NEXTCLOUD = {
    "@context": "http://schema.org",
    "@type": "Recipe",
    "name": "Soup",
    "recipeYield": 2,
    "cookTime": "PT0H20M0S",
    "recipeIngredient": ["## Base", *INGREDIENTS],
    "recipeInstructions": list(STEPS),
    "tool": ["pan"],
}
OPEN_RECIPE = f"""\
recipe_name: Soup
oven_time: 20 minutes
yields:
  - amount: 2
ingredients:
  - leeks:
      amounts: [{{amount: 2}}, {{amount: 4}}]
  - butter:
      amounts:
        - amount: 1.5
          unit: tbsp
      processing: [cold]
      substitutions:
        - oil:
  - salt:
steps:
  - step:
      {STEPS[0]}
  - step: {STEPS[1]}
    haccp:
      control_point: {NOTE}
  - step: {STEPS[2]}
"""
MEAL_MASTER = f"""\
From: a mailing list

---------- Recipe via Meal-Master (tm) v8.05

      Title: Soup
 Categories: Soups, Winter
      Yield: 2

      2    leeks                                    -cold
    1.5 tb butter,                                  salt

  {STEPS[0]} {STEPS[1]}

  {STEPS[2]}

-----
\x1a"""


def dumped(value):
    return json.dumps(value).encode()


EXPORTS = {
    "mealie.json": dumped(MEALIE),
    "mealie-api.json": dumped({"page": 1, "items": [MEALIE_API]}),
    "mealie.zip": zipped({"recipes/soup/soup.json": dumped(MEALIE), "recipes/soup/a.webp": b"\0"}),
    "mealie-backup.zip": zipped({"database.json": dumped(MEALIE_BACKUP), "data/.secret": "a"}),
    "tandoor.json": dumped(TANDOOR),
    "tandoor.zip": zipped({"1.zip": zipped({"recipe.json": dumped(TANDOOR), "image.png": b"\0"})}),
    "a.paprikarecipe": gzip.compress(dumped(PAPRIKA)),
    "a.paprikarecipes": zipped({"Soup. Yes.paprikarecipe": gzip.compress(dumped(PAPRIKA))}),
    "a.melarecipe": dumped(MELA),
    "mela.jsonl": dumped(MELA),
    "a.melarecipes": zipped({"Soup.melarecipe": dumped(MELA)}),
    "nextcloud.zip": zipped({"Soup/recipe.json": dumped(NEXTCLOUD), "Soup/full.jpg": b"\0"}),
    "open.yaml": OPEN_RECIPE,
    "open": OPEN_RECIPE,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", EXPORTS)
def test_each_export_gives_the_same_recipe(write, name):
    (found,) = read(write(name, EXPORTS[name]))
    assert (found.title, found.ingredients, found.steps) == ("Soup", INGREDIENTS, STEPS)
    assert (found.yields, found.times) == (("2",), ("Cook time: 20 minutes",))
    assert (NOTE in found.notes) is not name.startswith(("tandoor", "nextcloud"))


@pytest.mark.parametrize("value", [MEALIE, TANDOOR])
def test_a_steps_title_names_a_section(value):
    assert next(records([value])).sections == (("At the stove", 1),)


@pytest.mark.parametrize(
    "empty",
    [
        MELA | {"instructions": ""},
        PAPRIKA | {"directions": None},
        MEALIE | {"recipe_instructions": []},
        TANDOOR | {"steps": [{"name": "", "instruction": "", "ingredients": []}]},
    ],
)
def test_a_recipe_with_no_method_is_not_its_blurb(write, empty):
    assert [r.steps for r in read(write("a.json", dumped([empty, MELA])))] == [STEPS]
    with pytest.raises(NoRecipe):
        read(write("a.json", dumped(empty)))


def test_a_mela_file_never_holds_a_sentence(write):
    with pytest.raises(NoRecipe):
        read(write("a.melarecipe", dumped({"title": "Soup", "text": "Serve it hot."})))


def test_a_sentence_may_have_a_key_named_instructions():
    assert next(records([{"text": "Stir.", "instructions": "Label the verbs."}])).text == "Stir."


@pytest.mark.parametrize("name", ["a.mmf", "a.txt"])
def test_meal_master(write, name):
    found = read(write(name, MEAL_MASTER * 2))
    assert [r.place for r in found] == [f"{name}:3", f"{name}:19"]
    for recipe in found:
        assert (recipe.title, recipe.yields, recipe.doubts) == ("Soup", ("2",), ())
        assert recipe.ingredients == ("2 leeks", "1.5 tb butter, cold", "salt")
        assert " ".join(recipe.steps) == " ".join(STEPS)


PARTS = """\
MMMMM----- Recipe via Meal-Master (tm) v8.02
     Title: Tart
MMMMM---------------------------PASTRY--------------------------------
  1 1/2 c  Flour, sifted twice and then kept in a cold place
           Salt

  Rub the butter into the flour with your fingers, and then add the
  Madeira. Chill for
  1 hour.
-----
MMMMM---------------------------FILLING-------------------------------
      4    Plums

           Stew the plums.
  1. Fill the case
  2. Bake it
MMMMM
"""


def test_meal_master_in_parts(write):
    (found,) = read(write("a.mmf", PARTS))
    assert found.ingredients[1:] == ("Salt", "4 Plums")
    assert found.steps[0].endswith("add the Madeira. Chill for 1 hour.")
    assert found.steps[1:] == ("Stew the plums.", "Fill the case", "Bake it")
    assert found.sections == (("PASTRY", 0), ("FILLING", 1))


def test_a_step_after_meal_masters_end_is_a_doubt(write):
    doubts = []
    list(records(write("a.mmf", f"{PARTS}\nDust the tart with sugar."), on_doubt=doubts.append))
    assert doubts == ["a.mmf:19: left out: it follows the recipe's end"]
