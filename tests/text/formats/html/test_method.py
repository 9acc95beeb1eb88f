"""Pages without schema.org data."""

import pytest

from pyrecipe.errors import DoubtfulReading
from pyrecipe.text import read
from tests.text.formats.helpers import contents
from tests.text.formats.html.pages import (
    INGREDIENTS,
    LIST,
    METHOD,
    OL,
    PUDDING,
    STEPS,
    TITLE,
    TOP,
    A,
    B,
    C,
    tags,
)

pytestmark = pytest.mark.filterwarnings("error")

H = f"{TOP}<h2>Method</h2>"
STORY = "<p>My grandmother made this every Sunday, and we all hated it until we had left home.</p>"
PAGES = {
    "no heading": f"{TITLE}<ul>{tags('li', INGREDIENTS)}</ul>{OL}",
    "paragraphs": TOP + tags("p"),
    "named": f"{TOP}<p>Photo by Ann</p><div class=recipe-directions>{tags('div')}</div>",
    "how to": f"{TOP}<h2>Top Tips</h2><p>Use whole milk.</p><h2>How to Make Rice Pudding</h2>{OL}",
    "let's": f"{TOP}<h2>Let's get cooking!</h2>{tags('p')}",
    "heading in a div": f"{TOP}<div><div><span>Directions</span></div></div><div>{OL}</div>",
    "table": f"{H}<table>" + "".join(f"<tr><td>{n}<td>{s}" for n, s in enumerate(STEPS, 1)),
    "step headings": H + "".join(f"<h2>Step {n}</h2><p>{s}" for n, s in enumerate(STEPS, 1)),
    "step titles": f"{H}<h3>Wash</h3><p>{A}<h3>Cook the rice</h3><p>{B}<p>{C}",
    "steps as headings": H + tags("h3"),
    "steps in bold": H + "".join(f"<p><b>{step}</b>" for step in STEPS),
    "definitions": f"{H}<dl>" + "".join(f"<dt>Step {n}<dd>{s}" for n, s in enumerate(STEPS, 1)),
    "numbers in spans": H + "".join(f"<p><i>{n}</i><i>{s}</i>" for n, s in enumerate(STEPS, 1)),
    "numbers in divs": H + "".join(f"<div><p>{n}<p>{s}</div>" for n, s in enumerate(STEPS, 1)),
    "phantom before": f"{TITLE}<h3>Method</h3><p>Stovetop<h3>Cuisine</h3><p>Thai{LIST}{METHOD}",
    "preparation time": f"{TITLE}<dl><dt>Preparation<dd>10 mins</dl>{LIST}{METHOD}",
    "contents": f"{TITLE}<ol><li><a href=#i>Ingredients</a><li><a href=#m>Method</a></ol>"
    + LIST
    + METHOD,
    "teaser before": f"{TITLE}{STORY}<p>Serve it cold in summer.{LIST}{METHOD}",
    "method first": TITLE + METHOD + LIST,
    "related after": f"{TOP}{METHOD}<h2>Related</h2><ul><li><a href=a>Bake a pie</a></ul>",
    "comments": f"{TOP}{METHOD}<h2>3 comments</h2><ol><li>Add more sugar and stir it well.</ol>",
    "tips after": f"{TOP}{METHOD}<h3>Storage tips</h3><ol><li>Freeze it in a tub.</ol>",
    "rating after": f"{TOP}<div>{METHOD}<div class=x><p>Tap the stars to rate it!</div></div>",
    "warning between": f"{H}<ol><li>{A}</ol>{STORY}<ol start=2><li>{B}<li>{C}</ol>",
    "tip between": f"{H}<ol><li>{A}<h4>Tip</h4><p>Basmati is too dry.<li>{B}<li>{C}</ol>",
    "note between": f"{H}<p>1. {A}<h3>Note</h3><p>Basmati is too dry.<p>2. {B}<p>3. {C}",
    "warning in a box": f"{H}<p>{A}</p><div><h2>Warning</h2><p>It is hot.</div><p>{B}<p>{C}",
    "tip in bold": f"{H}<p>{A}<p><b>Tip</b><p>Basmati is too dry.<p>{B}<p>{C}",
    "list goes on": f"{H}<ol><li>{A}</ol><h2>Notes</h2><p>It is hot.<ol start=2><li>{B}<li>{C}",
    "wrapped": f"{H}<p>{A}<br>Simmer it in the<br>milk for 30 minutes.<br>{C}",
    "one step at a time": f"{H}<p>{A}<p hidden>{B}<p hidden>{C}",
    "steps as captions": H + "".join(f"<figure><figcaption>{s}</figure>" for s in STEPS),
    "parts with their lists": f"{TITLE}<h2>Base</h2><ul>{tags('li', INGREDIENTS[:2])}</ul><p>{A}"
    f"<p>{B}<h2>Topping</h2><ul><li>{INGREDIENTS[2]}</ul><p>{C}",
    "parts": f"{H}<p>{A}<p>{B}<h2>Topping</h2><p>{C}",
    "two headings": f"{H}<h3>Preparation</h3><p>{A}<h3>Cooking</h3><p>{B}<p>{C}",
    "last paragraph": f"{H}<ol><li>{A}<li>{B}</ol><p>{C}<p>Thanks for reading!",
    "twice": f"{TOP}<div class=phone>{METHOD}</div><div class=desk>{METHOD}</div>",
    "twice under one heading": H + OL + OL,
    "printed again": f"<div>{TOP}{METHOD}</div><div id=print>{TOP}{METHOD}</div>",
    "closed tab": f"{TOP}<div role=tabpanel hidden>{METHOD}</div>",
    "in a wrapper named sidebar": f"<div class=sidebar>{TOP}{METHOD}</div>",
    "nav never closed": f"<nav><a href=/>Home</a><div>{TOP}{METHOD}",
    "misnested": f"<nav><ul><li><div><a>Home</li></ul></nav><b><p>{TOP}</b>{METHOD}",
    "after the end": f"{TOP}</body></html>{METHOD}",
    "deeper than a browser goes": f"{TOP}{METHOD}" + "<div>" * 3_000,
    "advert": f"{H}<ol><li>{A}<div class=ad-slot>Order a pan.</div><li>{B}<li>{C}</ol>",
    "hidden by style": f"{H}<ol><li>{A}<li style='DISPLAY : none'>Buy our pan.<li>{B}<li>{C}</ol>",
    "hidden by class": f"{H}<ol><li><span class=sr-only>Step one of 3</span>{A}<li>{B}<li>{C}</ol>",
    "hidden by a sheet": f"<style>.x,#y{{display:none}}</style>{H}<p>{A}<p class=x>Buy our pan."
    f"<p>{B}<p>{C}",
    "hidden only in print": f"<style>@media print{{.x{{display:none}}}}</style>{H}<p>{A}"
    f"<p class=x>{B}<p>{C}",
    "hidden only on phones": f"{H}<p>{A}<p class='d-none d-md-block'>{B}<p>{C}",
    "footnotes": f"{H}<p>{A}<sup>1</sup><p>{B}<sup><a href=#n>[2]</a></sup><p>{C}",
}


@pytest.mark.parametrize("case", PAGES)
def test_the_method_is_found(write, case):
    assert contents(write("a.html", PAGES[case])) == [PUDDING]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("1<sup>1</sup>/<sub>2</sub>", "1 1/2"),
        ("1<sup>1</sup>&frasl;<sub>2</sub>", "1 1/2"),
        ("1<span class=frac><sup>3</sup>/<sub>4</sub></span>", "1 3/4"),
        ("1<small>1/2</small>", "1 1/2"),
        ("1<sup>1/2</sup>", "1 1/2"),
        ("<sup>1</sup>/<sub>2</sub>", "1/2"),
        ("<b>1</b><b>2</b>", "12"),
        ("<del>3</del> 2", "2"),
    ],
)
def test_amounts_read_as_they_look(write, markup, text):
    page = f"<h2>Ingredients</h2><p>{markup} cups rice<h2>Method</h2><p>Boil {markup} cups."
    (recipe,) = read(write("a.html", page))
    assert (recipe.ingredients, recipe.steps) == ((f"{text} cups rice",), (f"Boil {text} cups.",))


def test_the_rest_of_the_recipe_is_kept(write):
    page = (
        f"<nav>Home</nav>{TITLE}<p>Serves 4<p>Total time: 35 minutes{LIST}<h2>Method</h2><p>{A}"
        f"<h3>To finish</h3><p>{B}\n<p>{C}<h2>Notes</h2><p>It is good cold."
    )
    (recipe,) = read(write("a.html", page))
    assert (recipe.yields, recipe.times) == (("Serves 4",), ("Total time: 35 minutes",))
    assert (recipe.sections, recipe.notes) == ((("To finish", 1),), ("It is good cold.",))
    assert recipe.lines[0][:2] == ("furniture", "Home")
    assert [line.line for line in recipe.lines if line.kind == "step"] == [1, 1, 2]


def test_a_step_keeps_the_list_after_its_colon(write):
    page = f"{H}<ol><li>{A}<li>Stir in:<ul><li>2 tbsp sugar<li>nutmeg</ul></ol>"
    assert read(write("a.html", page))[0].steps == (A, "Stir in: 2 tbsp sugar; nutmeg")


def test_a_hidden_line_that_reads_as_a_step_is_doubted(write):
    page = f"{H}<ol><li>{A}\n<li hidden>{B}<li>{C}</ol>"
    with pytest.warns(DoubtfulReading, match="a.html:2: this hidden line reads as a step"):
        assert read(write("a.html", page))[0].steps == (A, C)


@pytest.mark.parametrize("wrapper", ["", "<article>"])
def test_a_page_may_show_several_recipes(write, wrapper):
    tea = "<h1>Tea</h1><h2>Ingredients</h2><ul><li>1 tea bag</ul>"
    tea += "<h2>Method</h2><ol><li>Steep it.</ol>"
    page = f"{wrapper}{TOP}{METHOD}{wrapper.replace('<', '</')}{wrapper}{tea}"
    assert contents(write("a.html", page)) == [PUDDING, ("Tea", ("1 tea bag",), ("Steep it.",))]


@pytest.mark.parametrize("tag", ["li", "p"])
def test_a_long_method_is_read_whole(write, tag):
    steps = tuple(f"Stir pot {number}." for number in range(3_000))
    assert contents(write("a.html", f"{H}<ol>{tags(tag, steps)}")) == [(*PUDDING[:2], steps)]


@pytest.mark.parametrize("tag", ["li", "p"])
def test_a_method_in_another_language(write, tag):
    steps = ("Den Reis waschen.", "Mit der Milch 30 Minuten kochen.", "Mit Zucker servieren.")
    page = "<h1>Milchreis</h1><h2>Zutaten</h2><p>100 g Reis<h2>Zubereitung</h2><ol>"
    page += tags(tag, steps)
    assert contents(write("a.html", page)) == [("Milchreis", ("100 g Reis",), steps)]
