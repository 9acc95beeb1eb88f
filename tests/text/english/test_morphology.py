"""The cases are model-labelled."""

import pytest

from pyrecipe.text.english.morphology import (
    gerund_stems,
    is_base_form,
    is_gerund,
    singular,
    verb_of_gerund,
)

PLURALS = """
    cups:cup tvs:tv peas:pea tortillas:tortilla avocados:avocado kiwis:kiwi menus:menu
    tomatoes:tomato potatoes:potato mangoes:mango shoes:shoe sloes:sloe
    knives:knife penknives:penknife leaves:leaf loaves:loaf meatloaves:meatloaf halves:half
    shelves:shelf bookshelves:bookshelf olives:olive cloves:clove chives:chive endives:endive
    sieves:sieve stoves:stove microwaves:microwave gloves:glove preserves:preserve
    berries:berry anchovies:anchovy patties:patty fries:fry pies:pie ties:tie cookies:cookie
    brownies:brownie veggies:veggie movies:movie chilies:chili chillies:chilli chilis:chili
    dishes:dish radishes:radish peaches:peach sandwiches:sandwich quiches:quiche brioches:brioche
    glasses:glass mousses:mousse boxes:box cheeses:cheese vases:vase glazes:glaze
    octopuses:octopus thermoses:thermos feet:foot geese:goose mice:mouse cacti:cactus
    baker's:baker
"""
UNCHANGED = """
    molasses couscous hummus asparagus citrus octopus watercress bass glass haggis coulis gas series
    this is as has us s rice
"""


@pytest.mark.parametrize(("plural", "expected"), [pair.split(":") for pair in PLURALS.split()])
def test_singular(plural, expected):
    assert singular(plural) == expected
    assert singular(expected) == expected


@pytest.mark.parametrize("word", [*UNCHANGED.split(), ""])
def test_a_word_that_is_no_plural_stays(word):
    assert singular(word) == word


@pytest.mark.parametrize(
    ("word", "verb"),
    [
        ("opening", "open"),
        ("using", "use"),
        ("stirring", "stir"),
        ("filling", "fill"),
        ("scraping", "scrape"),
        ("scrapping", "scrap"),
        ("setting", "set"),
        ("seating", ""),
        ("open", ""),
        ("ring", ""),
        ("ing", ""),
    ],
)
def test_verb_of_gerund(word, verb):
    verbs = {"open", "use", "stir", "fill", "scrape", "scrap", "set", "sea"}
    assert verb_of_gerund(word, verbs) == verb
    assert not verb or verb in gerund_stems(word)


def test_not_every_word_in_ing_is_a_gerund():
    words = ["frying", "bring", "string", "thing", "anything", "bringing", "smoothing", "fry"]
    assert list(filter(is_gerund, words)) == ["frying", "bringing", "smoothing"]


def test_another_spelling_is_a_base_form_if_it_has_forms_of_its_own():
    lemmas = dict.fromkeys(["saute", "sautes", "sauteed", "sautee", "sautees"], "saute")
    assert [word for word in lemmas if is_base_form(word, lemmas)] == ["saute", "sautee"]
