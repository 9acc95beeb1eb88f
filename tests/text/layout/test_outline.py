"""What counts as a title, an ingredient and a step in text that does not say."""

import json

import pytest

from tests.paths import ROOT

BARE = [
    "Melt the butter.",
    "melt butter",
    "Serve",
    "Chop onions\nSlice carrots\nDice celery",
    "CHOP ONIONS\nSLICE CARROTS",
    "Preheat oven to 180°C\nMix the flour and eggs.",
    "Butter a tin\nPour in the batter.",
    "Brown beef\nAdd Parmesan",
    "The butter is melted in a pan.",
    "It should be thick.\nStir well.\nThis takes a while.",
    "5 minutes later, stir.\n2 eggs are then beaten in.",
    "Salt and pepper to taste.\nServe.",
    "Loosen the nuts\nJack up the car\nRemove the wheel",
    "Tighten bolts\nReplace cover",
    "Defragment drives.\nReboot.",
    "Defragment all local drives\nReboot",
    "Faites fondre le beurre\nAjoutez la farine",
    "把黄油放入锅中融化。\n加入面粉。",
    "Stir.\nQuarter and slice the peppers\nFry them.",
    "Add the following:\nStir.",
]


@pytest.mark.parametrize("between", ["\n", "\n\n"])
@pytest.mark.parametrize("text", BARE)
def test_bare_instructions_are_never_lost(piped, text, between):
    (recipe,) = piped(text.replace("\n", between))
    assert (recipe.title, recipe.ingredients, recipe.steps) == ("", (), (*text.split("\n"),))


@pytest.mark.parametrize("between", ["\n", "\n\n"])
@pytest.mark.parametrize(
    "title",
    [
        "Pancakes",
        "Roast Chicken",
        "Roast chicken",
        "STIR-FRIED RICE",
        "Toad in the Hole",
        "3 Bean Salad",
        "Snert (Dutch pea soup)",
        "How to change a tyre",
        "Grandma's best lemon cake",
    ],
)
def test_a_title_over_steps_is_no_step(piped, title, between):
    (recipe,) = piped(f"{title}{between}Heat the pan.\nAdd the rest.")
    assert (recipe.title, recipe.steps) == (title, ("Heat the pan.", "Add the rest."))


PIE = ("Pie", ("200 g flour", "Oil for greasing", "2 leeks"), ("Knead.", "Fry the leeks.", "Bake."))

LAYOUTS = {
    "parts": "Pie\n\nFor the pastry:\n200 g flour\nOil for greasing\n\nKnead.\n\n"
    "For the filling:\n2 leeks\n\nFry the leeks.\nBake.",
    "subheadings": "Pie\n\nIngredients\n\nPastry:\n200 g flour\nOil for greasing\n\n"
    "Filling:\n2 leeks\n\nMethod\n\nPastry\n1. Knead.\n\n"
    "Filling\n1. Fry the leeks.\n\nTo finish\n1. Bake.",
    "numbers above": "Pie\n200 g flour\nOil for greasing\n2 leeks\n\n"
    "Step 1\nKnead.\n\nStep 2\nFry the leeks.\n\n3\nBake.",
    "steps first": "Pie\n\nMethod\nKnead.\nFry the leeks.\nBake.\n\n"
    "Ingredients\n200 g flour\nOil for greasing\n2 leeks",
    "equipment": "Pie\n\nIngredients\n200 g flour\nOil for greasing\n2 leeks\n\n"
    "Equipment\nWhisk\nRoll of foil\n\nMethod\nKnead.\nFry the leeks.\nBake.",
    "remarks": "Pie\nPrep time: 5 min | Cook time: 1 h\nhttps://example.org/pie\n\n"
    "This is the pie that I\nmake on Sundays.\n\n- 200 g flour\n- Oil for\n  greasing\n"
    "- 2 leeks\n\n1. Knead.\nTip: use cold hands, or else chill the\nflour first.\n"
    "2. Fry the leeks.\n3. Bake.\n\nI hope you like it.\n\nAdapted from a magazine\n#pie #leeks",
    "table": "# Pie\n\n## Ingredients\n\n| Amount | Item |\n| --- | --- |\n| 200 g | flour |\n"
    "| | Oil for greasing |\n| 2 | leeks |\n\n## Method\n\n### Step 1\n\n*Knead.*\n\n### Step 2\n\n"
    "Fry ~~gently~~ the [leeks][a].\n\n```python\nstir()\n```\n\n<p>Bake.</p>\n\n[a]: /leeks\n",
    "steps as headings": "# Pie\nPreparation: 5 min\n## 1. Ingredients\n- 200 g flour\n"
    "- Oil for greasing\n- 2 leeks\n## 2. Method\n### 1. Knead.\n### Step 2: Make the filling\n"
    "Fry the leeks.\n### 3. Bake.",
    "one level": "# Pie\n# Ingredients\n200 g flour\nOil for greasing\n2 leeks\n# Method\n"
    "1. Knead.\n# Filling\n1. Fry the leeks.\n# To finish\nBake.\n# Story\nAsk my aunt.",
}


@pytest.mark.parametrize(
    ("text", "ingredients", "steps"),
    [
        (
            "Garlic toast\n\nbread\nbutter\n\nToast the bread",
            ("bread", "butter"),
            ("Toast the bread",),
        ),
        ("Banana Bread\n\nQuick and easy!\n\nMash bananas.", (), ("Mash bananas.",)),
        (
            "Banana Bread\n\nAn hour ahead, mash bananas.\n\nBake.",
            (),
            ("An hour ahead, mash bananas.", "Bake."),
        ),
        ("STIR FRY\n\n1. CHOP KALE\n2. FRY IT", (), ("CHOP KALE", "FRY IT")),
        ("ROAST DUCK WITH LEMON AND THYME\n\nROAST IT.", (), ("ROAST IT.",)),
        ("Soup\nIngredients\nSalt and pepper.\nMethod\nCook.", ("Salt and pepper.",), ("Cook.",)),
    ],
)
def test_what_lies_between_the_title_and_the_steps(piped, text, ingredients, steps):
    (recipe,) = piped(text)
    assert (recipe.title, recipe.ingredients, recipe.steps) == (
        text.split("\n")[0],
        ingredients,
        steps,
    )


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(piped, name):
    assert [(r.title, r.ingredients, r.steps) for r in piped(LAYOUTS[name])] == [PIE]


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("Crêpes\n\nIngrédients\n2 œufs\nSel\n\nPréparation\nBattre les œufs\nCuire", 2),
        ("Rührei\n\n3 Eier\nSalz\n\nDie Eier verquirlen.\nIn der Pfanne braten.", 2),
        ("# Блины\n\n## Ингредиенты\n- 2 яйца\n\n## Приготовление\n1. Взбить яйца.\n2. Жарить.", 2),
        ("炒蛋\n\n材料\n鸡蛋\n\n做法\n1、打散鸡蛋。\n2、炒熟。", 2),
        ("# Omlet\n## Co trzeba\n- 2 jajka\n## Jak zrobić\n1. Rozbij jajka.\n2. Usmaż.", 2),
    ],
)
def test_a_foreign_recipes_steps_are_found(piped, text, steps):
    (recipe,) = piped(text)
    assert len(recipe.steps) == steps
    assert recipe.title
    assert recipe.ingredients


def test_a_wrapped_line_is_no_heading_and_no_ingredient(piped):
    text = "Sift the flour into a bowl, then stir in all the dry\ningredients.\n"
    text += "Warm the pan over a low flame and then pour in about\n2 cups of milk"
    (recipe,) = piped(text)
    assert " ".join(recipe.steps) == text.replace("\n", " ")


def test_each_recipe_knows_where_it_starts(piped):
    found = piped("# Book\n\n## Tea\n### Method\nBoil.\n\n## Toast\nIt is hot.\n### Method\nCut.")
    assert [(r.title, r.steps, r.place) for r in found] == [
        ("Tea", ("Boil.",), "<stdin>:3"),
        ("Toast", ("Cut.",), "<stdin>:7"),
    ]


def test_a_long_file_under_a_title_loses_nothing(piped):
    lines = [f"Add {n} eggs." for n in range(4_100)]
    found = piped("\n".join(["My Sentences", *lines]))
    assert [step for recipe in found for step in recipe.steps] == lines
    assert max(len(recipe.steps) for recipe in found) <= 2_000


def test_the_manuals_example(piped):
    manual = (ROOT / "docs" / "input-formats.md").read_text(encoding="utf-8")
    (recipe,) = piped(manual.split("```text\n")[1].split("```")[0])
    assert (recipe.title, recipe.ingredients) == ("Garlic Toast", ("2 slices bread", "Butter"))
    assert len(recipe.steps) == 2


@pytest.mark.parametrize(
    "text",
    [
        "From: a@example.com\nSubject: Fwd: eggs\n\nHi Sam,\n\n> Fried Eggs\n> 2 eggs\n>\n"
        "> Beat the\n> eggs.\n>\n> Fry them.\n\nLove,\nMum",
        "Fried Eggs!\nServes 2\n\n2 eggs\n\nBeat the eggs.\nFry them. Serves 2.",
        "Fried Eggs\n\n✅ 2 eggs\n\n👉 Beat the eggs.\n👉 Fry them.\nDid you make this recipe?",
        "# Fried Eggs\n\n- 2 eggs\n\n1. Beat the [[Egg|eggs]].[^1]\n2. Fry them.\n\n[^1]: Stir.",
    ],
)
def test_what_surrounds_a_recipe_is_no_step(piped, text):
    (recipe,) = piped(text)
    assert (recipe.title.rstrip("!"), recipe.ingredients) == ("Fried Eggs", ("2 eggs",))
    assert recipe.steps == ("Beat the eggs.", "Fry them.")


@pytest.mark.parametrize(
    "steps",
    [
        "1. Beat the eggs.2. Fry them.",
        "Step 1: Beat the eggs. Step 2: Fry them.",
        "Beat the eggs.\\nFry them.",
        ["For the eggs", "Beat the eggs.", ".2. Fry them."],
    ],
)
def test_steps_that_a_site_ran_together(piped, steps):
    (recipe,) = piped(json.dumps({"@type": "Recipe", "recipeInstructions": steps}))
    assert recipe.steps == ("Beat the eggs.", "Fry them.")


@pytest.mark.parametrize("step", ["Go on as in Step 2: Fry them.", "Stir. Makes 1.5 litres."])
def test_a_number_in_a_sentence_cuts_nothing(piped, step):
    assert piped(step)[0].steps == (step,)
