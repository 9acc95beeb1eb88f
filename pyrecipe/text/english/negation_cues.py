"""Finds negation cues: the phrases, such as "must not" or "no need to", that negate a verb."""

from collections.abc import Iterator, Sequence
from enum import StrEnum, auto
from pathlib import Path
from typing import NamedTuple

from pyrecipe.text.english.context import WINDOW, Context
from pyrecipe.text.english.morphology import is_gerund
from pyrecipe.text.english.word_classes import is_adverb
from pyrecipe.text.english.word_lists import WordLists, phrase_at, word_set

_LISTS = WordLists(Path(__file__).with_suffix(".toml"))
_CONTRACTIONS = _LISTS["contractions"]
_SPELLINGS = {
    word.removesuffix("n't") + ending: word
    for word in _CONTRACTIONS
    for ending in ("nt", "'nt", "n\N{MODIFIER LETTER APOSTROPHE}t")
} | {"donot": "don't"}
_CUES = dict.fromkeys(((word,) for word in _CONTRACTIONS), "prohibition") | _LISTS.phrases("cues")
_CUES |= {(word.removesuffix("'t"), "t"): _CUES[word,] for word in _CONTRACTIONS}  # "don t"
_CUE_STARTS = frozenset(phrase[0] for phrase in _CUES)
_BEFORE_BASE_FORM = _LISTS.phrases("before_base_form")
_BEFORE_GERUND = _LISTS.phrases("before_gerund")
_BEFORE_COMPLEMENT = word_set("to you be feel too so at all should must")

NEGATIVE_WORDS = _CONTRACTIONS | _LISTS["negative_words"]
REASSURING = _LISTS["reassuring"]
# Every cue has one of these tokens, so a sentence with none of them negates nothing.
NEGATIONS = NEGATIVE_WORDS.union(
    _SPELLINGS,
    ("t" if "t" in cue else cue[0] for cue in _CUES if NEGATIVE_WORDS.isdisjoint(cue)),
)


class Kind(StrEnum):
    PROHIBITION = auto()  # "do not stir"
    EXEMPTION = auto()  # "you needn't stir"
    AVOIDANCE = auto()  # "without stirring"
    CESSATION = auto()  # "stop stirring", which reaches no later verb
    AFFIRMATION = auto()  # "do not forget to stir", which negates nothing


class Cue(NamedTuple):
    """The tokens from the first negative word to the last word that leads up to its verb."""

    start: int
    end: int
    kind: Kind
    takes_gerund: bool

    @property
    def negates(self) -> bool:
        return self.kind != Kind.AFFIRMATION


def standard_spelling(token: str) -> str:
    """Returns a negative contraction with its apostrophe in place.

    Other tokens stay as they are.
    """
    return _SPELLINGS.get(token, token)


def find_cues(words: Sequence[str]) -> Iterator[Cue]:
    """Yields the cues in order, among words in their standard spelling. They do not overlap."""
    end = 0
    for start, word in enumerate(words):
        if start >= end and word in _CUE_STARTS and (cue := _cue_at(words, start)):
            yield cue
            end = cue.end


def _cue_at(words: Sequence[str], start: int) -> Cue | None:
    if not (match := phrase_at(_CUES, words, start)):
        return None
    kind, end = Kind(match[0]), start + match[1]
    cue = Cue(start, end, kind, takes_gerund=kind in (Kind.AVOIDANCE, Kind.CESSATION))
    if kind == Kind.CESSATION:
        return cue if _is_verbal_gerund(words, end) else None
    while cue.negates and cue.end - start < WINDOW and (longer := _with_complement(words, cue)):
        cue = longer
    return cue


def _with_complement(words: Sequence[str], cue: Cue) -> Cue | None:
    """Extends the cue over a phrase such as "have to" or "be afraid to", if one follows."""
    for position in range(cue.end, min(cue.end + WINDOW, len(words))):
        for phrases, takes_gerund in ((_BEFORE_BASE_FORM, False), (_BEFORE_GERUND, True)):
            effect, length = phrase_at(phrases, words, position) or ("", 0)
            end = position + length
            if effect and (not takes_gerund or any(map(is_gerund, words[end : end + 1]))):
                kind = cue.kind if effect == "unchanged" else Kind(effect)
                return Cue(cue.start, end, kind, takes_gerund)
        if words[position] not in _BEFORE_COMPLEMENT and not is_adverb(words[position]):
            break
    return None


def _is_verbal_gerund(words: Sequence[str], start: int) -> bool:
    """Whether an -ing form that is a verb comes next: "no stirring", but not "no baking soda"."""
    for position in range(start, min(start + WINDOW, len(words))):
        if not is_adverb(words[position]):
            word = Context(words, position)
            return is_gerund(word.word) and (word.takes_object() or word.ends_phrase())
    return False
