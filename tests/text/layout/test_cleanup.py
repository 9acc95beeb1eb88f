"""What a source declares to be a step or an ingredient stays one, but on clear evidence."""

import pytest

from pyrecipe.text import Kind
from pyrecipe.text.layout.cleanup import declared, make_recipe


def with_steps(*steps):
    return make_recipe(declared(Kind.STEP, steps), "a:1", "a")


@pytest.mark.parametrize(
    "step",
    [
        "Bake: 20 minutes",
        "Chill: 2 hours, then slice and serve.",
        "Cook: 10 min",
        "Rest: 1 hour",
        "Makes 2 loaves; shape each and bake.",
        "Serving: ladle into bowls.",
        "Servings: divide between four plates.",
        "Portion: cut into 12 squares.",
        "To serve: sprinkle with chives.",
        "Preparation: wash the leeks.",
        "Storage: cool, then pour into jars.",
        "Note: the pan is hot. Add the oil.",
        "Important: stir all the time.",
        "Time: bake until golden.",
        "Equipment: grease a tin.",
        "Day 2: fold the dough",
        "Stir",
        "Add Parmesan",
        "Salt to taste",
        "Make a well",
        "Brown beef",
        "DO NOT BOIL",
        "350 F for an hour",
        "Cut in half",
        "Repeat",
        "Subject the meat to high heat.",
    ],
)
def test_a_declared_step_stays_one(step):
    assert step.endswith(with_steps("Beat the eggs.", step, "Fry them.").steps[-2])
    assert len(with_steps("Beat the eggs.", step, "Fry them.").steps) == 3


@pytest.mark.parametrize(
    "heading",
    [
        "Lentil Prep",
        "Simmering",
        "Sauce:",
        "FOR THE LENTILS",
        "Rinse the Lentils",
        "Make the sauce",
        "To serve",
        "The lentils",
        "Chocolate glaze",
        "Assembly",
        "Rinse",
        "COOK",
        "Day 1",
        "Stovetop method",
        "Prepare the lentils",
    ],
)
def test_a_name_among_steps_is_a_section(heading):
    recipe = with_steps("Boil water.", heading, "Rinse the lentils.", "Simmer.")
    assert (len(recipe.steps), recipe.sections) == (3, ((heading.rstrip(":"), 1),))


def test_a_numbered_name_among_numbered_steps_stays_a_step():
    assert len(with_steps("1. Boil water.", "2. Devein prawns", "3. Simmer.").steps) == 3


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("1. Heat to 375° F.2. Toss with oil.3. Roast to 200°F.4. Serve.", 4),
        ("1. Slice (thinly).2. Add 1.5 cups. 3. Bake!4. Serve", 4),
        ("1. Heat the oven to 350.2. Mix well.", 2),
        ("1) Heat the oven 2) Mix well 3) Bake", 3),
        ("Heat to 180°C.2. Mix well.3. Bake.", 3),
        ("1. Sauté the purée.2. Add the crème.3.Serve.", 3),
        ("1. Heat the oven2. Mix well3. Bake", 3),
        ("Step 1 Heat the oven. Step 2 Mix well.", 2),
        ('9. Roll to 1/4".10. Cut.11. Bake.', 3),
        ("1. Set the oven to gas mark 2. Mix well.", 1),
        ("1. Add 1.2. Stir it in.", 1),
        ("Divide by 2. Roll each into 3. Bake.", 1),
    ],
)
def test_steps_that_ran_together(text, count):
    steps = with_steps(text).steps
    assert len(steps) == count
    assert all(step[0].isalpha() and not step.startswith("Step") for step in steps)


def test_remarks_among_steps_are_kept_as_what_they_are():
    recipe = with_steps("Prep time: 5 min", "Stir. Serves 4.", "Note: it is hot.", "Advertisement")
    assert (recipe.steps, recipe.notes) == (("Stir.",), ("Note: it is hot.",))
    assert (recipe.times, recipe.yields) == (("Prep time: 5 min",), ("Serves 4.",))
    assert recipe.lines[-1].kind is Kind.FURNITURE


def test_a_colon_takes_in_things_but_not_commands():
    recipe = with_steps("Add:", "* Rice;", "* 2 eggs", "* Ham", "Do this:", "* Stir it.", "Bake.")
    assert recipe.steps == ("Add: Rice; 2 eggs; Ham", "Do this:", "Stir it.", "Bake.")


@pytest.mark.parametrize(
    ("line", "is_heading"),
    [
        *((text, True) for text in ["Sauce:", "For the sauce", "To serve", "DRESSING", "Topping"]),
        *(
            (text, True)
            for text in ["**Sauce**", "--- Cake ---", "# Cake", "[Cake]", "Ingredients"]
        ),
        *((text, True) for text in ["Plum filling", "Dry ingredients", "For frying", "THE CAKE"]),
        *((text, False) for text in ["Salt", "Soy sauce", "Puff pastry", "MSG", "Oil for frying"]),
        *((text, False) for text in ["1 tsp each of:", "To taste, salt"]),
    ],
)
def test_a_heading_among_ingredients(line, is_heading):
    recipe = make_recipe(declared(Kind.INGREDIENT, ["2 eggs", line, "1 cup milk"]), "a:1", "a")
    assert recipe.ingredients == ("2 eggs", *[line] * (not is_heading), "1 cup milk")
