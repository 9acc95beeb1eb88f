import pytest

from pyrecipe.errors import DoubtfulReading
from pyrecipe.text import read


@pytest.mark.parametrize(
    "text",
    [
        'text,actions,states,recipe\n"Melt, then stir.","melt, stir",temperature:hot,1\nWait.,,,1',
        'Sentence\tActions\tStates\tRecipe\nMelt, then stir.\t["melt", "stir"]\t'
        "temperature:hot\t1\nWait.\t[]\t[]\t1",
        "sep=;\nrecipe;text;actions;states\n1;Melt, then stir.;melt|stir;['temperature:hot']\n"
        "1;Wait.",
    ],
)
def test_labelled_sentences_in_a_table(write, piped, text):
    for found in read(write("a.csv", text)), piped(text):
        assert [(s.text, s.actions, s.states, s.recipe) for s in found] == [
            ("Melt, then stir.", ("melt", "stir"), ("temperature:hot",), "1"),
            ("Wait.", (), (), "1"),
        ]


def test_a_missing_column_of_labels_is_unknown(write):
    (found,) = read(write("a.csv", 'text,actions,action spans\nStir.,stir,"[[0, 4]]"'))
    assert (found.states, found.action_spans, found.place) == (None, ((0, 4),), "a.csv:2")


@pytest.mark.parametrize(
    ("rows", "steps"),
    [
        ('Tea,"[""Boil.""]"\nTea,"[""Pour.""]"', [("Boil.",), ("Pour.",)]),
        ('Tea,"Boil.\nPour."\nTea,"Cut.\nFry."', [("Boil.", "Pour."), ("Cut.", "Fry.")]),
        ("Tea,Boil.\nTea,Pour.\ntitle,steps\nBun,Cut.\nTotal,", [("Boil.", "Pour."), ("Cut.",)]),
        ('Tea,"c(""Boil."", ""Pour."")"\nBun,Cut. | Fry.', [("Boil.", "Pour."), ("Cut.", "Fry.")]),
    ],
)
def test_which_rows_make_one_recipe(write, rows, steps):
    assert [r.steps for r in read(write("a.csv", f"title,steps\n{rows}"))] == steps


def test_ingredients_in_one_cell_keep_their_own_commas(write):
    items = ("1 onion, finely chopped", "1,5 l stock", "herbs (dill, mint)", "salt, to taste")
    (found,) = read(write("a.csv", f"ingredients;method\n{', '.join(items)};Boil."))
    assert found.ingredients == items


def found_in(write, text):
    return [(r.title, r.steps) for r in read(write("a.csv", text))]


TEA = [("Tea", ("Boil the water.", "Pour it."))]
CELL = '"Boil the water.\nPour it."'


@pytest.mark.parametrize(
    "above",
    [
        "Cooking instructions,,\n,,",
        "Directions\nKeep these in the kitchen.",
        "Method,(draft)",
        "Recipe,Instructions\n",
        "Text\nSteps\n\n",
        '"Recipes, with\nInstructions",,',
    ],
)
def test_a_title_above_the_header_is_no_header(write, above):
    assert found_in(write, f"{above}\nTitle,Ingredients,Directions\nTea,tea,{CELL}") == TEA


def test_a_title_above_a_header_with_one_known_name(write):
    text = f"Instructions,\nDrink,Directions\nTea,{CELL}\nMethod,Stir it."
    assert found_in(write, text) == [("", ("Boil the water.", "Pour it.", "Stir it."))]


def test_tables_one_below_another(write):
    text = f"Title,Steps\nTea,{CELL}\n\nMethod,Cuisine,Dish\nToast it.,Welsh,Rarebit"
    assert found_in(write, text) == [*TEA, ("Rarebit", ("Toast it.",))]
    assert found_in(write, text.replace("Title", "Drink"))[0] == ("", TEA[0][1])


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("Method,Steps", f"Boil,{CELL}"),
        ("Steps,Method", f"{CELL},Slow cooker"),
        ("Steps,Method", f"2,{CELL}"),
        ("Directions,Procedure", f",{CELL}"),
        ("Instructions,Preparation", f"{CELL},10 mins."),
        ("Preparation,Method", "Boil the water.,Pour it."),
        ("Instructions,Steps", f"{CELL},\"['Boil the water.', 'Pour it.']\""),
        ("Method,Step 1,Step 2,Step 3", "Boil,Boil the water.,Pour it.,"),
        ("Method,Directions", f"Cook on the stove top,{CELL}"),
        ("Ingredients,Cooking method,What now", f"tea,Boil,{CELL}"),
        ("Steps", "\"[{'text': 'Boil the water.'}, {'text': 'Pour it.'}]\""),
        ("Ingredients,", f"tea,{CELL}"),
        ("Method,Text", f"Boil,{CELL}"),
        ("Steps,Description", f"2,{CELL}"),
        ("Description,Steps", f"A good way to start the day.,{CELL}"),
        ("State,Directions", f"Assam,{CELL}"),
        ("State,Ingredients,Text", f"TX,tea,{CELL}"),
        ("Action,Directions", f"Approved,{CELL}"),
        ("Photo,Notes,Directions", f"{'A' * 2_000_000},{'so ' * 50_000},{CELL}"),
    ],
    ids=lambda value: value[:30],
)
def test_the_steps_are_in_the_columns_that_hold_them(write, names, cells):
    assert found_in(write, f"Name,{names}\nTea,{cells}") == TEA


def test_steps_far_down_in_a_column_of_single_words_are_kept(write):
    text = "Name,Method,Steps\n" + "".join(f"Bun {n},Bake,Bake it.\n" for n in range(300))
    assert found_in(write, f"{text}Tea,{CELL},")[-1:] == TEA


@pytest.mark.parametrize(
    "text",
    [
        "Recipe,Step,Action\nTea,1,Boil the water.\nTea,2,Pour it.",
        "Recipe,Action\nTea,Boil the water.\nTea,Pour it.",
        "Recipe,Step,Details\nTea,Step 1,Boil the water.\n,Step 2,Pour it.",
        "Recipe,Step No.,Instruction\nTea,2,Pour it.\nTea,1,Boil the water.",
        "Recipe,Step,Text\nTea,1.0,Boil the water.\nTea,2.0,Pour it.",
        "Recipe,Step,Description\nTea,Heat,Boil the water.\nTea,Serve,Pour it.",
        "Recipe,Step\nTea,Boil the water.\nTEA.,Pour it.",
        "Recipe,Ingredient,Instruction\nTea,water,Boil the water.\nTea,tea,Pour it.",
        f"Recipe,Ingredient,Directions\nTea,water,{CELL}\nTea,tea,{CELL}",
        "Recipe,Part,Step,Method\nTea,Pot,1,Boil the water.\nTea,Cup,1,Pour it.",
    ],
)
def test_a_recipe_in_several_rows(write, text):
    assert found_in(write, text) == TEA


@pytest.mark.parametrize(
    "text",
    [
        'Title,Ingredients,Directions\nTea,"tea, milk",Boil. Pour.\nTea,"mint, ice",Chop. Pour.',
        "Title,Ingredients,Directions\nTea,tea,Boil. Pour.\nTea,mint,Chop. Pour.",
        "Title,Method\nTea,Boil. Pour.\nTea,Chop. Pour.",
        "Title,Step,Method\nTea,1,Boil.\nTea,2,Pour.\nTea,1,Chop.\nTea,2,Pour.",
    ],
)
def test_two_recipes_with_one_title(write, text):
    found = [" ".join(steps) for _, steps in found_in(write, text)]
    assert found == ["Boil. Pour.", "Chop. Pour."]


@pytest.mark.parametrize(
    "text",
    [
        "Recipe,Step,Instruction,Action\nTea,1,Boil the water.,boil",
        "Recipe,Step,Action\nTea,Boil the water.,boil",
        "Recipe,Instruction,State\nTea,Boil the water.,temperature:hot",
        "Recipe,Instruction,States\nTea,Boil the water.,hot",
        "Instruction,State\nBoil the water.,hot",
        "Recipe,Text,State\nTea,Boil the water.,hot",
    ],
)
def test_columns_that_do_hold_labels(write, text):
    (found,) = read(write("a.csv", text))
    assert (found.text, len(found.actions or found.states)) == ("Boil the water.", 1)


def test_notes_yield_and_times_stay_on_the_recipe(write):
    text = (
        "Name,Serves,Prep time,Method,Qty,Unit,Ingredient,Step,Instruction,Notes\n"
        "Tea,2,5 min,Stove,1,l,water,1,Boil the water.,Soft water is best.\n"
        "Tea,2,5 min,Stove,2,tsp,tea,2,Pour it.,"
    )
    (found,) = read(write("a.csv", text))
    assert (found.yields, found.times) == (("2",), ("Prep time: 5 min",))
    assert found.notes == ("Method: Stove", "Soft water is best.")
    assert found.ingredients == ("1 l water", "2 tsp tea")


def test_steps_that_were_typed_under_notes_are_read_with_a_doubt(write):
    with pytest.warns(DoubtfulReading, match=r"^a\.csv:2: the steps are blank"):
        found = found_in(
            write, "Title,Steps,Notes\nTea,,Boil the water.\nBun,Cut it.,Bake it first."
        )
    assert found == [("Tea", ("Boil the water.",)), ("Bun", ("Cut it.",))]
