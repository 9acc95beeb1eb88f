import base64
import hashlib
import io
import re

import lxml.html
import pytest

from pyrecipe.cli.output import html
from tests.cli.output.helpers import (
    FRENCH,
    MIXED,
    PIE,
    PROTOCOL,
    RECIPE,
    flow,
    foods,
    place,
    sentence,
    written,
)


def page_of(records, **options):
    return lxml.html.fromstring(written(html, records, **options))


def texts(element, path):
    return [" ".join(each.text_content().split()) for each in element.xpath(path)]


def titled(title, records=RECIPE):
    return [record | {"title": title} for record in records]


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
    assert texts(page, "//main//ul/li") == [
        "melt the butter a pan hot in pan",
        "do not stir",
        "chill cold",
    ]
    assert page.xpath("//main//b/@title") == ["butter", "butter, milk"]


def test_the_page_loads_nothing_and_keeps_text_as_text():
    page = page_of(MIXED)
    assert not page.xpath("//script | //link | //*[@src or @style]")
    ids = page.xpath("//@id")
    assert len(ids) == len(set(ids))
    assert set(page.xpath("//@href")) <= {f"#{each}" for each in ids}
    for path in ("//h2", "//nav//bdi"):
        assert "<script>alert(1)</script>" in texts(page, path)[-1]
    digest = base64.b64encode(hashlib.sha256(page.findtext(".//style").encode()).digest()).decode()
    policy = page.xpath("string(//meta[@http-equiv='Content-Security-Policy']/@content)")
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
    assert written(html, MIXED).isascii()


def test_the_timeline_has_what_enters_and_when_and_says_its_lines_in_words():
    page = page_of(PIE)
    assert texts(page, "//main//ul/li") == [
        "preheat 200 C",
        "knead flour water new branch",
        "rest 30 minutes",
        "do not cover",
        "stew plums new branch 20 minutes",
        "fill after rest (step 3), stew (step 5)",
        "bake after preheat (step 1), fill (step 6) 45 minutes until golden",
        "dust optional 5 minutes",
    ]
    assert len(page.xpath("//main//circle")) == 7
    bars = [(bar.get("x"), bar.get("width")) for bar in page.xpath("//main//rect")]
    assert bars == [("0.0%", "40.0%"), ("0.0%", "26.7%"), ("40.0%", "60.0%")]
    assert "1 h 15 min of stated times" in texts(page, "//header")[0]


def test_an_edge_that_has_no_lane_is_written_out():
    page = page_of(flow(*[("chop", [])] * 7, ("mix", list(range(7)))))
    first, joined = texts(page, "//*[@class='link']")
    assert (first, joined.count("chop")) == ("new branch", 7)


def test_the_ending_has_each_ingredients_last_states_and_the_unused():
    page = page_of([*RECIPE[:-1], RECIPE[-1] | {"unused": foods("salt", "butter")}])
    assert texts(page, "//dt | //dd") == [
        *("butter, milk", "cold"),
        *("salt, more butter", "listed, but found in no step"),
    ]
    assert not page_of([sentence("Enjoy.", **place(1, 1))]).xpath("//h3")


@pytest.mark.parametrize(
    ("records", "title", "contents"),
    [
        (RECIPE, "White sauce", []),
        (titled("</title>"), "</title>", []),
        (titled(""), "sauce.md", []),
        (RECIPE + titled("Pie", PIE), "White sauce and more", ["White sauce", "Pie"]),
        ([], "No sentences", []),
        ([FRENCH, FRENCH], "Sentences", []),
        ([PROTOCOL, PROTOCOL | {"source": "lysis.txt:2: item 9"}], "lysis.txt", []),
        ([PROTOCOL, PROTOCOL, *RECIPE], "lysis.txt", ["lysis.txt", "White sauce"]),
    ],
)
def test_the_tab_has_a_title_and_several_parts_have_contents(records, title, contents):
    page = page_of(records)
    assert page.findtext(".//title") == title
    assert texts(page, "//nav//li") == contents
    for link in page.xpath("//nav//li/a"):
        assert texts(page.get_element_by_id(link.get("href")[1:]), ".//h2") == texts(link, "bdi")


def test_recipes_are_written_as_they_come_and_long_contents_wait_on_disk(monkeypatch):
    monkeypatch.setattr(html, "_CONTENTS_IN_MEMORY", 100)
    writer = html.Writer(stream := io.StringIO())
    titles = [f"Crêpe {number}" for number in range(101)]
    for title in titles:
        writer.write([html.render(titled(title, RECIPE[:1]))])
    assert stream.getvalue().count("<h2") == 101
    writer.close()
    page = lxml.html.fromstring(stream.getvalue())
    assert texts(page, "//nav//li") == titles
    assert texts(page, "//details[not(@open)]/summary") == ["101 recipes"]


def test_entities_are_labelled_in_the_text_and_the_page_has_nothing_of_cooking():
    page = page_of([PROTOCOL], entities_only=True)
    marks = [(mark.text, mark.get("data-type")) for mark in page.xpath("//mark")]
    assert marks == [("5 ml", "Amount"), ("buffer", "Reagent")]
    assert not re.search(r"(?i)cook|food|ingredient", page.body.text_content())


def test_an_entity_that_overlaps_another_is_listed_under_the_text():
    outer = {"span": [4, 18], "type": "Portion"}
    page = page_of([PROTOCOL | {"entities": [*PROTOCOL["entities"], outer]}], entities_only=True)
    labelled = [(each.tag, each.get("data-type")) for each in page.xpath("//*[@data-type]")]
    assert labelled == [("mark", "Amount"), ("mark", "Reagent"), ("span", "Portion")]


def test_the_page_grows_in_proportion_to_the_recipe():
    def size(steps):
        recipe = flow(*[("chop", [])] * steps, *(("add", [number]) for number in range(steps)))
        return len(html.render(recipe)[0].markup)

    assert size(600) < 11 * size(60)
