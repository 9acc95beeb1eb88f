"""Shallow parsing: a paragraph as frames, with branches for "if" and waits for "until"."""

import re
from collections.abc import Collection, Container, Sequence
from dataclasses import replace
from itertools import dropwhile, islice

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.clauses import WAIT, ClauseReader
from pyrecipe.ground.parsing.frames import Branch, Condition, Description, Frame, Node, frames_of
from pyrecipe.ground.parsing.noun_phrases import condition
from pyrecipe.ground.parsing.segments import Segment, Segmenter, sentences
from pyrecipe.text.english.word_lists import word_set

MAX_NESTING = 8  # of "else if"

_FORBIDDING = word_set("avoid must mustn't should shouldn't never forbidden may cannot allowed")
_OUT_OF_USE = word_set("broken limits prohibited banned dangerous unsafe")
_REASSURING = word_set("worry panic fret hesitate hurry rush")
_RETRACTING = word_set("no actually wait sorry , don't do not that it")
# What a colon introduces: a list, or else the rest of the sentence.
_INTRODUCED = re.compile(r"\s*[:;]((\s*\n[ \t]*([-*\N{BULLET}]|\d+[.)]).*)+|[^.!?]*)")
_SUBJECT_ENDS = w.AUXILIARIES | w.NEGATIONS
_OPTIONAL = re.compile("(you (want|like|can)|applicable|necessary|needed|possible)( to)?( ,)?")


class Parser:
    def __init__(self, verbs: Collection[str]) -> None:
        self._reader = ClauseReader(verbs)

    def parse(self, text: str, nouns: Container[str] = ()) -> tuple[Node, ...]:
        """`nouns` are the words in the names of the room's objects."""
        segmenter = Segmenter(text, self._reader.verbs, nouns)
        groups: list[list[Segment]] = []
        governed, forbids = 0, False  # how far a heading such as "Do not:" or "If ...:" reaches
        for sentence in sentences(text):
            if not (segments := segmenter.segments(sentence)):
                continue
            previous = groups[-1] if groups else []
            words = [token.word for token in sentence]
            introduced = _INTRODUCED.match(text, sentence[-1].end)
            if sentence[0].start < governed:
                previous += [s._replace(negated=s.negated or forbids) for s in segments]
            elif previous and segments[0].marker in w.ALTERNATIVES:
                previous += segments  # "If ..., .... Otherwise ...."
            elif previous and previous[-1].verb and not introduced and _retracts(words):
                last, said = previous[-1], text[sentence[0].start : sentence[-1].end]
                previous[-1] = last._replace(negated=True, text=f"{last.text}. {said}")
            elif previous and previous[-1].verb and _only_excepts(segments):
                last = previous[-1]
                joined = f"{last.text}, {segments[0].text}"
                previous[-1] = last._replace(tokens=[*last.tokens, *sentence], text=joined)
            else:
                forbids = bool(introduced) and _is_bare_negation(words)
                asks = segments[0].marker in w.BRANCHING and not any(s.verb for s in segments)
                governed = introduced.end() if introduced and (forbids or asks) else 0
                groups.append([] if forbids else segments)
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
                forbids = frames and frames[-1].negated and frames[-1].verb not in _REASSURING
                carried |= bool(forbids and _is_listed(segments[index:]))
                is_bare = not words and segment.verb not in _REASSURING
                if is_bare and not frames and not is_last:  # "Open and close the fridge."
                    words = [token.word for token in segments[index + 1].tokens]
                    words = words if w.LINK_WORDS.isdisjoint(words) else []
                new = self._reader.frames(segment, words + fronted, segment.negated or carried)
                added = [replace(f, objects=_resolved(f.objects, postponed)) for f in new]
                if (
                    frames
                    and _is_choice(segments[index:])
                    and _asks(frames[last:])
                    and _asks(added)
                ):
                    frames[last:] = _either(frames[last:], added)
                else:
                    last = len(frames)
                    frames += added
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
                    # In "A when it is hot, and B", the condition is A's.
                    ends = is_last or "and" in segments[index + 1].joiners
                    position = last if ends and segment.marker != "before" else len(frames)
                    main = frames[position:]
                    steps = [replace(f, objects=_resolved(f.objects, main)) for f in steps]
                    frames[position:position] = steps
            elif segment.marker:
                frames.append(Frame(segment.text, problem='it follows no "if"'))
                return frames + [
                    Frame(s.text, problem='it follows no "if"') for s in segments[index + 1 :]
                ]
            elif not (w.NEGATIONS | _OUT_OF_USE).isdisjoint(words):
                carried = not is_last and not any(map(w.is_noun, words))
                frames += [] if carried else self._negative_statement(segment, words)
            elif words and words[0] in w.LINK_WORDS and not is_last:
                fronted = words
            elif any(map(_is_content, words)):
                frames.append(Frame(segment.text, problem="it is not an instruction"))
        frames += postponed
        return [
            replace(f, governs=len(frames) - number) if f.verb == WAIT and f.until else f
            for number, f in enumerate(frames, 1)
        ]

    def _negative_statement(self, segment: Segment, words: list[str]) -> list[Frame]:
        """ "Avoid the stove", "the stove must not be used": the thing is left alone, to be safe."""
        is_terse = words[0] == "no" and any(map(w.is_noun, words))  # "No stove."
        is_terse &= w.AUXILIARIES.isdisjoint(words)
        is_unusable = _OUT_OF_USE & {*words} and w.NEGATIONS.isdisjoint(words)
        if _FORBIDDING.isdisjoint(words) and not is_terse and not is_unusable:
            return [Frame(segment.text, problem="it is not an instruction")]
        end = next((i for i, word in enumerate(words) if i and word in _SUBJECT_ENDS), len(words))
        subject = [word for word in words[:end] if word not in w.NEGATIONS]
        if subject == ["it"] and "to" in words:  # "It is unsafe to use the stove."
            subject = [*dropwhile(lambda word: word not in w.DETERMINERS, words)]
        verb = "turn on" if "broken" in words else "touch"  # A broken mug may be thrown away.
        return list(self._reader.frames(segment._replace(verb=verb), subject, True))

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


def _only_excepts(segments: list[Segment]) -> bool:
    """Whether a sentence is an afterthought: "Except the mug." """
    first = segments[0]
    link = w.phrase_at(w.PREPOSITIONS, [token.word for token in first.tokens], 0)
    is_phrase = len(segments) == 1 and not first.verb and not first.marker
    is_phrase &= not any(token.word in w.AUXILIARIES for token in first.tokens)
    return is_phrase and link is not None and link[0] == "except"


def _retracts(words: list[str]) -> bool:
    """ "No, don't.", "Actually, do not do that." """
    return {*words} <= _RETRACTING and not {"don't", "not"}.isdisjoint(words)


def _is_bare_negation(words: list[str]) -> bool:
    """ "Do not", "things you must never do", but not "don't forget"."""
    is_negative = bool(w.NEGATIONS & {*words}) and {"forget", "worry"}.isdisjoint(words)
    return is_negative and words[-1] in w.NEGATIONS | {"do", "to", "this", "these", "following"}


def _is_listed(segments: list[Segment]) -> bool:
    """Whether the first is an item of a list that ends in "or", so that "don't" carries over."""
    items = dropwhile(lambda segment: segment.verb and segment.joiners == {","}, segments)
    return any({"or", "nor"} & segment.joiners for segment in islice(items, 1))


def _is_choice(segments: list[Segment]) -> bool:
    """Whether the first is an alternative to what precedes it: "A or B", "A, B, or C"."""
    closing = next((s for s in segments if s.joiners != {","}), segments[0])
    return "or" in segments[0].joiners or {",", "or"} <= closing.joiners


def _asks(frames: list[Frame]) -> bool:
    return not all(frame.negated for frame in frames)


def _either(earlier: list[Frame], added: list[Frame]) -> list[Frame]:
    """Alternatives of one step each. Prohibitions hold whichever is taken, so they come first."""
    steps = [frame for frame in earlier + added if not frame.negated]
    if any(not frame.is_fallback for frame in steps[1:-1]):
        problem = "it is one of several alternatives, of which some have more than one step"
        steps = [Frame(text, problem=problem) for text in dict.fromkeys(f.text for f in steps)]
    else:
        steps[-1] = replace(steps[-1], is_fallback=True)
    return [frame for frame in earlier + added if frame.negated] + steps


def _condition(segment: Segment) -> Condition:
    return condition(segment.text, [token.word for token in segment.tokens])


def _is_content(word: str) -> bool:
    is_filler = w.is_adverb(word) or word in w.JOINERS or word in w.LEAD_INS or w.is_number(word)
    return word.isalpha() and not is_filler and word not in ("step", "the")


def _resolved(group: tuple[Description, ...], earlier: Sequence[Frame]) -> tuple[Description, ...]:
    """A pronoun that is needed before its antecedent: "close the door if it is open"."""
    is_pronoun = len(group) == 1 and not group[0].words
    return earlier[0].objects if is_pronoun and earlier and earlier[0].objects else group
