"""Finds the remarks that come with an order and cannot change it: "it's cold", "so I can sit"."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.frames import Description, Frame, Node
from pyrecipe.ground.parsing.noun_phrases import describe
from pyrecipe.text.english.morphology import is_gerund
from pyrecipe.text.english.negation_cues import NEGATIVE_WORDS, standard_spelling
from pyrecipe.text.english.word_lists import phrase_at, word_set
from pyrecipe.text.tokens import tokenize

IsNoun = Callable[[str], bool]

_CAUSAL = word_set("because since as so cause")
_SUBJECTS = word_set("i i'm i'll i've we we're we'll it it's they they're")
_STATING = word_set("i'm we're it's they're am is are feel look looks smell smells")
_FINISHED = re.compile(r"(i'm|i've|i am|i have) (done|finished|read|used)( \w+)? (it|them)")
_LEAVING = re.compile(r"(i'm|i am|we're|we are) (going|off|heading)( off)? to (bed|work|school)")
_MISSING = re.compile(r"\bI (can't|cannot) (find|reach)\b", re.IGNORECASE)  # forbids nothing
_ENDS = word_set(", then so and but")
_WISHES = word_set("want need like should must")
_UNSAFE = NEGATIVE_WORDS | w.OUT_OF_USE | w.BRANCHING | w.TEMPORAL | w.DISMISSIVE
_DEFINITE = word_set("the my our this that these those")


def remark_spans(words: Sequence[str], is_noun: IsNoun) -> Iterator[range]:
    """Yields where a sentence gives a reason, or says how the speaker or "it" is.

    Any that could spare a thing or take the order back is left for the parser to refuse.
    """
    end = _thanks_end(words)
    yield from [range(end)] * bool(end)
    for start, word in enumerate(words):
        is_reason = word in _CAUSAL and start > 0
        subject = start + is_reason + (is_reason and words[start + 1 : start + 2] == ["that"])
        is_opening = is_reason or not start or words[start - 1] == ","
        if start < end or not is_opening or not (opening := _subject(words[subject : subject + 3])):
            continue
        end = next((i for i in range(subject, len(words)) if words[i] in _ENDS), len(words))
        length, pronoun = opening
        said = [pronoun, *words[subject + length : end]]
        if word == "so" and not any(map(is_noun, said)):  # "so it doesn't melt" forbids nothing
            said = [x for x in said if x not in NEGATIVE_WORDS]
        if is_reason:
            is_idle = word != "so" or _WISHES.isdisjoint(said)
        else:
            is_idle = not _STATING.isdisjoint(said[:2]) and _only_comments(said[1:], is_noun)
            is_idle |= start > 0 and bool(_FINISHED.fullmatch(" ".join(said)))
            is_idle |= bool(_LEAVING.fullmatch(" ".join(said)))
            is_idle &= w.BRANCHING.isdisjoint(words[:start])
        if is_idle and _UNSAFE.isdisjoint(said):
            yield range(start, end + (not start and words[end : end + 1] in ([","], ["so"])))


def _subject(words: Sequence[str]) -> tuple[int, str] | None:
    """Returns the length of a remark's subject and a pronoun for it: "they" for "the baby"."""
    first, second, third = [*words, "", "", ""][:3]
    is_someone = first in _DEFINITE and second.removesuffix("'s") in w.HOUSEHOLD
    if is_someone and not _names_thing(third, w.is_noun):
        return 2, "they're" if second.endswith("'s") else "they"
    return (1, first) if first in _SUBJECTS else None


def _names_thing(word: str, is_noun: IsNoun) -> bool:
    """Whether a word names a thing. "Sleeping" does not, though it is in "sleeping bag"."""
    return is_noun(word) and not is_gerund(word)


def _thanks_end(words: Sequence[str]) -> int:
    """Returns the length of an opening "thanks for your help". A deed may be a request."""
    end = next((index for index, word in enumerate(words) if word in _ENDS), len(words))
    is_thanks = [*words[:2]] == ["thanks", "for"] and end < 6
    return end if is_thanks and not any(is_gerund(x) or x in _UNSAFE for x in words[:end]) else 0


def _only_comments(words: Sequence[str], is_noun: IsNoun) -> bool:
    is_hedged = not w.UNFOLLOWABLE.isdisjoint(words) or not _WISHES.isdisjoint(words)
    names_thing = any(_names_thing(word, is_noun) for word in words)
    names_thing |= not {"it", "them", "that", "you"}.isdisjoint(words)
    is_correction = any(phrase_at(w.CORRECTIONS, words, index) for index in range(len(words)))
    return len(words) < 6 and not (is_hedged or names_thing or is_correction or "time" in words)


def with_topics(nodes: Sequence[Node], is_noun: IsNoun) -> list[Node]:
    """Marks each statement that only introduces the next order's object.

    In "I'm done with the novel, put it away", the novel is the topic.
    """
    marked = list(nodes)
    for index, (node, order) in enumerate(pairwise(nodes)):
        if not (isinstance(node, Frame) and isinstance(order, Frame)):
            continue
        if node.problem in w.NO_ORDER:
            topic = _topic(node.text, is_noun)
            things = order.objects or [each for r in order.relations for each in r.group]
            is_order = order.verb and not order.problem
            if topic and is_order and any(_repeats(each, topic) for each in things):
                marked[index] = replace(node, topic=(topic,))
        elif node.problem == w.NO_REMEDY and node.claim and _moves(order, node.claim.subject):
            # "I don't want the mug on the desk, put it in the sink."
            marked[index] = replace(node, claim=None, topic=node.claim.subject)
    return marked


def _moves(order: Frame, things: Sequence[Description]) -> bool:
    """Whether the order sends all of the things somewhere."""
    if order.problem or order.negated:
        return False
    is_sent = order.verb.endswith(" away") or any(
        each.preposition in w.DESTINATIONS for each in order.relations
    )
    return is_sent and all(any(_repeats(x, thing) for x in order.objects) for thing in things)


def _repeats(thing: Description, topic: Description) -> bool:
    """Whether it is "it" or "the cup" after "the red cup". "The cups" are more than that."""
    is_alike = thing.plural == topic.plural and {*thing.words} <= {*topic.words}
    return not thing.other and (not thing.words or is_alike)


def _topic(text: str, is_noun: IsNoun) -> Description | None:
    """Returns the one definite thing that a statement names, if the rest may be passed over."""
    words = list(map(standard_spelling, tokenize(_MISSING.sub("", text))))
    if not (_UNSAFE | w.UNFOLLOWABLE).isdisjoint(words):
        return None
    found = []
    for start in (index for index, word in enumerate(words) if word in _DEFINITE):
        end = start + 1
        while end < len(words) and (is_noun(words[end]) or words[end] in w.QUALITIES):
            end += 1
        while end > start and not is_noun(words[end - 1]):
            end -= 1
        found += [words[start:end]] * (end > start)
    return describe(found[0]) if len(found) == 1 else None
