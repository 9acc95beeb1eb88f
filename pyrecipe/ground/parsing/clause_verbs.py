"""Decides which words of a sentence are verbs that start a clause."""

from collections.abc import Container, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from pyrecipe.ground.parsing import words as w
from pyrecipe.text.english.morphology import is_gerund, verb_of_gerund
from pyrecipe.text.english.negation import NegationScope
from pyrecipe.text.english.negation_cues import (
    NEGATIVE_WORDS,
    REASSURING,
    Cue,
    Kind,
)
from pyrecipe.text.english.word_classes import PARTICLES, PRONOUNS, SUBJECT_PRONOUNS

WANT = "want"

_BEFORE_NOUN = w.DETERMINERS | w.LINK_WORDS | PARTICLES | w.AUXILIARIES
_FUNCTION_WORDS = _BEFORE_NOUN | PRONOUNS | w.JOINERS | NEGATIVE_WORDS | w.PEOPLE
_SUBORDINATORS = w.BRANCHING | w.TEMPORAL
_BEFORE_CUE = w.COPULAS | SUBJECT_PRONOUNS | {"you're"}
_WHERE_TO = w.DESTINATIONS | {"back", "away", "off", "at", "inside", "down", "up", "next", "near"}
_ADJECTIVES = w.COLOURS - {"orange"} | {"cold", "hot", "warm", "clean"}
_LONGEST_LEAD_IN = 12  # words


class Clause(NamedTuple):
    """The start of a clause: a lead-in, and then its verb or a marker such as "if"."""

    start: int = 0
    position: int = 0  # of the verb or marker
    body: int = 0  # the position after the verb or marker
    verb: str = ""
    marker: str = ""

    def is_empty_at(self, position: int) -> bool:
        """Whether the clause has no verb, and no words of its body before `position`."""
        return position == self.body and not self.verb


class Sentence:
    """A sentence's words, and its negation cues."""

    def __init__(self, words: Sequence[str]) -> None:
        self.words, self.scope = words, NegationScope(words)
        self.in_cues: set[int] = set()  # positions
        self._negative = {at for at, word in enumerate(words) if word in NEGATIVE_WORDS}
        # "No, open it" forbids nothing.
        self._negative -= {at for at, pair in enumerate(pairwise(words)) if pair == ("no", ",")}
        for cue in self.scope.cues:
            if cue.kind != Kind.CESSATION:  # "Stop heating it" forbids no earlier heating.
                self.in_cues.update(range(self._subject_start(cue), cue.end))
            if not cue.negates:
                self._negative.difference_update(range(cue.start, cue.end))

    def has_negative(self, start: int, end: int) -> bool:
        """Whether a word in the span may negate, even if it is in no cue that has a verb."""
        is_negative = not self._negative.isdisjoint(range(start, end))
        return is_negative and REASSURING.isdisjoint(self.words[start:end])

    def _subject_start(self, cue: Cue) -> int:
        """Returns where "there is no need to" or "you are not allowed to" begins."""
        start = cue.start
        while cue.end - cue.start > 1 and start and self.words[start - 1] in _BEFORE_CUE:
            start -= 1
            if self.words[start] in SUBJECT_PRONOUNS or "'" in self.words[start]:
                break
        return start


class VerbCandidate:
    """One word of a sentence, which may end the `current` clause and start another."""

    def __init__(
        self, sentence: Sentence, index: int, current: Clause, *, is_capital: bool
    ) -> None:
        words = sentence.words
        self._sentence, self._index, self._current = sentence, index, current
        self._cue = sentence.scope.governing_cue(index)
        self._is_capital = is_capital
        self._word, self._following, self._after = [*words[index : index + 3], "", ""][:3]
        self._previous = words[index - 1] if index else ""
        self.start = _lead_in_start(sentence, index, current.body)
        self._lead_in = list(words[self.start : index])
        self._takes_object = self._following in w.OBJECT_STARTS
        self._is_joined = not w.JOINERS.isdisjoint(self._lead_in)
        self._is_first = current.is_empty_at(self.start) and current.marker not in _SUBORDINATORS

    def verb(self, verbs: Container[str], nouns: Container[str]) -> str:
        """Returns the word's base form if it starts a clause, or else the empty string.

        `verbs` are the lexicon's, and `nouns` are the words in the names of the room's objects.
        """
        word = self._word
        if self._index in self._sentence.in_cues:
            return ""
        if self._following == "sure" and word in ("make", "be"):
            return "" if self._after in ("to", "you", "not") else word
        if word == WANT:
            return word if self._is_wish() else ""
        if word == "go" and (self._following in verbs or self._following in ("and", "ahead")):
            return ""
        if is_gerund(word) and self._is_after_gerund_cue():
            return verb_of_gerund(word, verbs) or word.removesuffix("ing")
        if is_gerund(word) and self._may_be_gerund_clause():
            return verb_of_gerund(word, verbs)
        if self._is_function_word() or self._is_inside_phrase():
            return ""
        is_noun = word in nouns or w.is_noun(word)
        is_noun &= word != "switch" or self._following not in ("on", "off", "to")
        if word in verbs:
            return word if self._is_known_verb_used(is_noun, nouns) else ""
        return word if self._is_unknown_verb(is_noun) else ""

    def _is_wish(self) -> bool:
        """Whether "want" has a thing for its object, unlike "I want you to"."""
        has_object = self._following not in ("you", "to", "")
        return has_object and not self._sentence.has_negative(0, self._index)

    def _is_after_gerund_cue(self) -> bool:
        cue = self._cue
        return cue is not None and cue.takes_gerund and cue.kind != Kind.CESSATION

    def _may_be_gerund_clause(self) -> bool:
        """Whether the word follows a preposition, or is as in "without opening it or using it".

        It may also head a sentence with no other verb, as a task's title does: "Heating a mug".
        """
        if not self.start and self._is_first and self._word != "using":
            pairs = pairwise(self._sentence.words[self._index :])
            later = [word for before, word in pairs if word != "can" or not w.is_noun(before)]
            return w.AUXILIARIES.isdisjoint(later) and NEGATIVE_WORDS.isdisjoint(later)
        if self._is_next_step():
            return True
        if self._previous in ("or", "nor", ",", "and", "&", "then") and self._current.verb:
            sentence, current = self._sentence, self._current
            is_listed = is_gerund(sentence.words[current.position])
            return is_listed and (self._previous != "," or self._takes_object)
        return self._previous in ("by", "from", "no")

    def _is_next_step(self) -> bool:
        """Whether a gerund goes on from the order before: "wash it, putting it in the drawer"."""
        sentence, following = self._sentence, self._following
        if not self._current.verb or sentence.has_negative(0, self._index):
            return False
        is_name = w.is_noun(self._word) and not self._takes_object  # "and cutting board"
        if self._word in w.LINK_WORDS or is_name or self._word == "using":
            return False
        if self._previous in ("and", "plus", "then"):
            return self._takes_object or following in _WHERE_TO | {"from"} or w.is_noun(following)
        is_sending = bool(verb_of_gerund(self._word, w.SENDING_VERBS))
        goes_on = self._takes_object or (self._previous == "," and following in _WHERE_TO)
        return is_sending and goes_on and "first" not in sentence.words[self._index :]

    def _is_function_word(self) -> bool:
        word = self._word
        is_determiner = self._previous == "without" and word in w.OBJECT_STARTS
        return is_determiner or word in _FUNCTION_WORDS or w.is_number(word)

    def _is_inside_phrase(self) -> bool:
        """Whether the word is a subject, or part of an exception, a description or a condition."""
        current, words = self._current, self._sentence.words
        if self._following in w.COPULAS or (self._previous == "be" and self._word == "shut"):
            return True
        if (self._word, self._following) == ("close", "to") or self._is_modifier():
            return True
        if (self._previous, self._word) == ("but", "leave"):  # "But leave it on" is a clause.
            phrase = takewhile(
                lambda word: word not in (",", "then", "please"), words[self._index :]
            )
            return [*phrase][-1] not in w.STATES
        follows_not = self._lead_in == ["not"] and self.start and words[self.start - 1] in w.COPULAS
        if follows_not or (self._previous in w.COPULAS and self._previous in NEGATIVE_WORDS):
            return True  # "the cups that are not empty"
        is_perfect = words[current.body : self._index] == ["you", "have"]
        is_early = is_perfect or (self._index <= current.body + 1 and self._previous != ",")
        return current.marker in _SUBORDINATORS and is_early  # "when they come"

    def _is_modifier(self) -> bool:
        """Whether it is in a name: "two pump bottles", "put a knife and clean lettuce in ..."."""
        said, following = self._sentence.words[self._current.body : self._index], self._following
        if not (self._current.verb and said) or self._takes_object or self._cue:
            return False
        names_thing = w.is_noun(following) or following in w.QUALITIES | w.MEASURES
        if self._previous in ("and", ","):
            before, other, _ = ["", "", *said][-3:]
            is_second = other in w.QUALITIES and not w.is_noun(other) and self._word in w.QUALITIES
            is_second &= before in w.DETERMINERS | {""}  # "a washed and cut apple"
            is_unplaced = self._current.verb in ("put", "place") and _WHERE_TO.isdisjoint(said)
            return is_second or (is_unplaced and names_thing and self._word in w.WEAK_VERBS)
        if said[-2:-1] == ["a"] and self._previous in ("good", "quick"):  # "give it a good rinse"
            return True
        is_counted = w.is_number(self._previous) and len(said) == 1
        is_lower = self._word == "lower" and self._previous not in w.JOINERS
        return names_thing and (is_counted or is_lower or self._previous in _ADJECTIVES)

    def _is_unknown_verb(self, is_noun: bool) -> bool:
        """Whether a word that the lexicon lacks stands where only a verb can."""
        word, following = self._word, self._following
        if word in w.LEAD_INS or w.is_filler(word) or word == "forget" or not word.isalpha():
            return False
        if self._follows_imperative_cue():
            return True
        if self._is_first:
            is_subject = following in w.AUXILIARIES or following == "," or is_noun
            return self._takes_object or not is_subject
        if word.endswith(("ing", "ed")) or following in ("that", "one"):
            return False
        if not is_noun and not {"then", "please"}.isdisjoint(self._lead_in):
            return True
        has_object = following in ("it", "them", "up") or (self._takes_object and not is_noun)
        return has_object and self._is_joined

    def _follows_imperative_cue(self) -> bool:
        """Whether the word follows a phrase like "don't", "never" or "do not try to"."""
        if self._previous == "to":
            return self._cue is not None and self._cue.end == self._index
        return self._previous in ("don't", "never") or self._lead_in[-2:] == ["do", "not"]

    def _is_known_verb_used(self, is_noun: bool, nouns: Container[str]) -> bool:
        """Whether a word of the lexicon is used as a verb here."""
        if self._is_first or (self._cue and self._takes_object):
            return True
        if self.start == self._current.body and self._current.verb and not self._is_joined:
            return False  # "get set", "keep open"
        following = self._following
        names_thing = self._takes_object or following in nouns or w.is_noun(following)
        names_thing |= w.is_number(following)
        has_auxiliary = not w.LEAD_INS.isdisjoint(self._lead_in[:-1])
        if self._previous == "to" and not has_auxiliary and not self._cue:
            return self._is_step_after_to(is_noun, names_thing)
        is_negated = self._sentence.has_negative(self.start, self._index)
        if self._is_joined or is_negated or self._cue or has_auxiliary:
            return self._is_verb_after_lead_in(is_noun)
        return self._is_run_on_verb(is_noun, names_thing)

    def _is_step_after_to(self, is_noun: bool, names_thing: bool) -> bool:
        """Whether "to" leads to a step, as in "use the tap to fill it", and not to a place."""
        word, following, after = self._word, self._following, self._after
        if self._sentence.has_negative(0, self._index) and not self._takes_object:
            return False  # "Don't rinse it to put on the shelf" asks for nothing.
        if word in w.SENDING_VERBS | {"turn", "look"} and following in _WHERE_TO | {"of"}:
            return word != "sit" or self._current.verb in w.PLACING_VERBS
        if word in w.TREATING_VERBS:
            has_object = following == "up" and after in w.OBJECT_STARTS
            is_placed = "in" in (following, after) and following in PARTICLES and not is_noun
            is_placed &= self._current.verb in w.TREATING_VERBS  # unlike "put it to cool in ..."
            if has_object or is_placed or following in ("it", "them"):
                return True
        return names_thing and not is_noun

    def _is_verb_after_lead_in(self, is_noun: bool) -> bool:
        following = self._following
        if is_noun and self._is_listed_step():
            return True
        if is_noun:
            return self._takes_object or (following == "for" and w.is_number(self._after))
        is_adjective = self._word in ("empty", "clean") and self._previous == ","
        is_adjective &= not self._takes_object  # "the cups, empty plates and ..."
        return not is_adjective and (following != "of" or self._word in ("turn", "dispose"))

    def _is_listed_step(self) -> bool:
        """Whether a noun is a verb here: "get the egg, microwave, bin it", "..., wash egg"."""
        verb, words = self._current.verb, self._sentence.words
        is_bare = self._following in ("and", ",", "then", "for", "in", "off")
        is_bare &= verb in w.FETCHING_VERBS or verb in ("slice", "cut", "chop")
        is_again = w.is_noun(self._following) and self._following in words[: self._index]
        return self._word in w.TREATING_VERBS and (is_bare or is_again)

    def _is_run_on_verb(self, is_noun: bool, names_thing: bool) -> bool:
        """Whether it starts a clause with no punctuation: "grab the mug put it in the sink"."""
        if self._previous in _BEFORE_NOUN and not self._is_capital:
            is_particle = self._previous in ("on", "off", "up", "out", "away", "down")
            return is_particle and self._takes_object and not is_noun
        if self._following == "of" and self._word not in ("turn", "dispose"):
            return False  # "a cold head of lettuce"
        if is_noun or self._word in w.WEAK_VERBS:
            has_object = self._takes_object and self._following != "that"
            has_object |= (
                self._word in w.TREATING_VERBS
                and w.is_noun(self._previous)
                and (self._following == self._previous)
            )
            return has_object or (self._is_capital and not is_noun)
        return names_thing or self._following in _BEFORE_NOUN or self._is_capital


def _lead_in_start(sentence: Sentence, index: int, floor: int) -> int:
    """Returns where the joiners, adverbs, auxiliaries and negation cues before `index` begin."""
    words, start = sentence.words, index
    while start > floor and index - start < _LONGEST_LEAD_IN:
        word = words[start - 1]
        is_lead_in = word in w.LEAD_INS or word in w.JOINERS or word in NEGATIVE_WORDS
        is_lead_in |= start - 1 in sentence.in_cues
        if not (is_lead_in or w.is_filler(word) or word in ("forget", "by", "from")):
            break
        start -= 1
    # Adverbs before a joiner end the clause before: "stir it well, then ...".
    joiner = next((at for at in range(start, index) if words[at] in w.JOINERS), start)
    return joiner if start > floor and NEGATIVE_WORDS.isdisjoint(words[start:joiner]) else start
