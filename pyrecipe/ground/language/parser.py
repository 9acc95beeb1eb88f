"""Shallow parsing: a paragraph as frames, with branches for "if" and waits for "until"."""

from collections.abc import Collection, Container, Iterator
from dataclasses import replace
from itertools import pairwise

from pyrecipe.ground.language import words as w
from pyrecipe.ground.language.frames import Branch, Condition, Description, Frame, Node, Relation
from pyrecipe.ground.language.phrases import Chunk, chunks, condition, qualify
from pyrecipe.ground.language.segments import Segment, Segmenter, sentences
from pyrecipe.text.verbs import imperatives

WAIT = "wait"
MAX_NESTING = 8  # of "else if"

_VERB_FOR_STATE = {"on": "turn on", "off": "turn off", "open": "open", "closed": "close"}
_VERB_FOR_STATE |= {"shut": "close", "empty": "empty", "full": "fill", "running": "turn on"}
_OPPOSITE = {"on": "off", "off": "on", "open": "closed", "closed": "open", "running": "off"}
_UNHANDLED = w.NEGATIONS - {"not"}  # "not the mug" is an exception


class Parser:
    def __init__(self, verbs: Collection[str]) -> None:
        """`verbs` are those of the lexicon, some with a particle: "turn on"."""
        self._phrasal = frozenset(verbs)
        self._verbs = frozenset(verb.split()[0] for verb in verbs) | {WAIT, "ensure", "leave"}

    def parse(self, text: str, nouns: Container[str] = ()) -> tuple[Node, ...]:
        """`nouns` are the words in the names of the room's objects."""
        segmenter = Segmenter(text, self._verbs, nouns)
        groups: list[list[Segment]] = []
        for sentence in sentences(text):
            segments = segmenter.segments(sentence)
            if groups and segments and segments[0].marker in w.ALTERNATIVES:
                groups[-1] += segments  # "If ..., .... Otherwise ...."
            else:
                groups.append(segments)
        return tuple(node for segments in groups for node in self._nodes(segments, 0))

    def _nodes(self, segments: list[Segment], depth: int) -> list[Node]:
        test = next((i for i, s in enumerate(segments) if s.marker in w.BRANCHING), None)
        if test is None:
            return list(self._sequence(segments))
        if depth >= MAX_NESTING:
            return [Frame(segments[test].text, problem="its conditions are nested too deeply")]
        before, after = segments[:test], segments[test + 1 :]
        split = next((i for i, s in enumerate(after) if s.marker in w.ALTERNATIVES), len(after))
        then, otherwise = after[:split], after[split:]
        if not any(segment.verb for segment in then) and before:  # "Close it if it is open."
            last = max((i for i, s in enumerate(before) if s.verb), default=0)
            before, then = before[:last], before[last:] + then
        asked = _condition(segments[test])
        if segments[test].marker == "unless":
            asked = replace(asked, negated=not asked.negated)
        if otherwise:
            otherwise[0] = otherwise[0]._replace(marker="")
        sides = (tuple(self._nodes(side, depth + 1)) for side in (then, otherwise))
        return [*self._sequence(before), Branch(asked, *sides)]

    def _sequence(self, segments: list[Segment]) -> list[Frame]:
        frames: list[Frame] = []
        fronted: list[str] = []
        last = 0  # where the frames of the latest instruction begin
        postponed: list[Frame] = []
        for index, segment in enumerate(segments):
            words = [token.word for token in segment.tokens]
            is_last = not any(later.verb for later in segments[index + 1 : index + 2])
            if segment.verb:
                negated = segment.negated or bool(segment.joined and frames and frames[-1].negated)
                last = len(frames)
                frames += self._frames(segment, words + fronted, negated)
                frames += postponed
                fronted, postponed = [], []
            elif segment.marker in ("until", "till", "til") and frames:
                frames[-1] = replace(frames[-1], until=_condition(segment))
            elif segment.marker in w.TEMPORAL:
                # "After you fill it" is an instruction; "after it boils" is a wait.
                steps = self._subordinate(segment, words)
                if segment.marker == "before" and not frames:
                    postponed = steps
                else:
                    position = last if is_last and segment.marker != "before" else len(frames)
                    frames[position:position] = steps
            elif segment.marker:
                frames.append(Frame(segment.text, problem='it follows no "if"'))
                return frames + [
                    Frame(s.text, problem='it follows no "if"') for s in segments[index + 1 :]
                ]
            elif words and words[0] in w.LINK_WORDS and not is_last:
                fronted = words
            elif any(map(_is_content, words)):
                frames.append(Frame(segment.text, problem="it is not an instruction"))
        return frames + postponed

    def _subordinate(self, segment: Segment, words: list[str]) -> list[Frame]:
        if not any(_is_content(word) and word != "that" for word in words):
            return []
        words = words[1:] if words[0] == "you" else words
        stems = (words[0], words[0][:-3], words[0][:-3] + "e", words[0][:-4]) if words else ()
        verb = next((stem for stem in stems if stem in self._verbs), "")
        if verb and len(words) > 1 and words[1] in w.DETERMINERS | w.PRONOUNS | w.PARTICLES:
            return list(self._frames(segment._replace(verb=verb), words[1:], False))
        if segment.marker in ("before", "while"):
            return [Frame(segment.text, problem="the robot cannot tell when that is")]
        return [Frame(segment.text, WAIT, until=_condition(segment))]

    def _frames(self, segment: Segment, words: list[str], negated: bool) -> Iterator[Frame]:
        verb, text = segment.verb, segment.text
        if "need to" in text.lower() and negated:
            yield Frame(text)  # "No need to" asks for nothing.
            return
        if verb == "ensure":
            yield _ensure(text, condition(text, words), negated)
            return
        if verb in ("leave", "keep") and words:
            if words[-1] in _VERB_FOR_STATE:
                yield _ensure(text, condition(text, [*words[:-1], "is", words[-1]]), negated)
                return
            if verb == "leave" and w.DESTINATIONS.isdisjoint(words):
                verb, negated = "touch", not negated  # "Leave the mug alone."
                words = words[: words.index("where")] if "where" in words else words
        if "without" in words:
            cut = words.index("without")
            yield from self._frames(segment, words[:cut], negated)
            yield from self._frames(segment._replace(verb="use"), words[cut + 1 :], True)
            return
        verb, words = self._particle(verb, words)
        words = _without_limits(words)
        if not negated and (stray := next((x for x in words if x in _UNHANDLED), "")):
            yield Frame(text, verb, problem=f'the reach of "{stray}" is not clear')
            return
        for parts in _gapped(chunks(self._without_purpose(words))):
            yield _assemble(Frame(text, verb, negated=negated), parts)

    def _without_purpose(self, words: list[str]) -> list[str]:
        """Drops the end of "put them by the sink to dry"."""
        for index, (word, following) in enumerate(pairwise(words)):
            is_verb = following in self._verbs or imperatives().get(following) is False
            if word == "to" and is_verb and not w.is_noun(following):
                return words[:index]
        return words

    def _particle(self, verb: str, words: list[str]) -> tuple[str, list[str]]:
        """Joins the verb to its particle: "turn on the tv", "turn the tv on"."""
        for index, word in enumerate(words):
            if word not in w.PARTICLES or f"{verb} {word}" not in self._phrasal:
                continue
            following = words[index + 1] if index + 1 < len(words) else ""
            dangles = not following or following in w.LINK_WORDS - {"of"} or w.is_adverb(following)
            is_first = all(map(w.is_adverb, words[:index])) and following != "of"
            is_setting = word in ("on", "off") and following in w.ABSTRACT
            if is_first or dangles or is_setting or word in ("away", "down", "up"):
                return f"{verb} {word}", words[:index] + words[index + 1 :]
        return verb, words


def _condition(segment: Segment) -> Condition:
    return condition(segment.text, [token.word for token in segment.tokens])


def _is_content(word: str) -> bool:
    is_filler = w.is_adverb(word) or word in w.JOINERS or word in w.LEAD_INS or w.is_number(word)
    return word.isalpha() and not is_filler and word != "step"


def _without_limits(words: list[str]) -> list[str]:
    """Drops "no more than", which negates nothing that the robot does."""
    for index in range(len(words) - 2):
        if words[index] in ("no", "not") and words[index + 2] == "than":
            return words[:index] + words[index + 3 :]
    return words


def _ensure(text: str, wanted: Condition, negated: bool) -> Frame:
    """ "Make sure that the tv is off" as "turn off the tv"."""
    negated ^= wanted.negated
    state = wanted.state
    if negated and state in _OPPOSITE:
        state, negated = _OPPOSITE[state], False
    if state in _VERB_FOR_STATE and not negated:
        return Frame(text, _VERB_FOR_STATE[state], wanted.subject)
    if wanted.relation and not negated:
        if wanted.relation.preposition == "holding":
            return Frame(
                text, "fill", wanted.subject, relations=(Relation("with", wanted.relation.group),)
            )
        return Frame(text, "put", wanted.subject, relations=(wanted.relation,))
    return Frame(text, problem="the robot cannot bring that about")


def _gapped(parts: list[Chunk]) -> Iterator[list[Chunk]]:
    """ "Put the mug in the sink and the plate on the table" is two instructions."""
    start, placed = 0, False
    for index, (link, description) in enumerate(parts):
        following = parts[index + 1] if index + 1 < len(parts) else Chunk("", None)
        goes_on = following.link in w.DESTINATIONS and following.description
        if link == "and" and placed and goes_on:
            yield parts[start:index]
            start, placed = index, False
        placed |= link in w.DESTINATIONS and description is not None
    yield parts[start:]


def _describes(relations: list[Relation]) -> bool:
    """Whether an "in it" that follows belongs to the last relation: "with coffee in it"."""
    return bool(relations) and relations[-1].preposition in ("with", "in", "into")


def _assemble(frame: Frame, parts: list[Chunk]) -> Frame:
    objects: list[Description] = []
    relations: list[Relation] = []
    for index, (link, description) in enumerate(parts):
        if description is None:
            continue
        head = description.words[-1] if description.words else ""
        if head in w.TIME_UNITS:
            frame = replace(frame, timed=frame.timed or head != "time" or link == "for")
        elif head in w.PEOPLE or link == "for" or (head in w.ABSTRACT and link):
            continue
        elif link in ("", "and", "or", "of"):
            goes_on = any(later.link in w.DESTINATIONS for later in parts[index:])
            last = relations[-1] if relations else None
            # "the egg from the fridge and the cup", "the bowl with chips and the coke on ..."
            if last and last.preposition != "from" and (last.preposition != "with" or not goes_on):
                relations[-1] = Relation(last.preposition, (*last.group, description), link == "or")
            else:
                objects.append(description)
                frame = replace(frame, either=frame.either or link == "or")
        elif link in ("holding", "where") and relations:
            *others, last_one = relations[-1].group
            group = (*others, qualify(last_one, Relation(link, (description,))))
            relations[-1] = relations[-1]._replace(group=group)
        elif link in ("holding", "where") and objects:
            objects[-1] = qualify(objects[-1], Relation(link, (description,)))
        elif description.words or link not in ("in", "on") or not _describes(relations):
            relations.append(Relation(link, (description,)))
    return replace(frame, objects=tuple(objects), relations=tuple(relations))
