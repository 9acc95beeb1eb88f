"""English function words, by class. `word_classes.toml` says what each class is."""

from pathlib import Path

from pyrecipe.text.english.word_lists import WordLists, word_set

_LISTS = WordLists(Path(__file__).with_suffix(".toml"))

DETERMINERS = _LISTS["determiners"]
PRONOUNS = _LISTS["pronouns"]
SUBJECT_PRONOUNS = _LISTS["subject_pronouns"]
GOAL_PREPOSITIONS = _LISTS["goal_prepositions"]
OTHER_PREPOSITIONS = _LISTS["other_prepositions"]
PARTICLES = _LISTS["particles"]
COORDINATORS = _LISTS["coordinators"]
DISJUNCTIONS = _LISTS["disjunctions"]
CONDITIONALS = _LISTS["conditionals"]
SUBORDINATORS = _LISTS["subordinators"]
COPULAS = _LISTS["copulas"]
MODALS = _LISTS["modals"]
AUXILIARIES = MODALS | _LISTS["auxiliaries"]
ADVERBS = _LISTS["adverbs"]
STOPS = word_set(". ! ? ; :")

_NOT_ADVERBS = _LISTS["not_adverbs"]


def is_adverb(word: str) -> bool:
    return word in ADVERBS or (word.endswith("ly") and word not in _NOT_ADVERBS)
