"""Reads one verb and the words after it as frames."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import pairwise
from operator import or_

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.attachment import PUTTING, assemble, doubting, split_at_gaps
from pyrecipe.ground.parsing.clause_verbs import WANT
from pyrecipe.ground.parsing.frames import Condition, Frame, Relation
from pyrecipe.ground.parsing.idioms import (
    active_voice,
    plain_verb,
    position_of,
    split_at_first,
    split_at_next_place,
    starts_place,
    with_afterthought,
    with_place_words,
    without_contrast,
)
from pyrecipe.ground.parsing.noun_phrases import chunks, condition, is_noun_phrase
from pyrecipe.ground.parsing.relative_clauses import with_adjectives
from pyrecipe.ground.parsing.segments import Segment
from pyrecipe.text.english.morphology import singular, verb_of_gerund
from pyrecipe.text.english.negation_cues import (
    NEGATIVE_WORDS,
)
from pyrecipe.text.english.verbs import imperatives
from pyrecipe.text.english.word_classes import PARTICLES
from pyrecipe.text.english.word_lists import phrase_at, word_set

WAIT = "wait"

_VERB_FOR_STATE = {"on": "turn on", "off": "turn off", "open": "open", "closed": "close"}
_VERB_FOR_STATE |= {"shut": "close", "empty": "empty", "full": "fill", "running": "turn on"}
_UNHANDLED = NEGATIVE_WORDS - {"not"}  # "not the mug" is an exception
_PARTICLES_OF_VERBS = word_set("up down out away off over")
_BARRIERS = (("out", "of"), ("away", "from"), ("off", "of"))  # "keep the fork out of the sink"
_HEDGES = w.UNFOLLOWABLE | word_set("already still probably now think guess")
_LONGEST_SUBJECT = 8  # words
_NOT_IN_SUBJECT = w.AUXILIARIES | w.PEOPLE | word_set("i we you he she was were had")
_PLACING = w.LINK_WORDS | PARTICLES | word_set("back there here it them")  # unlike "keep the novel"
_ENDINGS = frozenset([*_VERB_FOR_STATE, "away", "back", "alone"])
_RESULTING = (WANT, "put", "leave", "keep")  # whose object is followed by how it is to end up
_EACH_ITS_WAY = ("put away", "throw away", "throw out", "dispose", "dispose of", "discard", "bin")
_BESIDE = word_set("by beside next near at")
_EXCEPTING = word_set("but not except than")


class ClauseReader:
    def __init__(self, verbs: Collection[str]) -> None:
        """Takes the lexicon's verbs, some of which have a particle: "turn on"."""
        self._phrasal = frozenset(verbs)
        self.verbs = frozenset(verb.split()[0] for verb in verbs) | {WAIT, "ensure", "leave"}

    def frames(self, segment: Segment, words: list[str], negated: bool) -> Iterator[Frame]:
        """Yields the frames for the segment's verb with `words` after it."""
        verb, words = active_voice(*plain_verb(segment.verb, words), self.verbs)
        segment, text = segment._replace(verb=verb), segment.text
        if len(words) > w.MAX_WORDS:
            yield Frame(text, problem=f"it has more than {w.MAX_WORDS} words")
        elif segment.is_optional:
            yield Frame(text)  # "No need to" asks for nothing.
        elif cut := self._second_order(verb, words):
            yield from self.frames(segment, words[:cut], negated)
            yield from self.frames(segment, words[cut + 1 :], negated)
        elif not negated and (stops := split_at_next_place(verb, words)):
            for stop in stops:
                yield from self.frames(segment, stop, negated)
        elif verb == "ensure":
            whole = condition(text, words)
            is_list = whole.parts and not whole.either and not negated
            yield from (
                _ensure(text, part, negated) for part in (whole.parts if is_list else [whole])
            )
        elif verb == WANT:
            yield from self._wish(segment, words, negated)
        elif verb in ("leave", "keep") and words:
            yield from self._leave_or_keep(segment, words, negated)
        else:
            yield from self._action(segment, words, negated)

    def implied_orders(self, segment: Segment) -> Iterator[Frame]:
        """Reads the orders that open with a thing: "the fork goes in the sink", "lights off"."""
        words = [word for word in segment.words if not w.is_filler(word) and word != ","]
        if not _HEDGES.isdisjoint(segment.words):
            return
        if "please" in segment.words and is_noun_phrase(words):  # "A cup of water, please."
            yield from self.frames(segment._replace(verb=WANT), words, False)
            return
        for index in range(1, min(len(words), _LONGEST_SUBJECT)):
            thing = words[:index]
            if thing[-1] in _NOT_IN_SUBJECT:
                return
            is_name = len(thing) < 4 + ("and" in thing) and w.LINK_WORDS & {*thing} <= {"and"}
            if is_name and {words[index], words[-1]} <= {"on", "off"}:
                yield from self.frames(segment._replace(verb="turn"), segment.words, False)
                return
            # "Fork into the sink." With "in", that may be where it is.
            is_back = segment.words[index] == "back" and "'" not in thing[-1]  # not "the fork's"
            is_asked = is_back or "please" in segment.words
            links = w.DESTINATIONS if is_asked else ("into", "onto")
            is_sent = words[index] in links and is_name and NEGATIVE_WORDS.isdisjoint(words)
            verb, length = phrase_at(w.PREDICATES, words, index) or ("put" * is_sent, 0)
            rest = words[index + length :]
            if verb == "need":  # "The mug needs washing."
                verb, rest = verb_of_gerund(" ".join(rest[:1]), self.verbs), rest[1:]
            elif verb == "put" and w.DESTINATIONS.isdisjoint(rest[:1]):
                return
            elif verb == "leave" and rest[-1:] in (["closed"], ["shut"]):
                verb = "keep"
            if verb:
                body = [*thing, "is", *rest] if verb == "ensure" else thing + rest
                yield from self.frames(segment._replace(verb=verb), body, False)
                return

    def _wish(self, segment: Segment, words: list[str], negated: bool) -> Iterator[Frame]:
        """Reads "I want the lamp on", "I want the mug in the sink" and "I want a spoon"."""
        text = segment.text
        if words[-1:] and words[-1] in _VERB_FOR_STATE:
            yield _ensure(text, condition(text, [*words[:-1], "is", words[-1]]), negated)
            return
        is_placed = words[:1] in (["the"], ["my"], ["all"]) and w.DESTINATIONS & {*words}
        yield from self._action(
            segment._replace(verb="put" if is_placed else "bring"), words, negated
        )

    def _leave_or_keep(self, segment: Segment, words: list[str], negated: bool) -> Iterator[Frame]:
        """Reads "leave the stove off", "keep it out of the sink" and "leave the mug alone"."""
        verb, text, state = segment.verb, segment.text, words[-1]
        if state in _VERB_FOR_STATE:
            kept = _ensure(text, condition(text, [*words[:-1], "is", state]), negated)
            yield replace(kept, is_lasting=not negated)
            # A door may be left closed after use, but a stove that is left off is not used.
            lasting = ("closed", "shut", "off") if verb == "keep" else ("off",)
            if not negated and state in lasting:
                opposite = _VERB_FOR_STATE[w.OPPOSITES[state]]
                yield from self.frames(segment._replace(verb=opposite), words[:-1], True)
        elif verb == "keep" and not negated and (cut := position_of(words, _BARRIERS)):
            inside = [*words[:cut], "in", *words[cut + 2 :]]
            yield from self.frames(segment._replace(verb="put"), inside, True)
        elif (w.DESTINATIONS | _BESIDE if verb == "leave" else _PLACING).isdisjoint(words):
            yield from self._action(segment._replace(verb="touch"), words, not negated)
        elif negated and (place := next((i for i, x in enumerate(words) if x in ("in", "on")), 0)):
            yield from self._action(segment._replace(verb="put"), words, negated)
            # If it is there now, this asks for more than a prohibition gives.
            absent = replace(condition(text, [*words[:place], "is", *words[place:]]), denied=True)
            yield Frame(text, problem=w.NO_REMEDY, claim=absent)
        else:
            yield from self._action(segment, words, negated)

    def _action(self, segment: Segment, words: list[str], negated: bool) -> Iterator[Frame]:
        """Reads a verb with its objects, and forbids the use of what follows "without"."""
        words, first = split_at_first(words)
        words = with_afterthought(with_adjectives(with_place_words(segment.verb, words)))
        if "without" in words:
            kept, unused = _split_at_without(words)
            yield from self.frames(segment, kept, negated)
            yield from self.frames(segment._replace(verb="use"), unused, True)
            return
        verb, words = self._particle(segment.verb, words)
        words = words if negated else without_contrast(words)
        if problem := _unclear_negation(words, negated):
            yield Frame(segment.text, verb, problem=problem)
            return
        kept = self._without_purpose(words)
        frame = Frame(
            segment.text,
            verb,
            negated=negated,
            first=tuple(each for _, each in chunks(first) if each),
            goes_back=_goes_back(verb, kept),
            doubts=()
            if negated
            else tuple(_doubts(verb, [*segment.lead_in, *words], kept, self.verbs)),
            ignored=(" ".join(words[len(kept) :]),) * (kept != words),
        )
        if not w.DESTINATIONS.isdisjoint(words[len(kept) + 1 :]):  # "to dry on the rack"
            frame = doubting(frame, frame.ignored[0])
        for parts in split_at_gaps(chunks(kept), verb):
            whole = assemble(frame, parts)
            if verb in _EACH_ITS_WAY and whole.objects and not (whole.relations or whole.either):
                # Each thing has its own place, and coffee is poured away where a fork is binned.
                yield from (replace(whole, objects=(each,)) for each in whole.objects)
            else:
                yield whole

    def _without_purpose(self, words: list[str]) -> list[str]:
        """Drops the end of "put them by the sink to dry"."""
        for index, (word, following) in enumerate(pairwise(words)):
            if word != "to" or following in w.DETERMINERS:  # The recipe lexicon is slow to load.
                continue
            is_verb = following in self.verbs or imperatives().get(following) is False
            is_verb &= following != "lower" or words[index + 2 : index + 3] == ["the"]
            # "Dry" is a noun only in "Canada Dry".
            if following == "dry" or (is_verb and not w.is_noun(following)):
                return words[:index]
        return words

    def _second_order(self, verb: str, words: list[str]) -> int:
        """Returns where "and" stands in "turn the fan on and the heater off", or else 0."""
        for cut in (index for index, word in enumerate(words) if word in ("and", ",", "but")):
            halves = words[:cut], words[cut + 1 :]
            if not all(half[1:] for half in halves) or halves[1][0] == "not":
                continue
            if all(self._particle(verb, half)[0] != verb for half in halves):
                return cut
            # "Put the shirt away and the socks on the bed."
            ends = [half[-1] in _ENDINGS and half[0] in w.DETERMINERS for half in halves]
            places = [any(starts_place(half, i) for i in range(1, len(half))) for half in halves]
            if verb in _RESULTING and any(ends) and all(map(or_, ends, places)):
                return cut
        return 0

    def _particle(self, verb: str, words: list[str]) -> tuple[str, list[str]]:
        """Joins the verb to its particle: "turn on the tv", "turn the tv on"."""
        for index, word in enumerate(words):
            if word not in PARTICLES or f"{verb} {word}" not in self._phrasal:
                continue
            following = words[index + 1] if index + 1 < len(words) else ""
            if (verb, word, following) == ("put", "away", "from"):
                continue
            dangles = not following or following in w.LINK_WORDS - {"of"} or w.is_filler(following)
            is_first = all(map(w.is_filler, words[:index])) and following != "of"
            is_setting = word in ("on", "off") and following in w.ABSTRACT
            if is_first or dangles or is_setting or word in ("away", "down", "up"):
                return f"{verb} {word}", words[:index] + words[index + 1 :]
        return verb, words


def _goes_back(verb: str, words: list[str]) -> bool:
    is_back = verb in ("return", "replace") or (verb in PUTTING and "back" in words)
    return is_back and w.LINK_WORDS.isdisjoint(words)


def _doubts(verb: str, words: list[str], body: list[str], verbs: Collection[str]) -> Iterator[str]:
    """Yields a reason for each of a clause's words that its frames cannot do justice to."""
    for word, following in pairwise([*words, ""]):
        is_half = word in ("half", "most") and following in ("of", "the", "full", "way")
        is_half |= word == "most" and singular(following) != following
        is_negated = word.startswith("un") and word.endswith(("ed", "lit")) and len(word) > 4
        if word in w.UNFOLLOWABLE or is_half or is_negated:
            yield f'"{word}" is not understood'
    for before, word in pairwise(body[:-1]):  # "Heat the bowl, adding milk first."
        is_action = verb_of_gerund(word, verbs) and not w.is_noun(word) and word != "using"
        if before == "," and is_action and word not in w.LINK_WORDS:
            yield f'"{word}" is not understood'
    if " " in verb and body[-1:] in (["on"], ["off"]) and verb.split()[0] in ("turn", "switch"):
        yield f'"{body[-1]}" is not understood'
    if verb in w.LIGHT_VERBS and w.DESTINATIONS.isdisjoint(body):
        for word, following in pairwise([*body, ""]):
            is_source = word in ("out", "off", "away", "over") and following and word != body[0]
            if word in _PARTICLES_OF_VERBS and not is_source:
                yield f'"{verb} {word}" is not known'


def _split_at_without(words: list[str]) -> tuple[list[str], list[str]]:
    """Returns the words outside the phrase that "without" starts, and those in it."""
    cut, end = words.index("without"), len(words)
    if w.DESTINATIONS.isdisjoint(words[:cut]):  # "the cups without coffee in the sink"
        end = next((i for i in range(cut + 2, end) if starts_place(words, i)), end)
    return words[:cut] + words[end:], words[cut + 1 : end]


def _unclear_negation(words: list[str], negated: bool) -> str:
    """Returns why a negative word after the verb cannot be obeyed, or else the empty string."""
    if not negated and _only_excludes_place(words):
        return "it says only where not to go"
    if "not" in words and w.COPULAS & {*words} and w.OPPOSITES.keys().isdisjoint(words):
        return 'the reach of "not" is not clear'
    if not negated and (stray := next((word for word in words if word in _UNHANDLED), "")):
        return f'the reach of "{stray}" is not clear'
    return ""


def _only_excludes_place(words: list[str]) -> bool:
    """Whether the only place is like "anywhere but the sink" or "not in the sink"."""
    for index, word in enumerate(words[:-1]):
        is_vague = word in ("anywhere", "somewhere") and _EXCEPTING & {*words[index:]}
        if is_vague or (word == "not" and starts_place(words, index + 1)):
            return w.DESTINATIONS.isdisjoint(words[:index])
    return False


def _ensure(text: str, wanted: Condition, negated: bool) -> Frame:
    """Reads "make sure that the tv is off" as "turn off the tv"."""
    negated ^= wanted.negated or wanted.denied
    state = wanted.state
    if negated and state in w.OPPOSITES:
        state, negated = w.OPPOSITES[state], False
    if state in _VERB_FOR_STATE and not negated:
        return Frame(text, _VERB_FOR_STATE[state], wanted.subject, wanted.either)
    if wanted.relation and not negated:
        if wanted.relation.preposition == "holding":
            return Frame(
                text, "fill", wanted.subject, relations=(Relation("with", wanted.relation.group),)
            )
        return Frame(text, "put", wanted.subject, relations=(wanted.relation,))
    return Frame(text, problem="the robot cannot bring that about")
