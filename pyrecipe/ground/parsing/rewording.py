"""Finds the one word that the parser knows for an idiom, before a sentence is cut into clauses."""

from collections.abc import Collection, Sequence

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.clause_verbs import WANT
from pyrecipe.ground.parsing.idioms import verb_of_past
from pyrecipe.text.english.morphology import singular, verb_of_gerund
from pyrecipe.text.english.word_classes import PARTICLES
from pyrecipe.text.english.word_lists import phrase_at, word_set

_RESULT_PARTICLES = word_set("off up out down")
_APART = w.LINK_WORDS | PARTICLES | w.OBJECT_STARTS | w.QUALITIES  # A hot plate is no hotplate.
_NOMINAL = w.QUALITIES | w.MEASURES | w.PIECES


def idiom_at(words: list[str], index: int, verbs: Collection[str]) -> tuple[str, int]:
    """Returns the word that the parser knows for those at `index`, and how many they are."""
    found = _restriction_at(words, index, verbs) or _compound_at(words, index, verbs)
    if found := found or _modifier_at(words, index) or _passive_step_at(words, index):
        return found
    if opening := _opening_at(words, index):
        return opening
    word, following, after = [*words[index : index + 3], "", ""][:3]
    if word == "should" and not index and following in ("the", "there", "any"):
        return "if", 1
    if word == "leaving" and index and following in w.DETERMINERS:
        return "leave", 1
    if word == "," and words[-1] == "first" and verb_of_gerund(following, verbs):
        return "after", 1  # "Put it away, washing it first."
    if words[index - 2 : index + 1] == ["in", "the", "wash"] and following in ("", ",", "and"):
        return "laundry", 1
    if _is_idle_pair(words, index):
        return "please", 2
    if word == "so" and following in verbs and after in w.OBJECT_STARTS | PARTICLES:
        return "then", 1  # "It is dark, so turn on the lamp."
    if _is_wish(words, index):
        return WANT, 1
    return phrase_at(w.IDIOMS, words, index) or (_respelt_verb(words, index, verbs), 1)


def _opening_at(words: list[str], index: int) -> tuple[str, int] | None:
    """Returns the word for the start of a phrase whose preposition stays: "start by"."""
    if words[index : index + 3] == ["thank", "you", "for"]:
        return "thanks", 2
    opening = phrase_at(w.OPENINGS, words, index)
    return (opening[0], 1) if opening else None


def _modifier_at(words: list[str], index: int) -> tuple[str, int] | None:
    """Returns one word for the "rinsed off" of a potato, and for the "wedge" of a lemon."""
    word, following, after = [*words[index : index + 3], "", ""][:3]
    is_inside = _is_inside_name(words, index)
    is_participle = word.endswith("ed") or (word == "cut" and is_inside)
    has_particle = following in _RESULT_PARTICLES and (w.is_noun(after) or after in _NOMINAL)
    if word in w.STATE_OF_WORD and is_participle and has_particle:
        return word, 2
    if singular(word) not in w.PIECES or not index:
        return None
    foods = ["food" in w.kinds_called((singular(x),)) for x in words[index - 1 : index + 4]]
    is_piece = foods[0] or (is_inside and (following != "of" or any(foods)))
    return ("piece" + "s" * word.endswith("s"), 1) if is_piece else None


def _compound_at(words: list[str], index: int, verbs: Collection[str]) -> tuple[str, int] | None:
    """Returns the word that has been written as two: "lap top", "re-locate"."""
    word, following = [*words[index : index + 2], ""][:2]
    is_inside = _is_inside_name(words, index)
    if word in ("re", "hand") and following and word + following in verbs and not is_inside:
        return word + following, 2
    is_name = following and w.is_noun(word + following) and _APART.isdisjoint((word, following))
    is_phrase = w.kinds_called((word, singular(following))) or (
        following == "top" and w.is_noun(word)
    )
    is_verb = word in verbs and not is_inside
    return (word + following, 2) if is_name and not (is_phrase or is_verb) else None


def _is_inside_name(words: list[str], index: int) -> bool:
    return any(x in w.DETERMINERS | w.QUALITIES or w.is_number(x) for x in words[:index][-1:])


def _passive_step_at(words: list[str], index: int) -> tuple[str, int] | None:
    """Reads the end of "wash the cup to be placed on the shelf" as "then place on the shelf"."""
    for start in range(max(index - 2, 2), index + 1):
        is_passive = words[start : start + 2] == ["to", "be"] and words[start + 3 :]
        is_step = words[0] in w.TREATING_VERBS | w.FETCHING_VERBS | w.PLACING_VERBS
        if is_passive and is_step and (verb := verb_of_past(words[start + 2], w.SENDING_VERBS)):
            return ("then", 2) if start == index else (verb, 1)
    return None


def _respelt_verb(words: list[str], index: int, verbs: Collection[str]) -> str:
    """Returns the word at `index`, or the verb that it misspells if it stands where one would."""
    word, before, after = words[index], words[index - 1 : index], words[index + 1 : index + 2]
    is_opening = all(x in w.JOINERS | w.LEAD_INS or w.is_filler(x) for x in before)
    has_object = bool(after) and (after[0] in w.OBJECT_STARTS | PARTICLES)
    is_known = word in w.LINK_WORDS | w.OBJECT_STARTS | w.AUXILIARIES or w.is_noun(word)
    meant = w.respelt(word, verbs) if is_opening and has_object and not is_known else word
    return meant if {*meant} == {*word} else word  # "Unlock" is no "unload".


def _restriction_at(words: list[str], index: int, verbs: Collection[str]) -> tuple[str, int] | None:
    """Returns the word for an idiom that forbids something, and that idiom's length."""
    word, following, after = [*words[index : index + 3], "", ""][:3]
    if (word, following) in (("rather", "than"), ("instead", "of")):
        if after in verbs and not w.is_noun(after):
            return "never", 2
        if after != "using" and verb_of_gerund(after, verbs):
            return "avoid", 2
    names_one = following in w.DETERMINERS or following.endswith("ing")
    if word in ("skip", "ignore", "omit") and names_one:
        return "avoid", 1
    if not index and word == "forget" and following in w.DETERMINERS:
        return "avoid", 1
    if (word, following) == ("never", "mind") and after in w.DETERMINERS:
        return "avoid", 2
    if (word, following) == (",", "no") and w.is_noun(after):
        return "without", 2
    return None


def _is_idle_pair(words: list[str], index: int) -> bool:
    """Whether the two words at `index` add nothing to the order, where they stand."""
    word, following, after = [*words[index : index + 3], "", ""][:3]
    if word == "step" and w.is_number(following):
        return not index
    if word in w.TAGS and following == "you":  # "Pass the salt, would you?"
        return bool(index) and not after
    if word == "a" and following in ("bit", "little", "crack"):  # The world has no degrees.
        return bool(index) and after in ("", ",", "and")
    return (word, following) == ("time", "to") and words[:index] in ([], ["it's"])


def _is_wish(words: Sequence[str], index: int) -> bool:
    """Whether the word is the verb of "I need the mug" or "have the mug washed"."""
    if words[index] not in ("want", "need", "like"):
        return not index and words[:2] == ["have", "the"]
    subjects = ("i'd", "would") if words[index] == "like" else ("i", "we")
    return bool(index) and words[index - 1] in subjects and index + 1 < len(words)
