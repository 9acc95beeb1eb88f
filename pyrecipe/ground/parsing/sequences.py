"""Turns a run of segments with no "if" into frames, in the order in which to carry them out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile, pairwise, takewhile

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.antecedents import with_antecedents
from pyrecipe.ground.parsing.clauses import WAIT, ClauseReader
from pyrecipe.ground.parsing.frames import Condition, Frame
from pyrecipe.ground.parsing.idioms import active_voice, split_at_first, verb_of_past
from pyrecipe.ground.parsing.noun_phrases import condition, is_noun_phrase
from pyrecipe.ground.parsing.segments import Segment
from pyrecipe.text.english.morphology import is_gerund, singular, verb_of_gerund
from pyrecipe.text.english.negation_cues import (
    NEGATIVE_WORDS,
    REASSURING,
)
from pyrecipe.text.english.word_classes import PARTICLES, PRONOUNS
from pyrecipe.text.english.word_lists import phrase_at, word_set

_FORBIDDING = word_set("avoid must mustn't should shouldn't never forbidden may cannot allowed")
_FORBIDDING |= word_set("shall shan't ought oughtn't")
_WHAT_WAS_SAID = ("", "this", "doing so", "doing that", "you do", "you do that", "you do so")
_OTHERS = w.PEOPLE | word_set("i i'm i've we we're he she someone somebody you you're you've")
_UNWILLING = ("i don't", "i do not", "we don't", "we do not")
_FINISHING = word_set("you're you've are have done finish finished")
_EXPANDED = {"it's": ("it", "is"), "they're": ("they", "are")}
_TAKING_TIME = word_set(
    "boil heat warm cook microwave bake toast brew chill cool prepare make mix stop"
)
_AT_LEISURE = re.compile("you (get|have) a (chance|moment|minute|second|sec)( ,)?")
_SUBJECT_ENDS = w.AUXILIARIES | NEGATIVE_WORDS | {"broken"}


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
    says_first = is_last_word or {"but", "first"} <= words or "beforehand" in words
    return bool(first.verb) and says_first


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
        is_thing &= not w.DETERMINERS.isdisjoint(subject.words[:1])
        is_thing &= _SUBJECT_ENDS.isdisjoint(subject.words) and _OTHERS.isdisjoint(subject.words)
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
        segments = _with_order_marked(_with_subjects_joined(segments))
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
                self._add_fragment(segment, is_before_instruction=instruction is not None)
        frames = self._frames + self._postponed + self._last
        return [
            replace(f, governs=len(frames) - number) if f.verb == WAIT and f.until else f
            for number, f in enumerate(frames, 1)
        ]

    def _add_instruction(self, segment: Segment, later: list[Segment]) -> None:
        frames, latest = self._frames, self._latest
        words = segment.words or ([] if frames else _shared_object(segment, later))
        negated = segment.negated or self._is_negated
        if segment.verb == "leave" and not frames and words[-1:] in (["closed"], ["shut"]):
            segment = segment._replace(verb="keep")  # No earlier step may open it for a while.
        added = with_antecedents(
            self._reader.frames(segment, words + self._fronted, negated),
            [] if frames else self._postponed,
        )
        if segment.verb == "use" and not negated and not later:
            added = [replace(frame, doubts=("it does not say what for",)) for frame in added]
        if "last" in segment.lead_in and later:
            self._last += added
        elif frames and _is_choice([segment, *later]) and _asks(frames[latest:]) and _asks(added):
            frames[latest:] = _either(frames[latest:], added)
        elif frames and (self._is_earlier or comes_earlier([segment])):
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
        frames, steps = self._frames, self._time_clause(segment)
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

    def _add_fragment(self, segment: Segment, *, is_before_instruction: bool) -> None:
        """Reads words that have neither a verb nor a marker."""
        words = segment.words
        if words and words[-1] in REASSURING and not any(map(w.is_noun, words)):
            return  # "Don't be afraid."
        if not (NEGATIVE_WORDS | w.OUT_OF_USE).isdisjoint(words):
            self._is_negated = is_before_instruction and not any(map(w.is_noun, words))
            if not self._is_negated:
                self._frames += self._negative_statement(segment, words)
        elif phrase_at(w.PREPOSITIONS, words, 0) and is_before_instruction:
            self._fronted = words
        elif any(map(_is_content, words)):
            claim = condition(segment.text, words)
            statement = Frame(segment.text, problem=w.STATEMENT, claim=claim)
            self._frames += list(self._reader.implied_orders(segment)) or [statement]

    def _negative_statement(self, segment: Segment, words: list[str]) -> list[Frame]:
        """Forbids touching the thing in "avoid the stove" or "the stove must not be used"."""
        if unwanted := self._unwanted(segment, words):
            return unwanted
        is_terse = words[0] == "no" and any(map(w.is_noun, words))  # "No stove."
        is_terse &= w.AUXILIARIES.isdisjoint(words)
        is_unusable = w.OUT_OF_USE & {*words} and NEGATIVE_WORDS.isdisjoint(words)
        # "The fan, not the heater, should be on" forbids nothing of the fan.
        is_contrast = any(x == "not" and y in w.DETERMINERS for x, y in pairwise(words[1:]))
        if is_contrast or (_FORBIDDING.isdisjoint(words) and not is_terse and not is_unusable):
            return [Frame(segment.text, problem=w.STATEMENT)]
        end = next((i for i, word in enumerate(words) if i and word in _SUBJECT_ENDS), len(words))
        subject = [word for word in words[:end] if word not in NEGATIVE_WORDS]
        if (subject == ["it"] and "to" in words) or words[0] in w.LINK_WORDS:
            # "It is unsafe to use the stove", "on no account must the stove be used"
            rest = dropwhile(lambda word: word not in w.DETERMINERS, words)
            subject = [*takewhile(lambda word: word not in _SUBJECT_ENDS, rest)]
        verb = "turn on" if "broken" in words else "touch"  # A broken mug may be thrown away.
        return list(self._reader.frames(segment._replace(verb=verb), subject, True))

    def _unwanted(self, segment: Segment, words: list[str]) -> list[Frame]:
        """Forbids what is unwanted: "I don't want the mug in the bin", or "the stove on"."""
        if not (wish := _unwanted_state(words)):
            return []
        if wish[-1] in ("on", "open"):
            kept = [*wish[:-1], w.OPPOSITES[wish[-1]]]
            return list(self._reader.frames(segment._replace(verb="keep"), kept, False))
        if "to" in wish or {"in", "on"}.isdisjoint(wish):
            return []
        return list(self._reader.frames(segment._replace(verb="leave"), wish, True))

    def _time_clause(self, segment: Segment) -> list[Frame]:
        """Reads "after you fill it" as an instruction, and "after it boils" as a wait."""
        words = segment.words
        if not any(_is_content(word) and word != "that" for word in words) or _AT_LEISURE.fullmatch(
            " ".join(words)
        ):
            return []
        words, verbs = words[1:] if words[0] == "you" else words, self._reader.verbs
        rest = [*dropwhile(_FINISHING.__contains__, words)]  # "when you're done washing it"
        if rest != words and rest[1:] and (done := verb_of_gerund(rest[0], verbs)):
            return list(self._reader.frames(segment._replace(verb=done), rest[1:], False))
        if words[2:] and words[0] in ("you've", "have") and (done := verb_of_past(words[1], verbs)):
            return list(self._reader.frames(segment._replace(verb=done), words[2:], False))
        first = words[0] if words else ""
        verb = first if first in verbs else verb_of_gerund(first, verbs)
        has_object = len(words) > 1 and words[1] in w.DETERMINERS | PRONOUNS | PARTICLES
        is_verbal = segment.words[0] == "you" or (verb != first and segment.marker != "when")
        if verb and (has_object or (is_verbal and len(words) > 1)):
            return list(self._reader.frames(segment._replace(verb=verb), words[1:], False))
        stated = [x for word in segment.words for x in _EXPANDED.get(word, (word,)) if x != ","]
        done, rest = active_voice("ensure", stated, verbs)
        if done not in ("ensure", *_TAKING_TIME) and segment.marker not in ("before", "while"):
            return list(self._reader.frames(segment._replace(verb=done), rest, False))
        if segment.marker in ("before", "while") or not _can_be_watched(segment.words):
            return [Frame(segment.text, problem="the robot cannot tell when that is")]
        return [Frame(segment.text, WAIT, until=condition(segment.text, segment.words))]


def _unwanted_state(words: list[str]) -> list[str]:
    """Returns "the fan on" for "I don't want the fan on", or "the fan shouldn't be on"."""
    if "want" in words:
        cut = words.index("want")
        wish = words[cut + 1 :]
        return wish if " ".join(words[:cut]) in _UNWILLING and _OTHERS.isdisjoint(wish[:1]) else []
    end = next((i for i, word in enumerate(words) if word in _SUBJECT_ENDS), 0)
    rest = [*dropwhile((_SUBJECT_ENDS | {"allowed", "to"}).__contains__, words[end:])]
    is_forbidden = not _FORBIDDING.isdisjoint(words[end : len(words) - len(rest)])
    is_state = rest[:1] in (["in"], ["on"]) or rest == ["open"]
    return words[:end] + rest if end and is_forbidden and is_state else []


def _can_be_watched(words: list[str]) -> bool:
    """Whether waiting brings the time, as for "it boils" but not "I get home" or "dinner"."""
    if not {"done", "finished", "ready"}.isdisjoint(words[-1:]):
        return words[0] not in ("i", "i'm", "we", "we're")
    is_duration = singular(words[-1]) in w.TIME_UNITS
    is_unasked_step = is_gerund(words[0]) and words[0] != "boiling"
    is_clause = len([word for word in words if word not in w.DETERMINERS]) > 1
    is_watched = is_clause and words[0] not in _OTHERS and "been" not in words
    return is_duration or words == ["boiling"] or (is_watched and not is_unasked_step)


def _shared_object(segment: Segment, later: list[Segment]) -> list[str]:
    """Returns the next verb's object, for the first verb of "open and close the fridge"."""
    if segment.verb in w.REASSURING_VERBS or not later or not later[0].verb:
        return []
    return later[0].words if w.LINK_WORDS.isdisjoint(later[0].words) else []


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


def _is_content(word: str) -> bool:
    is_empty = w.is_filler(word) or word in w.JOINERS or word in w.LEAD_INS or w.is_number(word)
    return word.isalpha() and not is_empty and word not in ("step", "the")
