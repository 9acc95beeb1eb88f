import pytest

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
