"""Parses a lexicon file: verbs with their forms and states, ambiguous words, and places."""

import re
from collections.abc import Iterable
from pathlib import Path

from pyrecipe.errors import InputError
from pyrecipe.text.io.fields import show
from pyrecipe.text.io.lines import Line
from pyrecipe.text.tokens import tokenize

BUNDLED = Path(__file__).with_name("lexicon.txt")
NAMED_PLACE = "location:*"
_STATE = re.compile(r"[^\s:]+:[^\s:]+")


class LexiconFile:
    """The checked contents of a lexicon file. docs/data.md describes its format."""

    def __init__(self, lines: Iterable[Line], source: str, may_be_empty: bool = False) -> None:
        """Parses a lexicon's numbered lines. `source` names them in errors."""
        self.lines: list[str] = []  # without comments and extra spaces
        self.lemmas: dict[str, str] = {}  # by form
        self.effects: dict[str, tuple[str, ...]] = {}  # the states that each lemma causes
        self.states: set[str] = set()
        self.ambiguous: set[str] = set()  # more often a noun or an adjective
        self.places: dict[str, str] = {}  # by form
        sections = {
            "[verbs]": self._add_verb,
            "[ambiguous]": self._add_ambiguous,
            "[places]": self._add_place,
        }
        add = self._add_verb
        for number, raw in lines:
            line = " ".join(raw.partition("#")[0].split())
            if not line:
                continue
            self.lines.append(line)
            place = f"{source}:{number}"
            if not line.startswith("["):
                add(line, place)
            elif line.lower() in sections:
                add = sections[line.lower()]
            else:
                raise InputError(f"{place}: expected {', '.join(sections)}; found {show(line)}")
        if not (self.effects or may_be_empty):
            raise InputError(f"{source}: the lexicon has no verbs")
        if not self.places and NAMED_PLACE in self.states:
            raise InputError(f"{source}: {NAMED_PLACE} needs a [places] section")

    def _add_verb(self, line: str, place: str) -> None:
        forms, _, effects = line.partition("|")
        lemma = _add_forms(self.lemmas, forms, place)
        self.effects[lemma] = states = tuple(effects.replace(",", " ").split())
        self.states.update(states)
        for state in states:
            if not _STATE.fullmatch(state):
                raise InputError(f"{place}: a state is dimension:value, found {show(state)}")

    def _add_ambiguous(self, line: str, place: str) -> None:
        self.ambiguous.update(_words(line, place))

    def _add_place(self, line: str, place: str) -> None:
        _add_forms(self.places, line, place)


def _add_forms(names: dict[str, str], text: str, place: str) -> str:
    """Maps each word of `text` to the first, and returns that."""
    words = _words(text, place)
    if not words:
        raise InputError(f"{place}: expected a verb before '|'")
    for word in words:
        if word in names:
            raise InputError(f"{place}: {show(word)} is already a form of {show(names[word])}")
    names.update(dict.fromkeys(words, words[0]))
    return words[0]


def _words(text: str, place: str) -> list[str]:
    words = []
    for written in text.replace(",", " ").split():
        tokens = tokenize(written)
        if len(tokens) != 1 or not tokens[0].isalpha():
            hint = "; states go after '|'" if ":" in written else ""
            raise InputError(f"{place}: expected one word, found {show(written)}{hint}")
        words += tokens
    return words
