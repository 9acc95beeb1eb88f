"""Rewrites a clause's idioms in the plain words that the clause reader knows."""

import re
import tomllib
from collections.abc import Collection, Container
from itertools import dropwhile, pairwise, takewhile
from pathlib import Path

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.clause_verbs import WANT
from pyrecipe.text.english.morphology import is_gerund, singular
from pyrecipe.text.english.negation_cues import NEGATIVE_WORDS
from pyrecipe.text.english.word_classes import PARTICLES

_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_IDIOMS = [(re.compile(pattern), plain) for pattern, plain in _TABLE.items()]
_COURTESIES = frozenset([",", "please", "now", "thanks", "cheers"])  # that may follow an idiom
_STOPS = frozenset(["fridge", "microwave", "oven", "sink"])  # where a thing is put for a while
_PARTICIPLES = {
    "taken": "take",
    "brought": "bring",
    "thrown": "throw",
    "got": "get",
    "made": "make",
}
_PARTICIPLES |= {verb: verb for verb in ("put", "set", "shut", "cut")}


def verb_of_past(word: str, verbs: Container[str]) -> str:
    """Returns the verb whose past participle the word is, or else the empty string."""
    stems = (word[:-2], word[:-1], word[:-3], word[:-3] + "y") if word.endswith("ed") else ()
    irregular = _PARTICIPLES.get(word, "")
    return next((stem for stem in (irregular, *stems) if stem in verbs), "")


def plain_verb(verb: str, words: list[str]) -> tuple[str, list[str]]:
    """Rewrites a clause by the table of idioms: "give it a rinse" is "rinse it"."""
    tail = [*takewhile(_COURTESIES.__contains__, reversed(words))][::-1]
    clause = " ".join([verb, *words[: len(words) - len(tail)]])
    for pattern, plain in _IDIOMS if len(words) <= w.MAX_WORDS else ():
        if match := pattern.fullmatch(clause):
            clause = match.expand(plain)
    verb, *words = clause.split(" ")
    return verb, words + tail


def active_voice(verb: str, words: list[str], verbs: Container[str]) -> tuple[str, list[str]]:
    """Rewrites "I want the pot filled" and "make sure the pot is filled" as "fill the pot"."""
    if verb not in (WANT, "ensure", "get") or words[:1] in (["a"], ["an"], ["some"]):
        return verb, words
    for index in range(1, len(words)):
        rest, done = words[index + 1 :], verb_of_past(words[index], verbs)
        thing = [word for word in words[:index] if word not in ("that", "is", "are", "gets")]
        is_adjective = words[index - 1] in w.DETERMINERS or words[index] in w.STATES
        ends = not rest or (rest[0] in w.LINK_WORDS | PARTICLES and verb != "get")
        is_plain = w.LINK_WORDS.isdisjoint(thing) and NEGATIVE_WORDS.isdisjoint(thing)
        if done and ends and is_plain and not is_adjective and w.AUXILIARIES.isdisjoint(thing):
            return done, thing + rest
    return verb, words


def split_at_first(words: list[str]) -> tuple[list[str], list[str]]:
    """Splits off the thing of "starting with the mug", or of ", the mug first"."""
    if "starting" in words:
        cut = words.index("starting")
        end = next((i for i in range(cut, len(words)) if words[i] == ","), len(words))
        return words[: cut - (words[cut - 1 : cut] == [","])] + words[end + 1 :], words[
            cut + 1 : end
        ]
    cut = max((index for index, word in enumerate(words) if word == ","), default=0)
    thing = words[cut + 1 : -1]
    is_thing = any(not w.is_filler(word) for word in thing) and w.LINK_WORDS.isdisjoint(thing)
    is_thing = is_thing and not is_gerund(thing[0])
    return (words[:cut], thing) if cut and words[-1] == "first" and is_thing else (words, [])


def split_at_next_place(verb: str, words: list[str]) -> list[list[str]]:
    """Splits "the egg in the fridge, then in the sink" into the words of two orders."""
    place = next((i for i in range(len(words)) if starts_place(words, i)), None)
    if verb not in w.PLACING_VERBS | {"pour", "add"} or place is None:
        return []
    pronoun = pronoun_for(words)
    for cut in range(place + 2, len(words) - 1):
        link, second = words[cut], [*dropwhile(w.is_filler, words[cut + 1 :])]
        is_link = link == "then" or (pronoun == "it" and link in ("and", "back"))
        if not (is_link and second) or words[cut - 1] in w.DETERMINERS | w.LINK_WORDS - w.JOINERS:
            continue
        first = [*dropwhile(w.JOINERS.__contains__, words[:cut][::-1])][::-1]
        # What goes "in the fridge and on the table" is one thing, but salt may go in two pots.
        is_route = link != "and" or not _STOPS.isdisjoint(w.kinds_called((first[-1],)))
        if starts_place(second, 0) and words[cut + 1] != "next" and not w.REGIONS & {*second[1:3]}:
            before, after = ("vessel" in w.kinds_called((x[-1],)) for x in (first, second))
            is_same = is_route or (not after and (before or words[0] == "the"))
            return [first, ([pronoun] if is_same else words[:place]) + second]
        kinds = w.kinds_called((second[-1],))  # "in the fridge, then the sink"
        is_bare = w.LINK_WORDS.isdisjoint([*first[place + 1 :], *second]) and link != "back"
        if is_route and is_bare and kinds and "item" not in kinds:
            return [first, [pronoun, words[place], *second]]
    return []


def pronoun_for(words: list[str]) -> str:
    """Returns "it" or "them", for the things that the words begin with."""
    things = takewhile(lambda word: word not in w.LINK_WORDS - {"and"}, words)
    return "them" if any(x in ("and", "them") or singular(x) != x for x in things) else "it"


def with_place_words(verb: str, words: list[str]) -> list[str]:
    """Rewrites "there" and "where the mug is" as phrases with a preposition."""
    if "where" in words[1:] and words[-1] in ("is", "are"):
        cut = words.index("where")
        if words[cut + 1] in w.DETERMINERS:
            return [*words[:cut], "beside", *words[cut + 1 : -1]]
    if "there" in words[1:] and verb in w.PLACING_VERBS and w.LINK_WORDS.isdisjoint(words):
        cut = words.index("there")
        return [*words[:cut], "to", *words[cut:]]
    return words


def with_afterthought(words: list[str]) -> list[str]:
    """Rewrites "the mug in the sink, and the fork too" as "the mug and the fork in the sink"."""
    place = next((i for i in range(1, len(words)) if starts_place(words, i)), len(words))
    if words[-1:] != ["too"] or "and" not in words[place:]:
        return words
    cut = words.index("and", place)
    added, destination = words[cut:-1], [word for word in words[place:cut] if word != ","]
    return (
        [*words[:place], *added, *destination]
        if w.LINK_WORDS.isdisjoint({*added[1:]} - {"from"})
        else words
    )


def without_contrast(words: list[str]) -> list[str]:
    """Shortens "not in the sink but on the table" to "on the table"."""
    if "not" in words and "but" in words[(start := words.index("not")) : -1]:
        end = words.index("but", start) + 1
        if starts_place(words, start + 1) and starts_place(words, end):
            return words[:start] + words[end:]
    return words


def position_of(words: list[str], pairs: Collection[tuple[str, str]]) -> int:
    """Returns where one of the pairs of words stands, or else 0."""
    return next((index for index, pair in enumerate(pairwise(words)) if pair in pairs), 0)


def starts_place(words: list[str], index: int) -> bool:
    rest = words[index + 1 : index + 2]
    return words[index] in w.DESTINATIONS and bool(rest) and rest[0] not in ("it", "them")
