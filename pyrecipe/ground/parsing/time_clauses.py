"""Reads a clause of time as a step to take, or as something to wait for."""

import re
from collections.abc import Container
from itertools import dropwhile

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.clauses import WAIT, ClauseReader
from pyrecipe.ground.parsing.frames import Frame
from pyrecipe.ground.parsing.idioms import active_voice, verb_of_past
from pyrecipe.ground.parsing.noun_phrases import condition, is_noun_phrase
from pyrecipe.ground.parsing.segments import Segment
from pyrecipe.text.english.morphology import is_gerund, singular, verb_of_gerund
from pyrecipe.text.english.word_classes import PARTICLES, PRONOUNS
from pyrecipe.text.english.word_lists import word_set

_FINISHING = word_set("you're you've are have done finish finished")
_ANYONE = word_set("someone somebody anyone anybody")
_AT_LEISURE = re.compile("you (get|have) a (chance|moment|minute|second|sec)( ,)?")
_EXPANDED = {"it's": ("it", "is"), "they're": ("they", "are")}
_TAKING_TIME = word_set(
    "boil heat warm cook microwave bake toast brew chill cool prepare make mix stop"
)


def time_clause(reader: ClauseReader, segment: Segment) -> list[Frame]:
    """Reads "after you fill it" as an instruction, and "after it boils" as a wait."""
    words = segment.words
    if not any(w.is_content(word) and word != "that" for word in words) or _AT_LEISURE.fullmatch(
        " ".join(words)
    ):
        return []
    words, verbs = words[1:] if words[0] == "you" else words, reader.verbs
    rest = [*dropwhile(_FINISHING.__contains__, words)]  # "when you're done washing it"
    if rest != words and rest[1:] and (done := verb_of_gerund(rest[0], verbs)):
        return list(reader.frames(segment._replace(verb=done), rest[1:], False))
    if words[2:] and words[0] in ("you've", "have") and (done := verb_of_past(words[1], verbs)):
        return list(reader.frames(segment._replace(verb=done), words[2:], False))
    first = words[0] if words else ""
    verb = first if first in verbs else verb_of_gerund(first, verbs)
    has_object = len(words) > 1 and words[1] in w.DETERMINERS | PRONOUNS | PARTICLES
    is_verbal = segment.words[0] == "you" or (verb != first and segment.marker != "when")
    if verb and (has_object or (is_verbal and len(words) > 1)):
        return list(reader.frames(segment._replace(verb=verb), words[1:], False))
    stated = [x for word in segment.words for x in _EXPANDED.get(word, (word,)) if x != ","]
    done, rest = active_voice("ensure", stated, verbs)
    if done not in ("ensure", *_TAKING_TIME) and segment.marker not in ("before", "while"):
        return list(reader.frames(segment._replace(verb=done), rest, False))
    if segment.marker == "before" and _is_mishap(stated, verbs):
        return [Frame(segment.text)]  # Acting at once is in time.
    if segment.marker in ("before", "while") or not _can_be_watched(segment.words):
        return [Frame(segment.text, problem="the robot cannot tell when that is")]
    return [Frame(segment.text, WAIT, until=condition(segment.text, segment.words))]


def _is_mishap(words: list[str], verbs: Container[str]) -> bool:
    """Whether it is like "it melts" or "they get cold", which is no step of the robot's."""
    subject, *event = words
    event = event[1:] if event[1:] and event[0] in ("get", "gets", "go", "goes") else event
    if subject in _ANYONE and not any(map(w.is_noun, event)):  # "somebody trips over it"
        subject, event = "they", event[:1]
    if subject not in ("it", "they") or len(event) != 1 or event[0] in PARTICLES | w.STATES:
        return False
    return singular(event[0]) not in verbs and not verb_of_past(event[0], verbs)


def _can_be_watched(words: list[str]) -> bool:
    """Whether waiting brings the time, as for "it boils" but not "I get home" or "dinner"."""
    if not {"done", "finished", "ready"}.isdisjoint(words[-1:]):
        return words[0] not in ("i", "i'm", "we", "we're")
    is_duration = singular(words[-1]) in w.TIME_UNITS
    is_unasked_step = is_gerund(words[0]) and words[0] != "boiling"
    is_clause = len([word for word in words if word not in w.DETERMINERS]) > 1
    is_thing = words[-1] == "one" or (w.is_noun(words[-1]) and singular(words[-1]) == words[-1])
    is_clause &= not (is_thing and is_noun_phrase(words))
    is_watched = is_clause and words[0] not in w.PERSONS and "been" not in words
    return is_duration or words == ["boiling"] or (is_watched and not is_unasked_step)
