"""Reads statements that forbid: "the stove must not be used", "I don't want the fan on"."""

from itertools import dropwhile, pairwise, takewhile

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.clauses import ClauseReader
from pyrecipe.ground.parsing.frames import Frame
from pyrecipe.ground.parsing.segments import Segment
from pyrecipe.text.english.negation_cues import (
    NEGATIVE_WORDS,
)
from pyrecipe.text.english.word_lists import word_set

_FORBIDDING = word_set("avoid must mustn't should shouldn't never forbidden may cannot allowed")
_FORBIDDING |= word_set("shall shan't ought oughtn't")
_UNWILLING = ("i don't", "i do not", "we don't", "we do not")


def negative_statement(reader: ClauseReader, segment: Segment, words: list[str]) -> list[Frame]:
    """Forbids touching the thing in "avoid the stove" or "the stove must not be used"."""
    if unwanted := _unwanted(reader, segment, words):
        return unwanted
    is_terse = words[0] == "no" and any(map(w.is_noun, words))  # "No stove."
    is_terse &= w.AUXILIARIES.isdisjoint(words)
    is_unusable = w.OUT_OF_USE & {*words} and NEGATIVE_WORDS.isdisjoint(words)
    # "The fan, not the heater, should be on" forbids nothing of the fan.
    is_contrast = any(x == "not" and y in w.DETERMINERS for x, y in pairwise(words[1:]))
    if is_contrast or (_FORBIDDING.isdisjoint(words) and not is_terse and not is_unusable):
        return [Frame(segment.text, problem=w.STATEMENT)]
    end = next((i for i, word in enumerate(words) if i and word in w.SUBJECT_ENDS), len(words))
    subject = [word for word in words[:end] if word not in NEGATIVE_WORDS]
    if (subject == ["it"] and "to" in words) or words[0] in w.LINK_WORDS:
        # "It is unsafe to use the stove", "on no account must the stove be used"
        rest = dropwhile(lambda word: word not in w.DETERMINERS, words)
        subject = [*takewhile(lambda word: word not in w.SUBJECT_ENDS, rest)]
    verb = "turn on" if "broken" in words else "touch"  # A broken mug may be thrown away.
    return list(reader.frames(segment._replace(verb=verb), subject, True))


def _unwanted(reader: ClauseReader, segment: Segment, words: list[str]) -> list[Frame]:
    """Forbids what is unwanted: "I don't want the mug in the bin", or "the stove on"."""
    if not (wish := _unwanted_state(words)):
        return []
    if wish[-1] in ("on", "open"):
        kept = [*wish[:-1], w.OPPOSITES[wish[-1]]]
        return list(reader.frames(segment._replace(verb="keep"), kept, False))
    if "to" in wish or {"in", "on"}.isdisjoint(wish):
        return []
    return list(reader.frames(segment._replace(verb="leave"), wish, True))


def _unwanted_state(words: list[str]) -> list[str]:
    """Returns "the fan on" for "I don't want the fan on", or "the fan shouldn't be on"."""
    if "want" in words:
        cut = words.index("want")
        wish = words[cut + 1 :]
        return (
            wish if " ".join(words[:cut]) in _UNWILLING and w.PERSONS.isdisjoint(wish[:1]) else []
        )
    end = next((i for i, word in enumerate(words) if word in w.SUBJECT_ENDS), 0)
    rest = [*dropwhile((w.SUBJECT_ENDS | {"allowed", "to"}).__contains__, words[end:])]
    is_forbidden = not _FORBIDDING.isdisjoint(words[end : len(words) - len(rest)])
    is_state = rest[:1] in (["in"], ["on"]) or rest == ["open"]
    return words[:end] + rest if end and is_forbidden and is_state else []
