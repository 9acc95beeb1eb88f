"""Shallow parsing: a paragraph as frames, with branches for "if" and waits for "until"."""

import re
from collections.abc import Collection, Container, Sequence
from dataclasses import replace

from pyrecipe.ground.language import words as w
from pyrecipe.ground.language.clauses import WAIT, ClauseReader
from pyrecipe.ground.language.frames import Branch, Condition, Description, Frame, Node, frames_of
from pyrecipe.ground.language.phrases import condition
from pyrecipe.ground.language.segments import Segment, Segmenter, sentences

MAX_NESTING = 8  # of "else if"

_FORBIDDING = w.word_set("avoid must mustn't should shouldn't never forbidden may cannot allowed")
_SUBJECT_ENDS = w.AUXILIARIES | w.NEGATIONS
_OPTIONAL = re.compile("(you (want|like|can)|applicable|necessary|needed|possible)( to)?( ,)?")


class Parser:
    def __init__(self, verbs: Collection[str]) -> None:
        self._reader = ClauseReader(verbs)

    def parse(self, text: str, nouns: Container[str] = ()) -> tuple[Node, ...]:
        """`nouns` are the words in the names of the room's objects."""
        segmenter = Segmenter(text, self._reader.verbs, nouns)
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
        if segments[test].marker == "if" and _OPTIONAL.fullmatch(
            " ".join(token.word for token in segments[test].tokens)
        ):
            return self._nodes(segments[:test] + segments[test + 1 :], depth + 1)
        before, after = segments[:test], segments[test + 1 :]
        split = next((i for i, s in enumerate(after) if s.marker in w.ALTERNATIVES), len(after))
        then, otherwise = after[:split], after[split:]
        is_postposed = not any(segment.verb for segment in then) and before
        if is_postposed:
            last = max((i for i, s in enumerate(before) if s.verb), default=0)
            before, then = before[:last], before[last:] + then
        asked = _condition(segments[test])
        if segments[test].marker == "unless":
            asked = replace(asked, denied=not asked.denied)
        if otherwise:
            otherwise[0] = otherwise[0]._replace(marker="")
        yes, no = (tuple(self._nodes(side, depth + 1)) for side in (then, otherwise))
        if is_postposed:
            asked = replace(asked, subject=_resolved(asked.subject, frames_of(yes)))
        return [*self._sequence(before), Branch(asked, yes, no)]

    def _sequence(self, segments: list[Segment]) -> list[Frame]:
        frames: list[Frame] = []
        fronted: list[str] = []
        last = 0  # where the frames of the latest instruction begin
        postponed: list[Frame] = []
        carried = False  # a negation that stands apart from its verb
        for index, segment in enumerate(segments):
            words = [token.word for token in segment.tokens]
            is_last = not any(later.verb for later in segments[index + 1 : index + 2])
            if segment.verb:
                carried |= bool(segment.joined and frames and frames[-1].negated)
                new = self._reader.frames(segment, words + fronted, segment.negated or carried)
                last = len(frames)
                frames += [replace(f, objects=_resolved(f.objects, postponed)) for f in new]
                frames += postponed
                fronted, postponed, carried = [], [], False
            elif segment.marker in ("until", "till", "til") and frames:
                frames[-1] = replace(frames[-1], until=_condition(segment))
            elif segment.marker in w.TEMPORAL:
                # "After you fill it" is an instruction; "after it boils" is a wait.
                steps = self._subordinate(segment, words)
                if segment.marker == "before" and not frames:
                    postponed = steps
                else:
                    position = last if is_last and segment.marker != "before" else len(frames)
                    main = frames[position:]
                    steps = [replace(f, objects=_resolved(f.objects, main)) for f in steps]
                    frames[position:position] = steps
            elif segment.marker:
                frames.append(Frame(segment.text, problem='it follows no "if"'))
                return frames + [
                    Frame(s.text, problem='it follows no "if"') for s in segments[index + 1 :]
                ]
            elif not w.NEGATIONS.isdisjoint(words):
                carried = not is_last and not any(map(w.is_noun, words))
                frames += [] if carried else self._negative_statement(segment, words)
            elif words and words[0] in w.LINK_WORDS and not is_last:
                fronted = words
            elif any(map(_is_content, words)):
                frames.append(Frame(segment.text, problem="it is not an instruction"))
        return frames + postponed

    def _negative_statement(self, segment: Segment, words: list[str]) -> list[Frame]:
        """ "Avoid the stove", "the stove must not be used": the thing is left alone, to be safe."""
        if _FORBIDDING.isdisjoint(words):
            return [Frame(segment.text, problem="it is not an instruction")]
        end = next((i for i, word in enumerate(words) if i and word in _SUBJECT_ENDS), len(words))
        subject = [word for word in words[:end] if word not in w.NEGATIONS]
        return list(self._reader.frames(segment._replace(verb="touch"), subject, True))

    def _subordinate(self, segment: Segment, words: list[str]) -> list[Frame]:
        if not any(_is_content(word) and word != "that" for word in words):
            return []
        words = words[1:] if words[0] == "you" else words
        stems = (words[0], words[0][:-3], words[0][:-3] + "e", words[0][:-4]) if words else ()
        verb = next((stem for stem in stems if stem in self._reader.verbs), "")
        if verb and len(words) > 1 and words[1] in w.DETERMINERS | w.PRONOUNS | w.PARTICLES:
            return list(self._reader.frames(segment._replace(verb=verb), words[1:], False))
        if segment.marker in ("before", "while"):
            return [Frame(segment.text, problem="the robot cannot tell when that is")]
        return [Frame(segment.text, WAIT, until=_condition(segment))]


def _condition(segment: Segment) -> Condition:
    return condition(segment.text, [token.word for token in segment.tokens])


def _is_content(word: str) -> bool:
    is_filler = w.is_adverb(word) or word in w.JOINERS or word in w.LEAD_INS or w.is_number(word)
    return word.isalpha() and not is_filler and word not in ("step", "the")


def _resolved(group: tuple[Description, ...], earlier: Sequence[Frame]) -> tuple[Description, ...]:
    """A pronoun that is needed before its antecedent: "close the door if it is open"."""
    is_pronoun = len(group) == 1 and not group[0].words
    return earlier[0].objects if is_pronoun and earlier and earlier[0].objects else group
