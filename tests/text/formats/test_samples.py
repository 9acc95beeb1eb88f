"""The readers on other people's files, where ../shared/data is present."""

import json
import re

import pytest

from pyrecipe.text import read, records, split_sentences
from pyrecipe.text.formats import cooklang
from pyrecipe.text.io.lines import Stream


def sentences(steps):
    return [text for step in steps for text in split_sentences(step)]


def test_cooklangs_canonical_cases(shared, write):
    yaml = pytest.importorskip("yaml")
    cases = yaml.safe_load((shared / "formats/cooklang/canonical.yaml").read_text("utf-8"))["tests"]
    assert len(cases) > 50
    for name, case in cases.items():
        found = list(cooklang.read(Stream(write("a.cook", case["source"]))))
        steps = [step for recipe in found for step in recipe.steps]
        expected = case["result"]["steps"]
        assert len(steps) == len(expected) or not re.search("[a-z]", case["source"]), name
        for step, parts in zip(steps, expected, strict=False):
            assert re.fullmatch(r"\s*".join(map(pattern, parts)), step), name
        names = [
            part["name"] for parts in expected for part in parts if part["type"] == "ingredient"
        ]
        listed = [line for recipe in found for line in recipe.ingredients]
        assert len(listed) == len(names), name
        assert all(map(str.endswith, listed, names)), name


def pattern(part):
    """How a part reads in a step. A timer keeps its number as it was written."""
    if part["type"] == "timer" and part["units"]:
        return rf"[\d./]+ {part['units']}"
    return re.escape(" ".join((part.get("value") or part["name"]).split()))


def test_markdown_gives_its_lists_and_nothing_above_them(shared):
    for recipe in read(shared / "formats/markdown"):
        with open(recipe.source, encoding="utf-8") as file:  # noqa: PTH123
            above, below = re.split(r"## +Directions", file.read())
        assert recipe.title in above
        assert len(recipe.ingredients) == len(re.findall(r"(?m)^ *[-*] ", above.split("## In")[1]))
        items = re.findall(r"(?m)^ *\d+\. .*[^:\n]$", below)
        assert len(items) <= len(recipe.steps) <= len(items) + 2, recipe.source


def test_schema_org_json_and_pages(shared):
    folder = shared / "formats/schema-org"
    found = read(folder / "cookbook-100.json")
    assert len(found) == 100
    assert all(recipe.title and recipe.ingredients for recipe in found)
    assert not re.search(r"</?\w+>|&#?\w+;", " ".join(s for r in found for s in r.steps))
    pages = records(sorted(folder.glob("*.html")))
    assert [len(recipe.ingredients) for recipe in pages] == [4, 8, 10]


@pytest.mark.parametrize("name", ["flavorful-green-beans", "foodista-british-treacle-tart"])
def test_a_page_without_its_schema_org_data_reads_the_same(shared, write, name):
    path = shared / f"formats/schema-org/{name}.html"
    (marked,) = read(path)
    (bare,) = read(write("a.html", re.sub(r"ld\+json|itemprop", "x", path.read_text("utf-8"))))
    assert (bare.title, sentences(bare.steps)) == (marked.title, sentences(marked.steps))


@pytest.mark.parametrize(
    ("layout", "least"),
    [
        ("{title}\n\nIngredients\n{ingredients}\n\nMethod\n{steps}", 0.99),
        ("{title}\n\n{ingredients}\n\n{steps}", 0.98),
        ("{title}\n\n{steps}", 0.99),
        ("{steps}", 0.99),
    ],
    ids=["headings", "no headings", "title", "bare"],
)
def test_real_recipes_as_plain_text(shared, piped, layout, least):
    lines = (shared / "recipes/wikibooks.jsonl").read_text("utf-8").splitlines()
    same = []
    for recipe in map(json.loads, lines[1::10]):
        parts = {key: "\n".join(recipe[key]) for key in ("ingredients", "steps")}
        found = piped(layout.format(title=recipe["title"], **parts))
        same.append([sentences(r.steps) for r in found] == [sentences(recipe["steps"])])
    print(f"{sum(same)} of {len(same)}")
    assert sum(same) / len(same) >= least
