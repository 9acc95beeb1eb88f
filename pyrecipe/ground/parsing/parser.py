"""Shallow parsing: a paragraph as frames, with branches for "if" and waits for "until"."""

import re
from collections.abc import Collection, Container, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import NamedTuple

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.anaphora import with_anaphors_resolved
from pyrecipe.ground.parsing.antecedents import antecedent
from pyrecipe.ground.parsing.clauses import ClauseReader
from pyrecipe.ground.parsing.frames import Branch, Frame, Node, frames_of
from pyrecipe.ground.parsing.mood import correction, is_question
from pyrecipe.ground.parsing.noun_phrases import condition
from pyrecipe.ground.parsing.remarks import with_topics
from pyrecipe.ground.parsing.segments import Segment, Segmenter, Token, sentences, unread_asides
from pyrecipe.ground.parsing.sequences import comes_earlier, repeats, sequence
from pyrecipe.text.english.negation_cues import (
    NEGATIVE_WORDS,
    REASSURING,
)
from pyrecipe.text.english.word_lists import phrase_at, word_set

MAX_NESTING = 8  # of "else if"

_LATER = word_set("second secondly lastly finally")
# A verb or its particle, with the verb that it undoes.
_UNDOES = {"close": "open", "shut": "open", "open": "close", "off": "turn on", "on": "turn off"}
_MAKING_WAY = ("turn off", "switch off", "empty", "dump", "pour out", "take out", "remove")
_RETRACTING = word_set("no actually wait sorry , don't do not that it")
# What a colon introduces: a list, or else the rest of the sentence.
_INTRODUCED = re.compile(r"\s*[:;]((\s*\n[ \t]*([-*\N{BULLET}]|\d+[.)]).*)+|[^.!?]*)")
_QUESTION_MARK = re.compile(r"""[\s"')!]*\?""")
_INSTEAD = re.compile(r"\binstead\b(?! of)", re.IGNORECASE)
_STEP = re.compile(r"\bstep (\d\d?)\b", re.IGNORECASE)
_BRANCH = re.compile(r"\b(if|unless|otherwise)\b", re.IGNORECASE)
_OPTIONAL = re.compile("(you (want|like|can)|applicable|necessary|needed|possible)( to)?( ,)?")


class _Heading(NamedTuple):
    """A sentence such as "Do not:" or "If the mug is empty:"."""

    end: int = 0  # of the text that it governs
    forbids: bool = False


class Parser:
    def __init__(self, verbs: Collection[str]) -> None:
        self._reader = ClauseReader(verbs)

    def parse(self, text: str, nouns: Container[str] = ()) -> tuple[Node, ...]:
        """Returns the text's frames and branches.

        `nouns` are the words in the room's objects' names.
        """
        segmenter = Segmenter(text, self._reader.verbs, nouns)
        groups = sorted(self._groups(text, segmenter), key=_is_for_last)
        nodes = [node for segments in groups for node in self._nodes(segments, 0)]
        nodes = list(with_anaphors_resolved(with_topics(nodes, segmenter.is_noun), []))
        has_order = any(f.verb and not f.problem for f in frames_of(tuple(nodes)))
        nodes += (Frame(x, problem="" if has_order else w.STATEMENT) for x in segmenter.remarks)
        if not has_order:
            # A statement may lead up to an order, but is none itself.
            nodes = [replace(n, claim=None) if isinstance(n, Frame) else n for n in nodes]
        nodes = _sparing(nodes, [f for f in nodes if isinstance(f, Frame) and f.is_lasting])
        unread = [Frame(aside, problem="it is not understood") for aside in unread_asides(text)]
        return (*nodes, *unread, *_corrections(text, frames_of(tuple(nodes))))

    def _groups(self, text: str, segmenter: Segmenter) -> list[list[Segment]]:
        """Returns each sentence's segments, with those of the later sentences that depend on it."""
        groups: list[list[Segment]] = []
        heading = _Heading()
        for sentence in sentences(text):
            if not (segments := _question(text, sentence) or segmenter.segments(sentence)):
                continue
            previous = groups[-1] if groups else []
            last = previous[-1] if previous and previous[-1].verb else None
            if sentence[0].start < heading.end:
                previous += [s._replace(negated=s.negated or heading.forbids) for s in segments]
            elif previous and (segments[0].marker in w.ALTERNATIVES or comes_earlier(segments)):
                previous += segments  # "If ..., .... Otherwise ....", ".... But first ...."
            elif last and len(previous) == 1 and repeats(segments[0]):
                previous += segments
            elif last and (amended := _amended(last, text, sentence, segments)):
                previous[-1] = amended
            else:
                heading = _heading(text, sentence, segments)
                position = len(groups) - _is_out_of_turn(previous, segments)
                groups.insert(position, [] if heading.forbids else segments)
        return groups

    def _nodes(self, segments: list[Segment], depth: int) -> list[Node]:
        test = next((i for i, s in enumerate(segments) if s.marker in w.BRANCHING), None)
        if test is None:
            return list(sequence(segments, self._reader))
        if depth >= MAX_NESTING:
            return [Frame(segments[test].text, problem="its conditions are nested too deeply")]
        if segments[test].marker == "if" and _OPTIONAL.fullmatch(" ".join(segments[test].words)):
            return self._nodes(segments[:test] + segments[test + 1 :], depth + 1)
        before, after = segments[:test], segments[test + 1 :]
        split = next((i for i, s in enumerate(after) if s.marker in w.ALTERNATIVES), len(after))
        then, otherwise = after[:split], after[split:]
        rest: list[Segment] = []
        if _ends_order(segments[test], before, after) and not otherwise:
            then, rest = [], after  # "Close the window if it is open, and turn off the heater."
        is_postposed = not any(segment.verb for segment in then) and before
        if is_postposed:
            last = max((i for i, s in enumerate(before) if s.verb), default=0)
            before, then = before[:last], before[last:] + then
        asked = condition(segments[test].text, segments[test].words)
        if segments[test].marker == "unless":
            asked = replace(asked, denied=not asked.denied)
        if otherwise:
            otherwise[0] = _with_ellipsis_filled(otherwise[0]._replace(marker=""), then)
        yes, no = (tuple(self._nodes(side, depth + 1)) for side in (then, otherwise))
        if is_postposed:
            asked = replace(asked, subject=antecedent(asked.subject, frames_of(yes)))
        return [
            *sequence(before, self._reader),
            Branch(asked, yes, no),
            *self._nodes(rest, depth + 1),
        ]


def _ends_order(test: Segment, before: list[Segment], after: list[Segment]) -> bool:
    """Whether a condition belongs to the order before it, though another follows."""
    joiners = after[0].joiners if after and after[0].verb else frozenset()
    is_joined = "and" in joiners or "but" in joiners or (test.runs_on and bool(joiners))
    return is_joined and any(segment.verb for segment in before)


def _with_ellipsis_filled(segment: Segment, earlier: list[Segment]) -> Segment:
    """Gives "otherwise in the sink" the verb and the object of the one order before it."""
    if segment.verb or len(earlier) != 1 or w.DESTINATIONS.isdisjoint(segment.words[:1]):
        return segment
    [order] = earlier
    things = takewhile(lambda token: token.word not in w.DESTINATIONS, order.tokens)
    return order._replace(tokens=[*things, *segment.tokens], text=segment.text)


def _sparing(nodes: Iterable[Node], lasting: list[Frame]) -> list[Node]:
    """Excepts the window of "leave the window open" from "close everything"."""
    spared: list[Node] = []
    for node in nodes:
        if isinstance(node, Branch):
            then, otherwise = (tuple(_sparing(x, lasting)) for x in (node.then, node.otherwise))
            spared.append(replace(node, then=then, otherwise=otherwise))
            continue
        undone = "" if node.negated else _UNDOES.get(node.verb.rpartition(" ")[2], "")
        kept = tuple(d for f in lasting if f.verb == undone for d in f.objects if d.words)
        objects = tuple(
            replace(d, exceptions=d.exceptions + kept) if d.plural and d not in kept else d
            for d in node.objects
        )
        spared.append(replace(node, objects=objects))
    return spared


def _is_for_last(segments: list[Segment]) -> bool:
    """Whether a sentence is like "open the fridge last"."""
    return len(segments) == 1 and "last" in segments[0].lead_in


def _is_out_of_turn(previous: list[Segment], segments: list[Segment]) -> bool:
    """Whether a sentence with "first" follows one with "lastly"."""
    return "first" in segments[0].lead_in and any(_LATER & {*s.lead_in} for s in previous[:1])


def _question(text: str, sentence: list[Token]) -> list[Segment]:
    """Returns a sentence that asks something as one segment, which is no order."""
    has_mark = bool(_QUESTION_MARK.match(text, sentence[-1].end))
    if not is_question([token.word for token in sentence], has_mark=has_mark):
        return []
    said = text[sentence[0].start : sentence[-1].end]
    return [Segment(sentence, said, problem="it is a question, not an order")]


def _corrections(text: str, frames: list[Frame]) -> Iterator[Frame]:
    """Yields a refusal for each second thought, since it is not clear how much that takes back."""
    problem = "it takes something back; give the instruction as it should be"
    for number, sentence in enumerate(sentences(text)):
        if said := correction([token.word for token in sentence], follows_order=number > 0):
            yield Frame(said, problem=problem)
    if (steps := list(map(int, _STEP.findall(text)))) != sorted(steps):
        yield Frame(f"step {min(steps)}", problem="the steps are not in order")
    for earlier, frame in pairwise(frames):
        is_replaced = earlier.verb and not earlier.negated and not frame.is_fallback
        is_replaced = is_replaced and earlier.verb not in _MAKING_WAY
        if earlier.verb in w.FETCHING_VERBS and not any(each.words for each in frame.objects):
            is_replaced = is_replaced and any(r.preposition != "from" for r in earlier.relations)
        if is_replaced and _INSTEAD.search(frame.text) and not _BRANCH.search(text):
            yield Frame(frame.text, problem=problem)


def _amended(
    last: Segment, text: str, sentence: list[Token], segments: list[Segment]
) -> Segment | None:
    """Applies a sentence that retracts the last instruction or adds an exception to it."""
    is_heading = _INTRODUCED.match(text, sentence[-1].end)
    if not is_heading and _retracts([token.word for token in sentence]):
        said = text[sentence[0].start : sentence[-1].end]
        return last._replace(negated=True, text=f"{last.text}. {said}")
    if _only_excepts(segments):
        joined = f"{last.text}, {segments[0].text}"
        return last._replace(tokens=[*last.tokens, *sentence], text=joined)
    return None


def _heading(text: str, sentence: list[Token], segments: list[Segment]) -> _Heading:
    """Returns the sentence as a heading. An ordinary sentence governs no text."""
    if not (introduced := _INTRODUCED.match(text, sentence[-1].end)):
        return _Heading()
    forbids = _is_bare_negation([token.word for token in sentence])
    asks = segments[0].marker in w.BRANCHING and not any(s.verb for s in segments)
    return _Heading(introduced.end(), forbids) if forbids or asks else _Heading()


def _only_excepts(segments: list[Segment]) -> bool:
    """Whether a sentence is an afterthought: "Except the mug." """
    first = segments[0]
    link = phrase_at(w.PREPOSITIONS, first.words, 0)
    is_phrase = len(segments) == 1 and not first.verb and not first.marker
    is_phrase &= not any(token.word in w.AUXILIARIES for token in first.tokens)
    return is_phrase and link is not None and link[0] == "except"


def _retracts(words: list[str]) -> bool:
    """Whether a sentence takes back the one before, as "No, don't" does."""
    return {*words} <= _RETRACTING and not {"don't", "not"}.isdisjoint(words)


def _is_bare_negation(words: list[str]) -> bool:
    """Whether a heading forbids: "do not" and "things to never do", but not "don't forget"."""
    is_negative = bool(NEGATIVE_WORDS & {*words}) and REASSURING.isdisjoint(words)
    return is_negative and words[-1] in NEGATIVE_WORDS | {"do", "to", "this", "these", "following"}
