"""The parser's word classes, prepositions and idioms, built on those in `text.english`."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from rapidfuzz.distance import OSA

from pyrecipe.ground.world.kinds import Words, kinds
from pyrecipe.text.english import word_classes as classes
from pyrecipe.text.english.morphology import singular
from pyrecipe.text.english.negation_cues import NEGATIVE_WORDS, REASSURING
from pyrecipe.text.english.word_lists import WordLists, word_set

_LISTS = WordLists(Path(__file__).with_suffix(".toml"))

_SHORTEST_SWAP, _SHORTEST_TYPO = 3, 6  # letters
MAX_WORDS = 100  # in one clause
STATEMENT, REPORT = NO_ORDER = ("it is not an instruction", "it is a report, not an order")
NO_REMEDY = "it does not say what to do"

EVERY = word_set("all every each both everything anything")
OTHER = word_set("another other else remaining rest")
DETERMINERS = (
    classes.DETERMINERS | EVERY | word_set("that either same said enough more few many lots")
)
PLURAL_PRONOUNS = word_set("them they these those ones both all everything each")
PEOPLE = _LISTS["people"]
HOUSEHOLD = _LISTS["household"]
PERSONS = PEOPLE | word_set("i i'm i've we we're he she someone somebody you you're you've")
OBJECT_STARTS = DETERMINERS | classes.PRONOUNS | PEOPLE
_NUMERALS = "one two three four five six seven eight nine ten"
NUMBERS = {word: number for number, word in enumerate(_NUMERALS.split(), 1)}
ORDINALS = {"first": 1, "second": 2, "third": 3}
JOINERS = classes.COORDINATORS | classes.DISJUNCTIONS | word_set(", then / plus")
COPULAS = classes.COPULAS | word_set("isn't aren't gets becomes")
HAVING = word_set("has have contains contain holds")
AUXILIARIES = classes.AUXILIARIES | COPULAS | HAVING | word_set("doesn't needs")
SUBJECT_ENDS = AUXILIARIES | NEGATIVE_WORDS | {"broken"}
LEAD_INS = classes.MODALS | _LISTS["lead_ins"]
FILLERS = _LISTS["fillers"]
BRANCHING = word_set("if unless")
TEMPORAL = word_set("when once after until till til before while")
TAGS = word_set("would will could can won't")  # "..., would you?"
ALTERNATIVES = word_set("else otherwise")
TIME_UNITS = _LISTS["time_units"]
ABSTRACT = TIME_UNITS | _LISTS["abstract_nouns"]
MEASURES = _LISTS["measures"]
PAIRED = _LISTS["paired"]
PIECES = _LISTS["pieces"]
OPPOSITES = {"on": "off", "open": "closed", "empty": "full"}
OPPOSITES |= {b: a for a, b in OPPOSITES.items()} | {"shut": "open", "running": "off"}
COLOURS = _LISTS["colours"]
ADJECTIVES = _LISTS["adjectives"]
STATE_OF_WORD = _LISTS.group_of("state_words")
QUALITIES = COLOURS | ADJECTIVES | {*STATE_OF_WORD}
OPPOSITE_STATES = {"hot": "cold", "cold": "hot", "clean": "dirty", "dirty": "clean"}
STATES = _LISTS["states"]
REGIONS = _LISTS["regions"]
OUT_OF_USE = _LISTS["out_of_use"]
DISMISSIVE = _LISTS["dismissive"]
WEAK_VERBS = _LISTS["weak_verbs"]
FETCHING_VERBS = _LISTS["fetching_verbs"]
PLACING_VERBS = _LISTS["placing_verbs"]
SENDING_VERBS = _LISTS["sending_verbs"]
TREATING_VERBS = _LISTS["treating_verbs"]
LIGHT_VERBS = _LISTS["light_verbs"]
UNFOLLOWABLE = _LISTS["unfollowable"]
PACKAGING = _LISTS["packaging"]
REASSURING_VERBS = REASSURING | {"hurry", "rush"}  # they forbid nothing after "don't"

PREPOSITIONS = _LISTS.phrases("prepositions") | {(",",): "and"}
IDIOMS = _LISTS.phrases("idioms") | {("if", "not", ","): "otherwise", ("as", "well", "as"): "and"}
OPENINGS = _LISTS.phrases("openings")
PREDICATES = _LISTS.phrases("predicates")
REQUESTS = _LISTS.phrases("requests")
CORRECTIONS = _LISTS.phrases("corrections") | {("no", ","): "opening", ("wait", ","): "opening"}
LINK_WORDS = frozenset(phrase[0] for phrase in PREPOSITIONS if len(phrase) == 1)
DESTINATIONS = classes.GOAL_PREPOSITIONS - {"inside"}  # `PREPOSITIONS` reads that as "into"


def is_filler(word: str) -> bool:
    """Whether a word is an adverb, or another that adds nothing to an instruction."""
    return word in FILLERS or (classes.is_adverb(word) and not is_noun(word))


def respelt(word: str, known: Collection[str]) -> str:
    """Returns the known word that a slip of the keys made `word` of, or else `word`.

    One wrong letter makes another word of a short one, as "cake" is of "coke", so there only a
    letter that is doubled, out of place or left out counts.
    """
    if word in known or len(word) < _SHORTEST_SWAP:
        return word
    close = (other for other in known if OSA.distance(word, other, score_cutoff=1) <= 1)
    slips = (
        other
        for other in close
        if max(len(other), len(word)) >= _SHORTEST_TYPO
        or {*other} == {*word}
        or (len(other) > len(word) > _SHORTEST_SWAP and other[0] == word[0])
    )
    return min(slips, default=word)


def is_number(word: str) -> bool:
    return word in NUMBERS or word[:1].isdigit()


def is_plural(word: str) -> bool:
    return singular(word) != word


def is_content(word: str) -> bool:
    is_empty = is_filler(word) or word in JOINERS or word in LEAD_INS or is_number(word)
    return any(map(str.isalpha, word)) and not is_empty and word not in ("step", "the")


def is_noun(word: str) -> bool:
    """Whether a word is part of the name of a bundled kind of thing."""
    return singular(word) in _nouns()


def kinds_called(words: Words) -> frozenset[str]:
    """Returns the bundled kinds that a phrase in the singular names, with those above them."""
    return _lineages().get(words, frozenset())


@cache
def _lineages() -> dict[Words, frozenset[str]]:
    found: dict[Words, frozenset[str]] = {}
    for kind in kinds().values():
        found |= {words: kind.lineage.union(found.get(words, ())) for words in kind.words}
    return found


@cache
def _nouns() -> frozenset[str]:
    things = (kind for kind in kinds().values() if "portion" not in kind.lineage)
    names = (words for kind in things for words in kind.words + kind.hints)
    return frozenset(word for words in names for word in words) - LINK_WORDS - classes.PARTICLES | {
        "water"
    }
