"""What is particular to schema.org, web pages, tables and Cooklang."""

import json

import pytest

from pyrecipe.text import read, records


def recipe(steps, **others):
    return {"@type": "Recipe", "name": "Tea", "recipeInstructions": steps} | others


def script(text):
    return f'<script type="application/ld+json">{text}</script>'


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
    ids=["broken JSON-LD", "JSON-LD without steps", "furniture", "microdata steps", "RDFa"],
)
def test_pages_without_usable_json_ld(write, body):
    assert [(r.title, r.steps) for r in read(write("a.html", body))] == [
        ("Tea", ("Boil.", "Pour."))
    ]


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
