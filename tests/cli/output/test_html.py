import base64
import hashlib

import lxml.html

from pyrecipe.cli.output import chart, html
from tests.cli.output.helpers import MIXED, RECIPE, event, place, sentence, written


def page_of(records):
    return lxml.html.fromstring(written(html, records))


def texts(element, path):
    return [" ".join(each.text_content().split()) for each in element.xpath(path)]


def long_recipe(steps):
    touched = [{f"food {n}": [], "salt": ["temperature:hot"]} for n in range(steps)]
    return [sentence("Go.", ingredients=now, **place(n, n)) for n, now in enumerate(touched, 1)]


def test_the_page_marks_the_text_and_lists_the_changes():
    page = page_of(RECIPE)
    assert texts(page, "//p[@class='text']") == [record["text"] for record in RECIPE]
    assert [(mark.get("class"), mark.text) for mark in page.xpath("//main//mark")] == [
        ("action", "Melt"),
        ("food", "the butter"),
        ("tool", "a pan"),
        ("negated", "stir"),
        ("action", "Chill"),
    ]
    assert texts(page, "//ul/li") == [
        "melt the butter a pan hot in pan",
        "do not stir",
        "chill (butter, milk) cold",
    ]


def test_the_page_loads_nothing_and_keeps_text_as_text():
    page = page_of(MIXED)
    assert not page.xpath("//script | //link | //*[@src or @style]")
    assert {href[1:] for href in page.xpath("//@href")} <= set(page.xpath("//symbol/@id"))
    assert "<script>alert(1)</script>" in texts(page, "//h2")[-1]
    digest = base64.b64encode(hashlib.sha256(page.findtext(".//style").encode()).digest()).decode()
    policy = page.xpath("string(//meta[@http-equiv='Content-Security-Policy']/@content)")
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
    assert written(html, MIXED).isascii()


def test_the_chart_follows_each_ingredient():
    page = page_of(RECIPE)
    assert texts(page, "//thead//th") == ["Ingredient", "melt 1", "2", "chill 3", "In the end"]
    assert texts(page, "//tfoot//td") == ["pan", "", "", ""]
    butter, milk = page.xpath("//tbody/tr")
    assert butter.xpath(".//@title") == ["hot, in pan", "cold"]
    assert butter.xpath("td/@class")[:3] == [
        "line to-hot",
        "line from-hot to-hot",
        "line from-hot to-cold",
    ]
    assert (milk[0].text, milk[1].get("colspan")) == ("milk", "2")
    assert texts(page, "//figcaption/p/span") == ["heated", "cooled", "hot", "cold"]


def test_cooking_twice_is_drawn_twice():
    cooked = {"cookedness:cooked": []}
    fry = sentence("Fry.", event("fry", [0, 3], changes=cooked, ingredients=["egg"]))
    records = [record | {"ingredients": {"egg": list(cooked)}} for record in (fry, fry, RECIPE[2])]
    (panel,) = chart.panels([chart.Step("", [record]) for record in records])
    assert [cell.symbols for cell in panel.rows["egg"]] == [["cooked"], ["cooked"], ["used"]]


def test_a_recipe_in_one_paragraph_is_charted_by_sentence():
    page = page_of([record | {"step": 1} for record in RECIPE])
    assert texts(page, "//thead//b") == ["1.1", "1.2", "1.3", "1.4"]


def test_a_long_recipe_gets_panels_that_carry_the_states_on():
    panels = page_of(long_recipe(40)).xpath("//table")
    assert len(panels) == 4
    for row in (row for panel in panels for row in panel.xpath("tbody/tr")):
        assert sum(int(cell.get("colspan", 1)) for cell in row) == 12
    assert texts(panels[3], "tbody/tr/th")[:2] == ["salt", "food 30"]
    assert panels[3].xpath("tbody/tr/td/@class")[0] == "line from-hot to-hot"


def test_the_page_grows_in_proportion_to_the_recipe():
    assert len(html.render(long_recipe(600))) < 10.5 * len(html.render(long_recipe(60)))
