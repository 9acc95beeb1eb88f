"""The closed classes of words that the parser goes by."""

from collections.abc import Container, Mapping, Sequence
from functools import cache

from pyrecipe.ground.world.kinds import kinds
from pyrecipe.text.english.morphology import singular
from pyrecipe.text.english.word_lists import word_set


def _phrases(table: dict[str, str]) -> dict[tuple[str, ...], str]:
    return {tuple(p.split()): key for key, phrases in table.items() for p in phrases.split(",")}


MAX_WORDS = 100  # in one clause

EVERY = word_set("all every each both everything anything")
OTHER = word_set("another other else remaining rest")
DETERMINERS = EVERY | word_set(
    "a an the some any this that these those my your our his her its their another several "
    "either same said enough more few many lots"
)
PRONOUNS = word_set("it them they this that these those there one ones some both itself")
PLURAL_PRONOUNS = word_set("them they these those ones both all everything each")
PEOPLE = word_set("me us myself user everyone everybody people whomever whoever guest him self")
_NUMERALS = "one two three four five six seven eight nine ten"
NUMBERS = {word: number for number, word in enumerate(_NUMERALS.split(), 1)}
JOINERS = word_set(", and or but then & / nor plus")
NEGATIONS = word_set("not never don't dont no none neither nor cannot can't mustn't shouldn't")
NEGATIONS |= word_set("won't doesn't isn't aren't nothing without avoid refrain forbidden")
NEGATIONS |= word_set("shan't wouldn't couldn't shant wouldnt couldnt cant wont mustnt shouldnt")
COPULAS = word_set("is are isn't aren't was were be been gets becomes it's they're there's")
HAVING = word_set("has have contains contain holds")
AUXILIARIES = COPULAS | HAVING | word_set("will can should must may does do doesn't needs")
ADVERBS = word_set(
    "again also always first just next now then well please meanwhile finally lastly afterwards "
    "afterward already still too together second third possibly maybe only back twice "
    "halfway kindly simply etc ok okay hey hi dave robot thanks thank later very really"
)
# What may stand between the start of a clause and its verb: "you will then have to".
LEAD_INS = word_set(
    "you i we want need needs have has to should must can could would will do remember try "
    "let's lets like go ahead be sure make i'd you'll either"
)
PARTICLES = word_set("up down out away off on over in of")
BRANCHING = word_set("if unless")
TEMPORAL = word_set("when once after until till til before while")
ALTERNATIVES = word_set("else otherwise")
TIME_UNITS = word_set("minute min second sec hour moment while time")
# Nouns of manner and amount, after which "in", "on" or "to" names no place.
ABSTRACT = TIME_UNITS | word_set(
    "order half line top brim way medium high low full place total power heat level degree "
    "boil max maximum general turn hand room middle corner side center centre stack pile "
    "percent edge"
)
MEASURES = word_set(
    "scoop spoonful bit piece slice squirt squeeze pinch dash drop lot couple pair selection "
    "content kind serving helping tablespoon teaspoon one rest amount portion quarter"
)
OPPOSITES = {"on": "off", "open": "closed", "empty": "full"}
OPPOSITES |= {b: a for a, b in OPPOSITES.items()} | {"shut": "open", "running": "off"}
COLOURS = word_set("red green blue yellow white black brown orange purple pink grey gray")

# "where" and "holding" come from relative clauses, and can only describe what precedes them.
PREPOSITIONS = _phrases(
    {
        "in": "in, within",
        "into": "into, in to, inside, inside of",
        "on": "on, on top of, on the top of, upon, over, atop, among, across",
        "onto": "onto, on to",
        "to": "to, towards, toward, over to",
        "from": "from, out of, off of, off, out from, away from",
        "near": "near, near to, next to, close to, closer to, beside, by, in front of, around, "
        "behind, at, between, nearest, facing, against",
        "under": "under, underneath, beneath, below",
        "with": "with, using, through",
        "holding": "filled with, full of, containing, that has, which has, that contains, "
        "which contains, that have, that holds",
        "where": "that is on, that is in, which is on, which is in, that are on, that are in, "
        "which are on, which are in, that's on, that's in, lying on, sitting on",
        "of": "of",
        "for": "for",
        "except": "except, except for, but not, and not, not, but, other than, apart from, "
        "aside from, besides, excluding, instead of, rather than, save for, but leave, "
        "with the exception of, minus, save, ignoring, skipping, omitting, leaving out",
        "and": "and, &, plus, as well as, along with, together with, /",
        "or": "or, nor",
    }
) | {(",",): "and"}
# Idioms, with the one word that the parser knows for each.
IDIOMS = _phrases(
    {
        "if": "in case, provided, provided that, providing, as long as, so long as, assuming, "
        "in the event that, on condition that, whenever",
        "unless": "except if, except when, but not if, but not when",
        "dispose": "get rid of",
        "otherwise": "if not then, failing that",
        "avoid": "stay away from, keep away from, stay off, stay out of, keep out of, "
        "steer clear of, stay clear of, keep off, hands off",
        "don't": "don t, donot",
        "please": "why don't you, why not, never mind",
    }
) | {("if", "not", ","): "otherwise"}
LINK_WORDS = frozenset(phrase[0] for phrase in PREPOSITIONS if len(phrase) == 1)
DESTINATIONS = word_set("in into on onto to")


_LONGEST_PHRASE = max(map(len, PREPOSITIONS | IDIOMS))


def phrase_at(
    table: Mapping[tuple[str, ...], str], words: Sequence[str], index: int
) -> tuple[str, int] | None:
    """The value and the length of the longest phrase of `table` that starts at `index`."""
    for length in range(min(_LONGEST_PHRASE, len(words) - index), 0, -1):
        if value := table.get(tuple(words[index : index + length])):
            return value, length
    return None


def verb_of_gerund(word: str, verbs: Container[str]) -> str:
    stems = (word[:-3], word[:-3] + "e", word[:-4]) if word.endswith("ing") else ()
    return next((stem for stem in stems if stem in verbs), "")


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
