"""Rewrites a relative clause as an adjective or an exception, which the noun phrase can hold."""

from collections.abc import Sequence

from pyrecipe.ground.parsing import words as w
from pyrecipe.text.english.negation_cues import NEGATIVE_WORDS
from pyrecipe.text.english.word_classes import PARTICLES

_JOINS = ("and", "or")
_BEFORE_NOUN = {"on": "running", "off": "idle"}  # which there would be read as prepositions
_ENDS = frozenset(["", *w.LINK_WORDS - {"of"}])  # what may follow the clause


def with_adjectives(words: Sequence[str]) -> list[str]:
    """Rewrites "the cups that are not empty" as "the full cups".

    A colour has no opposite, so "the cups that aren't red" are "the cups except red cups".
    """
    for index in range(1, len(words)):
        if words[index - 1] == "non" and words[index + 1 :]:  # "the non-red cups"
            adjective, noun = words[index : index + 2]
            if adjective in w.COLOURS or adjective == "empty":
                clause = [noun, "that", "are", "not", adjective]
                return with_adjectives([*words[: index - 1], *clause, *words[index + 2 :]])
        rest = [*words[index : index + 5], "", "", "", ""]
        rest = ["that", "is", *rest[1:]] if (is_short := rest[0] == "that's") else rest
        if rest[0] not in ("that", "which") or rest[1] not in w.COPULAS:
            continue
        has_not = rest[2] == "not"
        adjective, following = rest[2 + has_not : 4 + has_not]
        after = words[index + 3 + has_not - is_short :]
        if following in _JOINS or (following == "," and w.LINK_WORDS.isdisjoint(after[1:2])):
            continue  # "that are not red or blue"
        is_negated = has_not or rest[1] in NEGATIVE_WORDS
        if phrase := _modified(words[:index], adjective, following, is_negated=is_negated):
            return [*phrase, *with_adjectives(after)]
    return list(words)


def _modified(
    phrase: Sequence[str], adjective: str, following: str, *, is_negated: bool
) -> list[str]:
    """Returns the phrase with the adjective in it, or nothing if the word is no such adjective."""
    start = _start_of_nouns(phrase)
    before, nouns = phrase[:start], phrase[start:]
    if adjective in w.OPPOSITES and (adjective not in w.LINK_WORDS or following in _ENDS):
        adjective = w.OPPOSITES[adjective] if is_negated else adjective
        return [*before, _BEFORE_NOUN.get(adjective, adjective), *nouns]
    is_state = adjective in w.STATE_OF_WORD and following in _ENDS | PARTICLES
    if is_state or adjective in w.COLOURS:
        return [*([*phrase, "except"] if is_negated else before), adjective, *nouns]
    if is_negated and adjective in ("on", "in") and following in w.DETERMINERS:
        return [*phrase, "except", phrase[-1], "that", "are", adjective]
    if is_negated and adjective == "the":  # "the book that is not the atlas"
        return [*phrase, "except", adjective]
    return []


def _start_of_nouns(words: Sequence[str]) -> int:
    """Returns where the last noun starts, as a compound or a list: "coffee cups and plates"."""
    start = len(words) - 1
    while start:
        is_listed = start > 1 and words[start - 1] in (*_JOINS, ",")
        if is_listed and w.is_plural(words[start - 2]) and w.is_plural(words[-1]):
            start -= 2
        elif w.is_noun(words[start - 1]) and words[start - 1] not in w.JOINERS:
            start -= 1
        else:
            break
    return start
