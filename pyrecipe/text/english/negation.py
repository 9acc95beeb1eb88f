"""Finds the verbs that the cook is told not to do."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from pyrecipe.text.english.context import CLAUSE_STOPS, JOINERS, WINDOW, Context
from pyrecipe.text.english.word_classes import (
    ADVERBS,
    CONDITIONALS,
    DETERMINERS,
    DISJUNCTIONS,
    SUBORDINATORS,
    VERB_PREFIXES,
    is_adverb,
)
from pyrecipe.text.english.word_lists import word_set

_PROHIBITIONS = word_set("not never don't dont cannot can't won't shouldn't mustn't needn't")
_PROHIBITIONS |= word_set("do'nt doesn't neither")
_AVOIDANCES = word_set("without avoid avoiding")  # those that take an -ing form
_CESSATIONS = word_set("stop no refrain")  # those that reach only the -ing form after them
NEGATIONS = _PROHIBITIONS | _AVOIDANCES | _CESSATIONS | {"need"}  # "no need to peel"
_REVERSALS = word_set("forget hesitate afraid fail only worry stop")  # "do not forget to stir"
_BEFORE_NOT = word_set("do does should shall must will would need can may is it's to")
_BEFORE_NOT |= CLAUSE_STOPS | word_set("are was has have")
_AUXILIARIES = word_set("to be have let allow bring try attempt need want do")
_AFTER_NOT = _AUXILIARIES | word_set("allowing letting by")
_NEGATION_ENDS = (
    CLAUSE_STOPS | SUBORDINATORS | word_set("and but & ) then before after instead rather -")
)


class Scope(Context):
    def is_negated(self) -> bool:
        """Whether the cook is told not to: "do not stir or shake", "without letting it boil"."""
        return self._negation() is not None

    def is_forbidden(self, is_verb: bool) -> bool:
        """Whether this is the very verb that is negated, unlike "brown" in "never add brown rice".

        `is_verb` says that the word is known as one. After "do not", any word is.
        """
        negation = self._negation()
        if negation is None or self.word in _AUXILIARIES | _REVERSALS or self.is_light_verb():
            return False
        cue, previous = self.at(negation), self.previous
        if self.next == "-" or is_adverb(self.word) or self.word in ("over", "under"):
            return False
        is_first = self.start - 1 == negation or previous in ("over", "under")
        is_first |= self._before_aside() == negation
        opening = negation - (self.at(negation - 1) == "do")
        if is_first and self.at(opening) in ("do", "don't", "dont"):
            return self.word.isalpha() and self.at(opening - 1) in CLAUSE_STOPS | JOINERS | ADVERBS
        if cue in _CESSATIONS:
            return is_verb
        if not is_verb or self.word.endswith("ing") != (cue in _AVOIDANCES and not self._is_let()):
            return False
        if previous in DISJUNCTIONS or previous == ",":  # "do not add salt or pepper"
            return self.takes_object() or self._is_bare_list(negation)
        return is_first or previous == "to" or self.is_result() or self._is_let()

    def _negation(self) -> int | None:
        """The position of the word that negates this one."""
        for near in (self._cessation(), self._before_aside()):
            if near is not None:
                return near
        for position in range(self.start - 1, max(self.start - WINDOW, -1), -1):
            word = self.tokens[position]
            if word == "-" and self.at(position - 1) in VERB_PREFIXES:
                continue
            if word in _NEGATION_ENDS or word in _REVERSALS or (word == "," and not self._listed()):
                return None
            if word == "not" and not self._is_reached_by_not(position):
                return None
            is_needless = word == "need" and self.at(position - 1) == "no"
            if word in _PROHIBITIONS or word in _AVOIDANCES or is_needless:
                if word in _AVOIDANCES and not (self.word.endswith("ing") or self._is_let()):
                    return None  # "Without a lid simmer for an hour"
                return None if Context(self.tokens, position).follows(CONDITIONALS) else position
        return None

    def _cessation(self) -> int | None:
        """The position of the cue in "stop stirring", "no stirring" or "refrain from stirring"."""
        position = self.start - 1 - (self.previous == "from")
        if self.at(position) not in _CESSATIONS or not self.word.endswith("ing"):
            return None
        is_verb = self.takes_object() or self.ends_phrase()  # unlike "no baking soda"
        is_reversed = self.at(position - 1) in _PROHIBITIONS  # "never stop whisking"
        return position if is_verb and not is_reversed else None

    def _before_aside(self) -> int | None:
        """The position of the negation in "do not, under any circumstances, stir"."""
        if self.previous != ",":
            return None
        for position in range(self.start - 2, max(self.start - WINDOW, 0), -1):
            if self.tokens[position] == ",":
                cue = position - 1
                opening = cue - (self.at(cue) == "not")
                is_order = self.at(opening) in ("do", "don't", "never")
                is_order &= self.at(cue) != "do" and self.at(opening - 1) in CLAUSE_STOPS | JOINERS
                return cue if is_order else None
        return None

    def _is_reached_by_not(self, position: int) -> bool:
        """A contrast covers one word: "when hot but not smoking add the onions"."""
        before = self.at(position - 1)
        if before == "why":
            return False
        goes_with_verb = before in _BEFORE_NOT or self.at(position + 1) in _AFTER_NOT
        # "not soft enough to mash"
        is_result = self.previous == "to" and self.follows({"enough"})
        return position == self.start - 1 or goes_with_verb or is_result

    def _listed(self) -> bool:
        """Whether the word is an item of a list like "stir, shake or cover"."""
        if self.previous in DISJUNCTIONS:
            return self.at(self.start - 3) == "," or self.at(self.start - 4) == ","
        position = self.position + 1
        while self.at(position) == "," and position - self.position < WINDOW:
            position += 1 if self.at(position + 1) in DISJUNCTIONS else 2
        return self.previous == "," and self.at(position) in DISJUNCTIONS

    def _is_bare_list(self, negation: int) -> bool:
        """Whether the items since `negation` are single words, and so all verbs."""
        words = self.tokens[negation + 1 : self.start]
        is_joiner = [word in DISJUNCTIONS or word in (",", "to") for word in words]
        return all(first or second for first, second in pairwise(is_joiner))

    def _is_let(self) -> bool:
        """Whether this ends "let the sauce boil"."""
        return self.follows_let() and self.previous not in DETERMINERS and self.ends_phrase()


def unnegated(tokens: Sequence[str], positions: Iterable[int]) -> list[int]:
    if NEGATIONS.isdisjoint(tokens):
        return list(positions)
    return [position for position in positions if not Scope(tokens, position).is_negated()]
