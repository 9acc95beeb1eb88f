import json

import pytest

from pyrecipe.text import read
from tests.text.formats.helpers import recipe


def script(text):
    return f'<script type="application/ld+json">{text}</script>'


def test_a_page_gives_each_recipe_once_whatever_its_other_scripts_hold(write):
    tea, toast = json.dumps(recipe("Boil.")), json.dumps([recipe("Cut.\nFry.", name="Toast")])
    scripts = ["{oops}", tea, f"//<![CDATA[\n{tea};\n//]]>", toast.replace("\\n", "\n")]
    found = read(write("a.html", "<html></html>\n" + "\n".join(map(script, scripts))))
    assert [(r.title, r.steps, r.place) for r in found] == [
        ("Tea", ("Boil.",), "a.html:3"),
        ("Toast", ("Cut.", "Fry."), "a.html:7"),
    ]


@pytest.mark.parametrize(
    "body",
    [
        script('{"@type": "Recipe", oops}') + "<h1>Tea</h1><h2>Method</h2><p>Boil.<p>Pour.",
        script(json.dumps(recipe([]))) + "<h1>Tea</h1><h2>Method</h2>Boil.<br>Pour.",
        "<h1>Blog</h1><h2>Tea</h2><h3>Steps</h3><ol><li><p>Boil.</p><img alt='Stir.'>"
        "<div class='ad'>Buy a kettle.</div><li hidden>Wait.<li>Pour.<button>Print</button></ol>"
        "<p>Thanks for reading.</p><p>Share this recipe!</p>",
        "<div itemscope itemtype='http://schema.org/Recipe'><meta itemprop='name' content='Tea'>"
        "<div itemprop='recipeInstructions' itemscope itemtype='http://schema.org/HowToStep'>"
        "<b itemprop='name'>First</b><p itemprop='text'>Boil.</p></div>"
        "<p itemprop='recipeInstructions' itemscope itemtype='http://schema.org/HowToStep'>Pour.",
        "<div typeof='Recipe'><h1 property='name'>Tea</h1>"
        "<p property='recipeInstructions'>Boil.<p property='recipeInstructions'>Pour.",
    ],
    ids=["broken JSON-LD", "JSON-LD without steps", "boilerplate", "microdata steps", "RDFa"],
)
def test_pages_without_usable_json_ld(write, body):
    assert [(r.title, r.steps) for r in read(write("a.html", body))] == [
        ("Tea", ("Boil.", "Pour."))
    ]
