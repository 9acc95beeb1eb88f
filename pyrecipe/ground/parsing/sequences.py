"""Turns a run of segments with no "if" into frames, in the order in which to carry them out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, takewhile

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.antecedents import with_antecedents
from pyrecipe.ground.parsing.clause_verbs import WANT
from pyrecipe.ground.parsing.clauses import WAIT, ClauseReader
from pyrecipe.ground.parsing.frames import Condition, Frame
from pyrecipe.ground.parsing.idioms import pronoun_for, split_at_first
from pyrecipe.ground.parsing.negative_statements import negative_statement
from pyrecipe.ground.parsing.noun_phrases import condition, is_noun_phrase
from pyrecipe.ground.parsing.segments import Segment
from pyrecipe.ground.parsing.time_clauses import time_clause
from pyrecipe.text.english.negation_cues import (
    NEGATIVE_WORDS,
    REASSURING,
)
from pyrecipe.text.english.word_lists import phrase_at, word_set

_WHAT_WAS_SAID = ("", "this", "doing so", "doing that", "you do", "you do that", "you do so")
_DISCARDING = word_set("pour dump empty tip throw toss discard dispose")


def sequence(segments: list[Segment], reader: ClauseReader) -> list[Frame]:
    return _SequenceBuilder(reader).build(segments)


def comes_earlier(segments: Sequence[Segment]) -> bool:
    """Whether the first instruction goes before what was said: "but first", "before that"."""
    first = _with_subjects_joined(segments)[0]
    if first.marker == "before":
        return " ".join(x for x in first.words if x != "," and not w.is_filler(x)) in _WHAT_WAS_SAID
    words = {*first.lead_in, *first.words[-1:]}
    is_last_word = first.words[-1:] == ["first"] and "and" not in first.joiners
    is_last_word &= not split_at_first(first.words)[1]
    says_first = is_last_word or "beforehand" in words
    return says_first or ("first" in words and not words.isdisjoint(("but", "though")))


def repeats(segment: Segment) -> bool:
    """Whether the segment is like "do the same with the fork", or "And the fork"."""
    return bool(_repeated_objects(segment))


def _repeated_objects(segment: Segment) -> list[str]:
    if segment.verb or segment.marker or segment.problem:
        return []
    words = [*dropwhile(lambda word: w.is_filler(word) or word in w.JOINERS, segment.words)]
    rest = [*dropwhile(lambda word: word in ("do", "the"), words)]
    if rest[:1] == ["same"] and rest[1:2] in (["with"], ["for"], ["to"]):
        return rest[2:]
    opening = segment.words[: len(segment.words) - len(words)]
    is_added = not {"and", "also", "then"}.isdisjoint(opening) or words[-1:] == ["too"]
    words = [word for word in words if not w.is_filler(word) and word != ","]
    return words if is_added and is_noun_phrase(words) else []


def _left(report: Segment) -> Condition | None:
    """Returns what "I left my phone on the desk" says of the room, if the report is like that."""
    words = report.words
    place = next((index for index, word in enumerate(words) if word in ("in", "on")), 0)
    if report.verb != "left" or report.negated or not place:
        return None
    return condition(report.text, [*words[:place], "is", *words[place:]])


def _with_order_marked(segments: list[Segment]) -> list[Segment]:
    """Reads "A, but B before you do" as "A, but beforehand B"."""
    *earlier, last = segments or [Segment((), "")]
    if len(earlier) < 2 or last.marker != "before" or not comes_earlier([last]):
        return segments
    *others, step = earlier
    return [*others, step._replace(lead_in=(*step.lead_in, "beforehand"))]


def _with_subjects_joined(segments: Sequence[Segment]) -> list[Segment]:
    """Reads "the cups go in the sink" as "put the cups in the sink", and so with "must not go"."""
    joined: list[Segment] = []
    for segment in segments:
        subject = joined[-1] if joined else segment
        is_thing = not (subject.verb or subject.marker or subject.problem)
        first = next(dropwhile(w.is_filler, subject.words), "")
        is_thing &= first in w.DETERMINERS or first in w.NUMBERS
        is_thing &= w.SUBJECT_ENDS.isdisjoint(subject.words) and w.PERSONS.isdisjoint(subject.words)
        is_going = segment.verb == "go" and not segment.joiners
        if is_thing and is_going and segment.words[:1] and segment.words[0] in w.DESTINATIONS:
            tokens, text = [*subject.tokens, *segment.tokens], f"{subject.text} {segment.text}"
            joined[-1] = segment._replace(tokens=tokens, text=text, verb="put")
        else:
            joined.append(segment)
    return joined


class _SequenceBuilder:
    def __init__(self, reader: ClauseReader) -> None:
        self._reader = reader
        self._frames: list[Frame] = []
        self._latest = 0  # where the frames of the latest instruction begin
        self._moved = 0  # how many frames were moved to the front
        self._last: list[Frame] = []  # "open it last"
        # These wait for the next instruction.
        self._fronted: list[str] = []  # "in the sink, put ..."
        self._postponed: list[Frame] = []  # "before you fill it, ..."
        self._is_negated = False  # by words that stand apart from the verb
        self._is_earlier = False  # "before that, ..."

    def build(self, segments: list[Segment]) -> list[Frame]:
        segments = _with_order_marked(_with_object_shared(_with_subjects_joined(segments)))
        for index, segment in enumerate(segments):
            later = segments[index + 1 :]
            instruction = later[0] if later and later[0].verb else None
            if segment.problem:
                self._frames.append(
                    Frame(segment.text, problem=segment.problem, claim=_left(segment))
                )
            elif segment.verb:
                self._add_instruction(segment, later)
            elif repeats(segment) and len(self._frames) == 1:
                self._add_repetition(segment)
            elif segment.marker == "before" and instruction and comes_earlier([segment]):
                self._is_earlier = True
            elif segment.marker in ("until", "till", "til") and self._frames:
                until = condition(segment.text, segment.words)
                self._frames[-1] = replace(self._frames[-1], until=until)
            elif segment.marker in w.TEMPORAL:
                self._add_time_clause(segment, instruction)
            elif segment.marker:
                stray = [Frame(s.text, problem='it follows no "if"') for s in segments[index:]]
                return self._frames + stray
            else:
                self._add_fragment(segment, later)
        frames = self._frames + self._postponed + self._last
        return [
            replace(f, governs=len(frames) - number) if f.verb == WAIT and f.until else f
            for number, f in enumerate(frames, 1)
        ]

    def _add_instruction(self, segment: Segment, later: list[Segment]) -> None:
        frames = self._frames
        words = segment.words
        negated = segment.negated or self._is_negated
        if segment.verb == "leave" and not frames and words[-1:] in (["closed"], ["shut"]):
            segment = segment._replace(verb="keep")  # No earlier step may open it for a while.
        elif segment.verb == "keep" and is_noun_phrase(words) and _discards_one(frames[-1:]):
            segment, negated = segment._replace(verb="trash"), not negated
        added = with_antecedents(
            self._reader.frames(segment, words + self._fronted, negated),
            [] if frames else self._postponed,
        )
        if segment.verb == "use" and not negated and not later:
            added = [replace(frame, doubts=("it does not say what for",)) for frame in added]
        if not later and not negated and _ends_in_another_room(words, added):
            added = [replace(frame, doubts=("the robot cannot leave the room",)) for frame in added]
        is_contrast = "but" in segment.lead_in or "though" in segment.words
        if segment.verb == WANT and is_contrast and not comes_earlier([segment]):
            added = [replace(frame, doubts=("it may hold something back",)) for frame in added]
        self._insert(added, segment, later)

    def _insert(self, added: list[Frame], segment: Segment, later: list[Segment]) -> None:
        """Puts a segment's frames in their place among those before."""
        frames, latest = self._frames, self._latest
        if "last" in segment.lead_in and later:
            self._last += added
        elif frames and _is_choice([segment, *later]) and _asks(frames[latest:]) and _asks(added):
            frames[latest:] = _either(frames[latest:], added)
        elif frames and (self._is_earlier or comes_earlier([segment])):
            if "beforehand" in segment.lead_in and "and" in segment.joiners:
                self._moved = 0  # "A, and before that B, and before that C"
            # What "and" joins to it comes earlier too.
            self._is_earlier = bool(later) and later[0].joiners == {"and"}
            # Later pronouns follow on from this.
            named = [frame for frame in frames if any(each.words for each in frame.objects)]
            said = [] if self._moved else [f for f in frames[latest:] if f in named] or named[-1:]
            frames[self._moved : self._moved] = with_antecedents(added, said)
            self._moved += len(added)
            self._latest += len(added)
        else:
            self._latest = len(frames)
            frames += added
        self._fronted = []
        # In "before you A, B and C", C comes before A too. What follows "then" does not.
        if not (later and later[0].verb and later[0].joiners <= {"and", ","}):
            frames += self._postponed
            self._postponed = []
        self._is_negated &= bool(later) and "or" in later[0].joiners

    def _add_repetition(self, segment: Segment) -> None:
        """Repeats the instruction before, with the objects of "do the same with the fork"."""
        words = _repeated_objects(segment)
        [*frames] = self._reader.frames(segment._replace(verb="take"), words, False)
        if len(frames) == 1 and not (frames[0].relations or frames[0].problem or frames[0].doubts):
            frame = replace(self._frames[0], text=segment.text, objects=frames[0].objects)
        else:
            frame = Frame(segment.text, problem="it is not understood")
        self._frames.append(frame)

    def _add_time_clause(self, segment: Segment, instruction: Segment | None) -> None:
        """Puts a clause such as "after you fill it" in its place. `instruction` comes next."""
        frames, steps = self._frames, time_clause(self._reader, segment)
        if segment.marker == "before" and not frames:
            self._postponed = steps
            return
        if segment.marker == "before" and frames[-1].negated and segment.runs_on:
            steps = [Frame(segment.text, problem="a prohibition holds for the whole text")]
        # In "A when it is hot, and B", the condition is A's.
        ends = instruction is None or "and" in instruction.joiners or comes_earlier([instruction])
        ends = ends or (
            segment.runs_on and instruction is not None and "then" in instruction.joiners
        )
        position = self._latest if ends and segment.marker != "before" else len(frames)
        is_moved = position < len(frames)
        frames[position:position] = with_antecedents(steps, frames[position:])
        if (
            is_moved
            and segment.words[:1] == ["you"]
            and instruction
            and instruction.joiners == {"and"}
        ):
            # In "A after you B and C", C comes before A too.
            self._is_earlier, self._moved = True, position + len(steps)
            self._latest = self._moved

    def _add_fragment(self, segment: Segment, later: list[Segment]) -> None:
        """Reads words that have neither a verb nor a marker."""
        words, is_before_instruction = segment.words, bool(later and later[0].verb)
        if words and words[-1] in REASSURING and not any(map(w.is_noun, words)):
            return  # "Don't be afraid."
        if not (NEGATIVE_WORDS | w.OUT_OF_USE).isdisjoint(words):
            self._is_negated = is_before_instruction and not any(map(w.is_noun, words))
            if not self._is_negated:
                self._frames += negative_statement(self._reader, segment, words)
        elif phrase_at(w.PREPOSITIONS, words, 0) and is_before_instruction:
            self._fronted = words
        elif any(map(w.is_content, words)):
            # "It needs washing, so put it in the hamper" asks for no washing.
            is_reason = is_before_instruction and "so" in later[0].lead_in and _is_need(words)
            if not is_reason and (orders := list(self._reader.implied_orders(segment))):
                self._insert(orders, segment, later)
            else:
                claim = None if is_reason else condition(segment.text, words)
                self._frames.append(Frame(segment.text, problem=w.STATEMENT, claim=claim))


def _is_need(words: list[str]) -> bool:
    return not {"need", "needs"}.isdisjoint(words) and "go" not in words


def _with_object_shared(segments: list[Segment]) -> list[Segment]:
    """Reads "heat and place an egg in the sink" as "heat an egg and place it in the sink"."""
    verbs = [*takewhile(lambda segment: segment.verb, segments)]
    owner = next((index for index, segment in enumerate(verbs) if segment.tokens), 0)
    if not owner or segments[0].verb in w.REASSURING_VERBS:
        return segments
    tokens = segments[owner].tokens
    start = int(tokens[0].word in ("up", "away", "down", "out"))
    things = [*takewhile(lambda x: x.word not in w.LINK_WORDS - {"and", "of"}, tokens[start:])]
    shared = [segments[0]._replace(tokens=things), *segments[1:]]
    if things and things[0].word in ("a", "an"):  # It is the same egg.
        pronoun = things[0]._replace(word=pronoun_for([token.word for token in things]))
        rest = [*tokens[:start], pronoun, *tokens[start + len(things) :]]
        shared[owner] = shared[owner]._replace(tokens=rest)
    return shared


def _ends_in_another_room(words: list[str], frames: list[Frame]) -> bool:
    """Whether the only destination is like that of "take the mug to the living room"."""
    has_place = any(r.preposition in w.DESTINATIONS for frame in frames for r in frame.relations)
    is_sent = words[-1:] == ["room"] and not {"to", "into"}.isdisjoint(words[-4:])
    return is_sent and not has_place


def _discards_one(frames: list[Frame]) -> bool:
    """Whether they are like "pour out the coffee", so "keep the mug" only rules out the bin."""
    is_one = not any(each.plural for frame in frames for each in frame.objects)
    return is_one and any(frame.verb.partition(" ")[0] in _DISCARDING for frame in frames)


def _is_choice(segments: list[Segment]) -> bool:
    """Whether the first is an alternative to what precedes it: "A or B", "A, B, or C"."""
    closing = next((s for s in segments if s.joiners != {","}), segments[0])
    return "or" in segments[0].joiners or {",", "or"} <= closing.joiners


def _asks(frames: list[Frame]) -> bool:
    return not all(frame.negated for frame in frames)


def _either(earlier: list[Frame], added: list[Frame]) -> list[Frame]:
    """Joins alternatives of one step each. Prohibitions hold for all, so they come first."""
    steps = [frame for frame in earlier + added if not frame.negated]
    if any(not frame.is_fallback for frame in steps[1:-1]):
        problem = "it is one of several alternatives, of which some have more than one step"
        steps = [Frame(text, problem=problem) for text in dict.fromkeys(f.text for f in steps)]
    else:
        steps[-1] = replace(steps[-1], is_fallback=True)
    return [frame for frame in earlier + added if frame.negated] + steps
