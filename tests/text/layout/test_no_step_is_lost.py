"""What stands between, before and after the steps neither hides one nor becomes one."""

import pytest

from pyrecipe.text import Kind, read, split_sentences

pytestmark = pytest.mark.filterwarnings("error")

STEPS = ["Beat the eggs.", "Heat the oil.", "Pour in the batter.", "Fry for 3 minutes."]
HEADS = {
    "headed.txt": "Fritters\n\nIngredients\n2 eggs\n\nDirections\n",
    "plain.txt": "Fritters\n\n2 eggs\n\n",
    "title.txt": "Fritters\n\n",
    "headed.md": "# Fritters\n\n## Ingredients\n- 2 eggs\n\n## Directions\n",
    "plain.md": "# Fritters\n\n- 2 eggs\n\n---\n\n",
}


def sentences(recipe):
    return [text for step in recipe.steps for text in split_sentences(step)]


def check_remark_between_steps(write, name, remark, marker, between):
    steps = [marker.format(number) + step for number, step in enumerate(STEPS, 1)]
    text = HEADS[name] + "\n\n".join([between.join(steps[:2]), remark, between.join(steps[2:])])
    for each in {text, text.replace(f"\n\n{remark}\n\n", f"\n{remark}\n")}:
        if each == text or (name.endswith(".txt") and between == "\n"):
            (recipe,) = read(write(name, each))
            assert sentences(recipe) == STEPS, each
            assert "hot" in " ".join(recipe.notes).lower(), each


@pytest.mark.parametrize("name", HEADS)
@pytest.mark.parametrize(
    "remark",
    [
        "Warning: the oil is very hot.",
        "CAUTION! HOT OIL.",
        "Important: do not let it get too hot.",
        "⚠️ Careful: it is hot",
        "Chef's note: a hot pan helps.",
        "Tip - use a hot pan.",
        "NB the oil is hot.",
        "(Note: it will be hot.)",
        "Safety tip: keep children away from the hot oil.",
        "Warning\nThe oil is very hot.",
        "Note:\nThe oil is hot.\nIt may spit.",
        "TIP\nUse a hot pan.",
        "Tips:\n* Keep it hot.\n* Use a lid.",
    ],
)
def test_a_remark_between_steps(write, name, remark):
    for marker in "", "{}. ", "Step {}: ", "- ":
        for between in "\n", "\n\n":
            if not (marker == "- " and remark.startswith("Tips")):
                check_remark_between_steps(write, name, remark, marker, between)


@pytest.mark.parametrize("name", ["headed.md", "plain.md"])
@pytest.mark.parametrize(
    "remark",
    [
        "> **Warning:** the oil is hot.",
        "> The oil is very hot.",
        "> [!WARNING]\n> Stir gently, as the oil is hot.",
        '!!! tip "Heat"\n    Use a hot pan.',
        ":::note\nThe oil is hot.\n:::",
        "**Warning**\n\nThe oil is hot.",
        "**Note: the oil is hot**",
        "### Warning\n\nThe oil is hot.",
        "## Note\n\nThe oil is hot.",
        "*Tip: use a hot pan.*",
    ],
)
def test_markdowns_remarks_between_steps(write, name, remark):
    for marker in "", "{}. ", "- ":
        check_remark_between_steps(write, name, remark, marker, "\n\n")


@pytest.mark.parametrize("name", ["headed.txt", "headed.md", "plain.md"])
@pytest.mark.parametrize(
    "last",
    [
        "Let rest for ten minutes.",
        "Leave to cool before you cut it.",
        "Allow it to stand overnight.",
        "Put them on a warm plate.",
        "When they are done, lift them out.",
        "They burn fast. Turn them often.",
        "Take them out and keep them warm.",
        "Serve hot",
        "Serving: pile onto plates.",
        "To finish, dust with sugar.",
        "Repeat with the rest of the batter.",
        "Bring to the table at once.",
        "You can now drain them on paper.",
        "Keep warm until needed.",
        "Chill: 2 hours",
    ],
)
def test_a_last_paragraph_that_gives_work_is_a_step(write, name, last):
    (recipe,) = read(write(name, f"{HEADS[name]}1. Beat the eggs.\n2. Fry them.\n\n{last}\n"))
    assert recipe.steps[2:] == (last,)


@pytest.mark.parametrize(
    "last",
    [
        "Enjoy!",
        "I hope you like it.",
        "Let me know how it went.",
        "These are my son's favourite.",
        "Check out my other recipes.",
        "Notes\n\n1. Use cold eggs.\n2. Add chilli if you like.\n3. Freeze them flat.",
        "Note:\nFreeze any that are left.\nReheat them in the oven.",
        "Variations\n- Add cheese.\n- Stir in some herbs.",
    ],
)
def test_a_closing_remark_is_a_note(write, last):
    text = f"{HEADS['headed.txt']}1. Beat the eggs.\n2. Fry them.\n\n{last}\n"
    (recipe,) = read(write("a.txt", text))
    assert len(recipe.steps) == 2
    assert last.endswith(recipe.notes[-1])


@pytest.mark.parametrize(
    "heading",
    ["Frosting", "Whipped cream", "The Topping", "Assembly", "Next day", "Serving"],
)
@pytest.mark.parametrize("style", ["## {}", "### {}", "**{}**", "{}", "{}:"])
def test_a_part_after_the_directions(write, heading, style):
    text = f"{HEADS['headed.md']}1. Beat the eggs.\n2. Bake.\n\n{style.format(heading)}\n\n"
    (recipe,) = read(write("a.md", text + "Whip the cream.\n\nSpread it on the cake.\n"))
    assert sentences(recipe) == [
        "Beat the eggs.",
        "Bake.",
        "Whip the cream.",
        "Spread it on the cake.",
    ]
    assert recipe.sections == ((heading, 2),)


@pytest.mark.parametrize(
    "step",
    [
        "**Preheat the oven to 350 F**",
        "**Do not open the door**",
        "**Stir constantly**",
        "**Let it rest**",
        "__Grease a tin__",
        "**Never leave the pan alone!**",
        "**Meanwhile, boil the kettle**",
        "### Bake for 20 minutes",
        "### Fold in the flour.",
        "**2. Sift the flour**",
    ],
)
def test_a_step_set_as_a_heading(write, step):
    text = f"{HEADS['headed.md']}\nBeat the eggs.\n\n{step}\n\nFry them.\n\nServe.\n"
    (recipe,) = read(write("a.md", text))
    assert recipe.steps == (
        "Beat the eggs.",
        step.strip("*_#2 ").lstrip(". "),
        "Fry them.",
        "Serve.",
    )


def two_parts(style, title, first, second, last):
    return style.format(title, first, "Mix the flour and butter.", second, last)


MARKDOWN = "# {}\n\n## {}\n\n- 200 g flour\n\n{}\n\n## {}\n\n- 2 eggs\n\n{}\n"
SECTIONED = (
    "# {}\n## {}\n### Ingredients\n- 200 g flour\n### Method\n1. {}\n"
    "## {}\n### Ingredients\n- 2 eggs\n### Method\n1. {}\n"
)
BOLD = "# {}\n\n**{}**\n\n- 200 g flour\n\n{}\n\n**{}**\n\n- 2 eggs\n\n{}\n"
PLAIN = "{}\n\n{}\n200 g flour\n\n{}\n\n{}\n2 eggs\n\n{}\n"


@pytest.mark.parametrize("style", [MARKDOWN, SECTIONED, BOLD])
@pytest.mark.parametrize(
    ("title", "first", "second", "last"),
    [
        ("Plum tart", "Pastry", "Filling", "Beat the eggs."),
        ("Carrot Cake", "Cake", "Cream cheese frosting", "Beat the eggs."),
        ("Spaghetti and meatballs", "Meatballs", "Spaghetti", "Beat the eggs."),
        ("Eggs Benedict", "Muffins", "Hollandaise", "Spoon it over the muffins."),
        ("Baozi", "Dough", "Pork", "Beat the eggs."),
        ("Tiramisu", "Ladyfingers", "Mascarpone layer", "Beat the eggs."),
        ("Fish pie", "Mash", "White sauce", "Beat the eggs."),
        ("Ramen", "Noodles", "Broth", "Beat the eggs."),
    ],
)
def test_parts_stay_one_recipe(write, style, title, first, second, last):
    (recipe,) = read(write("a.md", two_parts(style, title, first, second, last)))
    assert (recipe.title, recipe.ingredients) == (title, ("200 g flour", "2 eggs"))
    assert (len(recipe.steps), recipe.sections) == (2, ((first, 0), (second, 1)))


@pytest.mark.parametrize(
    ("first", "second"),
    [("Pastry", "Filling"), ("BASE", "TOPPING"), ("Dough", "Tomato sauce"), ("Cake", "Icing")],
)
def test_parts_in_plain_text(write, first, second):
    (recipe,) = read(write("a.txt", two_parts(PLAIN, "Plum Tart", first, second, "Beat well.")))
    assert (recipe.title, recipe.sections) == ("Plum Tart", ((first, 0), (second, 1)))


@pytest.mark.parametrize("style", [MARKDOWN, SECTIONED])
@pytest.mark.parametrize(
    ("title", "first", "second"),
    [
        ("Family recipes", "Shortbread", "Omelette"),
        ("Basics", "Pastry", "Custard"),
        ("Sauces", "White sauce", "Egg sauce"),
        ("Breads", "Focaccia", "Brioche"),
        ("Christmas", "Mince pie", "Egg salad"),
        ("Week 12", "Shortbread", "Omelette"),
    ],
)
def test_a_collection_stays_several(write, style, title, first, second):
    found = read(write("a.md", two_parts(style, title, first, second, "Beat the eggs.")))
    assert [recipe.title for recipe in found] == [first, second]
    assert found[0].lines[0][:2] == (Kind.FURNITURE, title)


def test_parts_within_a_collection(write):
    tart = two_parts(MARKDOWN, "Tart", "Pastry", "Filling", "Beat the eggs.").replace("# ", "## ")
    found = read(write("a.md", f"# Book\n\n{tart}\n## Tea\n\n- 1 bag\n\nBoil the water.\n"))
    assert [(recipe.title, len(recipe.steps)) for recipe in found] == [("Tart", 2), ("Tea", 1)]


@pytest.mark.parametrize(
    "amount",
    [
        "(12 pieces)",
        "(makes 12)",
        "[serves 4]",
        "(4-6 people)",
        "For 4 people",
        "(about 20 cookies)",
        "Yield: one loaf",
        "(1 loaf)",
        "(for 2)",
        "12 servings",
        "Makes a dozen",
    ],
)
def test_a_yield_under_a_title(write, amount):
    one = "{}\n" + amount + "\n\n2 dl oats\n1 dl honey\n\nMix everything. Bake for 25 minutes.\n\n"
    found = read(write("a.txt", one.format("Oat bars") + one.format("Flapjacks")))
    assert [(r.title, r.yields, len(r.ingredients), len(r.steps)) for r in found] == [
        ("Oat bars", (amount,), 2, 1),
        ("Flapjacks", (amount,), 2, 1),
    ]


@pytest.mark.parametrize("name", HEADS)
@pytest.mark.parametrize(
    "opener",
    [
        "Whisk together:",
        "Add:",
        "In a large bowl, combine the following:",
        "To the pan add:",
        "Then stir in:",
        "Top with:",
        "Sift:",
        "Cream together:",
        "For the sauce, blend:",
        "Season with:",
    ],
)
@pytest.mark.parametrize("bullet", ["- ", ""])
def test_a_step_keeps_the_list_after_its_colon(write, name, opener, bullet):
    text = f"Heat the pan.\n\n{opener}\n{bullet}1 cup milk\n{bullet}salt\n\nStir well.\n"
    (recipe,) = read(write(name, HEADS[name] + text))
    assert recipe.steps == ("Heat the pan.", f"{opener} 1 cup milk; salt", "Stir well.")
    assert ("salt" in recipe.ingredients) is not name.startswith("headed")


def test_notes_yields_and_times_stay_on_the_recipe(piped):
    (recipe,) = piped(
        "Pie\nBy Sam Cook\nServes 2\nPrep time: 5 min\n\n"
        "This is the pie that we\nhave on Sundays.\n\n"
        "2 eggs\n\nEquipment\nA whisk\n\nMethod\nBeat the eggs.\nNote: it is hot. Add the oil.\n"
        "Bake: 20 minutes\nServe."
    )
    assert recipe.steps == ("Beat the eggs.", "Add the oil.", "Bake: 20 minutes", "Serve.")
    assert recipe.notes == (
        "This is the pie that we have on Sundays.",
        "A whisk",
        "Note: it is hot.",
    )
    assert (recipe.yields, recipe.times) == (("Serves 2",), ("Prep time: 5 min",))
    assert [line.line for line in recipe.lines] == [
        1,
        2,
        3,
        4,
        6,
        9,
        11,
        12,
        14,
        15,
        16,
        16,
        17,
        18,
    ]


def test_text_outside_the_recipes_is_accounted_for(piped):
    tea = "# Tea\n\n- 1 bag\n\nBoil the water.\n\n"
    first, second = piped(f"{tea}# Shopping\n\n- 2 eggs\n\n{tea}# Market\n\n- 1 lemon\n")
    assert first.steps == second.steps == ("Boil the water.",)
    texts = [line.text for line in first.lines + second.lines]
    assert len(texts) == 10
    assert [line.kind for line in second.lines[-2:]] == [Kind.FURNITURE] * 2


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (
            "Soup\n\nSoak the beans overnight.\n\nIngredients\n2 leeks\n\nMethod\nBoil it all.",
            "<stdin>:3: 'Soak the beans overnight.' was not read as a step",
        ),
        (
            "Soup\n\n2 leeks\n\nChop the leeks.\n\nTips\n\nUse big ones.\n\nBoil them well.",
            "<stdin>:11: 'Boil them well.' was not read as a step",
        ),
        (
            "# Soup\n\n- 2 leeks\n\nChop them.\n\n```sh\nBoil them well.\n```\n\nServe.",
            "<stdin>:8: 'Boil them well.' was not read as a step: it is fenced as code",
        ),
        (
            two_parts(MARKDOWN, "Sunday", "Farls", "Eggah", "Beat the eggs."),
            "<stdin>:1: 'Sunday' was read as one dish in parts",
        ),
    ],
)
def test_a_doubt_names_its_place(piped, text, doubt):
    with pytest.warns(UserWarning, match=f"^{doubt}") as doubts:
        piped(text)
    assert len(doubts) == 1


def test_a_title_that_ends_like_a_part_starts_a_recipe(piped):
    one = "{}\n\n2 limes\n\nSqueeze the limes.\n\n"
    found = piped(one.format("Lime Pie") + one.format("Seafood Marinade"))
    assert [recipe.title for recipe in found] == ["Lime Pie", "Seafood Marinade"]


def test_an_ingredient_may_read_as_a_command(piped):
    last = "Add cheese, salt and pepper to your liking"
    (recipe,) = piped(f"Mash\nIngredients\n2 carrots\n{last}\n\nMethod\nBoil them.\nMash them.")
    assert recipe.ingredients == ("2 carrots", last)
