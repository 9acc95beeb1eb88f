"""Reads the model-labelled sentences in `labels/`.

A written sentence is marked in place: `<Stir in:M> [the milk] with {a whisk}. ?H` has a verb with
the codes of its states, a food and a tool. The states after `?` are in doubt, and are not judged.
Wikibooks' text is not ours to copy, so a line for one of its sentences has a hash of its tokens,
and the position of each verb among them: `5d41402abc 0:M 6 ?H`.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pyrecipe.text import Sentence, token_spans, tokenize
from pyrecipe.text.english.compound_verbs import PREFIXES
from pyrecipe.text.schema import Change, Span

LABELS = Path(__file__).with_name("labels")
STATES = {
    "C": "cookedness:cooked",
    "H": "temperature:hot",
    "K": "temperature:cold",
    "R": "temperature:room",
    "M": "composition:composed",
    "S": "shape:separated",
    "D": "shape:deformed",
    "F": "shape:molded",
    "W": "cleanliness:clean",
    "Y": "cleanliness:dry",
}

_MARK = re.compile(r"<([^>]*)>|\[([^]]*)]|\{([^}]*)}")
_CODES = re.compile(r":([A-Z]+)")
_DOUBTS = re.compile(r"(.*?)(?: \?([A-Z]+))?")


def key(text: str) -> str:
    """Returns the hash by which a sentence's labels are found."""
    return hashlib.sha256(" ".join(tokenize(text)).encode()).hexdigest()[:10]


def written(name: str, *, has_phrases: bool) -> list[Sentence]:
    """Returns a file's sentences. With `has_phrases`, all their foods and tools are marked."""
    return [parse(line, has_phrases=has_phrases) for line in _lines(name)]


def stand_off(name: str, texts: Iterable[str]) -> list[Sentence]:
    """Returns those of `texts` that the file has labels for."""
    by_key, sentences = {key(text): text for text in texts}, []
    for line in _lines(name):
        labels, doubts = _split_doubts(line)
        digest, *verbs = labels.split()
        if text := by_key.get(digest):
            offsets, parts = token_spans(text), (verb.partition(":") for verb in verbs)
            sentences.append(_sentence(text, {offsets[int(p)]: c for p, _, c in parts}, doubts))
    return sentences


def parse(line: str, *, has_phrases: bool) -> Sentence:
    marked, doubts = _split_doubts(line)
    text, position, verbs = "", 0, {}
    foods: list[Span] = []
    tools: list[Span] = []
    for mark in _MARK.finditer(marked):
        text, position = text + marked[position : mark.start()], mark.end()
        words = _CODES.sub("", mark[0][1:-1])
        start, end = len(text), len(text) + len(words)
        if mark[1]:
            prefix, hyphen, _ = words.partition("-")  # The network tags the "fry" of "stir-fry".
            start += len(prefix + hyphen) if hyphen and prefix.lower() in PREFIXES else 0
            verbs[start, end] = "".join(_CODES.findall(mark[1]))
        else:
            (foods if mark[2] else tools).append((start, end))
        text += words
    phrases = {"food_spans": tuple(foods), "tool_spans": tuple(tools)} if has_phrases else {}
    return _sentence(text + marked[position:], verbs, doubts, **phrases)


def _sentence(
    text: str, verbs: dict[Span, str], doubts: str, **phrases: tuple[Span, ...]
) -> Sentence:
    changes = [Change(span, STATES[c]) for span, codes in verbs.items() for c in codes]
    changes = [change for change in changes if change.state not in map(STATES.get, doubts)]
    return Sentence(
        text,
        action_spans=tuple(verbs),
        states=tuple(sorted({change.state for change in changes})),
        states_among=tuple(state for code, state in STATES.items() if code not in doubts),
        changes=tuple(changes),
        **phrases,
    )


def _split_doubts(line: str) -> tuple[str, str]:
    match = _DOUBTS.fullmatch(line)
    assert match
    return match[1], match[2] or ""


def _lines(name: str) -> Iterator[str]:
    lines = (LABELS / name).read_text(encoding="utf-8").splitlines()
    return (line for line in lines if line and not line.startswith("#"))
