"""Reads noun phrases, the prepositions that link them, and conditions on them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.frames import Condition, Description, Relation
from pyrecipe.ground.parsing.relative_clauses import with_adjectives
from pyrecipe.text.english.morphology import singular
from pyrecipe.text.english.negation_cues import (
    NEGATIVE_WORDS,
)
from pyrecipe.text.english.word_classes import PARTICLES, PRONOUNS
from pyrecipe.text.english.word_lists import phrase_at, word_set

_RELATIVE = word_set("that which who whom where so because as since")
_PARTS_OF_IT = word_set("content scoop spoonful bit squirt")  # "pour its contents out"
_ARTICLES = word_set("the a an some my your his her our their")
_CORNERS = word_set("top bottom front back rear upper lower far")  # "the front left of the stove"
_DEFINITE = word_set("the my our your these those they it")
_QUANTIFIERS = word_set("there any some either one")
_SHARED = frozenset([*w.STATE_OF_WORD, *w.OPPOSITES, *w.COLOURS, "idle"])  # by a list of nouns
_JOINS = ("and", "or")
_FUNCTION_WORDS = w.DETERMINERS | PRONOUNS | w.OTHER


class Chunk(NamedTuple):
    link: str  # a value of `PREPOSITIONS`, or nothing for the first
    description: Description | None  # none after a dangling preposition: "turn it on"


def chunks(words: Sequence[str]) -> list[Chunk]:
    """Returns noun phrases with the link before each.

    "Of" and "except" are folded into the one before.
    """
    runs = _split_at_links(with_adjectives([x for x in words if x not in ("already", "currently")]))
    _share_heads(runs)
    _join_adjectives(runs)
    _share_adjectives(runs)
    found: list[Chunk] = []
    excepting = False
    for link, run, qualifier in _with_qualifiers(runs):
        description = describe(run)
        if description and qualifier:
            description = qualify(description, qualifier)
        last = found[-1].description if found else None
        excepting = link == "except" or (excepting and link in _JOINS)
        if excepting and description:
            found = _except(found, description)
        elif link == "of" and last and description:
            found[-1] = Chunk(found[-1].link, _of(last, description))
        elif link == "of" and found and found[-1].link and description:  # "from back of toilet"
            found[-1] = Chunk(found[-1].link, description)
        elif description or link not in ("", *_JOINS):
            found.append(Chunk(link, description))
    return [Chunk(link, each and _as_portion(each)) for link, each in found]


def is_noun_phrase(words: Sequence[str]) -> bool:
    """Whether words with no verb only name things, as "a cup of water and the spoon" does."""
    is_said = any(phrase_at(w.PREDICATES, words, index) for index in range(len(words)))
    others = w.AUXILIARIES | NEGATIVE_WORDS | PARTICLES | w.LINK_WORDS
    is_bare = others.isdisjoint({*words} - {"and", "of"})
    return bool(words[1:]) and words[0] in w.DETERMINERS and is_bare and not is_said


def _as_portion(description: Description) -> Description:
    """Reads "a slice", with no "of", as a pronoun."""
    is_bare = description.words in (("slice",), ("piece",))
    return replace(description, words=(), plural=False) if is_bare else description


def _join_adjectives(runs: list[tuple[str, list[str]]]) -> None:
    """Makes one run of "the small, round table"."""
    for index in range(len(runs) - 1, 0, -1):
        (link, later), run = runs[index], runs[index - 1][1]
        last = run[-1] if run else ""
        is_adjective = last in w.ADJECTIVES or last in w.COLOURS or last in w.STATE_OF_WORD
        is_adjective &= last.endswith("ed") or not (w.is_noun(last) or last in w.MEASURES)
        is_alone = not any(map(w.is_noun, run[:-1]))
        if link == "and" and is_adjective and is_alone and later and later[0] not in w.DETERMINERS:
            run += runs.pop(index)[1]


def _split_at_links(words: Sequence[str]) -> list[tuple[str, list[str]]]:
    """Returns each run of words between prepositions and conjunctions, with the link before it."""
    runs: list[tuple[str, list[str]]] = [("", [])]
    index = 0
    while index < len(words):
        link, length = phrase_at(w.PREPOSITIONS, words, index) or ("", 1)
        is_corner = runs[-1][0] != "to" and _CORNERS.intersection(runs[-1][1][-1:])
        if words[index] in ("left", "right") and is_corner:
            link, length = "", 1
        if _starts_duration(runs[-1][1], words[index : index + 2]):
            runs.append(("and", [words[index]]))
        elif not link:
            runs[-1][1].append(words[index])
        elif runs[-1][1] or len(runs) == 1 or (link in _JOINS and runs[-1][0] not in _JOINS):
            runs.append((link, []))
        elif runs[-1][0] in _JOINS or link != "of":
            # "all but the mug, and the plate", "except for", "up to": the last link counts.
            excepts = runs[-1][0] == "except"
            runs[-1] = ("except" if excepts else link, [])
        index += length
    return runs


def describe(words: Sequence[str]) -> Description | None:
    """Reads one noun phrase without prepositions."""
    run, aside = _core_and_aside(words)
    if not run:
        return None
    content, count = _content_and_count(run)
    head = next((word for word in reversed(content) if word.isalpha()), "")
    every = not w.EVERY.isdisjoint(run)
    plural = singular(head) != head if content else not w.PLURAL_PRONOUNS.isdisjoint(run)
    if "both" in run and content and plural:
        count = 2
    return Description(
        " ".join(run),
        tuple(map(singular, content)),
        plural=(plural or every or (count or 0) > 1) and count != 1,
        every=every,
        indefinite=run[0] in ("a", "an", "any", "one", "another"),
        other=not w.OTHER.isdisjoint(run),
        count=1 if run == ["one"] else count,
        aside=aside,
        ordinal=next((word for word in words[1:-1] if word in w.ORDINALS), ""),
    )


def _core_and_aside(words: Sequence[str]) -> tuple[list[str], str]:
    """Returns the words that name the thing, and the relative clause after them."""
    run = [word for word in words if not w.is_filler(word) and word not in PARTICLES]
    cut = next((i for i, word in enumerate(run) if i and word in _RELATIVE), len(run))
    run, aside = run[:cut], " ".join(run[cut:]) * (len(run) > cut + 1)
    if len(run) > 1 and run[0] in w.PEOPLE:  # "bring me a coke"
        run = run[1:]
    # An article after a content word starts another phrase, whose link to this one is not known.
    content = [i for i, word in enumerate(run) if word not in _FUNCTION_WORDS and word.isalpha()]
    if cut := next(
        (i for i, x in enumerate(run) if x in _ARTICLES and content[:1] < [i] and content), 0
    ):
        end = next((i + 1 for i in range(cut)[::-1] if w.is_noun(run[i])), 0)
        run, aside = run[:end] or run[cut:], " ".join([*run[end:], aside]).strip()
    if (
        run and run[0] in ("it", "them") and run[1:] != ["both"]
    ):  # "fill it three quarters of the way"
        run, aside = run[:1], " ".join([*run[1:], aside]).strip() * (run[1:] != ["all"])
    return run, aside


def _content_and_count(run: list[str]) -> tuple[list[str], int | None]:
    """Returns a noun phrase's content words, and the number before them."""
    content: list[str] = []
    count = None
    for word in run:
        if w.is_number(word) and not content and word != run[-1]:
            is_small = word.isdecimal() and len(word) < 4
            count = int(word) if is_small else w.NUMBERS.get(word)
        elif word in ("everything", "anything") or word not in _FUNCTION_WORDS:
            content.append(word)
    if len(content) == 1 and singular(content[0]) in _PARTS_OF_IT:
        content = []
    return content, count


def condition(text: str, words: Sequence[str]) -> Condition:
    """Reads a condition: "the tv is not on", "any of the pots have food", "there is a cup"."""
    words = [word for word in words if not w.is_filler(word) and word not in (",", "that")]
    words = ["or" if word == "nor" and "neither" in words else word for word in words]
    verbs = [index for index, word in enumerate(words) if word in w.COPULAS | w.HAVING]
    if len(words) > w.MAX_WORDS:
        return Condition(text, understood=False)
    if len(verbs) > 1:
        joins = [index for index in range(*verbs[:2]) if words[index] in _JOINS]
        if len(verbs) > 2 or not joins:
            return Condition(text, understood=False)
        halves = (words[: joins[0]], words[joins[0] + 1 :])
        both = tuple(condition(" ".join(half), half) for half in halves)
        return Condition(text, parts=both, either=words[joins[0]] == "or")
    negated = sum(word in NEGATIVE_WORDS for word in words) % 2 == 1
    denies = negated and not {"no", "none", "neither", "nothing", "there"}.isdisjoint(words)
    plain = _plain_condition(text, words)
    is_definite = all(x.text.split()[0] in _DEFINITE and not x.every for x in plain.subject)
    return replace(
        plain,
        negated=negated and not denies,
        denied=denies,
        is_of_each=is_definite and not (denies or plain.either or _QUANTIFIERS & {*words}),
    )


def _plain_condition(text: str, words: Sequence[str]) -> Condition:
    words = ["anything" if word == "nothing" else word for word in words]
    words = [x for x in words if x not in NEGATIVE_WORDS - w.COPULAS and x not in ("do", "does")]
    verb = next((i for i, word in enumerate(words) if word in w.COPULAS | w.HAVING), None)
    if verb is None:
        return Condition(text, understood=False)
    subject, rest = words[:verb] or words[verb].split("'")[:1], words[verb + 1 :]
    if subject == ["there"]:
        return _existence(text, rest)
    said = _predication(text, _qualified(chunks(subject)), words[verb], rest)
    return replace(said, either="or" in subject)


def _existence(text: str, words: Sequence[str]) -> Condition:
    """Reads what follows "there is"."""
    first, *others = chunks(words) or [Chunk("", None)]
    if first.description is None or len(others) > 1:
        return Condition(text, understood=False)
    relation = _relation(others[0]) if others else None
    # "One in the drawer" need not be the one spoken of, so the room cannot settle it.
    is_clear = not others or bool(relation and first.description.words)
    return Condition(text, (first.description,), "", relation, understood=is_clear)


def _predication(
    text: str, subject: tuple[Description, ...], verb: str, words: Sequence[str]
) -> Condition:
    """Reads the state or the relation that follows "is" or "has"."""
    rest = [word for word in words if word not in ("turned", "switched", "left")]
    if rest[:1] in (["finished"], ["stopped"], ["started"]):  # "has finished" holds nothing
        return Condition(text, understood=False)
    if len(rest) == 1 and verb in w.COPULAS:
        return Condition(text, subject, rest[0], understood=rest[0].isalpha())
    parts = chunks(rest)
    if verb in w.HAVING and parts and parts[0].description:
        rest_of_list = (part for part in parts[1:] if part.link in _JOINS)
        parts = [Chunk("holding", parts[0].description), *rest_of_list]
    relation = _relation(parts[0]) if len(parts) == 1 else None
    return Condition(text, subject, "", relation, understood=relation is not None)


def qualify(description: Description, relation: Relation) -> Description:
    return replace(description, qualifiers=(*description.qualifiers, relation))


def linked(link: str, description: Description) -> Relation:
    return Relation("near" if link == "at" else link, (description,), is_at=link == "at")


def _relation(chunk: Chunk) -> Relation | None:
    return linked(chunk.link, chunk.description) if chunk.link and chunk.description else None


def _qualified(parts: list[Chunk]) -> tuple[Description, ...]:
    group: list[Description] = []
    for link, description in parts:
        if description and group and link not in _JOINS:
            group[-1] = qualify(group[-1], linked(link, description))
        elif description:
            group.append(description)
    return tuple(group)


def _with_qualifiers(
    runs: list[tuple[str, list[str]]],
) -> Iterator[tuple[str, list[str], Relation | None]]:
    """Keeps an exception with what singles it out: "except the one with coffee in it"."""
    index = 0
    while index < len(runs):
        link, run = runs[index]
        index += 1
        qualifier = None
        if link == "except" and index < len(runs):
            following, words = runs[index]
            is_bare = run in (["the", "one"], ["the", "ones"]) and following in ("with", "on", "in")
            if is_bare or following in ("holding", "where"):
                qualifier = _relation(Chunk(following, describe(words)))
                index += 1 + (runs[index + 1 : index + 2] in ([("in", ["it"])], [("in", ["them"])]))
        yield link, run, qualifier


def _starts_duration(run: list[str], words: Sequence[str]) -> bool:
    """Whether "3 minutes" follows a thing with no word between: "in the microwave 3 minutes"."""
    is_duration = len(words) > 1 and w.is_number(words[0]) and singular(words[1]) in w.TIME_UNITS
    return is_duration and bool(run) and w.is_noun(run[-1])


def _share_heads(runs: list[tuple[str, list[str]]]) -> None:
    """Rewrites "the red and blue cups" as "the red cups and blue cups"."""
    for (link, later), (_, run) in pairwise(reversed(runs)):
        if link in _JOINS and run and run[-1] in w.COLOURS and w.COLOURS & {*later[:-1]}:
            run.append(later[-1])


def _share_adjectives(runs: list[tuple[str, list[str]]]) -> None:
    """Rewrites "the dirty cups and plates" as "the dirty cups and the dirty plates"."""
    for (_, run), (link, later) in pairwise(runs):
        is_plural = all(x and w.is_plural(x[-1]) for x in (run, later))
        is_bare = all(map(w.is_noun, later)) and w.QUALITIES.isdisjoint(later)
        shared = [x for x in run[:-1] if x in _SHARED]
        if link in _JOINS and is_plural and is_bare and shared:
            later[:0] = [*(x for x in run if x in _DEFINITE), *shared]


def _of(whole: Description, part: Description) -> Description:
    text = f"{whole.text} of {part.text}"
    if whole.text in ("it", "them"):
        return whole
    if not whole.words:  # "all of the cups", "one of them"
        count = whole.count or part.count
        every = whole.every or part.every
        return replace(part, text=text, count=count, every=every, plural=part.plural and count != 1)
    if whole.words[-1] in w.MEASURES or w.is_number(whole.words[-1]):
        # "A hot slice of bread" is hot, sliced bread.
        states = tuple(word for word in whole.words if word in w.STATE_OF_WORD)
        count = w.NUMBERS.get(whole.words[-1], part.count)
        if whole.words[-1] == "couple" or (whole.words[-1] == "pair" and _is_two(part)):
            count = 2 * (whole.count or 1)
        words = states + part.words if part.words else ()
        kinds = w.kinds_called(part.words[-1:])
        is_whole = whole.words[-1] == "piece" and "item" in kinds and "food" not in kinds
        if whole.words[-1] in ("head", "loaf") or is_whole:  # These count the things themselves.
            return replace(part, text=text, words=words, count=whole.count, plural=whole.plural)
        return replace(part, text=text, words=words, count=count)
    if whole.words[-1] in w.REGIONS:  # "the edge of the table"
        return replace(part, text=text)
    return replace(qualify(whole, Relation("of", (part,))), text=text)


def _is_two(pair: Description) -> bool:
    """Whether a pair of these is two things, unlike a pair of glasses."""
    return pair.plural and w.PAIRED.isdisjoint(pair.words)


def _except(found: list[Chunk], exception: Description) -> list[Chunk]:
    """Adds an exception to every description before it, since it may follow the destination."""
    if not found:
        found = [Chunk("", Description("them", plural=True))]
    return [
        Chunk(link, item and replace(item, exceptions=(*item.exceptions, exception)))
        for link, item in found
    ]
