"""Rewrites labelled sentences in styles that the corpora lack. No rewrite changes a label."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text import Sentence, token_spans, tokenize
from pyrecipe.text.english.compound_verbs import PREFIXES, compound_name
from pyrecipe.text.english.negation_cues import NEGATIONS
from pyrecipe.text.english.word_lists import WordLists, word_set
from rebuild.editing import Edit, edited, joined

WORDS = WordLists(Path(__file__).with_suffix(".toml"))

_PHRASES = {name: WORDS.split_phrases("phrases", name) for name in WORDS.groups("phrases")}
_BRITISH = {us: uk for uk in WORDS.groups("british") for us in WORDS.split_phrases("british", uk)}
_AMERICAN = re.compile(rf"\b(?:{'|'.join(sorted(_BRITISH, key=len, reverse=True))})\b")
_PARTICIPLES = sorted(WORDS["participles"])
_ARTICLE = re.compile(r"(?<= )(?:the|an?) (?=\w)(?!few|little|boil|simmer|time|bit)")
_SIMPLE_PHRASE = re.compile(r"(?:the |some |an? |your )?((?:[a-z]+ )?[a-z]+)")
# With another food in place of one of these, a sentence would have other states.
_TELLING = re.compile(
    r"water|oil|butter|fat|ghee|lard|ice|ingredient|mixture|chocolate|dough|batter|boiling|hot"
    r"|every|\b(?:it|them|all|this|these|that|both|each|half|rest)\b"
)
_TELLING_TOOL = re.compile(
    r"oven|fridge|refrig|freez|micro|grill|broil|hot|heat|warm|ice|towel|paper|cloth|rack|cook|fry"
    r"|steam|blend|process|siev|strain|colander|knife|skillet|wok|stove|\b(?:it|them)\b"
)
_NO_NARRATION = NEGATIONS | word_set("let allow leave bring be make continue keep you your if ;")
_JOINTS = ", then ", " and ", "; ", " then ", ", ", ", and ", " and then "
_SHORT = 10  # Tokens.


class Augmenter:
    """Draws variations of sentences whose spans, links and changes are all known."""

    def __init__(self, sentences: Sequence[Sentence], lexicon: Lexicon) -> None:
        self._lexicon, self._rng = lexicon, random.Random(0)
        self._short = [s for s in sentences if len(tokenize(s.text)) <= _SHORT and _is_order(s)]
        self._forms = defaultdict[str, list[str]](list)
        for form in lexicon.forms:
            self._forms[lexicon.lemma(form) or form].append(form)
        self._prefixes = {
            verb: [p for p in sorted(PREFIXES) if compound_name([p, "-"], 2, verb)]
            for verb in self._forms
        }

    def vary(self, sentence: Sentence) -> Sentence:
        """Applies each kind of rewrite, with its own chance."""
        rng = self._rng
        if _is_order(sentence) and len(tokenize(sentence.text)) <= _SHORT and rng.random() < 0.2:
            sentence = joined(sentence, rng.choice(_JOINTS), rng.choice(self._short))
        for chance, edits in (
            (0.35, self._other_foods),
            (0.2, self._participles),
            (0.12, self._other_tools),
            (0.5, self._british),
            (0.04, self._prefix),
            (0.2, self._without_articles),
            (0.14, self._narration),
            (0.08, self._opening),
            (0.02, self._closing),
            (0.08, self._without_commas),
            (0.2, self._without_stop),
        ):
            if rng.random() < chance:
                sentence = edited(sentence, edits(sentence))
        return sentence

    def _other_foods(self, sentence: Sentence) -> Iterator[Edit]:
        for start, end in self._simple_foods(sentence):
            yield start, end, self._rng.choice(_PHRASES["foods"])

    def _participles(self, sentence: Sentence) -> Iterator[Edit]:
        for start, end in self._simple_foods(sentence):
            yield start, end, f"{self._rng.choice(_PARTICIPLES)} {sentence.text[start:end]}"

    def _simple_foods(self, sentence: Sentence) -> Iterator[tuple[int, int]]:
        """Yields the spans of some of the foods, without their articles."""
        for span in sentence.food_spans or ():
            food = _SIMPLE_PHRASE.fullmatch(sentence.text, *span)
            if food and not _TELLING.search(food[1]) and self._rng.random() < 0.6:
                yield food.span(1)

    def _other_tools(self, sentence: Sentence) -> Iterator[Edit]:
        is_heated = sentence.text.lower().startswith("preheat")
        for span in sentence.tool_spans or ():
            tool = _SIMPLE_PHRASE.fullmatch(sentence.text, *span)
            if tool and (is_heated or not _TELLING_TOOL.search(tool[1])):
                yield *tool.span(1), self._rng.choice(_PHRASES["tools"])

    def _british(self, sentence: Sentence) -> Iterator[Edit]:
        edges = _edges(sentence)
        for found in _AMERICAN.finditer(sentence.text):
            start, end = found.span()
            if found[0] == "a boil":  # Its verb has a span of its own.
                yield start, start + 1, "the"
            elif edges.isdisjoint(range(start + 1, end)):
                yield start, end, _BRITISH[found[0]]

    def _prefix(self, sentence: Sentence) -> Iterator[Edit]:
        for start, end in sentence.action_spans or ():
            prefixes = self._prefixes.get(
                self._lexicon.lemma(tokenize(sentence.text[start:end])[0])
            )
            if prefixes and not sentence.text.endswith(("-", " a ", " the "), 0, start):
                yield start, start, f"{self._rng.choice(prefixes)}-"

    def _without_articles(self, sentence: Sentence) -> Iterator[Edit]:
        edges = _edges(sentence)
        articles = (found.span() for found in _ARTICLE.finditer(sentence.text))
        return ((start, end, "") for start, end in articles if end - 1 not in edges)

    def _narration(self, sentence: Sentence) -> Iterator[Edit]:
        """Gives an order a subject: "She slices the onion and fries it"."""
        tokens, offsets = tokenize(sentence.text), token_spans(sentence.text)
        if not _is_order(sentence) or not _NO_NARRATION.isdisjoint(tokens):
            return
        ending = self._rng.choice(["s", "s", "s", "ed", ""])
        subject = self._rng.choice(_PHRASES["third_person" if ending else "other_persons"])
        yield 0, 0, f"{subject} "
        starts = {start for start, _ in sentence.action_spans or ()}
        for token, (start, end) in zip(tokens, offsets, strict=True):
            if start in starts and ending and token in self._forms:
                forms = self._forms[token][1:]
                yield start, end, next((form for form in forms if form.endswith(ending)), token)

    def _opening(self, sentence: Sentence) -> Iterator[Edit]:
        if _is_order(sentence):
            yield 0, 0, self._rng.choice(_PHRASES["openings"]) + self._rng.choice([", ", ", ", " "])

    def _closing(self, sentence: Sentence) -> Iterator[Edit]:
        if _is_order(sentence):
            end = len(sentence.text.rstrip(". "))
            yield end, end, f" {self._rng.choice(_PHRASES['closings'])}"

    def _without_commas(self, sentence: Sentence) -> Iterator[Edit]:
        return ((at, at + 1, " ") for at, mark in enumerate(sentence.text) if mark == ",")

    def _without_stop(self, sentence: Sentence) -> Iterator[Edit]:
        if sentence.text.endswith(".") and len(sentence.text) > 1:
            yield len(sentence.text) - 1, len(sentence.text), " "


def remarks() -> list[Sentence]:
    """Returns sentences that say what a food does, which narration must be told from."""
    pairs = product(_PHRASES["subjects"], _PHRASES["remarks"])
    return [Sentence(f"{subject} {remark}.", action_spans=()) for subject, remark in pairs]


def _is_order(sentence: Sentence) -> bool:
    """Whether the sentence starts with its verb, and has no negation that could reach further."""
    starts_with_verb = any(start == 0 for start, _ in sentence.action_spans or ())
    return starts_with_verb and NEGATIONS.isdisjoint(tokenize(sentence.text))


def _edges(sentence: Sentence) -> set[int]:
    spans = [link.argument for link in sentence.links or ()]
    for each in sentence.action_spans, sentence.food_spans, sentence.tool_spans:
        spans += each or ()
    return {edge for span in spans for edge in span}
