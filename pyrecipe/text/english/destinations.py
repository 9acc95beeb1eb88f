"""Finds the place where a verb puts its object: the bowl in "pour it into a bowl"."""

from collections.abc import Container, Sequence

from pyrecipe.text.english.context import CLAUSE_STOPS, PHRASE_ENDS, WINDOW, Context
from pyrecipe.text.english.word_classes import GOAL_PREPOSITIONS, OTHER_PREPOSITIONS, SUBORDINATORS

_ENDS = (CLAUSE_STOPS | SUBORDINATORS) - {".", "("}  # "Put 1 tsp. salt (fine) in a bowl"


def destination(verb: Context, places: Container[str], verbs: Container[int]) -> str | None:
    """Returns the last of the `places` in the phrase that says where the verb puts its object.

    The search stops at the next of the positions in `verbs`.
    """
    end = verb.position + 1
    while end - verb.position < WINDOW:
        if end in verbs or verb.at(end) in _ENDS:
            break
        end += 1
    found = _place(verb.tokens[verb.position + 1 : end], places)
    if found is None and verb.position < WINDOW and verb.at(0) in GOAL_PREPOSITIONS:
        return _place(verb.tokens[: verb.position], places)  # "To the bowl, add ..."
    return found


def _place(phrase: Sequence[str], places: Container[str]) -> str | None:
    found, inside = None, False
    for position, word in enumerate(phrase):
        goes_on = any(each in places for each in phrase[position : position + 2])
        if found and (not goes_on or word in PHRASE_ENDS or word in OTHER_PREPOSITIONS):
            break  # "a glass baking dish" is a dish; "a bowl over a pan" is a bowl
        if word in GOAL_PREPOSITIONS or word in OTHER_PREPOSITIONS:
            inside = word in GOAL_PREPOSITIONS
        elif inside and word in places and not _is_measure(phrase, position):
            found = None if "-" in phrase[position + 1 : position + 2] else word  # "oven-proof"
    return found


def _is_measure(phrase: Sequence[str], position: int) -> bool:
    """Whether a cup is a quantity: "pour in 2 cups milk", "pour in a cup of milk"."""
    return phrase[position] in ("cup", "cups") and (
        phrase[position - 1][0].isdigit() or "of" in phrase[position + 1 : position + 2]
    )
