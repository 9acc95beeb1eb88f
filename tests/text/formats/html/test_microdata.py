import pytest

from pyrecipe.errors import InputError
from pyrecipe.text import read
from tests.text.formats.helpers import TEA, contents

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


@pytest.mark.parametrize("case", PAGES)
def test_microdata(write, case):
    assert contents(write("a.html", PAGES[case])) == [TEA]


def test_multiplying_itemrefs_are_refused(write):
    level = "<div id={0}>" + "<p itemprop=step itemscope itemref={1}></p>" * 2 + "</div>"
    page = "".join(level.format(n, n + 1) for n in range(30))
    with pytest.raises(InputError, match="repeat too much"):
        read(write("a.html", page))
