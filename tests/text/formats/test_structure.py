"""References, aliases, amounts and nesting, as each format's specification has them."""

import json

import pytest

from pyrecipe.errors import InputError
from pyrecipe.text import read

TEA = ("Tea", ("2 cups water",), ("Boil water.", "Pour."))
RECIPE = {"@type": "Recipe", "name": "Tea", "supply": ["2 cups water"], "step": TEA[2]}
CUPS = {"@type": "QuantitativeValue", "value": 2, "unitText": "cups"}
SUPPLY = {"@type": "HowToSupply", "name": "water", "description": "Soft is best"}
GRAPHS = {
    "supply": [RECIPE | {"supply": SUPPLY | {"requiredQuantity": CUPS}}],
    "set": [RECIPE | {"step": {"@set": TEA[2]}}],
    "aliases": [
        RECIPE | {"step": [{"id": "a"}, {"type": "HowToTip", "text": "Take care."}, "Pour."]},
        {"id": "a", "text": "Boil water."},
    ],
    "merged": [
        RECIPE | {"@id": "r", "step": "Boil water."},
        {"@id": "r", "name": "Tea", "supply": "2 cups water", "step": "Pour."},
    ],
    "reused id": [RECIPE | {"step": [{"@id": "a", "text": text} for text in TEA[2]]}],
    "position": [
        RECIPE | {"step": [{"@id": "b"}, {"@id": "a"}]},
        {"@id": "a", "text": "Boil water.", "position": 0},
        {"@id": "b", "text": "Pour.", "position": 1},
    ],
}
TOP = "<div itemscope itemtype=Recipe itemref='a a b none' id=b><h1 itemprop=name>Tea</h1>"
WATER = "<p itemprop=recipeIngredient>2 cups water</p>"
PAGES = {
    "parts": f"{TOP}<p itemprop=recipeIngredient itemscope itemtype=PropertyValue>"
    "<data itemprop=value value=2>two</data><i itemprop=unitText>cups</i><i itemprop=name>water</i>"
    "<p itemprop=step itemscope><b itemprop=position>2</b> Pour."
    "<p itemprop=step itemscope><meta itemprop=position content=1>Boil water.",
    "itemref": f"<p id=a itemprop=step>Boil water.</p>{TOP}{WATER}<p itemprop=step>Pour.",
    "cycle": f"{TOP}{WATER}<p itemprop=step>Boil water.</div>"
    "<p id=a itemprop=step itemscope itemref='a b'>Pour.",
    "nested": f"{TOP}<p itemprop=step>Boil <b itemprop=recipeIngredient content='2 cups water'>"
    "water</b>.<p itemprop=step>Pour.",
    "in a step": f"{TOP}<p itemprop=step itemscope>Boil <b itemprop=recipeIngredient "
    "content='2 cups water'>water</b>.<p itemprop=step>Pour.",
}


def contents(name):
    return [(recipe.title, recipe.ingredients, recipe.steps) for recipe in read(name)]


@pytest.mark.parametrize("case", GRAPHS)
def test_json_ld(write, case):
    text = json.dumps({"@context": "https://schema.org", "@graph": GRAPHS[case]})
    assert contents(write("a.json", text)) == [TEA]


def test_plain_json_has_no_aliases(write):
    entry = {"id": "1", "type": "drink", "title": "Tea", "directions": ["Pour."]}
    entries = [entry, entry | {"directions": ["Stir."]}]
    assert len(read(write("a.json", json.dumps({"recipes": entries})))) == 2


@pytest.mark.parametrize("case", PAGES)
def test_microdata(write, case):
    assert contents(write("a.html", PAGES[case])) == [TEA]


def test_multiplying_itemrefs_are_refused(write):
    level = "<div id={0}>" + "<p itemprop=step itemscope itemref={1}></p>" * 2 + "</div>"
    page = "".join(level.format(n, n + 1) for n in range(30))
    with pytest.raises(InputError, match="repeat too much"):
        read(write("a.html", page))


def test_cooklang_names_may_have_punctuation(write):
    [(_, ingredients, steps)] = contents(write("a.cook", "Add @salt, fine{1%tsp} and @oil, too."))
    assert (ingredients, steps) == (("1 tsp salt, fine", "oil"), ("Add salt, fine and oil, too.",))


@pytest.mark.parametrize(("names", "titles"), [("AB", ["A", "B"]), ("A", ["My recipes"])])
def test_a_collections_name_is_no_title(write, names, titles):
    text = "".join(f"## {name}\n- 1 slice bread\n\nToast the bread.\n\n" for name in names)
    assert [recipe.title for recipe in read(write("a.md", f"# My recipes\n{text}"))] == titles
