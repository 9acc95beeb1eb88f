"""The action lexicon: verbs, their forms, and the state changes that they cause."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Self

from pyrecipe.storage import PathName
from pyrecipe.text.english.context import Context
from pyrecipe.text.english.destinations import destination
from pyrecipe.text.english.imperatives import is_gerund_action, is_imperative
from pyrecipe.text.english.lexicon_file import BUNDLED, NAMED_PLACE, LexiconFile
from pyrecipe.text.english.morphology import is_base_form
from pyrecipe.text.english.negation import NegationScope, unnegated
from pyrecipe.text.english.word_classes import DETERMINERS
from pyrecipe.text.io.fields import Fields
from pyrecipe.text.io.lines import Line, read_lines, source_name

_NEAR_A_NEGATION = 3  # Tokens. An unknown verb counts only there: "do not ever over-egg".


class Lexicon:
    """Labels sentences by look-up. docs/lexicon.md describes the file that it is read from."""

    def __init__(self, lines: Iterable[Line], source: str, may_be_empty: bool = False) -> None:
        """Parses a lexicon's numbered lines. `source` names them in errors."""
        self._file = LexiconFile(lines, source, may_be_empty)

    @classmethod
    def load(cls, path: PathName | None = None) -> Self:
        """Reads the lexicon in a file; by default, the bundled one."""
        path = BUNDLED if path is None else path
        return cls(read_lines(path), source_name(path))

    def to_json(self) -> dict[str, list[str]]:
        """Returns the file's lines without comments, so that one parser checks both forms."""
        return {"lines": list(self._file.lines)}

    @classmethod
    def from_json(cls, value: object, source: str = "the model's lexicon") -> Self:
        return cls(enumerate(Fields(value, source).strings("lines") or (), 1), source)

    @property
    def verbs(self) -> Mapping[str, tuple[str, ...]]:
        """Each lemma, with the states that it causes."""
        return self._file.effects

    def lemma(self, token: str) -> str | None:
        """Returns the lemma of a token that is a form of one of the verbs."""
        return self._file.lemmas.get(token)

    @property
    def forms(self) -> Iterable[str]:
        """Every form of every verb."""
        return self._file.lemmas.keys()

    @property
    def places(self) -> Mapping[str, str]:
        """Every form of every place, with the place's name."""
        return self._file.places

    def has_state(self, name: str) -> bool:
        """Whether one of the verbs can cause this state. Any place counts for `location:*`."""
        return name in self._file.states or f"{name.partition(':')[0]}:*" in self._file.states

    def find_actions(self, tokens: Sequence[str]) -> list[int]:
        """Returns the positions of the tokens that tell the cook to do something."""
        found: list[int] = []
        for position, token in enumerate(tokens):
            if token in self._plain and self._is_action(Context(tokens, position), not found):
                found.append(position)
        return unnegated(tokens, found)

    def states(self, tokens: Sequence[str], action_positions: Iterable[int]) -> tuple[str, ...]:
        """Returns the sorted states that the actions at these positions cause."""
        positions = set(action_positions)
        states: set[str] = set()
        for position in unnegated(tokens, positions):
            states.update(self.effects(tokens, position, positions))
        return tuple(sorted(states))

    def effects(self, tokens: Sequence[str], position: int, verbs: Container[int]) -> Iterator[str]:
        """Yields the states that the verb at `position` causes.

        `verbs` are all of the sentence's.
        """
        for state in self._file.effects.get(self._file.lemmas.get(tokens[position], ""), ()):
            if state != NAMED_PLACE:
                yield state
            elif place := destination(Context(tokens, position), self._file.places, verbs):
                yield f"location:{self._file.places[place]}"

    def find_forbidden(self, tokens: Sequence[str], verbs: Iterable[int] = ()) -> list[int]:
        """Returns the positions of the verbs that the cook is told not to do.

        `verbs` are known ones.
        """
        pairs = enumerate(pairwise(tokens))
        transitive = [p for p, (word, then) in pairs if then in DETERMINERS and word in self._plain]
        scope = NegationScope(tokens, {*verbs, *transitive})
        near = {cue.end + offset for cue in scope.cues for offset in range(_NEAR_A_NEGATION)}
        return [
            position
            for position in range(min(near, default=len(tokens)), len(tokens))
            if (is_verb := tokens[position] in self._plain) or position in near
            if scope.is_forbidden(position, is_verb=is_verb)
        ]

    def find_affirmed(self, tokens: Sequence[str]) -> list[int]:
        """Returns the positions of the verbs after phrases like "do not forget to"."""
        scope = NegationScope(tokens)
        if all(cue.negates for cue in scope.cues):
            return []
        verbs = (position for position, token in enumerate(tokens) if token in self._plain)
        return list(filter(scope.is_affirmed, verbs))

    @cached_property
    def _plain(self) -> frozenset[str]:
        """The forms that can give an instruction."""
        forms = self._file.lemmas
        return frozenset(f for f in forms if is_base_form(f, forms) or f.endswith("ing"))

    def _is_action(self, context: Context, first: bool) -> bool:
        word, lemma = context.word, self._file.lemmas[context.word]
        ambiguous = word in self._file.ambiguous
        if word != lemma and word.endswith("ing"):
            return is_gerund_action(context, ambiguous=ambiguous)
        return is_imperative(context, ambiguous=ambiguous, first=first)


NO_LEXICON = Lexicon((), "", may_be_empty=True)  # That of a model of entities alone.
