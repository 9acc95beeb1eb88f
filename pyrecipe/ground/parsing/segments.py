"""Cuts a paragraph into sentences, and those into segments that each hold one verb or condition."""

import re
from collections.abc import Collection, Container, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.clause_verbs import WANT, Clause, Sentence, VerbCandidate
from pyrecipe.ground.parsing.mood import is_report
from pyrecipe.ground.parsing.remarks import remark_spans
from pyrecipe.ground.parsing.rewording import idiom_at
from pyrecipe.text.english.morphology import singular
from pyrecipe.text.english.negation import NegationScope
from pyrecipe.text.english.negation_cues import (
    NEGATIVE_WORDS,
    Kind,
    standard_spelling,
)
from pyrecipe.text.english.word_classes import STOPS
from pyrecipe.text.english.word_lists import phrase_at, word_set
from pyrecipe.text.tokens import token_spans, tokenize

_DROPPED = word_set("\" ' - * _ [ ] \N{BULLET}")
_MARKERS = w.BRANCHING | w.TEMPORAL | w.ALTERNATIVES
_RESTRICTIONS = NEGATIVE_WORDS | _MARKERS | word_set("except but only other excluding then")
_SINGLING_OUT = w.UNFOLLOWABLE | word_set("one ones first last")
_FINITE = word_set("is are isn't aren't must mustn't should shouldn't go")
_NOT_IN_NAME = w.LINK_WORDS | w.JOINERS | w.DETERMINERS | word_set("which where i you we it")
_IS_STATE = re.compile(rf" (not )?({'|'.join(sorted(w.STATES))})\b(?! [a-z])")
_DASH = re.compile(r"\w [-\N{EN DASH}\N{EM DASH}] |\w\w\N{EM DASH}")  # is read as a comma
_ASIDE = re.compile(r"\([^()]*\)")


class Token(NamedTuple):
    word: str
    start: int
    end: int
    capital: bool


class Segment(NamedTuple):
    """An instruction from its verb on, a condition after its marker, or words that are neither."""

    tokens: Sequence[Token]
    text: str
    verb: str = ""
    marker: str = ""
    negated: bool = False
    is_optional: bool = False  # negated by a phrase like "no need to", which forbids nothing
    joiners: frozenset[str] = frozenset()  # between it and the segment before
    lead_in: tuple[str, ...] = ()  # the words before its verb or marker
    problem: str = ""  # why it is no order
    runs_on: bool = False  # it follows other words with no joiner, as in "close it if it is open"

    @property
    def words(self) -> list[str]:
        return [token.word for token in self.tokens]


def sentences(text: str) -> Iterator[list[Token]]:
    sentence: list[Token] = []
    end = 0
    text = _ASIDE.sub(_blanked, text)
    for word, (start, next_end) in zip(tokenize(text), token_spans(text), strict=True):
        # A blank line or a list item ends a sentence. A wrapped line is cut by its verb, if at all.
        if sentence and (word in STOPS or re.search(r"\n\s*\n", text[end:start])):
            yield sentence
            sentence = []
        end = next_end
        word = "," if _DASH.match(text, max(start - 2, 0)) and not word.isalnum() else word
        if word not in STOPS and word not in _DROPPED:
            word = "," if word in "()" else standard_spelling(word)
            if word.endswith("'s") and _IS_STATE.match(text, end) and word not in w.COPULAS:
                sentence.append(Token(word[:-2], start, end, False))  # "the window's shut"
                word = "is"
            sentence.append(Token(word, start, end, text[start].isupper()))
    if sentence:
        yield sentence


def unread_asides(text: str) -> Iterator[str]:
    """Yields the words in brackets that `sentences` drops, though they may single a thing out."""
    for aside in _ASIDE.finditer(text):
        words = tokenize(aside[0])
        singles_out = any(w.is_noun(x) or x in w.COLOURS or x in _SINGLING_OUT for x in words)
        if singles_out and _blanked(aside) != aside[0]:
            yield aside[0]


def _blanked(aside: re.Match[str]) -> str:
    """Spaces in place of words in brackets, unless they restrict the sentence or instruct."""
    words = list(map(standard_spelling, tokenize(aside[0])))
    instructs = not w.OBJECT_STARTS.isdisjoint(words[2:3]) and words[1] not in w.LINK_WORDS
    matters = instructs or not _RESTRICTIONS.isdisjoint(words)
    return aside[0] if matters else " " * len(aside[0])


class Segmenter:
    """Cuts the sentences of `text`. `nouns` are the words in the names of the room's objects."""

    def __init__(self, text: str, verbs: Collection[str], nouns: Container[str]) -> None:
        self._text, self._verbs, self._nouns = text, verbs, nouns
        self.remarks: list[str] = []  # that were left out of the segments so far

    def is_noun(self, word: str) -> bool:
        """Whether the word is in the name of a kind of thing, or of one in the room."""
        return word not in w.LINK_WORDS and (singular(word) in self._nouns or w.is_noun(word))

    def segments(self, tokens: list[Token]) -> list[Segment]:
        tokens = self._without_remarks(list(self._reworded(tokens)))
        sentence = Sentence([token.word for token in tokens])
        clauses = list(self._clauses(tokens, sentence))
        ends = [*(clause.start for clause in clauses[1:]), len(tokens)]
        verbs = [c.position for c in clauses if c.verb and c.verb not in w.REASSURING_VERBS]
        scope = NegationScope(sentence.words, verbs)
        found = (
            _with_negation(segment, clause, sentence, scope)
            for clause, end in zip(clauses, ends, strict=True)
            if (segment := self._segment(tokens, clause, end))
        )
        return list(accumulate(found, _with_report_continued))

    def _without_remarks(self, tokens: list[Token]) -> list[Token]:
        spans = list(remark_spans([token.word for token in tokens], self.is_noun))
        for span in spans:
            self.remarks.append(self._text[tokens[span[0]].start : tokens[span[-1]].end].strip(","))
        dropped = {index for span in spans for index in span}
        return [token for index, token in enumerate(tokens) if index not in dropped]

    def _clauses(self, tokens: list[Token], sentence: Sentence) -> Iterator[Clause]:
        words, current = sentence.words, Clause()
        for index, word in enumerate(words):
            if index < current.body:
                continue
            if word in _MARKERS and not _is_plain_word(words, index):
                yield current
                current = Clause(index, index, index + 1, marker=word)
                continue
            if (current.verb or current.marker) and _starts_statement(words, index, current):
                yield current
                current = Clause(index - 1, index, index)
            candidate = VerbCandidate(sentence, index, current, is_capital=tokens[index].capital)
            if verb := candidate.verb(self._verbs, self._nouns):
                yield current
                if words[index : index + 2] in (["make", "sure"], ["be", "sure"]):
                    current = Clause(candidate.start, index, index + 2, "ensure")
                else:
                    current = Clause(candidate.start, index, index + 1, verb)
        yield current

    def _segment(self, tokens: list[Token], clause: Clause, end: int) -> Segment | None:
        """Returns the clause up to `end`, or None if nothing but joiners is in it."""
        start, position, body, verb, marker = clause
        while end > body and tokens[end - 1].word in w.JOINERS:
            end -= 1
        if end <= body and not verb and not marker:
            return None
        first = next((t for t in tokens[start:] if t.word not in w.JOINERS), tokens[-1])
        text = self._text[first.start : tokens[max(end, body) - 1].end]
        joiners = w.JOINERS.intersection(token.word for token in tokens[start:body])
        lead_in = tuple(token.word for token in tokens[start:position])
        if any(self._text[x.start : x.end].lower() == "so" for x in tokens[start:position]):
            lead_in = (*lead_in, "so")  # It has been reworded as "then".
        if verb and end > body + 1 and tokens[end - 1].word == "last":
            end, lead_in = end - 1, (*lead_in, "last")
        segment = Segment(tokens[body:end], text, verb, marker, joiners=joiners, lead_in=lead_in)
        if marker and start:
            said = [token.word for token in tokens[:start] if not w.is_filler(token.word)]
            segment = segment._replace(runs_on=bool(said) and said[-1] not in w.JOINERS)
        if verb and is_report([*lead_in, verb]):
            return segment._replace(problem=w.REPORT)
        return segment

    def _reworded(self, tokens: list[Token]) -> Iterator[Token]:
        """Yields the tokens, with each idiom replaced by the parser's one word for it."""
        words, index = [token.word for token in tokens], 0
        while index < len(words):
            word, length = idiom_at(words, index, self._verbs)
            yield tokens[index]._replace(word=word, end=tokens[index + length - 1].end)
            index += length


def _with_negation(
    segment: Segment, clause: Clause, sentence: Sentence, scope: NegationScope
) -> Segment:
    if segment.verb and (cue := scope.governing_cue(clause.position)):
        return segment._replace(negated=cue.negates, is_optional=cue.kind == Kind.EXEMPTION)
    # To be safe, a negative word that is not understood forbids the verb after it.
    return segment._replace(negated=sentence.has_negative(clause.start, clause.body))


def _with_report_continued(previous: Segment, segment: Segment) -> Segment:
    """Marks the second half of "I washed it and put it away", whose verb is in the past too."""
    is_past = previous.problem == w.REPORT and previous.verb.endswith("ed")
    is_joined = segment.lead_in in (("and",), ("and", "then"), (",", "and"))
    goes_on = is_past and is_joined and segment.verb in ("put", "set", "cut", "shut")
    return segment._replace(problem=w.REPORT) if goes_on else segment


def _starts_statement(words: Sequence[str], index: int, current: Clause) -> bool:
    """Whether a thing is the subject of a new clause: "boil it, but the mug goes in first"."""
    joiners = (",",) if current.marker else (",", "and", "but")
    if words[index - 1] in joiners and [*words[index : index + 3]] == ["do", "the", "same"]:
        return True
    if words[index] not in ("the", "my") or words[index - 1] not in joiners:
        return False
    if current.verb in ("ensure", WANT) or index == current.body + 1:
        return False
    for at in range(index + 2, min(index + 4, len(words))):
        if words[at - 1] in _NOT_IN_NAME:
            break
        is_asking = current.marker and words[at] in w.COPULAS  # "if the mug, the cup and ... are"
        if not is_asking and (words[at] in _FINITE or phrase_at(w.PREDICATES, words, at)):
            return True
    return False


def _is_plain_word(words: Sequence[str], index: int) -> bool:
    """Whether a marker starts no clause, as in "everything else", "a while" and "at once"."""
    previous = words[index - 1] if index else ""
    return previous in ("everything", "anything", "something", "nothing", "a", "at")
