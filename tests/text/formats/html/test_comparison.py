"""Pages that give their recipe in more than one way."""

import pytest

from pyrecipe.errors import DoubtfulReading
from pyrecipe.text import read
from tests.text.formats.helpers import contents
from tests.text.formats.html.pages import (
    METHOD,
    OL,
    PUDDING,
    STEPS,
    TOP,
    A,
    B,
    C,
    data,
    item,
    script,
    tags,
)

pytestmark = pytest.mark.filterwarnings("error")

SHOWN = TOP + METHOD
MARKED = tags("p", attributes="itemprop=recipeInstructions")
STEP = "itemprop=recipeInstructions itemscope itemtype=//schema.org/HowToStep"
PAGES = {
    "first step only": data(A) + SHOWN,
    "last step only": data([C]) + SHOWN,
    "without the last": data([A, B]) + SHOWN,
    "without the middle": data([A, C]) + SHOWN,
    "cut short": data(f"{A} Simmer it in the mi...") + SHOWN,
    "teaser": data("The creamiest pudding you will ever taste!") + SHOWN,
    "pointer": data("See the full recipe on our site.") + SHOWN,
    "placeholders": data(["Step 1", "Step 2", "Step 3"]) + SHOWN,
    "stub over paragraphs": data(A) + TOP + tags("p"),
    "stub over microdata": data(A) + item(MARKED),
    "microdata stub": item(f"<h2>Method</h2><ol><li itemprop=recipeInstructions>{A}<li>{B}<li>{C}"),
    "microdata stub under JSON-LD": data() + item(f"<p itemprop=recipeInstructions>{A}"),
    "page stub": f"{data()}{TOP}<h2>Method</h2><p>{A}<p>Subscribe to see the rest.",
    "theme and plug-in": data(A, name="Rice Pudding Recipe") + data(),
    "plug-in and theme": data() + data("A family favourite.", recipeIngredient=[]),
    "the same in one string": data() + data(" ".join(STEPS)),
    "list twice": data(STEPS * 2),
    "markup twice": item(MARKED * 2),
    "markup twice, once numbered": item(f"{MARKED}<div itemprop=recipeInstructions>{METHOD}</div>"),
    "markup twice, once as text": item(f"{MARKED}<p itemprop=recipeInstructions>{' '.join(STEPS)}"),
    "markup thrice": item(MARKED * 3),
    "item twice": item(MARKED) * 2,
    "markup in markup": item(f"<div itemprop=recipeInstructions>{MARKED}</div>"),
    "names beside text": item(
        "".join(f"<div {STEP}><h3 itemprop=name>Go</h3>{s}</div>" for s in STEPS)
    ),
    "names as text": item("".join(f"<div {STEP}><p itemprop=name>{s}</p></div>" for s in STEPS)),
    "hidden in markup": item(f"<ol itemprop=step><li>{A}<li hidden>Buy a pan.<li>{B}<li>{C}</ol>"),
    "heading in markup": item(f"<div itemprop=recipeInstructions><h3>Cook it</h3>{OL}</div>"),
    "trailing comma": data().replace('."]', '.",]'),
    "comments": data().replace('"name"', '/* by a plug-in */ // 2.0\n"name"'),
    "single quotes": data().replace('"name": "Rice pudding"', "name: 'Rice pudding'"),
    "bad escape": data(description="X").replace("X", r"Nan\'s"),
    "two objects": data().replace(">{", '>{"@type": "WebSite"}\n{'),
    "no ingredients": data(recipeIngredient=[]) + SHOWN,
    "ingredients as steps": data(PUDDING[1]) + SHOWN,
    "each step twice": item(tags("p", sorted(STEPS * 2), "itemprop=step")),
    "hidden copy": item(f"<div hidden itemprop=recipeInstructions>{A}</div>{MARKED}"),
    "hidden advert": item(f"{MARKED}<p hidden itemprop=recipeInstructions>Buy our pan."),
    "escaped quotes": script(data()[35:-9].replace('"', "&quot;")),
    "steps in another script": data([{"@id": "#a"}, B, C])
    + script(f'{{"@id": "#a", "@type": "HowToStep", "text": "{A}"}}'),
}


@pytest.mark.parametrize("case", PAGES)
def test_the_whole_method_is_read_once(write, case):
    ((title, *rest),) = contents(write("a.html", PAGES[case]))
    assert (title.lower().removesuffix(" recipe"), *rest) == ("rice pudding", *PUDDING[1:])


def test_a_long_list_that_was_cut_is_completed_from_the_page(write):
    steps = (*STEPS, "Butter a dish and pour it all in.", "Bake until a brown skin has formed.")
    page = f"{data(steps[:4])}{TOP}<h2>Method</h2><ol>{tags('li', steps)}</ol>"
    assert read(write("a.html", page))[0].steps == steps


def test_steps_that_are_meant_twice_stay(write):
    steps = (A, "Roll it out.", "Fold it.", "Roll it out.", "Fold it.")
    assert read(write("a.html", data(steps)))[0].steps == steps


def test_the_story_does_not_replace_the_data(write):
    steps = (*STEPS, "Butter a dish and pour it all in.", "Bake until a brown skin has formed.")
    story = tags("p", ["Whisk some cream until it is stiff, and fold it in once all is cold."] * 9)
    page = f"{data(steps)}{TOP}<h2>Directions</h2>{story}<hr><h2>Card</h2>{tags('div', steps)}"
    assert read(write("a.html", page))[0].steps == steps


@pytest.mark.parametrize(
    ("page", "doubt"),
    [
        (data(["Steep the bag in hot water."], name="Tea") + data() + SHOWN, "'Tea' is not shown"),
        (data(["Lavar el arroz."], name="Arroz") + data() + SHOWN, "'Arroz' is not shown"),
        (data("Boil it all up.") + SHOWN, "other steps .* those of the page were read"),
        (data() + TOP + "<h2>Method</h2><p>Whisk the cream until stiff.", "of the data were read"),
        (data().replace('"]}', '", "'), "the JSON-LD is cut off"),
        (data().replace('.", "Stir', '."\n"Stir'), "mended by guesswork"),
        (data(description="X").replace("X", 'The "best" one'), "mended by guesswork"),
        (data("Make this tonight and serve it to all the family.") + SHOWN, "of the page"),
    ],
)
def test_readings_that_disagree_are_doubted(write, page, doubt):
    with pytest.warns(DoubtfulReading, match=f"^a.html:1: .*{doubt}"):
        assert contents(write("a.html", page)) == [PUDDING]


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ("<meta charset=iso-8859-1>", "cp1252"),
        ("<meta http-equiv=Content-Type content='text/html; charset=macintosh'>", "mac-roman"),
        (f"<!--{' ' * 5_000}--><meta charset=gb18030>", "gb18030"),
        ("", "cp1252"),
        ("", "utf-8"),
        ("<meta charset=windows-1252>", "utf-8-sig"),
        ("<meta charset=utf-8>", "utf-16"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_page_is_decoded_as_a_browser_would(write, head, encoding):
    step = "Sauté at 350°F until they\u2019re soft."
    page = f"{head}<h2>Method</h2><p>{step}".encode(encoding)
    assert read(write("a.html", page))[0].steps == (step,)


def test_a_wrong_charset_is_doubted(write):
    page = "<meta charset=utf-8><h2>Method</h2><p>Sauté the leeks.".encode("cp1252")
    with pytest.warns(DoubtfulReading, match="not in the encoding that the page declares"):
        read(write("a.html", page))
