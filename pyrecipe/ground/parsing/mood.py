"""Tells orders from what only looks like one: questions, reports and second thoughts."""

from collections.abc import Sequence
from itertools import dropwhile, pairwise

from pyrecipe.ground.parsing import words as w
from pyrecipe.text.english.word_classes import SUBJECT_PRONOUNS
from pyrecipe.text.english.word_lists import phrase_at, word_set

_QUESTION_WORDS = word_set("what what's why how where where's who who's which whether")
# "Tell me if it is open" has no condition in it.
_ASKING = {(x, y) for x in ("know", "check", "see", "wonder", "ask") for y in ("if", "whether")}
_ASKING |= {("tell", "me"), ("tell", "us")}
_SPEAKERS = word_set("i we i'll we'll i've we've i'd i'm we're")
_WISHES = word_set("you want need like should must let's lets")


def is_question(words: Sequence[str], *, has_mark: bool) -> bool:
    """Whether a sentence asks something. "Could you open it?" is an order."""
    if any(pair in _ASKING for pair in pairwise(words)):
        return True
    if any(phrase_at(w.REQUESTS, words, index) for index in range(len(words))):
        return False
    first, second, *_ = [*dropwhile(lambda word: w.is_filler(word) or word == ",", words), "", ""]
    is_inverted = first in w.AUXILIARIES | {"did"} and second in SUBJECT_PRONOUNS
    is_inverted &= (first, second) not in (("do", "it"), ("should", "there"), ("should", "it"))
    return has_mark or is_inverted or first in _QUESTION_WORDS


def is_report(lead_in: Sequence[str]) -> bool:
    """Whether the words before a verb make it someone's own doing: "I put", "you have put"."""
    is_perfect = "you've" in lead_in or ("have" in lead_in and "to" not in lead_in)
    is_own = not _SPEAKERS.isdisjoint(lead_in) and _WISHES.isdisjoint(lead_in)
    return is_own or is_perfect or "already" in lead_in or ("used", "to") in pairwise(lead_in)


def correction(words: Sequence[str], *, follows_order: bool) -> str:
    """Returns the words, such as "no wait", by which a sentence takes back what came before."""
    for index in range(0 if follows_order else 2, len(words)):
        kind, length = phrase_at(w.CORRECTIONS, words, index) or ("", 0)
        is_set_off = index == 0 or words[index - 1] in w.JOINERS
        if kind == "anywhere" or (kind == "opening" and is_set_off):
            return " ".join(word for word in words[index : index + length] if word != ",")
    return ""
