"""The action lexicon: verbs, their forms, and the state changes that they cause."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Self

from pyrecipe.errors import InputError
from pyrecipe.text import tokenize
from pyrecipe.text.english.grammar import NEGATIONS, Context, unnegated
from pyrecipe.text.english.morphology import is_base_form
from pyrecipe.text.english.verbs import BUNDLED
from pyrecipe.text.io.fields import Fields, show
from pyrecipe.text.io.lines import Line, PathName, read_lines, source_name

NAMED_PLACE = "location:*"
_NEAR_A_NEGATION = 3  # Tokens. An unknown verb counts only there: "do not ever over-egg".
_STATE = re.compile(r"[^\s:]+:[^\s:]+")


class Lexicon:
    """Labels sentences by look-up. docs/data.md describes the file that it is read from."""

    def __init__(self, lines: Iterable[Line], source: str) -> None:
        """Parse a lexicon's numbered lines. `source` names them in errors."""
        self._lines: list[str] = []
        self._lemmas: dict[str, str] = {}
        self._effects: dict[str, tuple[str, ...]] = {}
        self._states: set[str] = set()
        self._ambiguous: set[str] = set()
        self._places: dict[str, str] = {}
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
            self._lines.append(line)
            place = f"{source}:{number}"
            if not line.startswith("["):
                add(line, place)
            elif line.lower() in sections:
                add = sections[line.lower()]
            else:
                raise InputError(f"{place}: expected {', '.join(sections)}; found {show(line)}")
        if not self._effects:
            raise InputError(f"{source}: the lexicon has no verbs")
        if not self._places and NAMED_PLACE in self._states:
            raise InputError(f"{source}: {NAMED_PLACE} needs a [places] section")

    @classmethod
    def load(cls, path: PathName | None = None) -> Self:
        """The lexicon in a file; by default, the bundled one."""
        path = BUNDLED if path is None else path
        return cls(read_lines(path), source_name(path))

    def to_json(self) -> dict[str, list[str]]:
        """The file's lines, without comments: one format, so one parser checks both."""
        return {"lines": list(self._lines)}

    @classmethod
    def from_json(cls, value: object, source: str = "the model's lexicon") -> Self:
        return cls(enumerate(Fields(value, source).strings("lines") or (), 1), source)

    @property
    def verbs(self) -> Mapping[str, tuple[str, ...]]:
        """Each lemma, with the states that it causes."""
        return self._effects

    def lemma(self, token: str) -> str | None:
        """The lemma of a token that is a form of one of the verbs."""
        return self._lemmas.get(token)

    @property
    def forms(self) -> Iterable[str]:
        """Every form of every verb."""
        return self._lemmas.keys()

    @property
    def places(self) -> Mapping[str, str]:
        """Every form of every place, with the place's name."""
        return self._places

    def has_state(self, name: str) -> bool:
        """Whether one of the verbs can cause this state. Any place counts for `location:*`."""
        return name in self._states or f"{name.partition(':')[0]}:*" in self._states

    def find_actions(self, tokens: Sequence[str]) -> list[int]:
        """The positions of the tokens that tell the cook to do something."""
        found: list[int] = []
        for position, token in enumerate(tokens):
            if token in self._plain and self._is_action(Context(tokens, position), not found):
                found.append(position)
        return unnegated(tokens, found)

    def states(self, tokens: Sequence[str], action_positions: Iterable[int]) -> tuple[str, ...]:
        """The sorted states that the actions at these positions cause."""
        positions = set(action_positions)
        states: set[str] = set()
        for position in unnegated(tokens, positions):
            states.update(self.effects(tokens, position, positions))
        return tuple(sorted(states))

    def effects(self, tokens: Sequence[str], position: int, verbs: Container[int]) -> Iterator[str]:
        """The states that the verb at `position` causes. `verbs` are all of the sentence's."""
        for state in self._effects.get(self._lemmas.get(tokens[position], ""), ()):
            if state != NAMED_PLACE:
                yield state
            elif place := Context(tokens, position).destination(self._places, verbs):
                yield f"location:{self._places[place]}"

    def find_forbidden(self, tokens: Sequence[str]) -> list[int]:
        """The positions of the verbs that the cook is told not to do."""
        found, cue = [], None
        for position, token in enumerate(tokens):
            if token in NEGATIONS:
                cue = position
            elif cue is not None:
                is_verb = token in self._plain
                is_candidate = is_verb or position - cue <= _NEAR_A_NEGATION
                if is_candidate and Context(tokens, position).is_forbidden(is_verb):
                    found.append(position)
        return found

    @cached_property
    def _plain(self) -> frozenset[str]:
        """The forms that can give an instruction."""
        forms = self._lemmas
        return frozenset(f for f in forms if is_base_form(f, forms) or f.endswith("ing"))

    def _is_action(self, context: Context, first: bool) -> bool:
        word, lemma = context.word, self._lemmas[context.word]
        ambiguous = word in self._ambiguous
        if word != lemma and word.endswith("ing"):
            return context.is_gerund_action(ambiguous)
        return context.is_imperative(ambiguous, first)

    def _add_verb(self, line: str, place: str) -> None:
        forms, _, effects = line.partition("|")
        lemma = _add_forms(self._lemmas, forms, place)
        self._effects[lemma] = states = tuple(effects.replace(",", " ").split())
        self._states.update(states)
        for state in states:
            if not _STATE.fullmatch(state):
                raise InputError(f"{place}: a state is dimension:value, found {show(state)}")

    def _add_ambiguous(self, line: str, place: str) -> None:
        self._ambiguous.update(_words(line, place))

    def _add_place(self, line: str, place: str) -> None:
        _add_forms(self._places, line, place)


def _add_forms(names: dict[str, str], text: str, place: str) -> str:
    """Map each word of `text` to the first, and return that."""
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
