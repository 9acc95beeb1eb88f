"""Loads the tracker's word lists from kitchen_words.toml, which says what each one is."""

from pathlib import Path

from pyrecipe.text.english.word_lists import WordLists

_LISTS = WordLists(Path(__file__).with_suffix(".toml"))

COMPOUNDS = _LISTS.groups("compounds")
SYNONYMS = _LISTS.group_of("synonyms")
VESSELS = _LISTS.group_of("vessels")
CATEGORIES = _LISTS.groups("categories")
CATEGORIES |= {
    "seasoning": CATEGORIES["spice"] | CATEGORIES["herb"],
    "veggie": CATEGORIES["vegetable"],
    "noodle": CATEGORIES["pasta"],
}

ADDING = _LISTS["adding"]
MIXING = _LISTS["mixing"]
MOVING = _LISTS["moving"]
COOKING = _LISTS["cooking"]
REMOVING = _LISTS["removing"]
CUTTING = _LISTS["cutting"]
TOOL_PREPARING = _LISTS["tool_preparing"]
ADDING_TO_OBJECT = _LISTS["adding_to_object"]
WASHING = _LISTS["washing"]
STIRRING_IN = _LISTS["stirring_in"]
FRYING = _LISTS["frying"]
WARMING = _LISTS["warming"]
SHAPING = _LISTS["shaping"]
ADJUSTING = _LISTS["adjusting"]

MEASURES = _LISTS["measures"]
MODIFIERS = _LISTS["modifiers"]
NOT_MODIFIERS = _LISTS["not_modifiers"]
NAME_TERMINATORS = _LISTS["name_terminators"]
PRONOUNS = _LISTS["pronouns"]

PIECES = _LISTS["pieces"]
FORMS = PIECES | _LISTS["forms"]
PARTS = _LISTS["parts"]
EGG_PARTS = _LISTS["egg_parts"]
GENERIC_HEADS = PARTS | _LISTS["generic_heads"]
DERIVED = _LISTS["derived"]

DOUGHS = _LISTS["doughs"]
DRESSINGS = _LISTS["dressings"]
MIXTURES = _LISTS["mixtures"]
DISHES = _LISTS["dishes"]

STAPLES = _LISTS["staples"]
FATS = _LISTS["fats"]
WATERS = _LISTS["waters"]
FLAVORINGS = _LISTS["flavorings"]
FLOURS = _LISTS["flours"]
DRY = FLOURS | CATEGORIES["spice"] | _LISTS["dry"]
WET = _LISTS["wet"]

APPLIANCES = _LISTS["appliances"]

COOKING_MEDIA = FATS | WATERS | {"salt"}  # what food is cooked in
