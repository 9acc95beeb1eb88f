"""Loads the tracker's word lists from kitchen_words.toml, which says what each one is."""

from pathlib import Path

from pyrecipe.text.english.word_lists import WordLists

_LISTS = WordLists(Path(__file__).with_suffix(".toml"))

COMPOUNDS = _LISTS.groups("compounds")
SYNONYMS = _LISTS.group_of("synonyms")
CATEGORIES = _LISTS.groups("categories")
CATEGORIES |= {
    "seasoning": CATEGORIES["spice"] | CATEGORIES["herb"],
    **dict.fromkeys(("veggie", "veg"), CATEGORIES["vegetable"]),
    "noodle": CATEGORIES["pasta"],
}
CATEGORIES_OF = {
    food: tuple(name for name, own in CATEGORIES.items() if food in own)
    for foods in CATEGORIES.values()
    for food in foods
}

REMOVING = _LISTS["removing"] | (DRAINING := _LISTS["draining"])

MEASURES = _LISTS["measures"]
MODIFIERS = _LISTS["modifiers"]
NOT_MODIFIERS = _LISTS["not_modifiers"]
NAME_TERMINATORS = _LISTS["name_terminators"]
PRONOUNS = _LISTS["pronouns"]

FORMS = _LISTS["forms"]
PARTS = _LISTS["parts"]
EGG_PARTS = _LISTS["egg_parts"]
GENERIC_HEADS = PARTS | _LISTS["generic_heads"]
DERIVED = _LISTS["derived"]

EVERYTHING = _LISTS["everything"]
COMPONENTS = _LISTS["components"]
MIXTURES = _LISTS["mixtures"]
DISHES = _LISTS["dishes"]

STAPLES = _LISTS["staples"]
WATERS = _LISTS["waters"]
LIQUIDS = WATERS | {"liquid", "liquor"}
FLAVORINGS = _LISTS["flavorings"]
CONSISTENCIES = {
    "dry": CATEGORIES["spice"] | _LISTS["dry"],
    **dict.fromkeys(("wet", "liquid"), _LISTS["wet"]),
}
