"""Finds the one word that the parser knows for an idiom, before a sentence is cut into clauses."""

from collections.abc import Collection, Sequence

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.clause_verbs import WANT
from pyrecipe.text.english.morphology import verb_of_gerund
from pyrecipe.text.english.word_classes import PARTICLES
from pyrecipe.text.english.word_lists import phrase_at


def idiom_at(words: list[str], index: int, verbs: Collection[str]) -> tuple[str, int]:
    """Returns the word that the parser knows for those at `index`, and how many they are."""
    if found := _restriction_at(words, index, verbs):
        return found
    if opening := phrase_at(w.OPENINGS, words, index):
        return opening[0], 1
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
