import pytest

from pyrecipe.text import read
from tests.text.formats.helpers import contents


@pytest.mark.parametrize(
    ("text", "steps", "ingredients"),
    [
        ("Add @onion{1}(diced) to a #pan.", ["Add onion to a pan."], ["1 onion, diced"]),
        ("Add @./sauces/Pesto{=2%tbsp}.", ["Add Pesto."], ["2 tbsp Pesto"]),
        ("Add @?dill. Stir the @&dill{}.", ["Add dill. Stir the dill."], ["dill"]),
        ("Add @salt. Rest ~{1-2%hours}.", ["Add salt. Rest 1-2 hours."], ["salt"]),
        (">> serves: 2\nRest ~5 minutes.\\\nServe.", ["Rest ~5 minutes.", "Serve."], []),
        ("= Dough\nKnead.\n[- not\n\nyet -]\n\n> A long\nnote.", ["Knead."], []),
    ],
)
def test_cooklang(write, text, steps, ingredients):
    (found,) = read(write("Soup.cook", text))
    assert (found.title, [*found.steps], [*found.ingredients]) == ("Soup", steps, ingredients)


def test_cooklang_names_may_have_punctuation(write):
    [(_, ingredients, steps)] = contents(write("a.cook", "Add @salt, fine{1%tsp} and @oil, too."))
    assert (ingredients, steps) == (("1 tsp salt, fine", "oil"), ("Add salt, fine and oil, too.",))
