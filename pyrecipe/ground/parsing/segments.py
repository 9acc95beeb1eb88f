"""Cuts a paragraph into sentences, and those into segments that each hold one verb or condition."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.clause_verbs import Clause, VerbCandidate, is_negated
from pyrecipe.text.english.morphology import verb_of_gerund
from pyrecipe.text.english.word_lists import word_set
from pyrecipe.text.tokens import token_spans, tokenize

_STOPS = word_set(". ! ? ; :")
_DROPPED = word_set("\" ' - * _ [ ] \N{BULLET}")
_MARKERS = w.BRANCHING | w.TEMPORAL | w.ALTERNATIVES
_RESTRICTIONS = w.NEGATIONS | _MARKERS | word_set("except but only other excluding then")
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
    joiners: frozenset[str] = frozenset()  # between it and the segment before

    @property
    def words(self) -> list[str]:
        return [token.word for token in self.tokens]


def sentences(text: str) -> Iterator[list[Token]]:
    sentence: list[Token] = []
    end = 0
    text = _ASIDE.sub(_blanked, text)
    for word, (start, next_end) in zip(tokenize(text), token_spans(text), strict=True):
        # A blank line or a list item ends a sentence. A wrapped line is cut by its verb, if at all.
        if sentence and (word in _STOPS or re.search(r"\n\s*\n", text[end:start])):
            yield sentence
            sentence = []
        end = next_end
        if word not in _STOPS and word not in _DROPPED:
            sentence.append(Token("," if word in "()" else word, start, end, text[start].isupper()))
    if sentence:
        yield sentence


def _blanked(aside: re.Match[str]) -> str:
    """Spaces in place of words in brackets, unless they restrict the sentence or instruct."""
    words = tokenize(aside[0])
    instructs = not w.OBJECT_STARTS.isdisjoint(words[2:3]) and words[1] not in w.LINK_WORDS
    matters = instructs or not _RESTRICTIONS.isdisjoint(words)
    return aside[0] if matters else " " * len(aside[0])


class Segmenter:
    """Cuts the sentences of `text`. `nouns` are the words in the names of the room's objects."""

    def __init__(self, text: str, verbs: Container[str], nouns: Container[str]) -> None:
        self._text, self._verbs, self._nouns = text, verbs, nouns

    def segments(self, tokens: list[Token]) -> list[Segment]:
        tokens = list(self._reworded(tokens))
        clauses = list(self._clauses(tokens))
        ends = [*(clause.start for clause in clauses[1:]), len(tokens)]
        found = (self._segment(tokens, *each) for each in zip(clauses, ends, strict=True))
        return [segment for segment in found if segment]

    def _clauses(self, tokens: list[Token]) -> Iterator[Clause]:
        words = [token.word for token in tokens]
        current = Clause()
        for index, word in enumerate(words):
            if index < current.body:
                continue
            if word in _MARKERS and not _is_plain_word(words, index):
                yield current
                current = Clause(index, index + 1, marker=word)
                continue
            candidate = VerbCandidate(words, index, current, is_capital=tokens[index].capital)
            if verb := candidate.verb(self._verbs, self._nouns):
                yield current
                if words[index : index + 2] in (["make", "sure"], ["be", "sure"]):
                    current = Clause(candidate.start, index + 2, "ensure")
                else:
                    current = Clause(candidate.start, index + 1, verb)
        yield current

    def _segment(self, tokens: list[Token], clause: Clause, end: int) -> Segment | None:
        """The clause up to `end`, or None if nothing but joiners is in it."""
        start, body, verb, marker = clause
        while end > body and tokens[end - 1].word in w.JOINERS:
            end -= 1
        if end <= body and not verb and not marker:
            return None
        first = next((t for t in tokens[start:] if t.word not in w.JOINERS), tokens[-1])
        text = self._text[first.start : tokens[max(end, body) - 1].end]
        lead_in = [token.word for token in tokens[start:body]]
        joiners = w.JOINERS.intersection(lead_in)
        return Segment(tokens[body:end], text, verb, marker, is_negated(lead_in), joiners)

    def _reworded(self, tokens: list[Token]) -> Iterator[Token]:
        """The tokens, with each idiom replaced by the one word that the parser knows for it."""
        words, index = [token.word for token in tokens], 0
        while index < len(words):
            word, length = self._idiom_at(words, index)
            yield tokens[index]._replace(word=word, end=tokens[index + length - 1].end)
            index += length

    def _idiom_at(self, words: list[str], index: int) -> tuple[str, int]:
        """The word that the parser knows for those at `index`, and how many they are."""
        word, following, after = [*words[index : index + 3], "", ""][:3]
        if (word, following) in (("rather", "than"), ("instead", "of")):
            is_verb = after in self._verbs and not w.is_noun(after)
            if is_verb or (after != "using" and verb_of_gerund(after, self._verbs)):
                return "without", 2
        names_one = following in w.DETERMINERS or following.endswith("ing")
        if word in ("skip", "ignore", "omit") and names_one:
            return "avoid", 1
        if word == "should" and not index and following in ("the", "there", "any"):
            return "if", 1
        if word == "leaving" and index and following in w.DETERMINERS:
            return "leave", 1
        return w.phrase_at(w.IDIOMS, words, index) or (word, 1)


def _is_plain_word(words: list[str], index: int) -> bool:
    """Whether a marker starts no clause, as in "everything else", "a while" and "at once"."""
    previous = words[index - 1] if index else ""
    return previous in ("everything", "anything", "something", "nothing", "a", "at")
