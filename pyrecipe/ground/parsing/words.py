"""The word classes, prepositions and idioms that the parser goes by."""

from functools import cache
from pathlib import Path

from pyrecipe.ground.world.kinds import kinds
from pyrecipe.text.english.morphology import singular
from pyrecipe.text.english.negation_cues import REASSURING
from pyrecipe.text.english.word_lists import WordLists, word_set

_LISTS = WordLists(Path(__file__).with_suffix(".toml"))

MAX_WORDS = 100  # in one clause

EVERY = word_set("all every each both everything anything")
OTHER = word_set("another other else remaining rest")
DETERMINERS = EVERY | word_set(
    "a an the some any this that these those my your our his her its their another several "
    "either same said enough more few many lots"
)
PRONOUNS = word_set("it them they this that these those there one ones some both itself")
PLURAL_PRONOUNS = word_set("them they these those ones both all everything each")
PEOPLE = _LISTS["people"]
OBJECT_STARTS = DETERMINERS | PRONOUNS | PEOPLE
_NUMERALS = "one two three four five six seven eight nine ten"
NUMBERS = {word: number for number, word in enumerate(_NUMERALS.split(), 1)}
JOINERS = word_set(", and or but then & / nor plus")
COPULAS = word_set("is are isn't aren't was were be been gets becomes it's they're there's")
HAVING = word_set("has have contains contain holds")
AUXILIARIES = COPULAS | HAVING | word_set("will can should must may does do doesn't needs")
ADVERBS = word_set(
    "again also always first just next now then well please meanwhile finally lastly afterwards "
    "afterward already still too together second third possibly maybe only back twice "
    "halfway kindly simply etc ok okay hey hi dave robot thanks thank later very really"
)
LEAD_INS = _LISTS["lead_ins"]
PARTICLES = word_set("up down out away off on over in of")
BRANCHING = word_set("if unless")
TEMPORAL = word_set("when once after until till til before while")
ALTERNATIVES = word_set("else otherwise")
TIME_UNITS = _LISTS["time_units"]
ABSTRACT = TIME_UNITS | _LISTS["abstract_nouns"]
MEASURES = _LISTS["measures"]
OPPOSITES = {"on": "off", "open": "closed", "empty": "full"}
OPPOSITES |= {b: a for a, b in OPPOSITES.items()} | {"shut": "open", "running": "off"}
COLOURS = _LISTS["colours"]
STATES = _LISTS["states"]
OUT_OF_USE = _LISTS["out_of_use"]
WEAK_VERBS = _LISTS["weak_verbs"]
FETCHING_VERBS = _LISTS["fetching_verbs"]
REASSURING_VERBS = REASSURING | {"hurry", "rush"}  # they forbid nothing after "don't"

PREPOSITIONS = _LISTS.phrases("prepositions") | {(",",): "and"}
IDIOMS = _LISTS.phrases("idioms") | {("if", "not", ","): "otherwise"}
LINK_WORDS = frozenset(phrase[0] for phrase in PREPOSITIONS if len(phrase) == 1)
DESTINATIONS = word_set("in into on onto to")


def is_adverb(word: str) -> bool:
    return word in ADVERBS or (word.endswith("ly") and word not in ("jelly", "apply", "telly"))


def is_number(word: str) -> bool:
    return word in NUMBERS or word[:1].isdigit()


def is_noun(word: str) -> bool:
    """Whether a word is part of the name of a bundled kind of thing."""
    return singular(word) in _nouns()


@cache
def _nouns() -> frozenset[str]:
    things = (kind for kind in kinds().values() if "portion" not in kind.lineage)
    names = (words for kind in things for words in kind.words + kind.hints)
    return frozenset(word for words in names for word in words) - LINK_WORDS - PARTICLES | {"water"}
