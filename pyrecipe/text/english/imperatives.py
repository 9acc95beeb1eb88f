"""Decides from its neighbours whether a form of a verb tells the cook what to do."""

from pyrecipe.text.english.context import BEFORE_GERUND, CLAUSE_STOPS, JOINERS, Context
from pyrecipe.text.english.word_classes import DETERMINERS
from pyrecipe.text.english.word_lists import word_set

_BEFORE_INFINITIVE = word_set("allow allowing leave use using continue sure remember")
_FRONTED = word_set("in into on to with using for over from after when once if while")
_BEFORE_NON_VERB = DETERMINERS | word_set("is are be when until")
_AFTER_NON_VERB = word_set("- : of side is are has will should")


def is_imperative(verb: Context, *, ambiguous: bool, first: bool) -> bool:
    """Whether a verb's base form tells the cook what to do.

    An `ambiguous` word, such as "butter", needs more evidence. `first` says that no action
    comes before it in the sentence.
    """
    previous = verb.previous
    if verb.is_light_verb() or verb.next in _AFTER_NON_VERB:
        return False
    if verb.is_result():
        return True
    if previous in _BEFORE_NON_VERB:
        return False
    if previous == "-" or (ambiguous and previous in (".", "(")):
        return verb.takes_object()  # "oven-proof dish", "1 tsp. brown sugar"
    if previous in CLAUSE_STOPS or "then" in verb.tokens[verb.start : verb.position]:
        return True
    if previous == "to":
        return verb.follows(_BEFORE_INFINITIVE) and verb.word != "taste"
    if verb.follows_let():
        return not ambiguous or verb.ends_phrase()
    return _starts_clause(verb, ambiguous, is_fronted=first and verb.at(0) in _FRONTED)


def is_gerund_action(verb: Context, *, ambiguous: bool) -> bool:
    """Whether an -ing form is something to do (", stirring often"), unlike ", baking soda"."""
    if verb.previous == "," and ambiguous:
        return verb.takes_object() or verb.ends_phrase()
    return verb.previous in BEFORE_GERUND


def _starts_clause(verb: Context, ambiguous: bool, *, is_fronted: bool) -> bool:
    """Whether a clause starts here, after a joiner or a fronted phrase: "in a bowl, cream it"."""
    if verb.previous not in JOINERS:
        return is_fronted and (verb.next in DETERMINERS or not (ambiguous or verb.ends_phrase()))
    if verb.takes_object() or (is_fronted and verb.previous == ","):
        return True
    return not (ambiguous or (verb.ends_phrase() and verb.follows({"until"})))
