"""The four formats of `predict`, on records that are written out here."""

import base64
import csv
import hashlib
import io
import json
import re

import lxml.html
import pytest
from rich.cells import cell_len

import pyrecipe
from pyrecipe.cli.output import chart, display_text, html, jsonl, table
from pyrecipe.cli.output import csv as csv_format

FORMATS = [table, jsonl, csv_format, html]
HOSTILE = '=1+1;@x "><script>alert(1)</script> \x1b[2J\x9b\u202e\u2028\x85\r\n\ud800 é'


def event(action, span, foods=(), tools=(), changes=None, negated=False, **more):
    phrases = {"foods": list(foods), "tools": list(tools), "changes": changes or {}}
    return {"action": action, "span": span, "confidence": 1, "negated": negated} | phrases | more


def sentence(text, *events, **more):
    actions = [each["action"] for each in events if not each["negated"]]
    states = [state for each in events for state in each["changes"]]
    return {"text": text, "actions": actions, "states": states, "events": list(events)} | more


def place(step, number):
    return {"source": "sauce.md:3", "title": "White sauce", "step": step, "sentence": number}


HOT = {"temperature:hot": ["the butter"], "location:pan": ["the butter"]}
RECIPE = [
    sentence(
        "🧈 Melt the butter in a pan.",
        event("melt", [2, 6], ["the butter"], ["a pan"], HOT, ingredients=["butter"]),
        food_spans=[[7, 17]],
        tool_spans=[[21, 26]],
        ingredients={"butter": list(HOT)},
        **place(1, 1),
    ),
    sentence("Do not stir.", event("stir", [7, 11], negated=True), ingredients={}, **place(1, 2)),
    sentence("Enjoy the smell.", ingredients={}, **place(2, 3)),
    sentence(
        "Chill.",
        event("chill", [0, 5], changes={"temperature:cold": []}, ingredients=["butter", "milk"]),
        ingredients={"butter": ["temperature:cold"], "milk": ["temperature:cold"]},
        **place(3, 4),
    ),
]
FRENCH = {"text": "Faites fondre le beurre.", "actions": None, "states": None, "language": "fr"}
UNSPANNED = sentence("It crashed", event("+1, urgent", None), states=["kind:bug"], recipe="7")
EVERYWHERE = sentence(
    HOSTILE,
    event(HOSTILE, [0, 12], [HOSTILE], [HOSTILE], {HOSTILE: ["x", HOSTILE]}, ingredients=[HOSTILE]),
    event(HOSTILE, None, changes={f"location:{HOSTILE}": []}, ingredients=[f"a {HOSTILE}"]),
    event(HOSTILE, None, negated=True),
    food_spans=[[5, 8], [12, 60]],
    tool_spans=[[0, 4]],
    ingredients={HOSTILE: [HOSTILE]},
    **place(1, 1) | {"source": HOSTILE, "title": HOSTILE},
)
MIXED = [*RECIPE, FRENCH, UNSPANNED, sentence(""), FRENCH | place(1, 1), *RECIPE, EVERYWHERE]


@pytest.fixture(autouse=True)
def plain_terminal(monkeypatch):
    for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")


def written(output, records):
    return output.head() + output.render(records) + output.foot()


def rows_of(records):
    return list(csv.DictReader(io.StringIO(written(csv_format, records).removeprefix("\ufeff"))))


def page_of(records):
    return lxml.html.fromstring(written(html, records))


def texts(element, path):
    return [" ".join(each.text_content().split()) for each in element.xpath(path)]


@pytest.mark.parametrize("output", FORMATS)
def test_where_batches_end_makes_no_difference(output):
    assert output.render([]) == ""
    for cut in (4, 5, 6, 8):
        assert output.render(MIXED[:cut]) + output.render(MIXED[cut:]) == output.render(MIXED)


@pytest.mark.parametrize("output", FORMATS)
def test_nothing_can_drive_a_terminal_or_fail_to_encode(output):
    assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\u2028-\u202e\ud800]", written(output, MIXED))


@pytest.mark.parametrize("output", [table, csv_format, html])
@pytest.mark.parametrize("origin", [{}, place(1, 1)])
def test_another_language_is_shown_as_not_read(output, origin):
    assert "not read: not in English (fr)" in output.render([FRENCH | origin])


@pytest.mark.parametrize("output", [table, html])
def test_labels_that_are_no_word_of_the_text_are_shown(output):
    assert "+1, urgent" in output.render([UNSPANNED])
    assert "kind:bug" in output.render([UNSPANNED])


@pytest.mark.parametrize(
    ("bearers", "words"),
    [(["it", "oil"], "hot"), (list("abcdef"), "hot"), (["oil"], "hot (oil)")],
)
def test_a_change_says_whose_it_is_only_where_that_is_in_doubt(bearers, words):
    changes = {"temperature:hot": bearers}
    heat = event("heat", None, ["it", "oil"], changes=changes, ingredients=list("abcdef"))
    assert display_text.changes(heat) == {"temperature:hot": words}
    assert display_text.unnamed_ingredients(heat) == "a, b, c and 3 more"


def test_json_lines_give_the_records_back():
    assert list(map(json.loads, written(jsonl, MIXED).splitlines())) == MIXED


def test_a_narrow_table_puts_events_under_their_sentence():
    assert written(table, RECIPE).splitlines() == [
        "step  sentence",
        "        action        food                     tool           change",
        "─" * 80,
        "White sauce" + "sauce.md:3".rjust(69),
        "",
        "   1  🧈 Melt the butter in a pan.",
        "        melt          the butter               a pan          → hot, in pan",
        "      Do not stir.",
        "        NOT stir",
        "",
        "   2  Enjoy the smell.",
        "",
        "   3  Chill.",
        "        chill         (butter, milk)                          → cold",
        "",
    ]


def test_a_wide_table_puts_events_beside_their_sentence(monkeypatch):
    monkeypatch.setenv("COLUMNS", "160")
    line = next(line for line in table.render(RECIPE).splitlines() if "Melt" in line)
    assert cell_len(line[: line.index("melt")]) == table.head().index("action")


@pytest.mark.parametrize("width", [40, 80, 130, 160])
def test_the_table_wraps_wide_characters_and_loses_none(monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    long = sentence("豆" * 200 + " " + "q" * 300, event("cut", [0, 70], ["腐" * 50]), **place(1, 1))
    shown = written(table, [*MIXED, long | {"title": "麻" * 90}])
    assert max(map(cell_len, shown.splitlines())) == width
    assert [shown.count(character) for character in "豆q腐麻"] == [200, 300, 50, 90]


def test_colour_marks_the_words_and_changes_nothing_else(monkeypatch):
    plain = written(table, MIXED)
    monkeypatch.setenv("FORCE_COLOR", "1")
    coloured = written(table, MIXED)
    assert "🧈 \x1b[1;33mMelt\x1b[0m \x1b[32mthe butter\x1b[0m" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured).split() == plain.split()
    monkeypatch.setenv("NO_COLOR", "1")
    assert written(table, MIXED) == plain


def test_the_table_draws_in_ascii_where_it_must(monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert written(table, [*RECIPE[1:], UNSPANNED]).isascii()


def test_a_csv_row_says_what_the_sentence_does_and_where_it_is():
    melt, stir, *_ = rows_of(RECIPE)
    assert {key: cell for key, cell in melt.items() if cell} == {
        "source": "sauce.md:3",
        "recipe": "White sauce",
        "step": "1",
        "sentence": "1",
        "text": "🧈 Melt the butter in a pan.",
        "actions": "melt",
        "states": "temperature:hot; location:pan",
        "foods": "the butter",
        "tools": "a pan",
        "ingredients": "butter (temperature:hot, location:pan)",
    }
    assert (stir["actions"], stir["negated"]) == ("", "stir")


@pytest.mark.parametrize("separator", ",;")
@pytest.mark.parametrize("text", ["=A1", "+A1", "-A1", "@A1", "\t =A1", "a;=A1", "\uff1dA1"])
def test_no_cell_is_a_formula(text, separator):
    records = [EVERYWHERE, sentence(text, event(text, None), source=text, recipe=text)]
    rows = csv.reader(io.StringIO(csv_format.render(records)), delimiter=separator)
    assert not [cell for row in rows for cell in row if re.match(r"\s*[-=+@\uff1d]", cell)]


def test_the_csv_is_read_back_as_labelled_sentences(tmp_path):
    known = [*RECIPE, UNSPANNED, sentence("None", event("NA", None), event("é;", None))]
    path = tmp_path / "labels.csv"
    path.write_text(written(csv_format, [*known, FRENCH]), "utf-8")
    *sentences, unread = pyrecipe.read(path)
    assert [(s.text, list(s.actions), list(s.states), s.actions_among) for s in sentences] == [
        (record["text"], record["actions"], record["states"], None) for record in known
    ]
    assert [s.recipe for s in sentences] == ["White sauce"] * 4 + ["7", None]
    assert (unread.actions_among, unread.states_among) == ((), ())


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


def long_recipe(steps):
    touched = [{f"food {n}": [], "salt": ["temperature:hot"]} for n in range(steps)]
    return [sentence("Go.", ingredients=now, **place(n, n)) for n, now in enumerate(touched, 1)]


def test_a_long_recipe_gets_panels_that_carry_the_states_on():
    panels = page_of(long_recipe(40)).xpath("//table")
    assert len(panels) == 4
    for row in (row for panel in panels for row in panel.xpath("tbody/tr")):
        assert sum(int(cell.get("colspan", 1)) for cell in row) == 12
    assert texts(panels[3], "tbody/tr/th")[:2] == ["salt", "food 30"]
    assert panels[3].xpath("tbody/tr/td/@class")[0] == "line from-hot to-hot"


def test_the_page_grows_in_proportion_to_the_recipe():
    assert len(html.render(long_recipe(600))) < 10.5 * len(html.render(long_recipe(60)))
