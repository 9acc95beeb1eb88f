"""Cuts a paragraph into sentences, and those into segments that each hold one verb or condition."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pyrecipe.ground.parsing import words as w
from pyrecipe.text.english.word_lists import word_set
from pyrecipe.text.tokens import token_spans, tokenize

_STOPS = word_set(". ! ? ; :")
_DROPPED = word_set("\" ' - * _ [ ] \N{BULLET}")
_OBJECT_STARTS = w.DETERMINERS | w.PRONOUNS | w.PEOPLE
_BEFORE_NOUN = w.DETERMINERS | w.LINK_WORDS | w.PARTICLES | w.AUXILIARIES
_FUNCTION_WORDS = _BEFORE_NOUN | w.PRONOUNS | w.JOINERS | w.NEGATIONS | w.PEOPLE
_MARKERS = w.BRANCHING | w.TEMPORAL | w.ALTERNATIVES
_RESTRICTIONS = w.NEGATIONS | _MARKERS | word_set("except but only other excluding then")
_ASIDE = re.compile(r"\([^()]*\)")
# Kitchen verbs that are more often an adjective or a noun in an instruction to a robot.
_WEAK_VERBS = word_set("empty clean open scoop squeeze squirt warm cool dry set stack top")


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
    """Words in brackets only gloss the sentence, unless they restrict it or instruct."""
    words = tokenize(aside[0])
    instructs = not _OBJECT_STARTS.isdisjoint(words[2:3]) and words[1] not in w.LINK_WORDS
    matters = instructs or not _RESTRICTIONS.isdisjoint(words)
    return aside[0] if matters else " " * len(aside[0])


class Segmenter:
    def __init__(self, text: str, verbs: Container[str], nouns: Container[str]) -> None:
        self._text, self._verbs, self._nouns = text, verbs, nouns

    def segments(self, tokens: list[Token]) -> list[Segment]:
        tokens = list(self._reworded(tokens))
        words = [token.word for token in tokens]
        found: list[Segment] = []
        start, body, verb, marker = 0, 0, "", ""

        def close(end: int) -> None:
            lead = words[start:body]
            while end > body and words[end - 1] in w.JOINERS:
                end -= 1
            if end > body or verb or marker:
                first = next(
                    t for t in tokens[start:] if t.word not in w.JOINERS or t is tokens[-1]
                )
                text = self._text[first.start : tokens[max(end, body, start + 1) - 1].end]
                negated = _is_negated(lead)
                joiners = w.JOINERS.intersection(lead)
                found.append(Segment(tokens[body:end], text, verb, marker, negated, joiners))

        for index, word in enumerate(words):
            if index < body:
                continue
            lead = _lead_start(words, index, body)
            if word in _MARKERS and not _is_plain_word(words, index):
                close(index)
                start, body, verb, marker = index, index + 1, "", word
            elif new_verb := self._verb_at(tokens, index, lead, body, marker, verb):
                if lead == body and not verb and not marker:
                    lead = start
                close(lead)
                start, body, verb, marker = lead, index + 1, new_verb, ""
                # `close` reads the lead-in from `start` to `body`.
                if words[index : index + 2] in (["make", "sure"], ["be", "sure"]):
                    verb, body = "ensure", index + 2
        close(len(words))
        return found

    def _reworded(self, tokens: list[Token]) -> Iterator[Token]:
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
            if is_verb or (after != "using" and w.verb_of_gerund(after, self._verbs)):
                return "without", 2
        names_one = following in w.DETERMINERS or following.endswith("ing")
        if word in ("skip", "ignore", "omit") and names_one:
            return "avoid", 1
        if word == "should" and not index and following in ("the", "there", "any"):
            return "if", 1
        if word == "leaving" and index and following in w.DETERMINERS:
            return "leave", 1
        return w.phrase_at(w.IDIOMS, words, index) or (word, 1)

    def _verb_at(
        self, tokens: list[Token], index: int, lead: int, body: int, marker: str, verb: str
    ) -> str:
        """The verb that starts a clause at `index`, if one does. Its lead-in starts at `lead`."""
        word = tokens[index].word
        following, after = ([t.word for t in tokens[index + 1 : index + 3]] + ["", ""])[:2]
        before = [token.word for token in tokens[lead:index]]
        previous = tokens[index - 1].word if index else ""
        if following == "sure" and word in ("make", "be"):
            return "" if after in ("to", "you", "not") else word
        if word == "go" and (following in self._verbs or following in ("and", "ahead")):
            return ""
        if word.endswith("ing") and previous in ("by", "without", "avoid", "from", "no"):
            guess = word[:-3] if previous in ("without", "avoid") else ""
            return w.verb_of_gerund(word, self._verbs) or guess
        if previous == "without" and word in _OBJECT_STARTS:
            return ""
        is_noun = word in self._nouns or w.is_noun(word)
        takes_object = following in _OBJECT_STARTS
        opens = lead == body and not verb and marker not in w.BRANCHING | w.TEMPORAL
        if following in w.COPULAS or word in _FUNCTION_WORDS or w.is_number(word):
            return ""
        if (word, previous) == ("leave", "but"):
            return ""  # "but leave the mug" is an exception
        if before == ["not"] and lead and tokens[lead - 1].word in w.COPULAS:
            return ""  # "the cups that are not empty"
        is_noun &= word != "switch" or following not in ("on", "off", "to")
        if marker in w.BRANCHING | w.TEMPORAL and index <= body + 1 and previous != ",":
            return ""  # "when they come"
        if word not in self._verbs:
            if word in w.LEAD_INS or w.is_adverb(word) or word == "forget" or not word.isalpha():
                return ""
            if previous in ("don't", "dont", "never") or before[-2:] == ["do", "not"]:
                return word
            if opens:
                is_subject = following in w.AUXILIARIES or following == "," or is_noun
                return word if takes_object or not is_subject else ""
            if word.endswith(("ing", "ed")) or following in ("that", "one"):
                return ""
            commands = {"then", "please"} & {*before}
            is_verbal = following in ("it", "them", "up") or (takes_object and not is_noun)
            joined = is_verbal and w.JOINERS & {*before}
            return word if joined or (commands and not is_noun) else ""
        if opens:
            return word
        if lead == body and verb and not w.JOINERS & {*before}:
            return ""  # "get set", "keep open"
        names_thing = takes_object or following in self._nouns or w.is_noun(following)
        names_thing |= w.is_number(following)
        if previous == "to" and not w.LEAD_INS & {*before[:-1]}:
            return word if names_thing and not is_noun else ""  # "use the tap to fill it"
        if w.JOINERS & {*before} or _is_negated(before) or w.LEAD_INS & {*before[:-1]}:
            if is_noun:
                return word if takes_object or (following == "for" and w.is_number(after)) else ""
            # "the cups and empty plates"
            is_adjective = word in ("empty", "clean") and previous == "," and not takes_object
            return "" if is_adjective or following == "of" else word
        # No punctuation: "grab the mug put it in the sink".
        if previous in _BEFORE_NOUN and not tokens[index].capital:
            dangles = previous in ("on", "off", "up", "out", "away", "down") and takes_object
            return word if dangles and not is_noun else ""
        if is_noun or word in _WEAK_VERBS:
            capital = tokens[index].capital and not is_noun
            return word if capital or (takes_object and following != "that") else ""
        return word if names_thing or following in _BEFORE_NOUN or tokens[index].capital else ""


def _lead_start(words: list[str], index: int, floor: int) -> int:
    """Where the joiners, adverbs and auxiliaries before `index` begin."""
    start = index
    while start > floor and index - start < 12:
        word = words[start - 1]
        is_lead = word in w.LEAD_INS or word in w.JOINERS or word in w.NEGATIONS
        if not (is_lead or w.is_adverb(word) or word in ("forget", "by", "from")):
            break
        start -= 1
    # Adverbs before a joiner end the clause before: "stir it well, then ...".
    joiner = next((at for at in range(start, index) if words[at] in w.JOINERS), start)
    return joiner if start > floor and w.NEGATIONS.isdisjoint(words[start:joiner]) else start


def _is_negated(lead: list[str]) -> bool:
    # "Don't forget to" asks for the thing, and so does "No, ...".
    lead = [word for word, after in pairwise([*lead, ""]) if (word, after) != ("no", ",")]
    return bool(w.NEGATIONS & {*lead}) and "forget" not in lead


def _is_plain_word(words: list[str], index: int) -> bool:
    """ "Everything else", "a while" and "at once" start no clause."""
    previous = words[index - 1] if index else ""
    return previous in ("everything", "anything", "something", "nothing", "a", "at")
