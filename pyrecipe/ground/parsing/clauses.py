"""Reads one verb and the words after it as frames."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import pairwise

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.clause_verbs import WANT
from pyrecipe.ground.parsing.frames import Condition, Description, Frame, Relation
from pyrecipe.ground.parsing.noun_phrases import (
    Chunk,
    chunks,
    condition,
    linked,
    qualify,
    with_adjectives,
)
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
_POURING = word_set("pour dump empty tip")  # "down the sink"
_PUTTING = word_set("put place stick pop")  # "put the mug in" means into what was spoken of
_GIVEN = word_set("rinse wash scrub clean stir")  # "give the mug a rinse"
_BARRIERS = (("out", "of"), ("away", "from"), ("off", "of"))  # "keep the fork out of the sink"
_STAYING = (("to", "stay"), ("to", "remain"))
_HEDGES = w.UNFOLLOWABLE | word_set("already still probably now think guess")
_LONGEST_SUBJECT = 8  # words
_NOT_IN_SUBJECT = w.AUXILIARIES | w.PEOPLE | word_set("i we you he she was were had")
_PLACING = w.LINK_WORDS | PARTICLES | word_set("back there here it them")  # unlike "keep the novel"
_SWITCHING = ("turn on", "turn off", "shut off", "run")
_LOUD = word_set("up full high max maximum")
_EXCEPTING = word_set("but not except than")


class ClauseReader:
    def __init__(self, verbs: Collection[str]) -> None:
        """Takes the lexicon's verbs, some of which have a particle: "turn on"."""
        self._phrasal = frozenset(verbs)
        self.verbs = frozenset(verb.split()[0] for verb in verbs) | {WAIT, "ensure", "leave"}

    def frames(self, segment: Segment, words: list[str], negated: bool) -> Iterator[Frame]:
        """Yields the frames for the segment's verb with `words` after it."""
        verb, words = _plainly(segment.verb, words)
        segment, text = segment._replace(verb=verb), segment.text
        if len(words) > w.MAX_WORDS:
            yield Frame(text, problem=f"it has more than {w.MAX_WORDS} words")
        elif segment.is_optional:
            yield Frame(text)  # "No need to" asks for nothing.
        elif verb in ("turn", "set", "ensure") and not negated and _asks_for_loudness(words):
            volume = words[: words.index("volume") + 1]
            yield from self._action(segment._replace(verb="turn up"), volume, negated)
        elif verb == "ensure":
            whole = condition(text, words)
            is_list = whole.parts and not whole.either and not negated
            yield from (
                _ensure(text, part, negated) for part in (whole.parts if is_list else [whole])
            )
        elif verb == WANT and words[-1:] and words[-1] in _VERB_FOR_STATE:
            yield _ensure(text, condition(text, [*words[:-1], "is", words[-1]]), negated)
        elif verb == WANT:
            yield from self._action(segment._replace(verb="bring"), words, negated)
        elif verb in ("leave", "keep") and words:
            yield from self._leave_or_keep(segment, words, negated)
        else:
            yield from self._action(segment, words, negated)

    def implied_orders(self, segment: Segment) -> Iterator[Frame]:
        """Reads the orders that open with a thing: "the fork goes in the sink", "lights off"."""
        words = [word for word in segment.words if not w.is_filler(word) and word != ","]
        if not _HEDGES.isdisjoint(segment.words):
            return
        for index in range(1, min(len(words), _LONGEST_SUBJECT)):
            thing = words[:index]
            if thing[-1] in _NOT_IN_SUBJECT:
                return
            if index == len(words) - 1 and words[index] in ("on", "off") and w.is_noun(thing[-1]):
                yield from self.frames(segment._replace(verb="turn"), words, False)
                return
            verb, length = phrase_at(w.PREDICATES, words, index) or ("", 0)
            rest = words[index + length :]
            if verb == "need":  # "The mug needs washing."
                verb, rest = verb_of_gerund(" ".join(rest[:1]), self.verbs), rest[1:]
            elif verb == "put" and w.DESTINATIONS.isdisjoint(rest[:-1][:1]):
                return
            if verb:
                body = [*thing, "is", *rest] if verb == "ensure" else thing + rest
                yield from self.frames(segment._replace(verb=verb), body, False)
                return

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
        elif verb == "keep" and not negated and (cut := _position(words, _BARRIERS)):
            place = [*words[:cut], "in", *words[cut + 2 :]]
            yield from self.frames(segment._replace(verb="put"), place, True)
        elif (w.DESTINATIONS if verb == "leave" else _PLACING).isdisjoint(words):
            yield from self._action(segment._replace(verb="touch"), words, not negated)
        else:
            yield from self._action(segment, words, negated)

    def _action(self, segment: Segment, words: list[str], negated: bool) -> Iterator[Frame]:
        """Reads a verb with its objects, and forbids the use of what follows "without"."""
        words = _with_afterthought(with_adjectives(words))
        if "without" in words:
            kept, unused = _split_at_without(words)
            yield from self.frames(segment, kept, negated)
            yield from self.frames(segment._replace(verb="use"), unused, True)
            return
        if cut := self._second_particle(segment.verb, words):
            yield from self._action(segment, words[:cut], negated)
            yield from self._action(segment, words[cut + 1 :], negated)
            return
        verb, words = _plain_phrasal(*self._particle(segment.verb, words))
        words = words if negated else _without_contrast(words)
        if problem := _unclear_negation(words, negated):
            yield Frame(segment.text, verb, problem=problem)
            return
        kept = self._without_purpose(words)
        frame = Frame(
            segment.text,
            verb,
            negated=negated,
            goes_back=_goes_back(verb, kept),
            doubts=()
            if negated
            else tuple(_doubts(verb, [*segment.lead_in, *words], kept, self.verbs)),
            ignored=(" ".join(words[len(kept) :]),) * (kept != words),
        )
        if not w.DESTINATIONS.isdisjoint(words[len(kept) + 1 :]):  # "to dry on the rack"
            frame = _doubting(frame, frame.ignored[0])
        links = w.DESTINATIONS | {"with"} if verb in ("fill", "refill") else w.DESTINATIONS
        for parts in _split_at_gaps(chunks(kept), links):
            whole = _assemble(frame, parts)
            if verb == "put away" and whole.objects and not (whole.relations or whole.either):
                # Each thing has its own place.
                yield from (replace(whole, objects=(each,)) for each in whole.objects)
            else:
                yield whole

    def _without_purpose(self, words: list[str]) -> list[str]:
        """Drops the end of "put them by the sink to dry"."""
        for index, (word, following) in enumerate(pairwise(words)):
            is_verb = following in self.verbs or imperatives().get(following) is False
            # "Dry" is a noun only in "Canada Dry".
            if word == "to" and (following == "dry" or (is_verb and not w.is_noun(following))):
                return words[:index]
        return words

    def _second_particle(self, verb: str, words: list[str]) -> int:
        """Returns where "and" stands in "turn the fan on and the heater off", or else 0."""
        for cut in (index for index, word in enumerate(words) if word in ("and", ",", "but")):
            halves = words[:cut], words[cut + 1 :]
            if all(half[1:] and self._particle(verb, half)[0] != verb for half in halves):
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


def _plainly(verb: str, words: list[str]) -> tuple[str, list[str]]:
    """Rewrites an idiom whose verb says little: "give it a rinse" is "rinse it"."""
    if verb == "give" and words[-2:-1] == ["a"] and words[-1] in _GIVEN:
        return words[-1], words[:-2]
    if verb == "give" and words[:1] == ["the"] and words[-2:] == ["some", "water"]:
        return "water", words[:-2]
    if verb == "let" and words[-1:] == ["run"]:
        return "run", words[:-1]
    if verb in ("set", "lay") and words[:3] == ["the", "table", "with"]:
        return verb, [*words[3:], "on", *words[:2]]
    if verb == WANT and (cut := _position(words, _STAYING)):
        return "leave", [*words[:cut], *words[cut + 2 :]]
    return verb, words


def _plain_phrasal(verb: str, words: list[str]) -> tuple[str, list[str]]:
    """Rewrites the idioms that show only once the verb has its particle."""
    if verb == "put" and words[-1:] == ["on"] and not w.SWITCHED.isdisjoint(words[-2:-1]):
        return "turn on", words[:-1]
    if verb == "bring" and words[-3::2] == ["to", "boil"]:
        return "boil", words[:-3]
    if verb in _SWITCHING and words == ["the", "water"]:
        return verb, ["the", "tap"]
    if verb == "open" and words[-1:] == ["wide"]:
        return verb, words[:-1]
    if verb in _POURING:
        words = ["into" if word == "down" else word for word in words]
    return verb, _without_limits(words)


def _doubting(frame: Frame, phrase: str) -> Frame:
    return replace(frame, doubts=(*frame.doubts, f'"{phrase}" is not understood'))


def _with_afterthought(words: list[str]) -> list[str]:
    """Rewrites "the mug in the sink, and the fork too" as "the mug and the fork in the sink"."""
    place = next((i for i in range(1, len(words)) if _starts_place(words, i)), len(words))
    if words[-1:] != ["too"] or "and" not in words[place:]:
        return words
    cut = words.index("and", place)
    added, destination = words[cut:-1], [word for word in words[place:cut] if word != ","]
    return [*words[:place], *added, *destination] if w.LINK_WORDS.isdisjoint(added[1:]) else words


def _goes_back(verb: str, words: list[str]) -> bool:
    is_back = verb in ("return", "replace") or (verb in _PUTTING and "back" in words)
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
        end = next((i for i in range(cut + 2, end) if _starts_place(words, i)), end)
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


def _asks_for_loudness(words: list[str]) -> bool:
    """Whether the words are like "the volume to full" or "the volume is up for music"."""
    end = words.index("for") if "for" in words else len(words)
    subject = [word for word in words[:end] if word not in ("the", "that", "is", "to")]
    return subject[:1] == ["volume"] and len(subject) == 2 and subject[1] in _LOUD


def _without_limits(words: list[str]) -> list[str]:
    """Drops "no more than", which negates nothing that the robot does."""
    for index in range(len(words) - 2):
        if words[index] in ("no", "not") and words[index + 2] == "than":
            return words[:index] + words[index + 3 :]
    return words


def _position(words: list[str], pairs: Collection[tuple[str, str]]) -> int:
    """Returns where one of the pairs of words stands, or else 0."""
    return next((index for index, pair in enumerate(pairwise(words)) if pair in pairs), 0)


def _starts_place(words: list[str], index: int) -> bool:
    rest = words[index + 1 : index + 2]
    return words[index] in w.DESTINATIONS and bool(rest) and rest[0] not in ("it", "them")


def _without_contrast(words: list[str]) -> list[str]:
    """Shortens "not in the sink but on the table" to "on the table"."""
    if "not" in words and "but" in words[(start := words.index("not")) : -1]:
        end = words.index("but", start) + 1
        if _starts_place(words, start + 1) and _starts_place(words, end):
            return words[:start] + words[end:]
    return words


def _only_excludes_place(words: list[str]) -> bool:
    """Whether the only place is like "anywhere but the sink" or "not in the sink"."""
    for index, word in enumerate(words[:-1]):
        is_vague = word in ("anywhere", "somewhere") and _EXCEPTING & {*words[index:]}
        if is_vague or (word == "not" and _starts_place(words, index + 1)):
            return w.DESTINATIONS.isdisjoint(words[:index])
    return False


def _ensure(text: str, wanted: Condition, negated: bool) -> Frame:
    """Reads "make sure that the tv is off" as "turn off the tv"."""
    negated ^= wanted.negated or wanted.denied
    state = wanted.state
    if negated and state in w.OPPOSITES:
        state, negated = w.OPPOSITES[state], False
    if state in _VERB_FOR_STATE and not negated:
        return Frame(text, _VERB_FOR_STATE[state], wanted.subject)
    if wanted.relation and not negated:
        if wanted.relation.preposition == "holding":
            return Frame(
                text, "fill", wanted.subject, relations=(Relation("with", wanted.relation.group),)
            )
        return Frame(text, "put", wanted.subject, relations=(wanted.relation,))
    return Frame(text, problem="the robot cannot bring that about")


def _split_at_gaps(parts: list[Chunk], links: Collection[str]) -> Iterator[list[Chunk]]:
    """Splits "put the mug in the sink and the plate on the table" into two instructions."""
    start, placed = 0, False
    for index, (link, description) in enumerate(parts):
        following = parts[index + 1] if index + 1 < len(parts) else Chunk("", None)
        goes_on = following.link in links and following.description
        if link == "and" and placed and goes_on:
            yield parts[start:index]
            start, placed = index, False
        placed |= link in links and description is not None
    yield parts[start:]


def _describes(relations: tuple[Relation, ...]) -> bool:
    """Whether an "in it" that follows belongs to the last relation: "with coffee in it"."""
    return bool(relations) and relations[-1].preposition in ("with", "in", "into")


def _assemble(frame: Frame, parts: list[Chunk]) -> Frame:
    """Adds each noun phrase to the frame, as an object, a relation or a duration."""
    for index, (link, description) in enumerate(parts):
        if description is None:
            if link in ("in", "into", "on") and frame.objects and frame.verb in _PUTTING:
                frame = _with_relation(frame, Relation(link, (Description("it"),)))
            continue
        head = description.words[-1] if description.words else ""
        if link and frame.verb in ("distribute", "spread") and description.plural:
            description = replace(description, every=True)
        if link == "at" and w.is_number(head):
            frame = _doubting(frame, f"at {description.text}")
        if head in w.TIME_UNITS:
            frame = _with_duration(frame, link, description)
        elif (link, description.text) == ("to", "one") and frame.verb in ("change", "switch"):
            break  # "Change the channel to one with music."
        elif head in w.PEOPLE or link == "for" or (link and _is_abstract(description)):
            frame = _ignoring(frame, link, description)
        elif link in ("", "and", "or", "of"):
            frame = _with_conjunct(frame, link, description, parts[index:])
        else:
            frame = _with_relation(frame, linked(link, description))
    return frame


def _is_abstract(description: Description) -> bool:
    """Whether it is of manner or amount, as "high power" is and "the counter top" is not."""
    words = description.words
    is_top = words[-1:] == ("top",) and any(map(w.is_noun, words[:-1]))
    return bool(words) and words[-1] in w.ABSTRACT and not is_top


def _ignoring(frame: Frame, link: str, description: Description) -> Frame:
    """Passes over a phrase that asks for nothing. After "and" it may be a further order."""
    if link in ("and", "or") and description.qualifiers:
        return _doubting(frame, description.text)
    is_speaker = description.text in ("me", "us")
    return frame if is_speaker else replace(frame, ignored=(*frame.ignored, description.text))


def _with_duration(frame: Frame, link: str, time: Description) -> Frame:
    """Adds "for a minute" to the frame. "In a minute" and "every minute" say when, instead."""
    is_when = time.words[-1] != "time" and (link in ("in", "at") or time.every)
    doubts = (f'the robot cannot keep to "{time.text}"',) * is_when
    timed = frame.timed or time.words[-1] != "time" or link == "for"
    return replace(frame, timed=timed, doubts=frame.doubts + doubts)


def _with_conjunct(frame: Frame, link: str, description: Description, rest: list[Chunk]) -> Frame:
    """Adds a description to the list before it: the last relation's, or else the objects."""
    if frame.relations:
        *others, last = frame.relations
        goes_on = any(later.link in w.DESTINATIONS for later in rest)
        # "the egg from the fridge and the cup", "the bowl with chips and the coke on ..."
        if last.preposition != "from" and (last.preposition != "with" or not goes_on):
            longer = last._replace(group=(*last.group, description), either=link == "or")
            return replace(frame, relations=(*others, longer))
    # In "the cup, the blue one", the second phrase says which.
    bare = f"the {description.words[-1]}" if len(description.words) > 1 else None
    is_apposed = [each.text for each in frame.objects] == [bare]
    objects = (description,) if is_apposed else (*frame.objects, description)
    return replace(frame, objects=objects, either=frame.either or link == "or")


def _with_relation(frame: Frame, relation: Relation) -> Frame:
    """Adds a relation to the frame, or a relative clause to the description before it."""
    link, objects, relations = relation.preposition, frame.objects, frame.relations
    if link in ("holding", "where") and relations:
        *others, described = relations[-1].group
        last = relations[-1]._replace(group=(*others, qualify(described, relation)))
        return replace(frame, relations=(*relations[:-1], last))
    if link in ("holding", "where") and objects:
        return replace(frame, objects=(*objects[:-1], qualify(objects[-1], relation)))
    if not relation.group[0].words and link in ("in", "on") and _describes(relations):
        return frame
    return replace(frame, relations=(*relations, relation))
